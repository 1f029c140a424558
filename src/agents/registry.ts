import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, idOf, parentOf, samePath } from '../mesh/paths.js';
import type { Scope } from './agent.js';
import { anyOf, searchTiers, tiersOf, winnersOf } from './tiers.js';

/** The agents that apply, without those that an override hides. The first is the default. */
export async function listAgents(mesh: Mesh, scope: Scope): Promise<MeshNode[]> {
  const tiers = tiersOf('Agent', scope);
  return winnersOf(await searchTiers(mesh, 'Agent', tiers), tiers);
}

/** The agents with one of these ids, hidden ones too. */
export async function agentsWithIds(mesh: Mesh, tiers: string[], ids: string[]): Promise<MeshNode[]> {
  const filter = anyOf('id', ids);
  const found = filter ? await searchTiers(mesh, 'Agent', tiers, filter) : [];
  return found.filter((node) => ids.some((id) => samePath(id, node.id)));
}

/** The agents that hold the ids of those matching `filter`. An override need not match it itself. */
export async function winnersLike(mesh: Mesh, scope: Scope, filter: string): Promise<MeshNode[]> {
  const tiers = tiersOf('Agent', scope);
  const ids = (await searchTiers(mesh, 'Agent', tiers, filter)).map((node) => node.id);
  return winnersOf(await agentsWithIds(mesh, tiers, ids), tiers);
}

export async function agentAt(mesh: Mesh, path: string): Promise<MeshNode | undefined> {
  const node = await mesh.get(path);
  return node && samePath(node.nodeType, 'Agent') ? node : undefined;
}

/** `Agent/X` counts as the id `X`, so that overrides apply to it. */
export function isAgentId(name: string): boolean {
  const namespace = parentOf(cleanPath(name));
  return namespace === '' || samePath(namespace, 'Agent');
}

/** `name` is an id or a full path. */
export async function findAgent(mesh: Mesh, scope: Scope, name: string): Promise<MeshNode | undefined> {
  const path = cleanPath(name);
  if (!isAgentId(name)) return agentAt(mesh, path);
  const tiers = tiersOf('Agent', scope);
  return winnersOf(await agentsWithIds(mesh, tiers, [idOf(path)]), tiers)[0];
}

export async function findDefaultAgent(mesh: Mesh, scope: Scope): Promise<MeshNode | undefined> {
  // Nearly always one that was put first, which spares the run from reading all the others.
  const [first] = await winnersLike(mesh, scope, 'order:<0');
  return first && (first.order ?? 0) < 0 ? first : (await listAgents(mesh, scope))[0];
}

export async function agentNotFound(mesh: Mesh, scope: Scope, name?: string): Promise<MeshflowError> {
  const known = (await listAgents(mesh, scope)).slice(0, 30).map((node) => node.id);
  const places = tiersOf('Agent', scope).join(', ');
  const remedy = known.length > 0 ? `Those there are: ${known.join(', ')}.` : 'Create an Agent node in one of them.';
  return new MeshflowError('not_found', `No agent ${name ? `'${name}' ` : ''}was found in ${places}. ${remedy}`);
}
