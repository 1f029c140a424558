import type { JsonObject } from '../../common/json.js';
import type { Mesh, SearchOptions } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { joinPath, pathKey, samePath } from '../paths.js';
import { literal, MAX_LIMIT } from '../query/index.js';
import { areasOf, renderArea } from './areas.js';
import { textOfFile } from '../file-reading/file-text.js';
import { markedText, textWithScans } from '../file-reading/scanned-text.js';
import { modelAt, namedSchemaAt, schemaAt } from './schemas.js';
import { parseFilePath, parseUnifiedPath, type UnifiedPath } from './unified-path.js';

const TYPE_ID = /^[\p{L}\p{N}_.-]+$/u;
/** A `Get` has a minute in all. */
const SCAN_LIMITS = { maxPages: 20, seconds: 30 };

export type PathContent =
  | { kind: 'node'; value: MeshNode }
  /** One page. `next` is the cursor of the following page, and `query` searches the whole list. */
  | { kind: 'list'; value: unknown[]; next?: string; query: string }
  | { kind: 'json'; value: unknown }
  | { kind: 'text'; value: string };

export interface ReadOptions {
  /** For the links to areas, which without it start with `/`. */
  baseUrl?: string;
  cursor?: string;
  /** The size of a list's page: 200 by default, and at most. */
  limit?: number;
  /** Whether a file's scans are read by OCR, which takes seconds for each page. */
  readsScans?: boolean;
}

/** Reads a node, its children (`/*`) or what a prefix names. `undefined` if that is absent or unreadable. */
export async function readPath(mesh: Mesh, path: string, options: ReadOptions = {}): Promise<PathContent | undefined> {
  const unified = parseUnifiedPath(path);
  const { address, prefix, rest } = unified;
  const { baseUrl = '', cursor, limit = MAX_LIMIT } = options;
  const page = { limit, cursor };
  switch (prefix) {
    case undefined:
      return /(^|\/)\*$/.test(address) ? readChildren(mesh, address.slice(0, -2), page) : readNode(mesh, address);
    case 'schema':
      if (!(await exists(mesh, address))) return undefined;
      return json(await (rest ? namedSchemaAt(mesh, address, rest) : schemaAt(mesh, address)));
    case 'model':
      return !rest && (await exists(mesh, address)) ? json(await modelAt(mesh, address)) : undefined;
    case 'data':
      return readData(mesh, unified, page);
    case 'layoutAreas':
      return rest ? undefined : json(await areasOf(mesh, address, baseUrl));
    case 'area':
      return json(await renderArea(mesh, address, rest || 'Overview', baseUrl));
    case 'content':
      return readFiles(mesh, address, parseFilePath(path)?.name ?? '', options);
  }
}

function json(value: unknown): PathContent | undefined {
  return value === undefined ? undefined : { kind: 'json', value };
}

/** As a node or as a bare namespace. */
async function exists(mesh: Mesh, address: string): Promise<boolean> {
  return (await mesh.get(address)) !== undefined || (await mesh.branches(address, { limit: 1 })).length > 0;
}

async function readNode(mesh: Mesh, path: string): Promise<PathContent | undefined> {
  const node = await mesh.get(path);
  return node && { kind: 'node', value: node };
}

async function readChildren(mesh: Mesh, parent: string, page: SearchOptions): Promise<PathContent | undefined> {
  const namespace = parent && literal(parent);
  if (namespace === undefined) return undefined;
  const query = samePath(parent, 'NodeType') ? 'nodeType:NodeType' : `namespace:${namespace}`;
  const { items, next } = await mesh.search(query, page);
  const value = items.map(({ path, name, nodeType, icon }) => ({ path, name, nodeType, icon }));
  return { kind: 'list', value, next, query };
}

async function readData(
  mesh: Mesh,
  { address, rest }: UnifiedPath,
  page: SearchOptions,
): Promise<PathContent | undefined> {
  if (!rest) return json(contentOf(await mesh.get(address)));

  const [typeId = '', id, ...more] = rest.split('/');
  const isWellFormed = TYPE_ID.test(typeId) && (id === undefined || TYPE_ID.test(id)) && more.length === 0;
  if (!isWellFormed || !address || !(await exists(mesh, address))) return undefined;
  const query = `namespace:${literal(address)} scope:descendants nodeType:"${typeId}"|"*/${typeId}"`;
  if (id) {
    // To a search, the ids `7` and `007` are the same number.
    const { items } = await mesh.search(`${query} id:"${id}"`);
    return json(contentOf(items.find((node) => samePath(node.id, id))));
  }
  const { items, next } = await mesh.search(query, page);
  return { kind: 'list', value: items.map(contentOf), next, query };
}

function contentOf(node?: MeshNode): JsonObject | string | undefined {
  return node && (node.content ?? {});
}

async function readFiles(
  mesh: Mesh,
  address: string,
  name: string,
  { readsScans }: ReadOptions,
): Promise<PathContent | undefined> {
  const node = await mesh.get(address);
  if (!node) return undefined;
  const file = name ? await mesh.file(address, name) : undefined;
  if (!file) return json(await listFolder(mesh, node.path, name));
  const text = readsScans ? markedText(await textWithScans(file, SCAN_LIMITS)) : await textOfFile(file);
  if (text !== undefined) return { kind: 'text', value: text };
  return json({ name: file.name, mediaType: file.mediaType, size: file.size });
}

async function listFolder(mesh: Mesh, nodePath: string, folder: string): Promise<JsonObject[] | undefined> {
  const depth = folder ? folder.split('/').length : 0;
  const entries = new Map<string, { name: string; path: string; isFolder: boolean }>();
  for (const file of await mesh.files(nodePath)) {
    const segments = file.name.split('/');
    const name = segments[depth];
    if (name === undefined || !samePath(segments.slice(0, depth).join('/'), folder)) continue;
    const path = joinPath(nodePath, 'content', ...segments.slice(0, depth + 1));
    const isFolder = segments.length > depth + 1;
    entries.set(pathKey(isFolder ? `${path}/` : path), { name, path, isFolder });
  }
  if (folder && entries.size === 0) return undefined;
  return [...entries.values()].sort((one, other) => one.name.localeCompare(other.name));
}
