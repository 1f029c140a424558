import { existsSync, readFileSync, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { isWithin, joinPath, lineageOf, parentOf, pathKey, samePath } from '../paths.js';
import { isOfType } from '../type-name.js';
import { isSegment, MAX_NODE_BYTES } from '../types/parse-node.js';
import { extensionOf, filesIn, FILES_FOLDER, isVisible, MEDIA_TYPES_FILE, slotsOf, type Slot } from './layout.js';
import { pathOf, readNodeFile, type FolderNode, type ReadOptions } from './node-file.js';

/** `source` is a file's name within the folder, for messages. `damaged` is the path of a file that did not parse. */
export type FolderItem =
  | { kind: 'node'; source: string; node: FolderNode; warnings: string[]; damaged?: string }
  | { kind: 'file'; path: string; name: string; mediaType?: string; diskPath: string }
  | { kind: 'skipped'; source: string; reason: string; damaged?: string }
  | { kind: 'warning'; message: string };

type NodeItem = Extract<FolderItem, { kind: 'node' | 'skipped' }>;

/** Indentation and escapes make a file larger than its node. */
const MAX_NODE_FILE_BYTES = 8 * MAX_NODE_BYTES;

/** Streams a data folder: its types, then its other nodes, then the nodes' files. A bad file is only reported. */
export async function* readFolder(dir: string, options: ReadOptions = {}): AsyncGenerator<FolderItem> {
  if (!(await isFolder(dir))) throw new MeshflowError('not_found', `There is no folder at ${resolve(dir)}.`);
  const sourceByPath = new Map<string, string>();
  // Reading twice costs less than holding every instance until the last type has been seen.
  const early = new Set<string>();
  for await (const item of typesWithAncestors(dir, options)) {
    early.add(item.source);
    yield firstAtItsPath(item, sourceByPath);
  }
  const fileOwners: { location: string; path: string }[] = [];
  for await (const slot of slotsOf(dir)) {
    const items = readSlot(dir, slot, options);
    yield* items.filter(({ source }) => !early.has(source)).map((item) => firstAtItsPath(item, sourceByPath));
    yield* slot.problems.map(warning);
    const path = items[0]?.kind === 'node' ? pathOf(items[0].node) : joinPath(options.namespace, slot.location);
    if (slot.hasFiles) fileOwners.push({ location: slot.location, path });
  }
  for (const { location, path } of fileOwners) yield* exportedFiles(join(dir, location), path);
  yield* siblingFiles(dir, (path) => sourceByPath.has(pathKey(path)), options);
}

/** The ancestors come too, because creating a partition is what gives the right to put a type into it. */
async function* typesWithAncestors(dir: string, options: ReadOptions): AsyncGenerator<NodeItem> {
  let waiting: { location: string; item: NodeItem }[] = [];
  for await (const slot of slotsOf(dir)) {
    const items = readSlot(dir, slot, options);
    waiting = waiting.filter(({ location }) => isWithin(slot.location, location));
    waiting.push(...items.map((item) => ({ location: slot.location, item })));
    if (items.some((item) => item.kind === 'node' && isOfType(item.node, 'NodeType'))) {
      yield* waiting.splice(0).map(({ item }) => item);
    }
  }
}

function readSlot(dir: string, { location, sources }: Slot, options: ReadOptions): NodeItem[] {
  const items: NodeItem[] = [];
  for (const source of sources) {
    const item = unlessCopied(dir, readSource(dir, source, location, options), location, options);
    if (!absorb(items[0], item)) items.push(item);
  }
  return items;
}

/** A copy of a file still has the original's id, and must not take its place. */
function unlessCopied(dir: string, item: NodeItem, location: string, options: ReadOptions): NodeItem {
  if (item.kind !== 'node') return item;
  const path = pathOf(item.node);
  const home = options.namespace ? path.slice(options.namespace.length + 1) : path;
  const original = `${home}.json`;
  if (samePath(home, location) || !home.split('/').every(isSegment) || !existsSync(join(dir, original))) return item;
  const rival = readSource(dir, original, home, options);
  if (rival.kind !== 'node' || !samePath(pathOf(rival.node), path)) return item;
  return {
    kind: 'skipped',
    source: item.source,
    reason: `its id names ${path}, which is ${original}. Change or remove the id.`,
  };
}

/** Reads synchronously: for many small files, the thread pool costs several times more than the reading. */
function readSource(dir: string, source: string, location: string, options: ReadOptions): NodeItem {
  const warnings: string[] = [];
  const path = joinPath(options.namespace, location);
  let damaged: string | undefined;
  try {
    if (statSync(join(dir, source)).size > MAX_NODE_FILE_BYTES) {
      return { kind: 'skipped', source, reason: 'a node may hold at most 4 MB. Split it, or attach it as a file.' };
    }
    const file = { location, extension: extensionOf(source), bytes: readFileSync(join(dir, source)) };
    const node = readNodeFile(file, options, (text, { isDamage } = { isDamage: false }) => {
      warnings.push(text);
      if (isDamage) damaged = path;
    });
    return { kind: 'node', source, node, warnings, damaged };
  } catch (error) {
    return { kind: 'skipped', source, reason: messageOf(error), damaged: path };
  }
}

/** JSON and Markdown for one path are one node: the JSON wins, and the Markdown supplies content that it lacks. */
function absorb(json: NodeItem | undefined, page: NodeItem): boolean {
  if (json?.kind !== 'node' || page.kind !== 'node') return false;
  const isPair = extensionOf(json.source) === '.json' && extensionOf(page.source) === '.md';
  if (!isPair || !samePath(pathOf(json.node), pathOf(page.node))) return false;
  json.node.content ??= page.node.content;
  return true;
}

/** If two files could write one path, every run would change it twice. */
function firstAtItsPath(item: NodeItem, sourceByPath: Map<string, string>): NodeItem {
  if (item.kind !== 'node') return item;
  const path = pathOf(item.node);
  const first = sourceByPath.get(pathKey(path));
  if (first) return { kind: 'skipped', source: item.source, reason: `${first} is already the node ${path}.` };
  sourceByPath.set(pathKey(path), item.source);
  return item;
}

async function* exportedFiles(nodeFolder: string, path: string): AsyncGenerator<FolderItem> {
  const folder = join(nodeFolder, FILES_FOLDER);
  const mediaTypes = await readFile(join(nodeFolder, MEDIA_TYPES_FILE), 'utf8')
    .then((text) => new Map(Object.entries(z.record(z.string(), z.string()).parse(JSON.parse(text)))))
    .catch(() => undefined);
  for await (const file of filesIn(folder)) {
    if ('problem' in file) yield warning(file.problem);
    else
      yield { kind: 'file', path, ...file, mediaType: mediaTypes?.get(file.name), diskPath: join(folder, file.name) };
  }
}

/** MeshWeaver keeps files in `../content/{node path}/`. Each belongs to the deepest node on its way. */
async function* siblingFiles(
  dir: string,
  isNode: (path: string) => boolean,
  { namespace }: ReadOptions,
): AsyncGenerator<FolderItem> {
  const folder = resolve(dir, '..', 'content');
  if (folder === resolve(dir) || !(await isFolder(folder))) return;
  for await (const file of filesIn(folder)) {
    if ('problem' in file) yield warning(`../content/${file.problem}`);
    else if (file.name.split('/').every(isVisible)) {
      const place = joinPath(namespace, file.name);
      const path = lineageOf(parentOf(place)).findLast(isNode);
      yield path
        ? { kind: 'file', path, name: place.slice(path.length + 1), diskPath: join(folder, file.name) }
        : warning(`../content/${file.name}: left out, because no node of the folder lies on its path.`);
    }
  }
}

function warning(message: string): FolderItem {
  return { kind: 'warning', message };
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}
