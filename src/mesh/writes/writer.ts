import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import { requireWriter } from '../caller.js';
import type { Context } from '../context.js';
import type { Change, SessionOptions } from '../mesh.js';
import type { MeshNode, NodeRef } from '../node.js';
import type { Sources } from '../sources.js';
import { reportingOutages } from '../../common/mongodb/outage.js';
import { nextMoment } from '../storage/clock.js';
import {
  changeOfWrite,
  Outdated,
  type Attachment,
  type Commit,
  type Receipt,
  type Storage,
} from '../storage/storage.js';
import { withDepartures } from './departure.js';
import { changesOnlyFiles, stamp, type PlannedChange } from '../storage/planned-change.js';
import { type CommitWatcher, watch } from './watching.js';

const PATIENCE_MS = 30_000;
const MAX_PAUSE_MS = 200;

export interface Plan<Outcome> {
  planned: PlannedChange[];
  attachments?: Attachment[];
  detached?: Commit['detached'];
  /** The node that gets the attachments, if they make no version. */
  attachedTo?: MeshNode;
  /** Small and plain JSON, because it is stored for a repetition. */
  outcome: Outcome;
  /** With `after`, this commit is one step and the operation is planned again. */
  job?: Commit['job'];
}

/** Works out a write from the present state. It may be asked again. */
export type Planner<Outcome> = (context: Context) => Promise<Plan<Outcome>>;

export type WriteListener = (changes: Change[]) => Promise<void>;

export interface Written<Outcome> {
  outcome: Outcome;
  /** Of the last commit, unless the operation was recalled. */
  changes: Change[];
}

function changeOfFiles(node: MeshNode): Change {
  return { path: node.path, version: node.version, operation: 'update', before: node, after: node };
}

function marksOf(changes: Change[]): Receipt['unchecked'] {
  const marked = (side: 'before' | 'after'): string[] =>
    changes.filter((change) => change[side]?.unchecked).map(({ path }) => path);
  const [before, after] = [marked('before'), marked('after')];
  return before.length + after.length > 0 ? { before, after } : undefined;
}

function putMarksBack(changes: Change[], marks: NonNullable<Receipt['unchecked']>): void {
  for (const side of ['before', 'after'] as const) {
    const paths = new Set(marks[side]);
    for (const { path, [side]: node } of changes) if (node && paths.has(path)) node.unchecked = true;
  }
}

/** Commits plans: once per operation id, and again from the start when someone else wrote first. */
export class Writer {
  private count = 0;

  constructor(
    private readonly sources: Sources,
    private readonly options: SessionOptions,
    private readonly observers: { writeListeners: WriteListener[]; commitWatchers: CommitWatcher[] },
  ) {}

  /** Take it before anything is awaited, so that a repeated session numbers its writes alike. */
  nextOperationId(): string | undefined {
    const { operationKey } = this.options;
    return operationKey && `${operationKey}#${++this.count}`;
  }

  /** `key` names a node that the planner is going to read. */
  async write<Outcome>(id: string | undefined, planner: Planner<Outcome>, key?: string): Promise<Written<Outcome>> {
    requireWriter(this.sources.caller);
    const carefully: Planner<Outcome> = (context) => planner({ ...context, mayAssume: false });
    let deadline = Date.now() + PATIENCE_MS;
    for (let failures = 0; Date.now() < deadline;) {
      try {
        const written = await reportingOutages(() => this.attempt(id, failures > 0 ? carefully : planner, key));
        if (written) return written;
        deadline = Date.now() + PATIENCE_MS;
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        await sleep(Math.random() * Math.min(2 ** ++failures, MAX_PAUSE_MS));
      }
    }
    throw new MeshflowError('unavailable', 'Too many others are writing the same nodes. Try again shortly.');
  }

  private async attempt<Outcome>(
    id: string | undefined,
    planner: Planner<Outcome>,
    key?: string,
  ): Promise<Written<Outcome> | undefined> {
    const storage = this.sources.storage();
    const [recalled, context] = await Promise.all([
      this.recall<Outcome>(storage, id),
      this.sources.context(storage, key),
    ]);
    if (recalled) return recalled;
    if (this.options.isStep) context.guard.confined?.admitStep();
    try {
      return await this.commit(context, id, await planner(context));
    } catch (error) {
      // A twin of this session may have committed meanwhile, and be the very reason for the refusal.
      const twin = isRefusal(error) ? await this.recall<Outcome>(this.sources.storage(), id) : undefined;
      if (twin) return twin;
      throw error;
    } finally {
      this.announce([], [...context.reads.values()]);
    }
  }

  private async commit<Outcome>(
    context: Context,
    id: string | undefined,
    { planned, attachments = [], detached, attachedTo, outcome, job }: Plan<Outcome>,
  ): Promise<Written<Outcome> | undefined> {
    const { storage, guard, reads } = context;
    const all = [...(await withDepartures(context, planned)), ...guard.foundersGrants(planned)];
    const moment = nextMoment(Math.max(0, ...all.map(({ before }) => before?.moment ?? 0)));
    const { runId, onBehalfOf, alongside, view } = this.options;
    const author = { changedBy: onBehalfOf ?? guard.caller.userId, runId, mailedBy: guard.confined?.mark };
    const uncheckedBy = view ? undefined : this.options.uncheckedBy;
    const writes = await stamp(all, storage, { moment, uncheckedBy, ...author });
    const changes = writes.map(changeOfWrite);
    this.options.beforeWrite?.(attachedTo ? [changeOfFiles(attachedTo)] : changes);
    const receipt =
      id && !job?.after ? { outcome, reads: [...reads.values()], unchecked: marksOf(changes) } : undefined;
    if (receipt || job || detached?.length || writes.length + attachments.length > 0) {
      // Before the commit, so that what is stored alongside can name them.
      this.announce([], [...reads.values()]);
      reads.clear();
      // Triggers and waits look at fields, and those are as they were.
      const watched = writes.filter((_, index) => !changesOnlyFiles(all[index] as PlannedChange));
      const more = await watch(this.observers.commitWatchers, context, watched);
      if (alongside) more.unshift((transaction) => alongside(changes, transaction));
      await storage.commit({
        moment,
        writes,
        attachments,
        detached,
        operationId: id,
        receipt,
        job,
        async alongside(transaction) {
          for (const store of more) await store(transaction);
        },
      });
    }
    this.announce(changes);
    for (const listener of this.observers.writeListeners) await listener(changes);
    return job?.after ? undefined : { outcome, changes };
  }

  private async recall<Outcome>(storage: Storage, id: string | undefined): Promise<Written<Outcome> | undefined> {
    const recalled = id ? await storage.recall(id) : undefined;
    if (!recalled) return undefined;
    if (recalled.unchecked) putMarksBack(recalled.changes, recalled.unchecked);
    this.announce(recalled.changes, recalled.reads);
    return { outcome: recalled.outcome as Outcome, changes: recalled.changes };
  }

  private announce(changes: Change[], reads: NodeRef[] = []): void {
    for (const read of reads) this.options.onRead?.(read);
    for (const change of changes) this.options.onWrite?.(change);
  }
}
