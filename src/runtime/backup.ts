// A backup is the data folder of a stopped `up`, in one archive.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { create, extract } from 'tar';
import { hasCode, MeshflowError, messageOf } from '../common/errors.js';
import { claimFolder } from './claim-folder.js';
import { stopRecorded } from './embedded/supervise.js';

const DATABASE = join('mongodb', 'data');
const RESTORE_MARK = 'restored-at';
/** What belongs to a process or to a place, and not to the data. */
const PASSING = /^(\.\/)?(lock|server\.json|(mongodb|temporal)\/(pid|log|log\.old|[\w-]*port(-home)?))(\/|$)/;

/** Gives the size of the archive, which appears whole or not at all. */
export async function backUp(folder: string, file: string): Promise<number> {
  if (!existsSync(join(folder, DATABASE))) {
    const message = `${folder} holds no embedded MongoDB. Name the data folder with --data, or back up your own MongoDB with its tools.`;
    throw new MeshflowError('not_found', message);
  }
  if (existsSync(file)) throw new MeshflowError('already_exists', `${file} exists. Choose another name.`);
  if (relative(folder, file).split(sep)[0] !== '..') {
    throw new MeshflowError('invalid_input', `${file} is inside the data folder. Choose a place outside it.`);
  }
  const claim = await claimFolder(folder).catch((error: unknown) => {
    if (!hasCode(error, 'conflict')) throw error;
    const message = `Meshflow is running on ${folder}. Stop it for the backup; new mail waits on its server meanwhile.`;
    throw new MeshflowError('conflict', message);
  });
  const unfinished = `${file}.unfinished`;
  try {
    // The services of an `up` that was killed may still be writing.
    await Promise.all(['mongodb', 'temporal'].map((service) => stopRecorded(join(folder, service))));
    await mkdir(dirname(file), { recursive: true });
    await rm(unfinished, { force: true });
    const filter = (path: string): boolean => !PASSING.test(path);
    await create(
      { file: unfinished, cwd: folder, mode: 0o600, gzip: { level: 1 }, follow: true, strict: true, filter },
      ['.'],
    );
    await flush(unfinished);
    await rename(unfinished, file);
    return (await stat(file)).size;
  } finally {
    await rm(unfinished, { force: true });
    await claim.stop();
  }
}

/** Unpacks beside the folder, so that a damaged archive leaves no half of one. */
export async function restore(file: string, folder: string): Promise<void> {
  if (!existsSync(file)) throw new MeshflowError('not_found', `There is no file ${file}.`);
  if (existsSync(folder) && (await readdir(folder)).length > 0) {
    throw new MeshflowError(
      'already_exists',
      `${folder} is not empty. Move it away, or name a new folder with --data.`,
    );
  }
  const target = resolve(folder);
  await mkdir(dirname(target), { recursive: true });
  const unpacked = await mkdtemp(`${target}.unfinished-`);
  try {
    await extract({ file, cwd: unpacked, strict: true, preserveOwner: false }).catch((cause: unknown) => {
      throw new MeshflowError('invalid_input', `${file} cannot be unpacked (${messageOf(cause)}). Try another backup.`);
    });
    if (!existsSync(join(unpacked, DATABASE))) {
      throw new MeshflowError(
        'invalid_input',
        `${file} holds no data folder. Name a file that \`meshflow backup\` made.`,
      );
    }
    await writeFile(join(unpacked, RESTORE_MARK), '');
    await rename(unpacked, target);
  } finally {
    await rm(unpacked, { recursive: true, force: true });
  }
}

/** When a restored folder was first started, which may be now. */
export async function restoredAtOf(folder: string): Promise<Date | undefined> {
  const mark = join(folder, RESTORE_MARK);
  if (!existsSync(mark)) return undefined;
  const time = (await readFile(mark, 'utf8')).trim();
  if (time) return new Date(time);
  const now = new Date();
  await writeFile(mark, now.toISOString());
  return now;
}

async function flush(file: string): Promise<void> {
  const handle = await open(file, 'r+');
  await handle.sync().finally(() => handle.close());
}
