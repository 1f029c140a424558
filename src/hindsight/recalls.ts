import { randomUUID } from 'node:crypto';
import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import type { Caller } from '../mesh/caller.js';
import { cleanPath } from '../mesh/paths.js';
import type { Jobs } from '../runs/jobs.js';
import { isOpen, type RunRecord } from '../runs/run-record.js';
import { redoOf, type Redo } from '../runs/redo.js';
import type { Run, UndoReport } from '../runs/run-schema.js';
import { LOOK_AGAIN_MS, requireSteering, signature } from '../runs/steering.js';
import * as to from '../runs/transitions.js';
import { apply } from '../runs/transitions.js';
import type { Viewer } from '../runs/visibility.js';
import { familyOf, wholeRuns } from './family.js';
import { sameVersions } from './moves.js';
import type { Recall, RecallRequest } from './reports.js';
import type { Services } from './services.js';
import { closeUndo, shortened, undoRun, writtenBy, type Assumed } from './undo.js';

const MAX_RECALLED_RUNS = 5_000;
const RUN_POLL_MS = 500;

interface Plan {
  /** A person has asked to undo this very run, with their corrections. */
  isByName?: boolean;
  handleAgain: boolean;
}

type Result = Recall['runs'][number];

export interface Waiting {
  seconds?: number;
  signal?: AbortSignal;
}

/** Does what follows from the verdict on a run. */
export type Settle = (run: RunRecord) => Promise<void>;

/** Undoes one run, or all the runs that one version of a rule decided. */
export class Recalls {
  private readonly jobs: Jobs;

  constructor(
    private readonly services: Services,
    private readonly settle: Settle,
  ) {
    this.jobs = services.jobs;
  }

  async undo(caller: Caller, runId: string, { seconds = 0, signal }: Waiting = {}): Promise<Run> {
    const { queries } = this.services;
    const viewer = this.services.viewerFor(caller);
    const run = await queries.record(viewer, runId);
    await requireSteering(viewer, run);
    if (isOpen(run)) throw new MeshflowError('conflict', `Run ${runId} is still ${run.status}. Cancel it first.`);
    if (!run.undone) {
      await this.requireRights(caller, run);
      const _id = stableId('undo', runId, String(run.execution));
      await this.jobs.forgetIfFailed(_id);
      await this.jobs.start<Plan>({
        _id,
        kind: 'recall',
        caller,
        runIds: [runId],
        truncated: false,
        plan: { handleAgain: false, isByName: true },
      });
      await this.jobs.wait(_id, seconds, signal);
      if ((await this.jobs.get('recall', _id)).status === 'failed') {
        throw new MeshflowError(
          'conflict',
          `The undo of run ${runId} broke off; the worker's log says why. Undo the run again to finish it.`,
        );
      }
    }
    return viewer.run(await queries.record(viewer, runId));
  }

  async start(caller: Caller, request: RecallRequest, idempotencyKey: string = randomUUID()): Promise<Recall> {
    const { runs, queries, store } = this.services;
    const viewer = this.services.viewerFor(caller);
    const { version, confirm, handleAgain = false } = request;
    const path = cleanPath(request.path);
    if (!(await store.as(caller).version(path, version))) {
      throw new MeshflowError('not_found', `${path} has no version ${version}. Its history lists those it has.`);
    }
    async function* readers(): AsyncGenerator<RunRecord> {
      for (const same of await sameVersions(store.as(caller), { path, version })) {
        yield* queries.matching(viewer, { read: same.path, version: same.version });
      }
    }
    const found = await wholeRuns(runs, readers(), {
      limit: MAX_RECALLED_RUNS,
      accepts: async (run) => !run.undone && (await viewer.steers(run)),
    });
    if (!confirm) {
      const assumed: Assumed = new Map();
      const results: Result[] = [];
      for (const run of found.runs)
        results.push(
          resultOf(
            run,
            await undoRun(this.services, caller, run, { assumed, spared: correctedByHand(run) }),
            handleAgain && mayRepeat(viewer, run),
          ),
        );
      return { status: 'preview', planned: results.length, truncated: found.truncated, runs: results };
    }
    for (const run of found.runs) await this.requireRights(caller, run);
    const _id = stableId('recall', caller.userId, idempotencyKey);
    const runIds = found.runs.map((run) => run._id);
    await this.jobs.start<Plan>({
      _id,
      kind: 'recall',
      caller,
      runIds,
      truncated: found.truncated,
      plan: { handleAgain },
    });
    return this.get(caller, _id);
  }

  async get(caller: Caller, id: string, { seconds = 0, signal }: Waiting = {}): Promise<Recall> {
    await this.jobs.get('recall', id, caller);
    await this.jobs.wait(id, seconds, signal);
    const { status, runIds, truncated } = await this.jobs.get('recall', id);
    return { id, status, planned: runIds.length, truncated, runs: await this.jobs.resultsOf<Result>(id) };
  }

  /** The workflow's activity for one run. Runs come newest first, so each finds its records as it left them. */
  async undoAt(jobId: string, index: number): Promise<void> {
    const { runs, steering } = this.services;
    const { caller, runIds, plan } = await this.jobs.get<Plan>('recall', jobId);
    const found = await runs.findOne({ _id: runIds[index] });
    if (!found || (await this.services.store.people()).isRemoved(caller)) return;
    await steering.stop(found, `Undone by ${caller.userId}.`);
    if (!(await steering.hasStopped(found)))
      throw new MeshflowError('unavailable', 'The run is still stopping.', { retryAfterMs: LOOK_AGAIN_MS });
    const run = (await runs.findOne({ _id: found._id })) ?? found;
    const [earlier] = await this.jobs.resultsOf<Result>(jobId, index);
    const viewer = this.services.viewerFor(caller);
    const handleAgain = plan.handleAgain && mayRepeat(viewer, run);
    const spared = plan.isByName ? undefined : correctedByHand(run);
    const result = earlier ?? resultOf(run, await undoRun(this.services, caller, run, { spared }), handleAgain);
    await this.jobs.addResult(jobId, index, result, run);

    const { runId, title, handledAgain, ...report } = result;
    const signed = signature(viewer);
    await closeUndo(this.services, run, report, signed);
    await apply(runs, run, to.markUndone(run, { ...signed, ...report }));
    // The runs that built on its unchecked records are done again. A retry would forget that they are due.
    await this.settle(run);
  }

  /** Starts an undone run afresh, if the recall asks for that. */
  async handleAgainAt(jobId: string, index: number): Promise<void> {
    const run = await this.runToHandleAgain(jobId, index);
    if (!run?.undone) return;
    const { caller } = await this.jobs.get('recall', jobId);
    await this.services.steering.retry(this.services.viewerFor(caller), run, whatPeopleSaid(run));
  }

  /** Fails in a way that passes, for as long as the run is at work. */
  async awaitHandledAt(jobId: string, index: number): Promise<void> {
    if ((await this.runToHandleAgain(jobId, index))?.status !== 'running') return;
    throw new MeshflowError('unavailable', 'The run is still at work.', { retryAfterMs: RUN_POLL_MS });
  }

  private async runToHandleAgain(jobId: string, index: number): Promise<RunRecord | null> {
    const [result] = await this.jobs.resultsOf<Result>(jobId, index);
    return result?.handledAgain ? this.services.runs.findOne({ _id: result.runId }) : null;
  }

  /** Half an undo helps nobody, so a lack of rights refuses all of it. */
  private async requireRights(caller: Caller, run: RunRecord): Promise<void> {
    const mesh = this.services.store.as(caller);
    for (const { path, first } of await writtenBy(this.services, await familyOf(this.services.runs, run))) {
      const permission = first.operation === 'create' ? 'Delete' : 'Update';
      if (await mesh.can(permission, path)) continue;
      const role = permission === 'Delete' ? 'Admin' : 'Editor';
      throw new MeshflowError(
        'forbidden',
        `Undoing run ${run._id} needs ${permission} on what it wrote. Ask someone with the ${role} role there.`,
      );
    }
  }
}

/** A run acts with the rights that it had, which must not be another user's. */
function mayRepeat(viewer: Viewer, run: RunRecord): boolean {
  return run.kind !== 'task' && (run.caller.confinement !== undefined || viewer.isStarter(run));
}

/** A reviewer's values and purpose are about the mail, so they hold under any rule. */
function whatPeopleSaid(run: RunRecord): Redo | undefined {
  const redo = redoOf(run);
  return redo && { pinned: redo.pinned, purpose: redo.purpose, patches: [], kept: [], hidden: [], handedOver: [] };
}

/** A correction that no fact stands for would be lost with its record. */
function correctedByHand(run: RunRecord): Map<string, string> {
  const reason = `${run.reviewed?.by ?? 'A reviewer'} has corrected it.`;
  return new Map(redoOf(run)?.patches.map(({ path }) => [path, reason]));
}

/** Mail whose record a person has taken over is not handled again. */
function resultOf(run: RunRecord, report: UndoReport, handleAgain: boolean): Result {
  return {
    runId: run._id,
    title: run.title,
    ...shortened(report),
    handledAgain: handleAgain && report.leftAlone.length === 0,
  };
}
