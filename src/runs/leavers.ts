import type { People } from '../mesh/rights/people.js';
import { isUnrestricted } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import { OPEN, type Ending, type RunCollection, type RunRecord } from './run-record.js';
import type { Steering } from './steering.js';

export const PERSON_REMOVED: Ending = { status: 'cancelled', summary: 'The person it worked for was removed.' };

/** Asked before each entry, because a model and outside tools would serve a run that the mesh no longer does. */
export async function worksForLeaver(store: MeshStore, { caller }: RunRecord): Promise<boolean> {
  return !caller.confinement && !isUnrestricted(caller) && (await store.people()).isRemoved(caller);
}

/** A chore that cancels the open runs of removed people, and those of the mailboxes that were in their homes. */
export function leaversChore(
  store: MeshStore,
  { runs, steering }: { runs: RunCollection; steering: Steering },
): () => Promise<void> {
  let checked: People | undefined;
  return async () => {
    // This is the same object until somebody's rights change.
    const people = await store.people();
    if (people === checked) return;
    for await (const { _id, caller, order } of runs.find(OPEN, { projection: { caller: 1, order: 1 } })) {
      const isLeft = caller.confinement
        ? order < people.ownedSince(caller.confinement.space)
        : people.isRemoved(caller);
      const run = isLeft && (await runs.findOne({ _id }));
      if (run) await steering.stop(run, PERSON_REMOVED.summary);
    }
    // Their mail is nobody's again, and not that of the next person with their id.
    for (const key of await runs.distinct('assigneeKey', { assigneeKey: { $exists: true } })) {
      const since = new Date(people.ownedSince(key ?? '') / 1000);
      if (!key || key.includes('/') || people.isGroup(key)) continue;
      const $unset = { assignee: true, assigneeKey: true, assignedAt: true } as const;
      await runs.updateMany({ assigneeKey: key, assignedAt: { $lt: since } }, { $unset });
    }
    checked = people;
  };
}
