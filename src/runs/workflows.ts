import { createHmac, randomBytes } from 'node:crypto';
import {
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
} from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { MeshflowError } from '../common/errors.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';

/** Past this, the caller goes on and the sweep tries again. */
const TEMPORAL_DEADLINE_MS = 3_000;
/** An idle worker renews its long poll every minute. */
const POLL_INTERVAL_MS = 75_000;
const LOWEST_PRIORITY = 5;
/** A workflow whose task has failed this often cannot get past something in its history, such as a garbled signal. */
const STUCK_AT_ATTEMPT = 3;
const RUNNING = 1;
const GRPC_NOT_FOUND = 5;

/** One execution of a workflow, by the ids that Temporal gives it. */
export interface Execution {
  workflowId: string;
  runId: string;
}

/** What MongoDB knows of the workflow that may act for a run or a job. */
export interface Expected {
  workflowId: string;
  /** Tells this use of the id from an earlier one. */
  salt: number;
  /** The first execution of the workflow that was last started for it. */
  started?: Execution;
  launched: boolean;
  /** For a child workflow, which is ours if its parent is. */
  parent?: () => Promise<Expected | undefined>;
}

export interface Start {
  type: string;
  input: object;
  summary?: string;
  /** Its tasks, and those of its children, give way to all others. */
  inBackground?: boolean;
}

interface Description {
  first: Execution;
  parent?: Execution;
  memo: string;
  isRunning: boolean;
  isStuck: boolean;
}

/**
 * Our workflows in a Temporal where anybody may start one, under any id. Ours starts with a seal that only the holder
 * of the database can make. Since others can read and copy that, it is known from then on by the id of its first
 * execution, which the server chooses.
 */
export class Workflows {
  private readonly recognised = new LRUCache<string, true>({ max: 10_000 });

  private constructor(
    private readonly temporal: Client,
    private readonly taskQueue: string,
    private readonly key: string,
    private readonly logger: Logger,
  ) {}

  static async open(db: Db, temporal: Client, taskQueue: string, logger: Logger): Promise<Workflows> {
    const seals = db.collection<{ _id: string; key: string }>('seals');
    const made = { _id: 'workflows', key: randomBytes(32).toString('hex') };
    const stored = (await unlessDuplicate(seals.insertOne(made))) ? made : await seals.findOne({ _id: made._id });
    return new Workflows(temporal, taskQueue, (stored ?? made).key, logger);
  }

  /** Starts it once, however often it is asked. `taken`: by somebody else's. Undefined if Temporal does not answer. */
  start(expected: Expected, { type, input, summary, inBackground }: Start): Promise<Execution | 'taken' | undefined> {
    const { workflowId } = expected;
    return this.reach(workflowId, async () => {
      try {
        const { firstExecutionRunId } = await this.temporal.workflow.start(type, {
          workflowId,
          args: [input],
          memo: { seal: this.sealOf(expected) },
          staticSummary: summary,
          priority: inBackground ? { priorityKey: LOWEST_PRIORITY } : undefined,
          taskQueue: this.taskQueue,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
        });
        return { workflowId, runId: firstExecutionRunId };
      } catch (error) {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
        const found = await this.describe({ workflowId });
        return found?.memo.includes(this.sealOf(expected)) ? found.first : 'taken';
      }
    });
  }

  /** Has `ringTimer` called at that time, once however often it is asked. False if Temporal does not answer. */
  async setTimer(timer: string, at: Date): Promise<boolean> {
    // Another database on the same Temporal has other timers.
    const workflowId = `timer-${this.sealOf({ workflowId: timer, salt: at.getTime(), launched: false }).slice(0, 24)}`;
    const isSet = await this.reach(workflowId, async () => {
      const startDelay = Math.max(0, at.getTime() - Date.now());
      const options = {
        workflowId,
        taskQueue: this.taskQueue,
        args: [{ timer }],
        startDelay,
        staticSummary: 'A deadline or a schedule',
      };
      await this.temporal.workflow.start('timer', { ...options, workflowIdConflictPolicy: 'USE_EXISTING' });
      return true;
    });
    return isSet === true;
  }

  /** `gone` if there is no open workflow to tell. Undefined if Temporal does not answer. */
  tell(workflowId: string, news: 'wake' | 'cancel' | 'replaced'): Promise<'told' | 'gone' | undefined> {
    const handle = this.temporal.workflow.getHandle(workflowId);
    return this.reach(workflowId, async () => {
      try {
        if (news === 'replaced') await handle.terminate('Another workflow has taken its place.');
        else await (news === 'wake' ? handle.signal('wake') : handle.cancel());
        return 'told';
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return 'gone';
        throw error;
      }
    });
  }

  /** Its first execution, if it is still at work. One that is stuck is ended. Undefined if Temporal does not answer. */
  check(expected: Expected): Promise<Execution | 'lost' | undefined> {
    const { workflowId } = expected;
    return this.reach(workflowId, async () => {
      const found = await this.describe({ workflowId });
      if (!found?.isRunning || !(await this.matches(found, expected))) return 'lost';
      if (!found.isStuck) return found.first;
      await this.temporal.workflow.getHandle(workflowId).terminate('It is stuck, and another takes its place.');
      return 'lost';
    });
  }

  /** Whether an activity comes from the expected workflow. For nearly all, MongoDB has the answer. */
  async isOurs(execution: Execution | undefined, expected: Expected | undefined): Promise<boolean> {
    if (!expected || execution?.workflowId !== expected.workflowId) return false;
    if (execution.runId === expected.started?.runId || this.recognised.has(execution.runId)) return true;
    const found = await this.reach(execution.workflowId, async () => (await this.describe(execution)) ?? false);
    if (found === undefined) throw new MeshflowError('unavailable', 'Temporal does not answer.');
    if (!found || !(await this.matches(found, expected))) return false;
    this.recognised.set(execution.runId, true);
    return true;
  }

  private async matches({ first, parent, memo }: Description, expected: Expected): Promise<boolean> {
    const { started, launched } = expected;
    if (expected.parent) return this.isOurs(parent, await expected.parent());
    if (started?.workflowId === expected.workflowId) return started.runId === first.runId;
    // Release 0.1.0 made no seal and kept no execution. The first `check` finds that of a workflow that it started.
    return memo.includes(this.sealOf(expected)) || (launched && !started);
  }

  /** Asks below the client, which would decode a stranger's memo and could fail on it. */
  private async describe(execution: Partial<Execution> & { workflowId: string }): Promise<Description | undefined> {
    const { namespace } = this.temporal.options;
    try {
      const { workflowExecutionInfo: info, pendingWorkflowTask: task } =
        await this.temporal.workflowService.describeWorkflowExecution({ namespace, execution });
      const { workflowId, runId } = info?.parentExecution ?? {};
      return {
        first: { workflowId: execution.workflowId, runId: info?.firstRunId ?? '' },
        parent: workflowId && runId ? { workflowId, runId } : undefined,
        memo: Buffer.from(info?.memo?.fields?.seal?.data ?? []).toString(),
        isRunning: Number(info?.status) === RUNNING,
        isStuck: (task?.attempt ?? 0) >= STUCK_AT_ATTEMPT,
      };
    } catch (error) {
      if (isGrpcServiceError(error) && Number(error.code) === GRPC_NOT_FOUND) return undefined;
      throw error;
    }
  }

  private sealOf({ workflowId, salt }: Expected): string {
    return createHmac('sha256', this.key).update(`${salt}/${workflowId}`).digest('base64url');
  }

  private async reach<Answer>(workflowId: string, call: () => Promise<Answer>): Promise<Answer | undefined> {
    try {
      return await this.temporal.withDeadline(Date.now() + TEMPORAL_DEADLINE_MS, call);
    } catch (error) {
      this.logger.warn({ workflowId, err: error }, 'Temporal did not answer; the next sweep tries again');
      return undefined;
    }
  }
}

/** Whether Temporal answers, and whether a worker polls the queue. */
export async function checkTemporal(temporal: Client, name: string): Promise<{ temporal: boolean; worker: boolean }> {
  try {
    const { pollers } = await temporal.withDeadline(Date.now() + TEMPORAL_DEADLINE_MS, () =>
      temporal.workflowService.describeTaskQueue({ namespace: temporal.options.namespace, taskQueue: { name } }),
    );
    const polledAt = pollers.map((poller) => Number(poller.lastAccessTime?.seconds ?? 0) * 1000);
    return { temporal: true, worker: polledAt.some((time) => Date.now() - time < POLL_INTERVAL_MS) };
  } catch {
    return { temporal: false, worker: false };
  }
}
