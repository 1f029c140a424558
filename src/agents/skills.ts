import { isObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, joinPath, samePath } from '../mesh/paths.js';
import { searchAll } from '../mesh/search-all.js';
import type { Scope } from './agent.js';
import { anyOf, comparePaths, distinctPaths, firstOfEachId } from './tiers.js';

/** One query per layer, in the order in which they win. */
function layersOf({ user, space, typePartition }: Scope): string[] {
  const flat = (partition?: string): string | undefined => anyOf('namespace', [joinPath(partition, 'Skill')]);
  const subtrees = distinctPaths([space ?? '', typePartition ?? ''])
    .map((partition) => anyOf('path', [partition]))
    .map((anchor) => anchor && `${anchor} scope:descendants`);
  return [user && flat(user), ...subtrees, flat()].filter(Boolean).map((location) => `${location} nodeType:Skill`);
}

function inOrder(layer: MeshNode[]): MeshNode[] {
  const rank = (skill: MeshNode): number => skill.order ?? Number.MAX_SAFE_INTEGER;
  return layer.toSorted((one, other) => rank(one) - rank(other) || comparePaths(one.path, other.path));
}

/** The skills that apply, without those that an earlier layer hides. */
export async function listSkills(mesh: Mesh, scope: Scope): Promise<MeshNode[]> {
  const layers = await Promise.all(layersOf(scope).map((query) => searchAll(mesh, query, { max: Infinity })));
  return firstOfEachId(layers.flatMap(({ nodes }) => inOrder(nodes)));
}

/** The first skills that a prompt lists. It reads a bounded number, however many the space has. */
export async function mountedSkills(
  mesh: Mesh,
  scope: Scope,
  limit: number,
): Promise<{ skills: MeshNode[]; hasMore: boolean }> {
  const pages = await Promise.all(layersOf(scope).map((query) => mesh.search(query, { limit })));
  // The unread rest of a layer may hide any skill of the layers after it.
  const cut = pages.findIndex((page) => page.next);
  const known = cut < 0 ? pages : pages.slice(0, cut + 1);
  const skills = firstOfEachId(known.flatMap((page) => inOrder(page.items))).filter(isMounted);
  return { skills: skills.slice(0, limit), hasMore: cut >= 0 || skills.length > limit };
}

function isMounted({ content }: MeshNode): boolean {
  return !isObject(content) || content.autoMount !== false;
}

export async function findSkill(mesh: Mesh, scope: Scope, idOrPath: string): Promise<MeshNode | undefined> {
  const name = cleanPath(idOrPath);
  if (name.includes('/')) {
    const node = await mesh.get(name);
    return node && samePath(node.nodeType, 'Skill') ? node : undefined;
  }
  const withId = anyOf('id', [name]);
  for (const query of withId ? layersOf(scope) : []) {
    const { items } = await mesh.search(`${query} ${withId}`);
    const skill = inOrder(items).find(({ id }) => samePath(id, name));
    if (skill) return skill;
  }
  return undefined;
}

/** `/import these rows` names the skill `import`. A path such as `/ACME/Plan` is no command. */
export function parseSlashCommand(task: string): { skill: string; rest: string } | undefined {
  const [, skill, rest = ''] = /^\/([\p{L}\p{N}_.-]+)(?:\s(.*))?$/su.exec(task.trim()) ?? [];
  return skill ? { skill, rest: rest.trim() } : undefined;
}
