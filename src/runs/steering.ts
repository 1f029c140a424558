import { setTimeout as sleep } from 'node:timers/promises';
import type { Filter } from 'mongodb';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import { pathKey } from '../mesh/paths.js';
import type { Dispatcher } from './dispatcher.js';
import type { Lifecycle } from './lifecycle.js';
import {
  hasMandate,
  isBeingUndone,
  isOpen,
  mailboxKeyOf,
  OPEN,
  type RunCollection,
  type RunRecord,
} from './run-record.js';
import type { Redo } from './redo.js';
import type { Decision, FetchAgain } from './run-service.js';
import { mandatedLane } from './starter.js';
import type { EntryLog } from './entry-log.js';
import * as to from './transitions.js';
import { apply } from './transitions.js';
import type { Viewer } from './visibility.js';

const RETRY_NOTE = 'A person has asked for another try. What the calls above did stands: do not repeat it.';
/** A call hears of its cancellation with its next heartbeat. */
const STOPS_WITHIN_MS = 10_000;
export const LOOK_AGAIN_MS = 250;

export interface SteeringParts {
  runs: RunCollection;
  entries: EntryLog;
  store: MeshStore;
  lifecycle: Lifecycle;
  dispatcher: Dispatcher;
}

/** What people do to runs. Each act is stored first, so it holds even while Temporal is down. */
export class Steering {
  constructor(private readonly parts: SteeringParts) {}

  async decide(viewer: Viewer, run: RunRecord, { approved, note, step }: Decision): Promise<void> {
    await requireSteering(viewer, run);
    const { pending } = run;
    if (!pending || (step !== undefined && step !== pending.step)) throw nothingToDecide(run);
    const approval = { step: pending.step, tool: pending.tool, approved, note, ...signature(viewer) };
    if (pending.reply || !(await apply(this.parts.runs, run, to.decide(approval)))) throw nothingToDecide(run);
    await this.parts.dispatcher.tell(run, 'wake');
  }

  async cancel(viewer: Viewer, run: RunRecord): Promise<void> {
    await requireSteering(viewer, run);
    if (!isOpen(run) && run.status !== 'cancelled') {
      throw new MeshflowError(
        'conflict',
        `Run ${run._id} has already ended as ${run.status}. Undo it to revert its writes.`,
      );
    }
    await this.stop(run, `Cancelled by ${viewer.caller.userId}.`);
  }

  /** Cancels a run and all that it delegated or started. */
  async stop(run: RunRecord, summary: string): Promise<void> {
    // The parent goes first, so that it cannot go on with a cancelled child's answer.
    await this.stopAll({ _id: run._id }, summary);
    await this.stopStarted(run, summary);
  }

  /** Cancels only what it delegated or started. */
  stopStarted(run: RunRecord, summary: string): Promise<void> {
    return this.stopAll({ ancestors: run._id }, summary);
  }

  /** A cancelled run may still finish the write that it had begun. This says that neither it nor one that it started can. */
  async hasStopped({ _id }: RunRecord): Promise<boolean> {
    const { runs, dispatcher } = this.parts;
    const begun = { status: 'cancelled', beganAt: { $exists: true }, undone: { $exists: false } } as const;
    for await (const run of runs.find({ $or: [{ _id }, { ancestors: _id }], ...begun }))
      if (!(await dispatcher.hasWorkflowEnded(run))) return false;
    return true;
  }

  private async stopAll(filter: Filter<RunRecord>, summary: string): Promise<void> {
    const { runs, lifecycle, dispatcher } = this.parts;
    for await (const open of runs.find({ ...filter, ...OPEN }, { sort: { launched: 1 } })) {
      await lifecycle.finish(open, { status: 'cancelled', summary });
      await apply(runs, open, to.oweCancellation());
      await dispatcher.tell(open, 'cancel');
    }
  }

  /** A run that has had no effect starts afresh, under today's rules. Any other goes on from where it stopped. */
  async retry(viewer: Viewer, run: RunRecord, redo?: Redo): Promise<void> {
    const { runs, store, dispatcher } = this.parts;
    await requireSteering(viewer, run);
    checkRetry(viewer, run);
    await this.refuseSecondRecord(run);
    const resumed = (await this.mayHaveHadEffects(run)) ? { moment: store.now(), note: RETRY_NOTE } : undefined;
    const lane = laneOf(run);
    if (await apply(runs, run, to.retry(run, lane, resumed, redo))) await dispatcher.advance(lane);
  }

  /** The retry of a message that could not be stored. Once it is stored, it has a run of its own, which this one names. */
  async refetch(viewer: Viewer, run: RunRecord, fetchAgain: FetchAgain): Promise<void> {
    await requireSteering(viewer, run);
    const { mailbox, whereabouts } = run;
    if (!mailbox || !whereabouts) throw nothingStored(run);
    const id = await fetchAgain(mailboxKeyOf(run), whereabouts).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      throw new MeshflowError(
        'conflict',
        `The message still cannot be taken in. If it needs nothing more, mark the run as handled. The cause: ${error.message}`,
      );
    });
    await apply(this.parts.runs, run, to.markFetched(`Fetched again, and handed to run ${id}.`));
  }

  async markHandled(viewer: Viewer, run: RunRecord, note?: string): Promise<void> {
    await requireSteering(viewer, run);
    if (isOpen(run))
      throw new MeshflowError('conflict', `Run ${run._id} is still ${run.status}. Decide or cancel it first.`);
    // What a refusal had to leave has now been looked at.
    if (run.review === 'refused') await this.parts.store.clearUnchecked(run._id);
    await apply(this.parts.runs, run, to.markHandled({ ...signature(viewer), note }));
  }

  /** An undone run starts afresh, and would make again what its undo had to leave. */
  private async refuseSecondRecord({ _id, undone }: RunRecord): Promise<void> {
    // After a correction, the run's own list has the record as changed.
    const wrote = undone?.leftAlone.length ? await this.parts.store.writtenBy(_id) : [];
    for (const { path } of undone?.leftAlone ?? []) {
      const wasMade = wrote.some((write) => write.path === path && write.operation === 'create');
      if (!wasMade || !(await this.parts.store.as(SYSTEM).get(path))) continue;
      throw new MeshflowError(
        'conflict',
        `The undo of run ${_id} left a record that it made, so a retry would make a second. Correct that record, or delete it and retry.`,
      );
    }
  }

  private async mayHaveHadEffects(run: RunRecord): Promise<boolean> {
    const { runs, entries, store } = this.parts;
    if (run.undone || !run.beganAt) return false;
    const giveUpAt = Date.now() + STOPS_WITHIN_MS;
    while (!(await this.hasStopped(run))) {
      if (Date.now() > giveUpAt) return true;
      await sleep(LOOK_AGAIN_MS);
    }
    const since = run.beganAt;
    return (
      (await entries.tally(run)).hasActed === true ||
      (await store.writtenBy(run._id)).some(({ moment }) => moment >= since) ||
      (await runs.findOne({ ancestors: run._id, order: { $gte: since } })) !== null
    );
  }
}

export function laneOf(run: RunRecord): string {
  return hasMandate(run) ? mandatedLane(run) : pathKey(run.thread ?? run._id);
}

export async function requireSteering(viewer: Viewer, run: RunRecord): Promise<void> {
  if (await viewer.steers(run)) return;
  throw new MeshflowError(
    'forbidden',
    `Acting on run ${run._id} needs the Editor role where it works. Ask an admin for it.`,
  );
}

export async function requireApproving(viewer: Viewer, run: RunRecord): Promise<void> {
  if (await viewer.approves(run)) return;
  const names = run.pending?.by?.map((list) => list.join(' or ')).join(', and also ');
  throw new MeshflowError('forbidden', `Whoever approves this must be ${names}. Leave it to them, or reject it.`);
}

export function signature(viewer: Viewer): { by: string; at: string } {
  return { by: viewer.caller.userId, at: new Date().toISOString() };
}

function checkRetry(viewer: Viewer, run: RunRecord): void {
  if (isOpen(run) || (run.status === 'done' && !run.undone && !run.needsPerson && !run.setAside)) {
    throw new MeshflowError(
      'conflict',
      `Run ${run._id} is ${run.status}. Only a failed, escalated, cancelled, undone or set-aside run can be retried.`,
    );
  }
  if (isBeingUndone(run)) {
    throw new MeshflowError('conflict', `Runs that built on run ${run._id} are still at work. Retry it after them.`);
  }
  if (run.delegationDepth > 0) {
    throw new MeshflowError('conflict', `Run ${run._id} was delegated. Retry its parent, ${run.parent}.`);
  }
  if (run.kind === 'event' && !run.cause?.page) {
    throw new MeshflowError(
      'conflict',
      `Run ${run._id} only tells you something, and has no page to run. Mark it as handled.`,
    );
  }
  if (run.kind === 'mail' && !run.email) throw nothingStored(run);
  if (!run.caller.confinement && !viewer.isStarter(run)) {
    throw new MeshflowError(
      'forbidden',
      `A retry would use the rights of ${run.caller.userId}. Start a run of your own.`,
    );
  }
}

function nothingStored(run: RunRecord): MeshflowError {
  return new MeshflowError('conflict', `Run ${run._id} has no stored message to retry. ${run.summary}`);
}

function nothingToDecide(run: RunRecord): MeshflowError {
  return new MeshflowError(
    'conflict',
    `Run ${run._id} is not waiting for this decision. Read it again to see how it stands.`,
  );
}
