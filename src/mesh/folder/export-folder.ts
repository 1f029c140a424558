import { createWriteStream, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { MeshflowError } from '../../common/errors.js';
import type { Mesh } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { literal, MAX_LIMIT } from '../query/index.js';
import { plainPath } from '../query/parse.js';
import { isOfType } from '../type-name.js';
import { mediaTypeOf } from '../file-reading/file-text.js';
import { fileOf, locationOf, namesFor } from './file-form.js';
import { FILES_FOLDER, MEDIA_TYPES_FILE } from './layout.js';

export type ExportSource = Pick<Mesh, 'can' | 'search' | 'files' | 'file'>;

export interface ExportSummary {
  nodes: number;
  files: number;
}

export interface ExportOptions {
  /** Only nodes of these built-in types. */
  types?: string[];
  /** Hears the summary so far after each page of nodes. */
  onProgress?(summary: ExportSummary): void;
}

const PARALLEL_REQUESTS = 8;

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
  for await (const nodes of pagesWithin(source, top, options.types)) {
    const exported = nodes.filter((node) => !isOfType(node, 'ApiToken'));
    for (const node of exported) writeNode(node, dir);
    const fileCounts = await pLimit(PARALLEL_REQUESTS).map(exported, (node) => exportFiles(source, node.path, dir));
    summary.nodes += exported.length;
    summary.files += fileCounts.reduce((sum, count) => sum + count, 0);
    options.onProgress?.(summary);
  }
  return summary;
}

async function* pagesWithin(source: ExportSource, top: string, types?: string[]): AsyncGenerator<MeshNode[]> {
  const anchor = literal(top);
  const ofTypes = types ? ` nodeType:${types.flatMap((type) => [type, `NodeType/${type}`]).join('|')}` : '';
  const query = `path:${anchor} scope:subtree ${HIDDEN_TOO}${ofTypes}`;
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

function writeNode(node: MeshNode, dir: string): void {
  const { name, text } = fileOf(node);
  // An earlier form of this node would compete with the new one at the next import.
  for (const earlier of namesFor(node.path)) rmSync(join(dir, earlier), { force: true });
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), text);
}

/** Returns how many files the node has. */
async function exportFiles(source: ExportSource, path: string, dir: string): Promise<number> {
  const nodeFolder = join(dir, locationOf(path));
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
