// Who must hear of a run. A change of its state marks it with `tellAt`, and this looks at the marked ones.
import { filterAsync } from '../common/filter-async.js';
import { isObject } from '../common/json.js';
import { ADMIN, isUnrestricted, type Caller } from '../mesh/caller.js';
import type { Change } from '../mesh/mesh.js';
import { partitionOf, pathKey, samePath } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import { ON_DESK, type RunRecord } from '../runs/run-record.js';
import { Targets } from '../runs/targets.js';
import type { Viewer } from '../runs/visibility.js';
import { occasionOf, raise } from './notices.js';
import type { DeskParts } from './parts.js';

const BATCH = 200;
const KINDS = ['assigned', 'urgent', 'approval', 'failed', 'overdue'] as const;

export async function sweepNews(parts: DeskParts): Promise<void> {
  for (let count = BATCH; count === BATCH;) {
    const marked = await parts.runs.find({ tellAt: { $lte: new Date() } }, { limit: BATCH }).toArray();
    count = marked.length;
    if (count === 0) return;
    const targets = new Targets(parts.store);
    const staff = (await parts.store.people()).all().map((person) => parts.viewerFor(person));
    const updates = [];
    for (const run of marked) {
      const dueAt = await targets.dueAt(run);
      const isOverdue = dueAt !== undefined && dueAt <= new Date();
      if (!run.rehearsal) await tell(parts, run, staff, isOverdue);
      const update = dueAt && !isOverdue ? { $set: { tellAt: dueAt } } : { $unset: { tellAt: true as const } };
      updates.push({ updateOne: { filter: { _id: run._id, tellAt: run.tellAt }, update } });
    }
    await parts.runs.bulkWrite(updates, { ordered: false });
  }
}

/** A new target or calendar moves the time at which what waits is overdue. */
export async function afterNewTargets({ runs }: DeskParts, changes: Change[]): Promise<void> {
  const timing = (node: Change['after']): string =>
    JSON.stringify(isObject(node?.content) ? [node.content.target, node.content.calendar] : [null, null]);
  for (const { before, after } of changes) {
    if (
      !before ||
      !after ||
      !(isOfType(after, 'Mailbox') || isOfType(after, 'Space')) ||
      timing(before) === timing(after)
    )
      continue;
    const space = pathKey(partitionOf(after.path));
    await runs.updateMany({ space, ...ON_DESK }, { $set: { tellAt: new Date() } });
  }
}

async function tell(parts: DeskParts, run: RunRecord, staff: Viewer[], isOverdue: boolean): Promise<void> {
  for (const kind of KINDS) {
    const occasion = occasionOf(kind, run);
    if (occasion === undefined || (kind === 'overdue' && !isOverdue)) continue;
    await raise(parts, run, { kind, occasion }, await readersOf(kind, run, staff));
  }
}

/** Of those who can act on the run: its assignees if it has any, but everybody if it is urgent. */
async function readersOf(kind: (typeof KINDS)[number], run: RunRecord, staff: Viewer[]): Promise<Caller[]> {
  const callers = (viewers: Viewer[]): Caller[] => viewers.map(({ caller }) => caller);
  const able = await filterAsync(staff, (viewer) => viewer.steers(run));
  const assignees = await filterAsync(able, async (viewer) =>
    (await viewer.ownNames()).includes(run.assigneeKey ?? ''),
  );
  if (kind === 'assigned') return callers(assignees).filter(({ userId }) => !samePath(userId, run.assignedBy ?? ''));
  if (kind === 'approval' && run.pending?.by) {
    const named = await filterAsync(able, async (viewer) => !isUnrestricted(viewer.caller) && viewer.approves(run));
    const isAdminNamed = run.pending.by.every((names) => names.includes(ADMIN.userId));
    return [...callers(named), ...(named.length === 0 || isAdminNamed ? [ADMIN] : [])];
  }
  if (kind !== 'urgent' && assignees.length > 0) return callers(assignees);
  // A user's own task is nobody else's concern.
  return run.caller.confinement || run.kind !== 'task'
    ? callers(able)
    : callers(able).filter(({ userId }) => samePath(userId, run.caller.userId));
}
