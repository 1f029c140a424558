import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { joinPath, parentOf, pathKey, samePath } from '../mesh/paths.js';
import { literal } from '../mesh/query/index.js';
import { searchAll } from '../mesh/search-all.js';
import type { Scope } from './agent.js';

/** Types whose nodes live in one flat namespace per partition, named after the type. */
export type TieredType = 'Agent' | 'McpServer';

/** The namespaces to look in, most specific first. */
export function tiersOf(type: TieredType, scope: Scope): string[] {
  const partitions = [scope.user, scope.space, scope.typePartition].filter(Boolean);
  return distinctPaths([...partitions.map((partition) => joinPath(partition, type)), type]);
}

export function distinctPaths(paths: string[]): string[] {
  return paths.filter((path, index) => paths.findIndex((other) => samePath(other, path)) === index);
}

/** Lower is more specific; -1 for a node outside the tiers. */
export function rankOf(node: MeshNode, tiers: string[]): number {
  return tiers.findIndex((tier) => samePath(tier, parentOf(node.path)));
}

/** The most specific node of each id, ordered by `order`, tier and id, whatever the order of the rows. */
export function winnersOf(nodes: MeshNode[], tiers: string[]): MeshNode[] {
  const byTier = (one: MeshNode, other: MeshNode): number => rankOf(one, tiers) - rankOf(other, tiers);
  return firstOfEachId(nodes.toSorted(byTier)).sort(
    (one, other) => (one.order ?? 0) - (other.order ?? 0) || byTier(one, other) || comparePaths(one.id, other.id),
  );
}

export function firstOfEachId(nodes: MeshNode[]): MeshNode[] {
  const first = new Map<string, MeshNode>();
  for (const node of nodes) if (!first.has(pathKey(node.id))) first.set(pathKey(node.id), node);
  return [...first.values()];
}

export function comparePaths(one: string, other: string): number {
  return Number(pathKey(one) > pathKey(other)) - Number(pathKey(one) < pathKey(other));
}

/** A term that holds for any of the values, or nothing if none of them can stand in a query. */
export function anyOf(field: string, values: string[]): string | undefined {
  const literals = values.flatMap((value) => (value && literal(value)) || []);
  return literals.length > 0 ? `${field}:${literals.join('|')}` : undefined;
}

/** Every node of the tiers, hidden ones too. A run records what a search returns, so `filter` should be narrow. */
export async function searchTiers(mesh: Mesh, type: TieredType, tiers: string[], filter = ''): Promise<MeshNode[]> {
  return (await searchAll(mesh, `${anyOf('namespace', tiers)} nodeType:${type} ${filter}`, { max: Infinity })).nodes;
}
