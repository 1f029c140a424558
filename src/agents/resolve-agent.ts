import { isRefusal } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { pathKey, samePath } from '../mesh/paths.js';
import { DELEGATION, RUN_PAGE, type Agent, type Scope } from './agent.js';
import { include } from './include.js';
import { ancestryOf, descriptionOf, inherited, type Ancestor } from './inheritance.js';
import { toolsOfPlugins } from './plugins.js';
import { agentNotFound, findAgent, findDefaultAgent, isAgentId, winnersLike } from './registry.js';

type Delegate = Agent['delegates'][number];

/** Without a name, the default agent. Throws `not_found`, or `invalid_input` for a broken agent. */
export async function resolveAgent(
  mesh: Mesh,
  scope: Scope,
  agentName?: string,
  registeredTools?: string[],
): Promise<Agent> {
  const node = agentName ? await findAgent(mesh, scope, agentName) : await findDefaultAgent(mesh, scope);
  if (!node) throw await agentNotFound(mesh, scope, agentName);

  const ancestry = await ancestryOf(mesh, scope, node);
  // What a stranger's mail can set to work is listed by name.
  const getsExposed =
    !mesh.caller.confinement && (!agentName || (await findDefaultAgent(mesh, scope))?.path === node.path);
  const [instructions, listed, exposed] = await Promise.all([
    instructionsOf(mesh, ancestry),
    listedDelegates(mesh, scope, ancestry),
    getsExposed ? exposedDelegates(mesh, scope, node) : [],
  ]);
  const plugins = toolsOfPlugins(
    ancestry.flatMap(({ content }) => content.plugins ?? []),
    registeredTools,
  );
  const delegates = [...new Map([...exposed, ...listed.delegates].map((one) => [pathKey(one.name), one])).values()];
  const tier = inherited(ancestry, 'modelTier') ?? 'standard';
  return {
    id: node.id,
    path: node.path,
    name: node.name,
    description: descriptionOf(ancestry),
    instructions: instructions.text,
    tools: [...plugins.tools, 'load_skill', RUN_PAGE, 'Escalate', ...(delegates.length > 0 ? [DELEGATION] : [])],
    delegates,
    tier: tier === 'utility' ? 'light' : tier,
    budget: inherited(ancestry, 'budget'),
    maxTurns: inherited(ancestry, 'maxTurns'),
    approve: inherited(ancestry, 'approve') ?? [],
    warnings: [...plugins.warnings, ...instructions.warnings, ...listed.warnings],
  };
}

async function instructionsOf(mesh: Mesh, ancestry: Ancestor[]): Promise<{ text: string; warnings: string[] }> {
  const texts: string[] = [];
  const warnings: string[] = [];
  for (const { node, content } of ancestry) {
    const { text, unresolved } = await include(mesh, content.instructions ?? '', node.path);
    texts.push(text.trim());
    warnings.push(...unresolved.map((reference) => `${node.path} includes @@${reference}, which was not resolved.`));
  }
  return { text: texts.filter(Boolean).join('\n\n'), warnings };
}

async function listedDelegates(
  mesh: Mesh,
  scope: Scope,
  ancestry: Ancestor[],
): Promise<{ delegates: Delegate[]; warnings: string[] }> {
  const delegates: Delegate[] = [];
  const warnings: string[] = [];
  for (const { agentPath, instructions } of ancestry.flatMap(({ content }) => content.delegations ?? [])) {
    const node = await findAgent(mesh, scope, agentPath);
    const theirs = node && (await usableAncestry(mesh, scope, node));
    if (!node || !theirs) {
      warnings.push(`The delegate ${agentPath} was left out, since it is ${node ? 'broken' : 'not found'}.`);
      continue;
    }
    const goesById = isAgentId(agentPath) || (await findAgent(mesh, scope, node.id))?.path === node.path;
    delegates.push({
      name: goesById ? node.id : node.path,
      description: [descriptionOf(theirs), instructions].filter(Boolean).join(' '),
    });
  }
  return { delegates, warnings };
}

async function exposedDelegates(mesh: Mesh, scope: Scope, self: MeshNode): Promise<Delegate[]> {
  const delegates: Delegate[] = [];
  for (const node of await winnersLike(mesh, scope, '(exposedInNavigator:true OR (exposedInNavigator: baseAgent:*))')) {
    const ancestry = samePath(node.path, self.path) ? undefined : await usableAncestry(mesh, scope, node);
    if (ancestry && inherited(ancestry, 'exposedInNavigator')) {
      delegates.push({ name: node.id, description: descriptionOf(ancestry) });
    }
  }
  return delegates;
}

/** A broken colleague must not take this agent down with it. */
async function usableAncestry(mesh: Mesh, scope: Scope, node: MeshNode): Promise<Ancestor[] | undefined> {
  try {
    return await ancestryOf(mesh, scope, node);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
