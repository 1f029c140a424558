import { setTimeout as sleep } from 'node:timers/promises';
import type { Filter, UpdateFilter } from 'mongodb';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { idOf, samePath } from '../../mesh/paths.js';
import { isOutage } from '../../mesh/storage/outage.js';
import type { EmailContent } from '../email.js';
import type { Dispatch, Records } from '../records.js';

const OUTAGE_PATIENCE_MS = 60_000;

/** Changes to the state of replies. Each is made on the dispatch first, and then shown on the Email. */
export interface Outbox {
  get(replyPath: string): Promise<Dispatch>;
  /** Undefined, with nothing changed, if the dispatch no longer meets the condition. */
  change(id: string, condition: Filter<Dispatch>, update: UpdateFilter<Dispatch>): Promise<Dispatch | undefined>;
  /** Brings the Email in line with the dispatch. */
  show(dispatch: Dispatch): Promise<void>;
}

export function createOutbox(store: MeshStore, { dispatches }: Records): Outbox {
  const system = store.as(SYSTEM);

  async function get(replyPath: string): Promise<Dispatch> {
    const dispatch = await dispatches.findOne({ _id: idOf(replyPath).toLowerCase() });
    if (dispatch && samePath(dispatch.path, replyPath)) return dispatch;
    throw new MeshflowError('not_found', `There is no reply at ${replyPath} that can be sent or withdrawn.`);
  }

  async function change(
    id: string,
    condition: Filter<Dispatch>,
    update: UpdateFilter<Dispatch>,
  ): Promise<Dispatch | undefined> {
    return (
      (await dispatches.findOneAndUpdate({ ...condition, _id: id }, update, { returnDocument: 'after' })) ?? undefined
    );
  }

  async function show(dispatch: Dispatch): Promise<void> {
    await write(dispatch).catch((error: unknown) => {
      if (!hasCode(error, 'not_found')) throw error;
    });
    // Another process may have shown a later state before this write landed.
    const latest = await dispatches.findOne({ _id: dispatch._id });
    if (latest && JSON.stringify(shownOf(latest)) !== JSON.stringify(shownOf(dispatch))) await show(latest);
  }

  async function write(dispatch: Dispatch): Promise<void> {
    if (dispatch.status === 'Withdrawn') return system.delete(dispatch.path);
    await system.edit(dispatch.path, (node) => ({
      ...node,
      content: { ...(node.content as EmailContent), ...shownOf(dispatch) },
    }));
  }

  return { get, change, show };
}

/** A draft that a person has released no longer waits for one. */
function shownOf({ status, problem, release, editedBody }: Dispatch): Record<string, unknown> {
  return {
    status: status === 'Draft' && release ? 'Sending' : status,
    problem,
    sentBy: release?.by,
    ...(editedBody && { body: editedBody }),
  };
}

/** For the one fact that only this process knows: what the SMTP server answered. */
export async function outlastingOutage<Result>(work: () => Promise<Result>): Promise<Result> {
  const deadline = Date.now() + OUTAGE_PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || Date.now() > deadline) throw error;
      await sleep(500);
    }
  }
}
