import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { tryLock } from '../lock.js';
import { runProgram } from '../processes.js';
import type { Environment } from '../settings.js';
import { downloadProgram } from './download.js';
import type { Program } from './program.js';

export interface ProgramSearch {
  env: Environment;
  report: (line: string) => void;
}

interface Source {
  name: string;
  install(prefix: string): Promise<unknown>;
}

/** The program's file: from its setting, `PATH` or our cache, where it is installed if need be. */
export async function findProgram(program: Program, search: ProgramSearch): Promise<string> {
  const named = search.env[program.setting];
  if (named) {
    const file = await onPath(named, search.env);
    if (file) return resolve(file);
    throw new MeshflowError('misconfigured', `${program.setting} names ${named}, which is not a program that can run.`);
  }
  return (await onPath(program.command, search.env)) ?? (await fromCache(program, search));
}

function onPath(command: string, env: Environment): Promise<string | null> {
  return which(command, { path: env.PATH, nothrow: true });
}

function cacheFolder(env: Environment): string {
  const home = env.HOME || homedir();
  return resolve(
    env.XDG_CACHE_HOME || join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache'),
    'meshflow',
  );
}

async function fromCache(program: Program, search: ProgramSearch): Promise<string> {
  const cache = cacheFolder(search.env);
  const prefix = join(cache, program.command);
  // Written last, so an installation that was cut short is never used.
  const complete = join(prefix, '.complete');
  for (let attempt = 0; !existsSync(complete); attempt++) {
    const lock = await tryLock(join(cache, 'lock'));
    if (!lock.held) {
      if (attempt === 0) search.report(`Waiting for process ${lock.holderPid}, which is installing into ${cache} …`);
      await sleep(500);
      continue;
    }
    try {
      if (!existsSync(complete)) await writeFile(complete, await install(program, prefix, search));
    } finally {
      await lock.release();
    }
  }
  return join(prefix, 'bin', program.command);
}

/** Returns the name of the source that worked. */
async function install(program: Program, prefix: string, search: ProgramSearch): Promise<string> {
  const failures: string[] = [];
  for (const source of await sourcesOf(program, search.env)) {
    search.report(`Installing ${program.title} from ${source.name} into ${prefix} (only this once) …`);
    const ticker = setInterval(() => search.report(`Still installing ${program.title} …`), 15_000);
    try {
      await rm(prefix, { recursive: true, force: true });
      await source.install(prefix);
      await runProgram(join(prefix, 'bin', program.command), ['--version']);
      return source.name;
    } catch (error) {
      failures.push(`From ${source.name}: ${messageOf(error).trim().slice(-500)}`);
    } finally {
      clearInterval(ticker);
    }
  }
  await rm(prefix, { recursive: true, force: true });
  const remedy =
    `${program.title} could not be installed. Install it yourself, so that \`${program.command}\` is on PATH or ` +
    `named by ${program.setting}; or install micromamba and start again; or use docker-compose.yml.`;
  throw new MeshflowError('misconfigured', [remedy, ...failures].join('\n'));
}

async function sourcesOf(program: Program, env: Environment): Promise<Source[]> {
  const sources: Source[] = [];
  const micromamba = await onPath('micromamba', env);
  if (micromamba) {
    const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
    const root = ['--root-prefix', join(cacheFolder(env), 'micromamba')];
    sources.push({
      name: 'conda-forge',
      install: (prefix) =>
        runProgram(micromamba, ['create', ...options, ...root, '--prefix', prefix, program.condaPackage], { env }),
    });
  }
  const download = program.download();
  if (download) {
    sources.push({
      name: new URL(download.archiveUrl).host,
      install: (prefix) => downloadProgram(download, program.command, join(prefix, 'bin')),
    });
  }
  return sources;
}
