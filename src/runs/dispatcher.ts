import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
  type WorkflowStartOptions,
} from '@temporalio/client';
import type { Logger } from 'pino';
import { unlessDuplicate } from '../mesh/storage/duplicate-key.js';
import { OPEN, workflowIdOf, type RunCollection, type RunRecord } from './record.js';

/** Past this, the caller goes on and the sweep tries again. */
const TEMPORAL_DEADLINE_MS = 3_000;
export const CHECK_ALIVE_EVERY_MS = 5 * 60_000;
const CHECKS_PER_SWEEP = 50;
const LOWEST_PRIORITY = 5;

type StartOptions = Omit<WorkflowStartOptions, 'taskQueue'> & {
  /** Its tasks, and those of its children, give way to all others. */
  inBackground?: boolean;
};

/**
 * The only way from stored runs to Temporal. MongoDB says what should be running, and whatever Temporal was not told
 * because of an outage or a crash, the sweep tells it.
 */
export class Dispatcher {
  constructor(
    private readonly runs: RunCollection,
    private readonly temporal: Client,
    private readonly taskQueue: string,
    private readonly logger: Logger,
  ) {}

  /** Starts the lane's next run, unless another has the turn. */
  async advance(lane: string): Promise<void> {
    const next = await this.nextIn(lane);
    if (!next) return;
    const claim = this.runs.updateOne({ _id: next._id, lane, launched: false }, { $set: { holds: lane } });
    if (await unlessDuplicate(claim)) await this.launch(next);
  }

  /** Passes on a decision or a cancellation. */
  async tell(run: Pick<RunRecord, '_id' | 'execution'>, news: 'wake' | 'cancel'): Promise<void> {
    const handle = this.temporal.workflow.getHandle(workflowIdOf(run));
    const told = await this.reach(run._id, () => (news === 'wake' ? handle.signal('wake') : handle.cancel()));
    if (told) await this.runs.updateOne({ _id: run._id, owed: news }, { $unset: { owed: true } });
  }

  async sweep(): Promise<void> {
    for await (const run of this.runs.find({ owed: { $exists: true } })) await this.tell(run, run.owed ?? 'wake');
    await this.replaceLostWorkflows();
    const lanes = await this.runs.distinct('lane', { lane: { $exists: true }, launched: false });
    const busy = new Set(await this.runs.distinct('holds', { holds: { $exists: true }, launched: true }));
    for (const lane of lanes) if (lane && !busy.has(lane)) await this.advance(lane);
  }

  /** Starts a workflow once, however often it is asked. Says whether Temporal could be reached. */
  start(type: string, options: StartOptions): Promise<boolean> {
    return this.reach(options.workflowId, () => this.startUnlessTaken(type, options));
  }

  /** Undefined if Temporal cannot be reached. */
  async isAlive(workflowId: string): Promise<boolean | undefined> {
    let alive = false;
    const reached = await this.reach(workflowId, async () => {
      alive = (await this.temporal.workflow.getHandle(workflowId).describe()).status.name === 'RUNNING';
    });
    return reached ? alive : undefined;
  }

  /** False if a workflow, open or closed, has the id already. */
  private async startUnlessTaken(type: string, { inBackground, ...options }: StartOptions): Promise<boolean> {
    const priority = inBackground ? { priorityKey: LOWEST_PRIORITY } : undefined;
    try {
      await this.temporal.workflow.start(type, {
        ...options,
        priority,
        taskQueue: this.taskQueue,
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
      });
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  private async nextIn(lane: string): Promise<RunRecord | undefined> {
    // Most lanes are empty or hold one run, and then one read settles it.
    const [first, second] = await this.runs.find({ lane }, { limit: 2 }).toArray();
    if (!second) return first?.launched ? undefined : first;
    const started = await this.runs.find({ lane, $or: [{ launched: true }, { holds: lane }] }).toArray();
    const holder = started.find((run) => run.holds);
    if (holder) return holder.launched ? undefined : holder;
    const heldThreads = started.flatMap((run) => (run.thread && !run.pending?.reply ? [run.thread] : []));
    const waiting = { lane, launched: false, thread: { $nin: heldThreads } };
    return (await this.runs.findOne(waiting, { sort: { order: 1 } })) ?? undefined;
  }

  /** An id comes from the message, so another database on the same Temporal may have used it. The memo tells. */
  private async launch(run: RunRecord): Promise<void> {
    const { _id, execution, order } = run;
    const workflowId = workflowIdOf(run);
    let isOurs = false;
    const reached = await this.reach(_id, async () => {
      const isNew = await this.startUnlessTaken(run.kind === 'mail' ? 'processEmail' : 'processTask', {
        workflowId,
        args: [{ runId: _id, execution, turn: run.resumed?.turn }],
        memo: { order },
        staticSummary: `${run.rehearsal ? 'Rehearsal: ' : ''}${run.kind === 'mail' ? 'An email' : 'A task'}`,
        inBackground: run.rehearsal !== undefined,
      });
      isOurs = isNew || (await this.temporal.workflow.getHandle(workflowId).describe()).memo?.order === order;
    });
    if (!reached) return;
    await this.runs.updateOne(
      { _id, execution },
      { $set: isOurs ? { launched: true, checkedAt: new Date() } : { execution: execution + 1 } },
    );
    if (!isOurs) await this.launch({ ...run, execution: execution + 1 });
  }

  /** A workflow that was terminated, or lost with its server, is started again and picks up the stored steps. */
  private async replaceLostWorkflows(): Promise<void> {
    const due = { ...OPEN, lane: { $exists: true }, checkedAt: { $lt: new Date(Date.now() - CHECK_ALIVE_EVERY_MS) } };
    for (const run of await this.runs.find(due).limit(CHECKS_PER_SWEEP).toArray()) {
      const alive = await this.isAlive(workflowIdOf(run));
      if (alive === undefined) return;
      await this.runs.updateOne(
        { _id: run._id, execution: run.execution, ...OPEN },
        alive
          ? { $set: { checkedAt: new Date() } }
          : { $set: { launched: false }, $unset: { checkedAt: true }, $inc: { execution: 1 } },
      );
    }
  }

  private async reach(runId: string, call: () => Promise<unknown>): Promise<boolean> {
    try {
      await this.temporal.withDeadline(Date.now() + TEMPORAL_DEADLINE_MS, call);
      return true;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return true;
      this.logger.warn({ runId, err: error }, 'Temporal did not answer; the next sweep tries again');
      return false;
    }
  }
}
