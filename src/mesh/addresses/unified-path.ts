import type { Mesh } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { lineageOf } from '../paths.js';

const PREFIX_SEGMENT = /(?:^|\/)(schema|model|data|area|content|layoutAreas)(?:[/:]|$)/;

export type Prefix = 'schema' | 'model' | 'data' | 'area' | 'content' | 'layoutAreas';

/** `{address}/{prefix}/{rest}`: something that belongs to a node. */
export interface UnifiedPath {
  address: string;
  prefix?: Prefix;
  rest: string;
}

/** Splits at the first segment that is a prefix. The older `{prefix}:{rest}` and a trailing slash are accepted. */
export function parseUnifiedPath(path: string): UnifiedPath {
  const trimmed = path.replace(/\/$/, '');
  const match = PREFIX_SEGMENT.exec(trimmed);
  if (!match) return { address: trimmed, rest: '' };
  return {
    address: trimmed.slice(0, match.index),
    prefix: match[1] as Prefix,
    rest: trimmed.slice(match.index + match[0].length).replace(/^\//, ''),
  };
}

export function startsWithPrefix(path: string): boolean {
  return PREFIX_SEGMENT.exec(path)?.index === 0;
}

/** The node and the file name in `{address}/content/{name}`, where `content/content/` means the same. */
export function parseFilePath(path: string): { address: string; name: string } | undefined {
  const { address, prefix, rest } = parseUnifiedPath(path);
  return prefix === 'content' ? { address, name: rest.replace(/^content(\/|$)/, '') } : undefined;
}

/** The longest leading part of a path that is a node, and what follows it (`''` if nothing does). */
export async function longestNode(mesh: Mesh, path: string): Promise<{ node: MeshNode; rest: string } | undefined> {
  const trimmed = path.replace(/\/$/, '');
  for (const address of lineageOf(trimmed).reverse()) {
    const node = await mesh.get(address);
    if (node) return { node, rest: trimmed.slice(address.length + 1) };
  }
  return undefined;
}

/** The page of a node, or of one of its areas. */
export function pageUrl(baseUrl: string, path: string): string {
  const base = baseUrl.replace(/\/$/, '');
  return path === '' ? base : `${base}/${path.split('/').map(encodeURIComponent).join('/')}`;
}
