import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { searchAll } from '../mesh/search-all.js';
import type { SortingTask } from '../reading/index.js';
import type { PurposeContent } from './node-types.js';

const MAX_PURPOSES = 1_000;

export async function purposesOf(mesh: Mesh, space: string): Promise<MeshNode<PurposeContent>[]> {
  const query = `path:"${space}" scope:descendants nodeType:Purpose|NodeType/Purpose`;
  return (await searchAll(mesh, query, { max: MAX_PURPOSES })).nodes as MeshNode<PurposeContent>[];
}

export function forSorting({ id, content }: MeshNode<PurposeContent>): SortingTask['purposes'][number] {
  return { id, description: content?.description ?? '', examples: content?.examples ?? [] };
}
