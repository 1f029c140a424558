import { extname } from 'node:path';
import { MeshflowError } from '../common/errors.js';
import type { Context } from './context.js';
import type { FileCopy, FileInfo } from './mesh.js';
import type { FileChange, MeshNode } from './node.js';
import { MAX_PATH_LENGTH, pathKey, samePath } from './paths.js';
import { requireStored } from './reading.js';
import type { FileRef, Stored } from './storage/storage.js';
import { attaching } from './writes/file-versions.js';
import type { Plan } from './writes/writer.js';

export function infoOf({ name, mediaType, size }: FileInfo): FileInfo {
  return { name, mediaType, size };
}

/** A node that the caller may read, and the files that go with that version of it, by name. */
export async function listFiles(
  { reader, storage, guard, types }: Context,
  path: string,
  name?: string,
): Promise<{ node?: MeshNode; files: FileRef[] }> {
  const key = pathKey(path);
  const node = (await reader.get([key])).get(key)?.node;
  if (!node || !(await guard.sees(node))) return { files: [] };
  // Only rules are pinned, so the files of mail and records are spared that look.
  const source = types.resolve(node.nodeType)?.builtIn?.isRule ? reader : storage;
  const attachments = await source.files([key], { name: name?.normalize('NFC') });
  return { node, files: attachments.map(({ file }) => file).sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

/** A name is also used as a path on disk, by an export. */
export function checkFileName(name: string): string {
  const isSound = (part: string): boolean => /^[^\p{Cc}\p{Cs}\\]+$/u.test(part) && !/^\.{1,2}$/.test(part);
  if (name.length <= MAX_PATH_LENGTH && name.split('/').every(isSound)) return name.normalize('NFC');
  throw new MeshflowError(
    'invalid_input',
    "A file's name must look like 'dir/file.ext': at most 1,000 characters, with no empty part, '..' or backslash.",
  );
}

/** The name, with a number if it is among `taken`, where it is then added. */
export function freeName(wanted: string, taken: Set<string>): string {
  const extension = extname(wanted);
  const stem = wanted.slice(0, wanted.length - extension.length);
  let name = wanted;
  for (let copy = 2; taken.has(pathKey(name)); copy += 1) name = `${stem}-${copy}${extension}`;
  taken.add(pathKey(name));
  return name;
}

/** Attaching a file takes the rights of changing its node. */
export async function checkAttaching(context: Context, path: string): Promise<Stored> {
  const stored = await requireStored(context, path);
  await context.guard.checkWrite('import', stored.node, stored.node);
  return stored;
}

/** Replacing or removing a file makes a version. A name in `removed` that the node lacks is passed over. */
export async function planAttaching(
  context: Context,
  path: string,
  files: FileRef[],
  removed: string[] = [],
): Promise<Plan<FileInfo[]>> {
  const before = await checkAttaching(context, path);
  const key = pathKey(path);
  const [only, ...others] = [...files.map(({ name }) => name), ...removed];
  const found = await context.storage.files([key], { name: others.length === 0 ? only?.normalize('NFC') : undefined });
  const present = found.map(({ file }) => file);
  const { attachments, replaced } = attaching(key, present, files);
  const gone = present.filter(({ name }) => removed.some((other) => samePath(other, name)));
  const ended = [...replaced, ...gone.map(({ name }): FileChange => ({ name, change: 'removed' }))];
  // The versions of mail and threads are the platform's record of what happened to them.
  const makesVersion = ended.length > 0 && !context.guard.isPlatformOnly(before.node);
  return {
    planned: makesVersion ? [{ before, after: before.node, claims: before.claims, files: ended }] : [],
    attachments,
    detached: gone.map(({ name }) => ({ key, name })),
    attachedTo: !makesVersion && attachments.length + gone.length > 0 ? before.node : undefined,
    outcome: files.map(infoOf),
  };
}

export async function planDetaching(context: Context, path: string, name: string): Promise<Plan<FileInfo[]>> {
  const plan = await planAttaching(context, path, [], [name]);
  if (!plan.detached?.length) throw new MeshflowError('not_found', `${path} has no file ${name}.`);
  return plan;
}

export async function planCopyingFiles(context: Context, path: string, copies: FileCopy[]): Promise<Plan<FileInfo[]>> {
  const present = (await context.storage.files([pathKey(path)])).map(({ file }) => file);
  const taken = new Set(present.map(({ name }) => pathKey(name)));
  const files: FileRef[] = [];
  for (const copy of copies) {
    const [file] = (await listFiles(context, copy.path, copy.name)).files;
    if (!file || [...present, ...files].some(({ hash }) => hash === file.hash)) continue;
    files.push({ ...file, name: checkFileName(freeName(file.name, taken)) });
  }
  return planAttaching(context, path, files);
}
