import { createWriteStream } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MeshflowError } from '../../common/errors.js';
import type { Mesh } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { literal, MAX_LIMIT } from '../query/index.js';
import { plainPath } from '../query/parse.js';
import { isOfType } from '../types/type-set.js';
import { mediaTypeOf } from '../unified/file-text.js';
import { fileOf, locationOf, namesFor } from './file-form.js';
import { FILES_FOLDER, MEDIA_TYPES_FILE } from './layout.js';

export type ExportSource = Pick<Mesh, 'can' | 'search' | 'files' | 'file'>;

export interface ExportSummary {
  nodes: number;
  files: number;
}

export interface ExportOptions {
  /** Hears the summary so far after each page of nodes. */
  onProgress?(summary: ExportSummary): void;
}

/** Naming `state` and a `_` segment brings in the nodes that a search leaves out by default. */
const HIDDEN_TOO = 'state:* (path:* OR path:*/_*)';

/** Writes a subtree, or for `''` the whole mesh, under its full paths, so that `importFolder` puts it back. */
export async function exportFolder(
  source: ExportSource,
  path: string,
  dir: string,
  options: ExportOptions = {},
): Promise<ExportSummary> {
  const top = plainPath(path);
  const summary = { nodes: 0, files: 0 };
  for await (const nodes of pagesWithin(source, top)) {
    const exported = nodes.filter((node) => !isOfType(node, 'ApiToken'));
    const fileCounts = await Promise.all(exported.map((node) => exportNode(source, node, dir)));
    summary.nodes += exported.length;
    summary.files += fileCounts.reduce((sum, count) => sum + count, 0);
    options.onProgress?.(summary);
  }
  return summary;
}

async function* pagesWithin(source: ExportSource, top: string): AsyncGenerator<MeshNode[]> {
  const anchor = literal(top);
  const query = `path:${anchor} scope:subtree ${HIDDEN_TOO}`;
  let page = anchor ? await source.search(query, { limit: MAX_LIMIT }) : { items: [] };
  if (page.items.length === 0) throw new MeshflowError('not_found', `There is nothing to export at '${top}'.`);
  if (!(await source.can('Export', top))) {
    throw new MeshflowError('forbidden', `Exporting '${top}' needs the Export permission, which an Editor has.`);
  }
  yield page.items;
  while (page.next) {
    page = await source.search(query, { limit: MAX_LIMIT, cursor: page.next });
    yield page.items;
  }
}

/** Returns how many files the node has. */
async function exportNode(source: ExportSource, node: MeshNode, dir: string): Promise<number> {
  const { name, text } = fileOf(node);
  await mkdir(dirname(join(dir, name)), { recursive: true });
  await writeFile(join(dir, name), text);
  // An earlier form of this node would compete with the new one at the next import.
  const outdated = namesFor(node.path).filter((other) => other !== name);
  await Promise.all(outdated.map((other) => rm(join(dir, other), { force: true })));
  return exportFiles(source, node.path, join(dir, locationOf(node.path)));
}

async function exportFiles(source: ExportSource, path: string, nodeFolder: string): Promise<number> {
  const files = await source.files(path);
  const folder = join(nodeFolder, FILES_FOLDER);
  for (const { name } of files) {
    const diskPath = join(folder, name);
    if (!diskPath.startsWith(folder + sep)) {
      throw new MeshflowError(
        'invalid_input',
        `The file '${name}' of ${path} would lie outside the folder. Rename it.`,
      );
    }
    const file = await source.file(path, name);
    await mkdir(dirname(diskPath), { recursive: true });
    if (file) await pipeline(file.open(), createWriteStream(diskPath));
  }
  const unusual = files.filter(({ name, mediaType }) => mediaType !== mediaTypeOf(name));
  if (unusual.length > 0) {
    const mediaTypes = Object.fromEntries(unusual.map(({ name, mediaType }) => [name, mediaType]));
    await writeFile(join(nodeFolder, MEDIA_TYPES_FILE), `${JSON.stringify(mediaTypes, null, 2)}\n`);
  }
  return files.length;
}
