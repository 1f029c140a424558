import { setTimeout as sleep } from 'node:timers/promises';
import type { Filter } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import type { Page } from '../common/page.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import { cleanPath, pathKey } from '../mesh/paths.js';
import { isOpen, LIVE, NEWEST_FIRST, type RunCollection, type RunRecord } from './run-record.js';
import type { Run, RunEvent, Step } from './run-schema.js';
import type { RunFilter } from './run-service.js';
import type { EntryLog } from './entry-log.js';
import { startedBy, type Viewer } from './visibility.js';
import type { Waiters } from './waiters.js';
import { wordSearch } from './word-search.js';

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 200;
const POLL_MS = 150;
/** Entries are stamped before they are stored, on several clocks, so a later poll may find an earlier stamp. */
const STEP_OVERLAP_MICROSECONDS = 5_000_000;

const OLDEST_FIRST = { order: 1, _id: 1 } as const;
/** Begins the cursor of an urgent run, where those come first. */
const URGENT = 'u';

/** Finds runs, and shows them through a `Viewer`. */
export class RunQueries {
  constructor(
    private readonly runs: RunCollection,
    private readonly entries: EntryLog,
    private readonly store: MeshStore,
    private readonly waiters: Waiters,
  ) {}

  async record(viewer: Viewer, id: string): Promise<RunRecord> {
    return this.counted(await this.stored(viewer, id));
  }

  async wait(viewer: Viewer, id: string, seconds: number, signal?: AbortSignal): Promise<Run> {
    const deadline = Date.now() + seconds * 1000;
    let run = await this.stored(viewer, id);
    while (run.status === 'running' && Date.now() < deadline && !signal?.aborted) {
      await this.waiters.untilStopped(id, deadline - Date.now(), signal);
      run = await this.stored(viewer, id);
    }
    return viewer.run(await this.counted(run));
  }

  async list(viewer: Viewer, filter: RunFilter): Promise<Page<Run>> {
    const limit = Math.min(filter.limit ?? DEFAULT_LIMIT, MAX_LIMIT);
    const found: RunRecord[] = [];
    for await (const run of this.matching(viewer, filter, limit + 1)) if (found.push(run) > limit) break;
    const page = found.slice(0, limit);
    const last = page.at(-1);
    return {
      items: await Promise.all(page.map((run) => viewer.run(run))),
      next:
        found.length > limit && last
          ? `${filter.urgentFirst && last.urgent ? URGENT : ''}${last.order}_${last._id}`
          : undefined,
    };
  }

  /** The runs that the viewer may see, newest first. */
  async *matching(viewer: Viewer, filter: RunFilter, batchSize = MAX_LIMIT): AsyncGenerator<RunRecord> {
    // Asking about a node that one may not read would tell who used it.
    const named = [filter.read, filter.wrote].flatMap((path) => (path ? [{ path: cleanPath(path) }] : []));
    if ((await viewer.readable(named)).length < named.length) return;
    const words = await wordSearch(this.store.as(viewer.caller), filter.q ?? '');
    const shared = [await ofAssignee(viewer, filter), words.filter, await ownOrIn(viewer, await viewer.spaces())];
    const sort = filter.oldestFirst ? OLDEST_FIRST : NEWEST_FIRST;
    for (const part of partsOf(filter)) {
      const query = { $and: [await this.toQuery(part), ...shared, afterCursor(part)] };
      for await (const run of this.runs.find(query, { sort, batchSize })) {
        if ((await viewer.sees(run)) && (await words.holdsFor(run))) yield run;
      }
    }
  }

  async stepsOf(viewer: Viewer, id: string): Promise<Step[]> {
    const stored = await this.entries.all(id);
    return viewer.steps(await this.record(viewer, id), stored);
  }

  async *events(viewer: Viewer, id: string, signal: AbortSignal): AsyncGenerator<RunEvent> {
    const sent = { steps: new Set<string>(), moment: 0, status: '', needsPerson: false, turn: -1, characters: 0 };
    while (!signal.aborted) {
      const run = await this.record(viewer, id);
      const stored = await this.entries.all(id, sent.moment - STEP_OVERLAP_MICROSECONDS);
      const fresh = stored.filter((entry) => !sent.steps.has(`${entry.pass}/${entry.key}`));
      // An entry stored since the run was counted may have read more, so the rights are judged on a new count.
      const recounted = fresh.length > 0 ? await this.counted(run) : run;
      const showsText = (fresh.length > 0 || run.live !== undefined) && (await viewer.readsAllOf(recounted));
      for (const step of fresh.length > 0 ? await viewer.steps(recounted, fresh) : []) {
        // A turn can end between two polls, with some of its text or all of it unsent.
        const turn = fresh.find(({ key }) => step.id === `${run.pass}/${key}`)?.seq;
        if (showsText && turn !== undefined && step.kind === 'model' && !step.isError) {
          const rest = unsentText(sent, { turn, text: step.text ?? '' });
          if (sent.status) yield* rest;
        }
        yield { type: 'step', step };
      }
      if (showsText && run.live) yield* unsentText(sent, run.live);
      for (const entry of fresh) sent.steps.add(`${entry.pass}/${entry.key}`);
      sent.moment = stored.at(-1)?.moment ?? sent.moment;
      const { status, needsPerson } = run;
      if (status !== sent.status || needsPerson !== sent.needsPerson) yield { type: 'run', run: await viewer.run(run) };
      Object.assign(sent, { status, needsPerson });
      if (!isOpen(run)) return;
      await sleep(run.status === 'waiting' ? POLL_MS * 5 : POLL_MS);
    }
  }

  private async stored(viewer: Viewer, id: string): Promise<RunRecord> {
    const run = await this.runs.findOne({ _id: { $eq: id }, ...LIVE });
    if (run && (await viewer.sees(run))) return run;
    throw new MeshflowError('not_found', `There is no run ${id}. List the runs to find its id.`);
  }

  /** A run's totals are stored when it pauses or ends. In between they come from its entries. */
  private async counted(run: RunRecord): Promise<RunRecord> {
    if (run.status !== 'running') return run;
    const [tally, waitingDelegate] = await Promise.all([this.entries.tally(run), this.waitingDelegateOf(run)]);
    return { ...run, ...tally, waitingDelegate };
  }

  /** A user watches the run that they started, and would not learn that they are asked. Mail has the inbox for that. */
  private async waitingDelegateOf({ _id, caller, ancestors, delegationDepth }: RunRecord): Promise<string | undefined> {
    if (caller.confinement) return undefined;
    // It does not wait for the runs that it has only started, nor for their delegates.
    const startsAbove = { $subtract: [{ $size: '$ancestors' }, '$delegationDepth'] };
    const delegate = await this.runs.findOne(
      { ancestors: _id, status: 'waiting', $expr: { $eq: [startsAbove, ancestors.length - delegationDepth] } },
      { sort: OLDEST_FIRST, projection: { _id: 1 } },
    );
    return delegate?._id;
  }

  private async toQuery({
    status,
    read,
    version,
    wrote,
    thread,
    parent,
    needsPerson,
    setAside,
    review,
    pinned,
    spotCheck,
    urgent,
  }: RunFilter): Promise<Filter<RunRecord>> {
    if (version !== undefined && !read) {
      throw new MeshflowError('invalid_input', '`version` needs `read`: the path whose version is meant.');
    }
    const versions = wrote ? await this.store.as(SYSTEM).versions(cleanPath(wrote)) : [];
    return {
      ...LIVE,
      ...(status && { status }),
      ...(needsPerson && { needsPerson }),
      ...(setAside && { setAside: { $exists: true } }),
      ...(review && { review }),
      ...(pinned && { isPinned: true }),
      ...(spotCheck && { spotCheck }),
      ...(urgent !== undefined && { urgent: urgent || { $ne: true } }),
      ...(thread && { thread: cleanPath(thread) }),
      ...(parent && { ancestors: parent, parent }),
      ...(read && { read: { $elemMatch: { key: pathKey(cleanPath(read)), version } } }),
      ...(wrote && { _id: { $in: versions.flatMap(({ runId }) => runId ?? []) } }),
    };
  }
}

/** What a stream still owes of a turn's text, which then counts as sent. */
function unsentText(
  sent: { turn: number; characters: number },
  { turn, text }: { turn: number; text: string },
): RunEvent[] {
  const rest = turn < sent.turn ? '' : text.slice(turn === sent.turn ? sent.characters : 0);
  if (!rest) return [];
  Object.assign(sent, { turn, characters: text.length });
  return [{ type: 'text', text: rest }];
}

async function ownOrIn(viewer: Viewer, spaces?: string[]): Promise<Filter<RunRecord>> {
  if (!spaces) return {};
  const home = { space: pathKey(viewer.caller.userId), order: { $lt: await viewer.ownedSince(viewer.caller.userId) } };
  return { $or: [{ space: { $in: spaces.map(pathKey) } }, startedBy(viewer.caller)], $nor: [home] };
}

/** With `urgentFirst`, a list is the urgent runs and then the others. */
function* partsOf(filter: RunFilter): Generator<RunFilter, void, void> {
  const { cursor, urgent, urgentFirst } = filter;
  if (!urgentFirst) return yield filter;
  const isAmongUrgent = !cursor || cursor.startsWith(URGENT);
  if (isAmongUrgent && urgent !== false) yield { ...filter, urgent: true, cursor: cursor?.slice(URGENT.length) };
  if (!urgent) yield { ...filter, urgent: false, cursor: isAmongUrgent ? undefined : cursor };
}

async function ofAssignee(viewer: Viewer, { assignee }: RunFilter): Promise<Filter<RunRecord>> {
  if (assignee === undefined) return {};
  if (assignee === 'none') return { assigneeKey: { $exists: false } };
  return { assigneeKey: { $in: assignee === 'me' ? await viewer.ownNames() : [pathKey(cleanPath(assignee))] } };
}

function afterCursor({ cursor, oldestFirst }: RunFilter): Filter<RunRecord> {
  if (!cursor) return {};
  const [, digits, id] = /^(\d+)_(.+)$/.exec(cursor) ?? [];
  if (!digits || !id)
    throw new MeshflowError('invalid_input', 'This is not a cursor. Pass the `next` of the last page.');
  const order = Number(digits);
  if (oldestFirst) return { order: { $gte: order }, $or: [{ order: { $gt: order } }, { _id: { $gt: id } }] };
  return { order: { $lte: order }, $or: [{ order: { $lt: order } }, { _id: { $lt: id } }] };
}
