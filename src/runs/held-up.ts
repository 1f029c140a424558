import type { Logger } from 'pino';
import type { MeshStore } from '../mesh/mesh.js';
import { LIVE, OPEN, type RunCollection, type RunRecord } from './run-record.js';
import type { EntryLog } from './entry-log.js';

const BATCH = 500;
const LOOKS_PER_PATIENCE = 30;

const CAUSES = {
  temporal: 'Temporal does not answer. `meshflow doctor` says what to do.',
  worker: 'No worker is running. Start `meshflow worker`.',
  slow: 'Its next step has not finished. The workers may all be busy, or a model or a tool may be slow to answer.',
  thread: 'An earlier run of its thread waits for a person. Decide or cancel that one.',
};

const WATCHED = [
  ...['_id', 'status', 'execution', 'lane', 'holds', 'launched', 'thread', 'ancestors', 'delegationDepth'],
  ...['createdAt', 'movedAt', 'approvals', 'failure', 'heldUp', 'needsPerson'],
] as const;
type Watched = Pick<RunRecord, (typeof WATCHED)[number]>;
const projection = Object.fromEntries(WATCHED.map((field) => [field, 1]));

export interface HeldUpParts {
  runs: RunCollection;
  entries: EntryLog;
  store: MeshStore;
  logger: Logger;
  minutes: number;
  checkTemporal(): Promise<{ temporal: boolean; worker: boolean }>;
}

/** Tells a person of runs that stand still. It needs only MongoDB, since the cause may be Temporal or the workers. */
export class HeldUpRuns {
  private lookAgainAt = 0;

  constructor(private readonly parts: HeldUpParts) {}

  async sweep(): Promise<void> {
    const { runs, minutes } = this.parts;
    if (Date.now() < this.lookAgainAt) return;
    this.lookAgainAt = Date.now() + (minutes * 60_000) / LOOKS_PER_PATIENCE;
    const since = Date.now() - minutes * 60_000;
    const old = { status: 'running' as const, order: { $lt: since * 1000 }, delegationDepth: 0 };
    const all = await runs.find<Watched>({ ...old, ...LIVE }, { projection }).toArray();
    if (all.length === 0) return;

    const hasBegun = (run: Watched): boolean => run.launched || run.holds !== undefined;
    const begun = all.filter(hasBegun);
    const causes = await this.causesOf(begun, since);
    const byLane = new Map(begun.filter(({ holds }) => holds).map(({ _id, holds }) => [holds, causes.get(_id)]));
    const undecided = new Set(
      await runs.distinct('thread', { status: 'waiting', 'pending.reply': { $exists: false } }),
    );
    for (const run of all) {
      // A line that moves holds nobody up, however long it is.
      const ahead = run.thread && undecided.has(run.thread) ? CAUSES.thread : byLane.get(run.lane);
      await this.mark(run, hasBegun(run) ? causes.get(run._id) : ahead);
    }
  }

  /** Takes back what a run said of an outage. */
  async goesOn({ _id, execution }: Pick<RunRecord, '_id' | 'execution'>): Promise<void> {
    const wasHeldUp = { $and: [{ $eq: ['$status', 'running'] }, '$heldUp'] };
    await this.parts.runs.updateOne({ _id, execution }, [
      { $set: { needsPerson: { $cond: [wasHeldUp, false, '$needsPerson'] } } },
      { $unset: ['heldUp', 'failure'] },
    ]);
  }

  private async mark(run: Watched, cause: string | undefined): Promise<void> {
    const { runs, logger, minutes } = this.parts;
    const heldUp = cause && `Held up for over ${minutes} min, and will go on by itself. ${cause}`;
    if (heldUp === run.heldUp && (!heldUp || run.needsPerson)) return;
    if (!cause) return this.goesOn(run);
    const { modifiedCount } = await runs.updateOne(
      { _id: run._id, execution: run.execution, status: 'running' },
      { $set: { heldUp, needsPerson: true, tellAt: new Date() } },
    );
    // Our own words come first. What follows them may quote another server, and so an address.
    const headline = cause.split(/\. |: | \(/)[0];
    if (modifiedCount > 0 && !run.heldUp) logger.warn({ runId: run._id, cause: headline }, 'A run is held up');
  }

  /** By the id of each run that has not moved since then, and none of whose delegates has. */
  private async causesOf(begun: Watched[], since: number): Promise<Map<string, string>> {
    const { temporal, worker } = await this.parts.checkTemporal();
    const outage = temporal ? (worker ? undefined : CAUSES.worker) : CAUSES.temporal;
    const causes = new Map<string, string>();
    for (let start = 0; start < begun.length; start += BATCH) {
      const teams = await this.withDelegates(begun.slice(start, start + BATCH));
      const ids = teams.flat().map(({ _id }) => _id);
      const moved = new Set(await this.parts.entries.movedSince(ids, since * 1000));
      for (const team of teams) {
        // A delegate that waits for a decision is in front of a person already.
        if (team.some((run) => moved.has(run._id) || run.status === 'waiting' || touchedAt(run) > since)) continue;
        const cause = outage ?? team.find(({ failure }) => failure)?.failure;
        if (cause || team[0].heldUp || !(await this.isWriting(team, since))) {
          causes.set(team[0]._id, cause ?? CAUSES.slow);
        }
      }
    }
    return causes;
  }

  private async withDelegates(roots: Watched[]): Promise<[Watched, ...Watched[]][]> {
    const teams = new Map(roots.map((run): [string, [Watched, ...Watched[]]] => [run._id, [run]]));
    const delegated = { ancestors: { $in: [...teams.keys()] }, delegationDepth: { $gt: 0 }, ...OPEN };
    for await (const run of this.parts.runs.find<Watched>(delegated, { projection })) {
      teams.get(run.ancestors.at(-run.delegationDepth) ?? '')?.push(run);
    }
    return [...teams.values()];
  }

  /** One call, such as a large import, may write for long. Its last write is noted, since finding it is dear. */
  private async isWriting(team: Watched[], since: number): Promise<boolean> {
    for (const { _id } of team) {
      const wroteAt = ((await this.parts.store.writtenBy(_id)).at(-1)?.moment ?? 0) / 1000;
      if (wroteAt <= since) continue;
      await this.parts.runs.updateOne({ _id }, { $max: { movedAt: new Date(wroteAt) } });
      return true;
    }
    return false;
  }
}

function touchedAt({ createdAt, movedAt = createdAt, approvals }: Watched): number {
  return Math.max(movedAt.getTime(), ...approvals.map(({ at }) => Date.parse(at)));
}
