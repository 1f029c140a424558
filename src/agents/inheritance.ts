import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, joinPath, partitionOf, samePath } from '../mesh/paths.js';
import type { Scope } from './agent.js';
import { agentContent, contentOf, type AgentContent } from './content.js';
import { agentAt, agentsWithIds } from './registry.js';
import { distinctPaths, rankOf, tiersOf, winnersOf } from './tiers.js';

export interface Ancestor {
  node: MeshNode;
  content: AgentContent;
}

/** The agent's furthest base first, the agent itself last. `agent` stands in for whatever is stored at its path. */
export async function ancestryOf(mesh: Mesh, scope: Scope, agent: MeshNode): Promise<Ancestor[]> {
  const chain: Ancestor[] = [];
  for (let node = agent; ;) {
    const content = contentOf(node, agentContent);
    chain.push({ node, content });
    const reference = cleanPath(content.baseAgent ?? '');
    if (!reference) return chain.reverse();

    const base = reference.includes('/')
      ? await baseAtPath(mesh, reference, agent)
      : await baseWithId(mesh, reference, { scope, heir: node, draft: agent });
    if (!base) throw broken(chain, reference, 'names an agent that was not found', 'Create it, or give its full path.');
    if (chain.some((heir) => samePath(heir.node.path, base.path))) {
      throw broken(chain, base.path, 'forms a cycle', 'Remove baseAgent from one of these agents.');
    }
    node = base;
  }
}

async function baseAtPath(mesh: Mesh, path: string, draft: MeshNode): Promise<MeshNode | undefined> {
  return samePath(path, draft.path) ? draft : agentAt(mesh, path);
}

async function baseWithId(
  mesh: Mesh,
  id: string,
  { scope, heir, draft }: { scope: Scope; heir: MeshNode; draft: MeshNode },
): Promise<MeshNode | undefined> {
  // An agent that was named by its full path may come from outside the scope, and its neighbours with it.
  const home = joinPath(partitionOf(heir.path), 'Agent');
  const tiers = distinctPaths([...tiersOf('Agent', scope).slice(0, -1), home, 'Agent']);
  const stored = (await agentsWithIds(mesh, tiers, [id])).filter((node) => !samePath(node.path, draft.path));
  const candidates = samePath(draft.id, id) ? [draft, ...stored] : stored;

  // An override that names its own id means the agent that it hides.
  const namesItself = samePath(id, heir.id);
  const firstRank = namesItself ? rankOf(heir, tiers) + 1 : 0;
  const visible = candidates.filter((node) => rankOf(node, tiers) >= firstRank);
  return winnersOf(visible, tiers)[0] ?? (namesItself ? heir : undefined);
}

function broken(chain: Ancestor[], last: string, fault: string, remedy: string): MeshflowError {
  const paths = [...chain.map(({ node }) => node.path), last];
  return new MeshflowError('invalid_input', `baseAgent ${fault}: ${paths.join(' -> ')}. ${remedy}`, {
    details: { chain: paths },
  });
}

/** The value of the nearest agent that sets the field. */
export function inherited<Field extends keyof AgentContent>(ancestry: Ancestor[], field: Field): AgentContent[Field] {
  return ancestry.findLast(({ content }) => content[field] !== undefined)?.content[field];
}

export function descriptionOf(ancestry: Ancestor[]): string {
  return ancestry.map(({ node, content }) => content.description ?? node.description).findLast(Boolean) ?? '';
}
