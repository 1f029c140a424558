import { readdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { messageOf } from '../../common/errors.js';
import { joinPath } from '../paths.js';

// Names that start with a dot are never nodes, so an export can keep a node's files beside it.
export const FILES_FOLDER = '.files';
export const MEDIA_TYPES_FILE = '.media-types.json';

export const INDEX = 'index';
export const CODE_LANGUAGES = new Map([
  ['.cs', 'csharp'],
  ['.ts', 'typescript'],
]);
/** In order of precedence. */
export const NODE_EXTENSIONS = ['.json', '.md', ...CODE_LANGUAGES.keys()];

/** A place in a data folder where a node can be. All names are relative to that folder. */
export interface Slot {
  /** `A/B` for `A/B.json` and for `A/B/index.md`. */
  location: string;
  /** In order of precedence. */
  sources: string[];
  hasFiles: boolean;
  problems: string[];
}

export function extensionOf(name: string): string {
  return extname(name).toLowerCase();
}

/** Every slot, parents first. Only the listings on the way down are held in memory. */
export async function* slotsOf(root: string, location = '', beside: string[] = []): AsyncGenerator<Slot> {
  const { files, folders, problems } = await list(root, location);
  const children = new Map(folders.filter(isVisible).map((name): [string, string[]] => [name, []]));
  const subfolders = new Set(children.keys());
  const own = [...beside];
  for (const name of files.filter((file) => isVisible(file) && NODE_EXTENSIONS.includes(extensionOf(file)))) {
    const stem = name.slice(0, -extname(name).length);
    const source = joinPath(location, name);
    if (stem.toLowerCase() === INDEX && !CODE_LANGUAGES.has(extensionOf(name))) own.push(source);
    else children.set(stem, [...(children.get(stem) ?? []), source]);
  }
  yield { location, sources: byPrecedence(own), hasFiles: folders.includes(FILES_FOLDER), problems };
  for (const stem of [...children.keys()].sort()) {
    const child = joinPath(location, stem);
    const sources = children.get(stem) ?? [];
    if (subfolders.has(stem)) yield* slotsOf(root, child, sources);
    else yield { location: child, sources: byPrecedence(sources), hasFiles: false, problems: [] };
  }
}

/** Every file below a folder, by its name within it. */
export async function* filesIn(root: string, folder = ''): AsyncGenerator<{ name: string } | { problem: string }> {
  const { files, folders, problems } = await list(root, folder);
  yield* problems.map((problem) => ({ problem }));
  yield* files.map((name) => ({ name: joinPath(folder, name) }));
  for (const name of folders) yield* filesIn(root, joinPath(folder, name));
}

export function isVisible(name: string): boolean {
  return !name.startsWith('.');
}

function byPrecedence(sources: string[]): string[] {
  const rank = (source: string): number => NODE_EXTENSIONS.indexOf(extensionOf(source));
  return sources.toSorted((one, other) => rank(one) - rank(other));
}

async function list(root: string, folder: string): Promise<{ files: string[]; folders: string[]; problems: string[] }> {
  try {
    const entries = await readdir(join(root, folder), { withFileTypes: true });
    const namesOf = (kind: 'isFile' | 'isDirectory' | 'isSymbolicLink'): string[] =>
      entries.flatMap((entry) => (entry[kind]() ? [entry.name] : [])).sort();
    // A link in a cloned repository could point at any file of the person who imports it.
    const problems = namesOf('isSymbolicLink')
      .filter(isVisible)
      .map((name) => `${joinPath(folder, name)}: links are not followed. Copy what it points to into the folder.`);
    return { files: namesOf('isFile'), folders: namesOf('isDirectory'), problems };
  } catch (error) {
    return { files: [], folders: [], problems: [`${folder || root}: cannot be listed (${messageOf(error)}).`] };
  }
}
