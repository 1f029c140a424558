import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { sweepEach } from '../common/mongodb/sweep.js';
import { OPEN, workflowIdOf, type RunCollection, type RunRecord } from './run-record.js';
import type { Expected, Workflows } from './workflows.js';

export const CHECK_ALIVE_EVERY_MS = 5 * 60_000;
/** After this many, a workflow that has stopped waits for the regular check, so that a fault cannot make a hot loop. */
export const PROMPT_REPLACEMENTS = 10;
const CHECKS_PER_SWEEP = 50;

/**
 * The only way from stored runs to Temporal. MongoDB says what should be running, and whatever Temporal was not told
 * because of an outage or a crash, the sweep tells it.
 */
export class Dispatcher {
  constructor(
    private readonly runs: RunCollection,
    private readonly workflows: Workflows,
    private readonly workflowOfJob: (jobId: string) => Promise<Expected | undefined>,
  ) {}

  /** Starts the lane's next run, unless another has the turn. */
  async advance(lane: string): Promise<void> {
    const next = await this.nextIn(lane);
    if (!next) return;
    const movedAt = next.holds ? undefined : new Date();
    const claim = this.runs.updateOne({ _id: next._id, lane, launched: false }, { $set: { holds: lane, movedAt } });
    if (await unlessDuplicate(claim)) await this.launch(next);
  }

  /** Lets the mail of other threads pass runs that wait for a person. */
  async letPass(runIds: string[]): Promise<void> {
    for (const _id of runIds) {
      const before = await this.runs.findOneAndUpdate(
        { _id, ...OPEN },
        { $set: { launched: true }, $unset: { holds: true } },
      );
      if (before?.lane) await this.advance(before.lane);
    }
  }

  /** Passes on a decision or a cancellation. */
  async tell(run: Pick<RunRecord, '_id' | 'execution'>, news: 'wake' | 'cancel'): Promise<void> {
    const told = await this.workflows.tell(workflowIdOf(run), news);
    if (!told) return;
    const checkedAt = told === 'gone' && news === 'wake' ? new Date(0) : undefined;
    await this.runs.updateOne({ _id: run._id, owed: news }, { $unset: { owed: true }, $set: { checkedAt } });
  }

  async sweep(): Promise<void> {
    await sweepEach(this.runs.find({ owed: { $exists: true } }), (run) => this.tell(run, run.owed ?? 'wake'));
    await this.replaceLostWorkflows();
    const lanes = await this.runs.distinct('lane', { lane: { $exists: true }, launched: false });
    const busy = new Set(await this.runs.distinct('holds', { holds: { $exists: true }, launched: true }));
    const idle = lanes.flatMap((lane) => (lane && !busy.has(lane) ? lane : []));
    await sweepEach(idle, (lane) => this.advance(lane));
  }

  /** The one workflow that may act for a run. */
  workflowOf(run: RunRecord): Expected {
    const { order, workflow, launched, parent, rehearsal } = run;
    const own = { workflowId: workflowIdOf(run), salt: order, started: workflow, launched };
    if (rehearsal && !parent) return { ...own, parent: () => this.workflowOfJob(rehearsal.id) };
    if (run.delegationDepth === 0) return own;
    const ofParent = (found: RunRecord | null): Expected | undefined => (found ? this.workflowOf(found) : undefined);
    return { ...own, parent: () => this.runs.findOne({ _id: parent }).then(ofParent) };
  }

  /** False also while Temporal does not answer. */
  async hasWorkflowEnded(run: RunRecord): Promise<boolean> {
    return (await this.workflows.check(this.workflowOf(run))) === 'lost';
  }

  /** For an open run whose workflow is stopping. That of a delegate is replaced by its parent's. */
  async replaceWorkflow(run: RunRecord): Promise<void> {
    if (run.lane && run.execution <= PROMPT_REPLACEMENTS) await this.disown(run);
  }

  /** The next sweep starts another workflow, which picks up the stored entries. */
  private async disown({ _id, execution }: RunRecord): Promise<void> {
    await this.runs.updateOne(
      { _id, execution, ...OPEN },
      { $set: { launched: false }, $unset: { checkedAt: true }, $inc: { execution: 1 } },
    );
  }

  private async nextIn(lane: string): Promise<RunRecord | undefined> {
    // Most lanes are empty or hold one run, and then one read settles it.
    const [first, second] = await this.runs.find({ lane }, { limit: 2 }).toArray();
    if (!second) return first?.launched ? undefined : first;
    const started = await this.runs.find({ lane, $or: [{ launched: true }, { holds: lane }] }).toArray();
    const holder = started.find((run) => run.holds);
    if (holder) return holder.launched ? undefined : holder;
    const heldBack = started.flatMap(({ thread, order, cause }) =>
      thread && !cause?.case ? { thread, order: { $gt: order } } : [],
    );
    const waiting = { lane, launched: false, ...(heldBack.length > 0 && { $nor: heldBack }) };
    return (await this.runs.findOne(waiting, { sort: { order: 1 } })) ?? undefined;
  }

  /** An id comes from the message, so another database on the same Temporal, or a stranger, may have taken it. */
  async launch(run: RunRecord): Promise<void> {
    const { _id, execution } = run;
    const workflow = await this.workflows.start(this.workflowOf(run), {
      type: run.kind === 'mail' ? 'processEmail' : 'processTask',
      input: { runId: _id, execution },
      summary: `${run.rehearsal ? 'Rehearsal: ' : ''}${{ mail: 'An email', event: 'An event', task: 'A task', afterImport: 'A task' }[run.kind]}`,
      inBackground: run.rehearsal !== undefined,
    });
    if (!workflow) return;
    const { matchedCount } = await this.runs.updateOne(
      { _id, execution, 'workflow.workflowId': { $ne: workflowIdOf(run) } },
      {
        $set: workflow === 'taken' ? { execution: execution + 1 } : { launched: true, workflow, checkedAt: new Date() },
      },
    );
    if (workflow === 'taken' && matchedCount === 1) await this.launch({ ...run, execution: execution + 1 });
  }

  /** A workflow may have been terminated, or lost with its server. */
  private async replaceLostWorkflows(): Promise<void> {
    const long = { $lt: new Date(Date.now() - CHECK_ALIVE_EVERY_MS) };
    const unchecked = [{ checkedAt: long }, { checkedAt: { $exists: false }, createdAt: long }];
    const due = this.runs.find({ ...OPEN, launched: true, $or: unchecked }).limit(CHECKS_PER_SWEEP);
    for (const run of await due.toArray()) {
      const found = await this.workflows.check(this.workflowOf(run));
      if (!found) return;
      const $set = { checkedAt: new Date(), workflow: found === 'lost' ? undefined : found };
      if (found === 'lost' && run.lane) await this.disown(run);
      else await this.runs.updateOne({ _id: run._id, execution: run.execution, ...OPEN }, { $set });
    }
  }
}
