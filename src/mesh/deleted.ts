// What has been deleted, and bringing it back with all that went along.
import { isRefusal, MeshflowError } from '../common/errors.js';
import type { Page } from '../common/page.js';
import { isAccessNode } from './types/access-types.js';
import { isHome } from './rights/people.js';
import { SYSTEM, type Caller } from './caller.js';
import type { MeshStore } from './mesh.js';
import type { NodeVersion } from './node.js';
import { parentOf, pathKey } from './paths.js';
import { isMailType } from './query/mail-text.js';

export interface Deletion {
  path: string;
  name: string;
  nodeType: string;
  deletedAt: string;
  deletedBy: string;
}

export interface Restoration {
  restored: number;
  leftDeleted: { path: string; reason: string }[];
}

const MAX_NAMED = 100;

/** Newest first. What went with its parent is not listed by itself, nor are discarded drafts and grants. */
export async function listDeleted(
  store: MeshStore,
  caller: Caller,
  { below, limit, before }: { below: string; limit: number; before?: number },
): Promise<Page<Deletion>> {
  const mesh = store.as(caller);
  const items: Deletion[] = [];
  const listed = new Set<string>();
  let last: number | undefined;
  for await (const deletion of store.deletions({ below, before })) {
    const { path, node, moment, changedAt, changedBy } = deletion;
    if (items.length >= limit && moment !== last) return { items, next: String(last) };
    if (path.includes('/_') || isHome(node)) continue;
    const wentAlong = listed.has(pathKey(parentOf(path))) || (await wentWithParent(store, deletion));
    if (!wentAlong && (await mesh.versions(path)).length === 0) continue;
    listed.add(pathKey(path));
    if (wentAlong) continue;
    items.push({ path, name: node.name, nodeType: node.nodeType, deletedAt: changedAt, deletedBy: changedBy });
    last = moment;
  }
  return { items };
}

async function wentWithParent(store: MeshStore, { path, moment }: NodeVersion): Promise<boolean> {
  for (let above = parentOf(path); above; above = parentOf(above)) {
    const [last] = await store.as(SYSTEM).versions(above);
    if (last) return last.operation === 'delete' && !last.movedTo && last.moment <= moment;
  }
  return false;
}

/** A large deletion takes several commits and begins at the top, so all that went with a node went no earlier. */
export async function restoreDeleted(store: MeshStore, caller: Caller, path: string): Promise<Restoration> {
  const mesh = store.as(caller);
  const top = (await mesh.versions(path)).find(({ operation }) => operation === 'delete');
  if (!top || top.movedTo) {
    const cause = top ? `${path} was moved to ${top.movedTo}.` : `Nothing that you may read was deleted at ${path}.`;
    throw new MeshflowError('not_found', `${cause} Look at the list of what is deleted.`);
  }
  const all = (): AsyncIterable<NodeVersion> => store.deletions({ below: path, since: top.moment });
  const report: Restoration = { restored: 0, leftDeleted: [] };
  const restore = async ({ path: own, version, node }: NodeVersion): Promise<void> => {
    // Only the platform writes mail. It returns where the caller may make anything else.
    const isMail = isMailType(node.nodeType) && (await mesh.can('Create', own));
    await (isMail ? store.as(SYSTEM) : mesh).restore(own, version - 1);
    report.restored++;
  };

  // Grants and policies come back first, so that nothing lies open. A refusal of these or of the top stops it all.
  for await (const deletion of all()) if (isAccessNode(deletion.node) && !isHome(top.node)) await restore(deletion);
  if (!(await store.as(SYSTEM).get(path))) await restore(top);
  for await (const deletion of all()) {
    if (isAccessNode(deletion.node)) continue;
    await restore(deletion).catch(async (error: unknown) => {
      if (!isRefusal(error)) throw error;
      const isSeen = (await mesh.versions(deletion.path)).length > 0;
      if (isSeen && report.leftDeleted.length < MAX_NAMED)
        report.leftDeleted.push({ path: deletion.path, reason: error.message });
    });
  }
  return report;
}
