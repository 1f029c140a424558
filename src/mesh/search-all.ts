import type { Mesh } from './mesh.js';
import type { MeshNode } from './node.js';
import { MAX_LIMIT } from './query/index.js';

/** Pages through a search until it ends or `max` nodes are found. */
export async function searchAll(
  mesh: Mesh,
  query: string,
  { basePath, max }: { basePath?: string; max: number },
): Promise<{ nodes: MeshNode[]; truncated: boolean }> {
  const nodes: MeshNode[] = [];
  let cursor: string | undefined;
  do {
    const page = await mesh.search(query, { basePath, cursor, limit: Math.min(MAX_LIMIT, max - nodes.length) });
    nodes.push(...page.items);
    cursor = page.next;
  } while (cursor && nodes.length < max);
  return { nodes, truncated: cursor !== undefined };
}
