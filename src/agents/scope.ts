import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import { cleanPath, partitionOf, samePath } from '../mesh/paths.js';
import type { Scope } from './agent.js';

/** A context that the caller may not read adds no tier, so naming one cannot borrow another space's outside servers. */
export async function scopeOf(mesh: Mesh, contextPath?: string): Promise<Scope> {
  const { userId, confinement } = mesh.caller;
  if (confinement) return { space: confinement.space };

  const user = userId === SYSTEM.userId ? undefined : userId;
  const path = cleanPath(contextPath ?? '');
  if (!path || !(await mesh.can('Read', path))) return { user };
  return { user, space: partitionOf(path), typePartition: await typePartitionOf(mesh, path) };
}

async function typePartitionOf(mesh: Mesh, path: string): Promise<string | undefined> {
  const node = await mesh.get(path);
  const type = node && (await mesh.type(node.nodeType));
  const partition = type && partitionOf(type.path);
  return partition && !samePath(partition, 'NodeType') ? partition : undefined;
}
