import { randomUUID } from 'node:crypto';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import type { ViewEdit } from '../mesh/mesh.js';
import { ADMIN, SYSTEM, type Caller } from '../mesh/caller.js';
import type { Moment } from '../mesh/node.js';
import { KEPT_SECONDS, type Job, type Jobs } from '../runs/jobs.js';
import { answersByHand } from '../mail/thread-since.js';
import { isExample, isOpen, type Allowance, type RunRecord } from '../runs/run-record.js';
import { repliesIn } from '../runs/entry-data.js';
import { candidateNamed, candidateReport, likelyCostOn, requireAnswer, type Effort } from './candidate.js';
import { PURPOSE } from './agreement.js';
import { compare } from './compare.js';
import { doubleOf, type Double } from './doubles.js';
import { decodeEdits, filesIn, withFiles } from './edited-files.js';
import { checkEdits, editsAt, type CheckedEdit } from './edits.js';
import { examplesReport, expectedOf, purposeIn, scoreOf, type Expected, type Score } from './examples.js';
import { familyOf, type Family } from './family.js';
import { outcomeOf } from './outcome.js';
import { affectedRuns, mayChange } from './reach.js';
import type { Waiting } from './recalls.js';
import type { Difference, Rehearsal, RehearsalRequest } from './reports.js';
import type { Services } from './services.js';

const DEFAULT_LIMIT = 200;
const FAMILY_POLL_MS = 200;
const NOTE =
  "Each run was rehearsed alone, on the records as they then stood, under today's rules without the change and with it: " +
  'none sees what another would have done differently. Nothing was written, sent or called outside.';

interface Plan {
  edits: CheckedEdit[];
  /** The name of the model to try. */
  model?: string;
  /** The moment that counts as today. */
  rulesAsOf: Moment;
  estimatedCostUsd: number;
  budgetUsd?: number;
  /** Where its cost is counted, if not by itself. */
  ledger?: string;
  hope?: Hope;
}

/** The runs led to the edit. So an answer that a person wrote by hand counts as right too, and so does `purpose`. */
export interface Hope {
  purpose?: string;
}

/** A rehearsal that the platform makes by itself, of runs that it has chosen. */
export interface OwnRehearsal {
  id: string;
  edits: ViewEdit[];
  runIds: string[];
  budget: Allowance;
  hope?: Hope;
}

interface Result {
  runId: string;
  title: string;
  differences?: Difference[];
  /** Why the outcome cannot be known. */
  reason?: string;
  costUsd: number;
  effort?: Effort;
  score?: Score;
}

/** Runs past work again, under today's rules and with an edit or another model, and reports what comes out differently. */
export class Rehearsals {
  private readonly jobs: Jobs;

  constructor(private readonly services: Services) {
    this.jobs = services.jobs;
  }

  async start(caller: Caller, request: RehearsalRequest, idempotencyKey: string = randomUUID()): Promise<Rehearsal> {
    const {
      edits = [],
      limit = DEFAULT_LIMIT,
      budgetUsd = this.services.defaultBudget.costUsd,
      estimateOnly,
      examples,
    } = request;
    const { store } = this.services;
    const rulesAsOf = store.now();
    const given = decodeEdits(edits);
    // No bytes are stored for an edit that is refused, or for an estimate.
    const checked = await checkEdits(this.services, caller, await withFiles(store, given));
    const candidate = request.model ? candidateNamed(this.services, caller, request.model) : undefined;
    const model = candidate?.name ?? request.model;
    const { runs, truncated, usage } = await affectedRuns(this.services, this.services.viewerFor(caller), {
      edits: checked,
      limit,
      examples,
      isAllMail: model !== undefined,
    });
    const _id = stableId('rehearse', caller.userId, idempotencyKey);
    const estimatedCostUsd = model ? likelyCostOn(candidate, usage) : usage.costUsd;
    const plan = { edits: checked, model, rulesAsOf, estimatedCostUsd, budgetUsd };
    const job = { _id, kind: 'rehearse' as const, caller, runIds: runs.map((run) => run._id), truncated, plan };
    if (estimateOnly)
      return { ...reportOf({ ...job, status: 'done' }, []), note: 'An estimate: nothing was rehearsed.' };
    if (candidate) await requireAnswer(candidate);
    const stored = await withFiles(store, given, new Date(Date.now() + KEPT_SECONDS * 1000));
    const held = checked.map((edit, index) => ({ ...edit, files: stored[index]?.files }));
    await this.jobs.start<Plan>({ ...job, plan: { ...plan, edits: held } });
    // A repeated request finds its job begun, with the files of the first.
    const used = new Set(filesIn((await this.jobs.get<Plan>('rehearse', _id)).plan.edits).map(({ blobId }) => blobId));
    await store.releaseFiles(filesIn(held).filter(({ blobId }) => !used.has(blobId)));
    return this.get(caller, _id);
  }

  /** Safe to repeat. Its report is admin's to read. */
  async startOwn({ id, edits, runIds, budget: { ledger, limit }, hope }: OwnRehearsal): Promise<void> {
    const checked = await checkEdits(this.services, ADMIN, edits);
    const rulesAsOf = this.services.store.now();
    const plan = { edits: checked, rulesAsOf, estimatedCostUsd: 0, budgetUsd: limit.costUsd, ledger, hope };
    await this.jobs.start<Plan>({ _id: id, kind: 'rehearse', caller: ADMIN, runIds, truncated: false, plan });
  }

  /** For a rehearsal that has ended. */
  async releaseFiles(jobId: string): Promise<void> {
    const { plan } = await this.jobs.get<Plan>('rehearse', jobId);
    await this.services.store.releaseFiles(filesIn(plan.edits));
  }

  async get(caller: Caller, id: string, { seconds = 0, signal }: Waiting = {}): Promise<Rehearsal> {
    await this.jobs.get('rehearse', id, caller);
    await this.jobs.wait(id, seconds, signal);
    return reportOf(await this.jobs.get<Plan>('rehearse', id), await this.jobs.resultsOf<Result>(id));
  }

  /** Stores the baseline of one run, for the workflow to start. Undefined if there is none to start. */
  async stage(jobId: string, index: number): Promise<Double | undefined> {
    const { runs, store } = this.services;
    const { runIds, plan, caller: author } = await this.jobs.get<Plan>('rehearse', jobId);
    if ((await store.people()).isRemoved(author)) return undefined;
    const original = await runs.findOne({ _id: runIds[index] });
    if (!original?.beganAt) return undefined;
    const view = { id: idsOf(jobId, index).baseline, asOf: original.beganAt, rulesAsOf: plan.rulesAsOf };
    const rehearsal = { id: jobId, view, isBaseline: true };
    return doubleOf(this.services, original, { rehearsal, budget: budgetOf(jobId, plan) });
  }

  /**
   * For when a double has `ended`. After the baseline, it gives the double with the edit if that could differ.
   * Otherwise it stores the result and clears both away.
   */
  async judge(jobId: string, index: number, ended?: string): Promise<Double | undefined> {
    const { runs, entries, store } = this.services;
    const ids = idsOf(jobId, index);
    const [baseline, edited] = await Promise.all([this.endedFamily(ids.baseline), this.endedFamily(ids.edited)]);
    const original = baseline?.[0].original && (await runs.findOne({ _id: baseline[0].original._id }));
    if (baseline && original) {
      const { plan, caller } = await this.jobs.get<Plan>('rehearse', jobId);
      const mayDiffer = Boolean(plan.model) || mayChange(plan.edits, baseline);
      const canTell = !baseline.some(hasNoOutcome) || (isExample(original) && hasSorted(baseline));
      const isDue = ended === ids.baseline && canTell && mayDiffer;
      const next = isDue ? await this.stageEdited(plan, original, baseline[0], ids.edited) : undefined;
      if (next && '_id' in next) return next;
      const costUsd = costOf([...baseline, ...(edited ?? [])]);
      const finding = next ?? (await this.findingOf({ plan, caller }, original, baseline, edited));
      const result: Result = { runId: original._id, title: original.title, costUsd, ...finding };
      await this.jobs.addResult(jobId, index, result, original);
    }
    const doubles = [...(baseline ?? []), ...(edited ?? [])].map(({ _id }) => _id);
    for (const id of Object.values(ids)) await store.dropView(id);
    await entries.remove(doubles);
    await runs.deleteMany({ _id: { $in: doubles } });
    return undefined;
  }

  /** Fails in a way that passes, for as long as runs that the double started are at work. */
  private async endedFamily(id: string): Promise<Family | undefined> {
    const double = await this.services.runs.findOne({ _id: id });
    const family = double ? await familyOf(this.services.runs, double) : undefined;
    if (!family?.slice(1).some(isOpen)) return family;
    throw new MeshflowError('unavailable', 'Runs that it started are still at work.', { retryAfterMs: FAMILY_POLL_MS });
  }

  private async stageEdited(
    plan: Plan,
    original: RunRecord,
    baseline: RunRecord,
    id: string,
  ): Promise<Double | { reason: string }> {
    const { rehearsal } = baseline;
    if (!rehearsal) throw new Error(`Run ${baseline._id} is no double.`);
    const view = { ...rehearsal.view, id };
    try {
      await this.services.store.openView(view, editsAt(plan.edits, view.asOf), SYSTEM);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { reason: `The edit does not fit the records as they then stood: ${error.message}` };
    }
    return doubleOf(this.services, original, {
      rehearsal: { id: rehearsal.id, view, model: plan.model },
      budget: budgetOf(rehearsal.id, plan),
      recordings: [baseline._id],
    });
  }

  private async findingOf(
    { plan, caller }: Pick<Job<Plan>, 'plan' | 'caller'>,
    original: RunRecord,
    baseline: Family,
    edited?: Family,
  ): Promise<Pick<Result, 'differences' | 'reason' | 'effort' | 'score'>> {
    const doubles = [...baseline, ...(edited ?? [])];
    const viewer = this.services.viewerFor(caller);
    const past = await familyOf(this.services.runs, original);
    for (const run of [...past, ...doubles]) {
      if (!(await viewer.readsAllOf(run))) return { reason: 'It would use nodes that you may not read.' };
    }
    const expected = await this.expectedOf(past, plan.hope);
    const failed = doubles.find(hasNoOutcome);
    if (failed) {
      const isSorted = expected && edited && hasSorted(baseline) && hasSorted(edited);
      const score = isSorted
        ? await scoreOf(this.services, { run: original, expected: purposeIn(expected) }, baseline, edited)
        : undefined;
      return { reason: failed.summary ?? 'Its workflow was stopped.', score: score?.change && score };
    }
    const score = expected && (await scoreOf(this.services, { run: original, expected }, baseline, edited));
    if (!edited) return { differences: [], score };
    const [today, after] = await Promise.all([outcomeOf(this.services, baseline), outcomeOf(this.services, edited)]);
    const subject = original.email ?? original.case ?? original.thread ?? original.contextPath ?? '';
    const differences = compare(subject, today, after, original.replies[0]);
    const [{ createdAt, finishedAt = createdAt }] = edited;
    const seconds = (finishedAt.getTime() - createdAt.getTime()) / 1000;
    return { differences, score, effort: plan.model ? { costUsd: costOf(edited), seconds } : undefined };
  }

  private async expectedOf(past: Family, hope?: Hope): Promise<Expected | undefined> {
    const known = await expectedOf(this.services, past);
    if (!hope) return known;
    if (hope.purpose) return { decisions: new Map([[PURPOSE, hope.purpose]]) };
    const [answer] = await answersByHand(this.services.store.as(SYSTEM), past[0]);
    if (!answer || known?.reply) return known;
    const [draft = ''] = repliesIn(await this.services.entries.of(past[0]));
    return { decisions: known?.decisions ?? new Map<string, unknown>(), reply: { text: answer.content.body, draft } };
  }
}

export function budgetOf(
  jobId: string,
  { ledger = `rehearsal/${jobId}`, budgetUsd }: Pick<Plan, 'ledger' | 'budgetUsd'>,
): Allowance {
  return { ledger, limit: { costUsd: budgetUsd } };
}

function idsOf(jobId: string, index: number): { baseline: string; edited: string } {
  return { baseline: stableId(jobId, String(index), 'baseline'), edited: stableId(jobId, String(index)) };
}

function costOf(runs: RunRecord[]): number {
  return runs.reduce((sum, run) => sum + run.usage.costUsd, 0);
}

function hasNoOutcome(run: RunRecord): boolean {
  return isOpen(run) || run.status === 'failed';
}

/** Then its purpose can be judged, whatever became of it afterwards. */
function hasSorted([run]: Family): boolean {
  return run.purposes !== undefined || !hasNoOutcome(run);
}

function reportOf(
  { _id, status, runIds, truncated, plan }: Omit<Job<Plan>, 'launched' | 'createdAt'>,
  results: Result[],
): Rehearsal {
  const scores = examplesReport(results);
  return {
    id: _id,
    status,
    planned: runIds.length,
    truncated,
    rehearsed: results.length,
    changed: results.flatMap(({ runId, title, differences }) =>
      differences?.length ? [{ runId, title, differences }] : [],
    ),
    ...scores,
    notComparable: results.flatMap(({ runId, title, reason }) => (reason ? [{ runId, title, reason }] : [])),
    estimatedCostUsd: plan.estimatedCostUsd,
    model: plan.model ? candidateReport(plan.model, results, scores.examples) : undefined,
    budgetUsd: plan.budgetUsd,
    costUsd: results.reduce((sum, result) => sum + result.costUsd, 0),
    note: NOTE,
  };
}
