import { randomUUID } from 'node:crypto';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import type { DraftEdit } from '../mesh/mesh.js';
import { isOpen, repeating, type RunRecord } from '../runs/record.js';
import { compare } from './compare.js';
import { familyOf } from './family.js';
import type { Job, Jobs } from '../runs/jobs.js';
import { outcomeOf } from './outcome.js';
import type { FormerPath } from './moves.js';
import { affectedRuns, checkDrafts } from './plan.js';
import type { Waiting } from './recalls.js';
import type { Difference, Rehearsal, RehearsalRequest } from './reports.js';
import type { Services } from './services.js';

const DEFAULT_LIMIT = 200;
const FAMILY_POLL_MS = 200;
const NOTE =
  'Each run was rehearsed alone, against the mesh as it then stood with the draft on top: ' +
  'none sees what another would have done differently. Nothing was written, sent or called outside.';

interface Plan {
  edits: (DraftEdit & { formerPaths?: FormerPath[] })[];
  estimatedCostUsd: number;
  budgetUsd?: number;
}

interface Result {
  runId: string;
  title: string;
  differences?: Difference[];
  /** Why the outcome cannot be known. */
  reason?: string;
  costUsd: number;
}

/** Runs past work again under draft rules, and reports what would have come out differently. */
export class Rehearsals {
  private readonly jobs: Jobs;

  constructor(private readonly services: Services) {
    this.jobs = services.jobs;
  }

  async start(caller: Caller, request: RehearsalRequest, idempotencyKey: string = randomUUID()): Promise<Rehearsal> {
    const { edits, limit = DEFAULT_LIMIT, budgetUsd = this.services.defaultBudget.costUsd, estimateOnly } = request;
    const drafts = await checkDrafts(this.services, caller, edits);
    const { runs, truncated, costUsd } = await affectedRuns(this.services, this.services.viewerFor(caller), {
      drafts,
      limit,
    });
    const _id = stableId('rehearse', caller.userId, idempotencyKey);
    const plan = {
      edits: drafts.map(({ path, fields, formerPaths }) => ({ path, fields, formerPaths })),
      estimatedCostUsd: costUsd,
      budgetUsd,
    };
    const job = { _id, kind: 'rehearse' as const, caller, runIds: runs.map((run) => run._id), truncated, plan };
    if (estimateOnly)
      return { ...reportOf({ ...job, status: 'done' }, []), note: 'An estimate: nothing was rehearsed.' };
    await this.jobs.start<Plan>(job);
    return this.get(caller, _id);
  }

  async get(caller: Caller, id: string, { seconds = 0, signal }: Waiting = {}): Promise<Rehearsal> {
    await this.jobs.get('rehearse', id, caller);
    await this.jobs.wait(id, seconds, signal);
    return reportOf(await this.jobs.get<Plan>('rehearse', id), await this.jobs.resultsOf<Result>(id));
  }

  /** Opens the view for one run and stores its double, for the workflow to start. Undefined if there is none to start. */
  async stage(jobId: string, index: number): Promise<Pick<RunRecord, '_id' | 'kind'> | undefined> {
    const { runs, store, starter } = this.services;
    const { runIds, plan, caller: author } = await this.jobs.get<Plan>('rehearse', jobId);
    if ((await store.people()).isRemoved(author)) return undefined;
    const original = await runs.findOne({ _id: runIds[index] });
    if (!original?.beganAt) return undefined;
    const view = { id: doubleIdOf(jobId, index), asOf: original.beganAt };
    try {
      const edits = plan.edits.map(({ path, fields, formerPaths = [] }) => ({
        path: formerPaths.find(({ until }) => view.asOf < until)?.path ?? path,
        fields,
      }));
      await store.openView(view, edits, SYSTEM);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const reason = `The draft does not fit the mesh as it then stood: ${error.message}`;
      await this.jobs.addResult(
        jobId,
        index,
        { runId: original._id, title: original.title, reason, costUsd: 0 },
        original.sender,
      );
      return undefined;
    }
    const { kind, title, home, caller, task, agentName, modelId, contextPath, skill } = original;
    const { thread, email, mailbox, sender, approve, outsideTools, doubt, bulk } = original;
    await starter.store(
      starter.record({
        ...{ kind, title, home, caller, task, agentName, modelId, contextPath, skill },
        ...{ thread, email, mailbox, sender, approve, outsideTools, doubt, bulk },
        _id: view.id,
        launched: true,
        ...repeating(original),
        rehearsal: { id: jobId, view },
        budgets: [{ ledger: `rehearsal/${jobId}`, limit: { costUsd: plan.budgetUsd } }],
      }),
    );
    return { _id: view.id, kind };
  }

  /** Stores how the double differed, then clears it away. It waits for the runs that the double started. */
  async judge(jobId: string, index: number): Promise<void> {
    const { runs, steps, store } = this.services;
    const double = await runs.findOne({ _id: doubleIdOf(jobId, index) });
    const family = double ? await familyOf(runs, double) : undefined;
    if (family?.slice(1).some(isOpen)) {
      throw new MeshflowError('unavailable', 'Runs that it started are still at work.', {
        retryAfterMs: FAMILY_POLL_MS,
      });
    }
    const original = double?.original && (await runs.findOne({ _id: double.original._id }));
    if (family && original)
      await this.jobs.addResult(jobId, index, await this.resultOf(jobId, original, family), original.sender);
    await store.dropView(doubleIdOf(jobId, index));
    const ids = family?.map(({ _id }) => _id) ?? [];
    await steps.remove(ids);
    await runs.deleteMany({ _id: { $in: ids } });
  }

  private async resultOf(jobId: string, original: RunRecord, doubles: [RunRecord, ...RunRecord[]]): Promise<Result> {
    const { caller } = await this.jobs.get('rehearse', jobId);
    const originals = await familyOf(this.services.runs, original);
    const result = {
      runId: original._id,
      title: original.title,
      costUsd: doubles.reduce((sum, run) => sum + run.usage.costUsd, 0),
    };
    const viewer = this.services.viewerFor(caller);
    for (const run of [...originals, ...doubles]) {
      if (!(await viewer.readsAllOf(run))) return { ...result, reason: 'It would use nodes that you may not read.' };
    }
    const failed = doubles.find((run) => isOpen(run) || run.status === 'failed');
    if (failed) return { ...result, reason: failed.summary ?? 'Its workflow was stopped.' };
    const [then, now] = await Promise.all([outcomeOf(this.services, originals), outcomeOf(this.services, doubles)]);
    return {
      ...result,
      differences: compare(original.email ?? original.thread ?? original.contextPath ?? '', then, now),
    };
  }
}

function doubleIdOf(jobId: string, index: number): string {
  return stableId(jobId, String(index));
}

function reportOf(
  { _id, status, runIds, truncated, plan }: Omit<Job<Plan>, 'launched' | 'createdAt'>,
  results: Result[],
): Rehearsal {
  return {
    id: _id,
    status,
    planned: runIds.length,
    truncated,
    rehearsed: results.length,
    changed: results.flatMap(({ runId, title, differences }) =>
      differences?.length ? [{ runId, title, differences }] : [],
    ),
    notComparable: results.flatMap(({ runId, title, reason }) => (reason ? [{ runId, title, reason }] : [])),
    estimatedCostUsd: plan.estimatedCostUsd,
    budgetUsd: plan.budgetUsd,
    costUsd: results.reduce((sum, result) => sum + result.costUsd, 0),
    note: NOTE,
  };
}
