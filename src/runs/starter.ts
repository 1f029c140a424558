import { randomUUID } from 'node:crypto';
import type { ClientSession } from 'mongodb';
import { parseSlashCommand, resolveAgent, scopeOf } from '../agents/index.js';
import { MeshflowError } from '../common/errors.js';
import { linkFrom } from '../common/tracing.js';
import { stableId } from '../common/hash.js';
import type { Caller } from '../mesh/caller.js';
import type { Mesh, MeshStore } from '../mesh/mesh.js';
import type { NodeRef } from '../mesh/node.js';
import { cleanPath, isWithin, joinPath, partitionOf, pathKey } from '../mesh/paths.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { engineOf } from '../providers/model.js';
import type { Providers } from '../providers/providers.js';
import type { Dispatcher } from './dispatcher.js';
import { placeOf } from './place.js';
import {
  assignedTo,
  isUnderReview,
  LIVE,
  newRecord,
  OPEN,
  repeating,
  type RunCollection,
  type RunRecord,
} from './run-record.js';
import type { MailRunRequest, TaskRequest } from './run-service.js';
import type { EntryLog } from './entry-log.js';
import { answerIdOf, type Threads } from './threads.js';
import { startedBy } from './visibility.js';

export const MAX_TASK_CHARACTERS = 100_000;
const MAX_QUEUED_MESSAGES = 50;
const MAX_DELEGATION_DEPTH = 2;
/** Runs that start runs cost nothing with the built-in engine, so no budget would stop a loop of them. */
const MAX_GENERATIONS = 6;
const AFTER_IMPORT_LANES = 4;
const TITLE_CHARACTERS = 120;

export interface StarterParts {
  runs: RunCollection;
  entries: EntryLog;
  store: MeshStore;
  threads: Threads;
  dispatcher: Dispatcher;
  providers: Providers;
}

/** The transaction that stores a mail, and with it the mail's run. */
export interface MailCommit {
  /** Then no run can be in its lane. */
  isSendersFirst: boolean;
  store(insertRun: (transaction: ClientSession) => Promise<void>): Promise<void>;
}

/** Stores new runs. A run's id comes from what caused it, so asking again gives the first run. */
export class Starter {
  constructor(private readonly parts: StarterParts) {}

  /** What a new run begins with. */
  get engine(): string {
    return engineOf(this.parts.providers.serving);
  }

  /** Without a `commit`, the run is stored by itself. */
  async startMail(request: MailRunRequest, commit?: MailCommit): Promise<RunRecord> {
    const { runs, store, dispatcher } = this.parts;
    const record = mailRecord(request, { order: store.now(), engine: this.engine });
    if (!commit) return this.store(record);
    const { lane } = record;
    let run = record;
    let mayAssume = commit.isSendersFirst;
    await commit.store(async (session) => {
      const isFree = lane && (mayAssume || !(await runs.findOne({ lane }, { session, projection: { _id: 1 } })));
      // If the lane has a holder after all, its unique index has this called again.
      mayAssume = false;
      run = isFree ? { ...record, holds: lane, movedAt: new Date() } : record;
      await runs.insertOne(run, { session });
    });
    if (run.holds) await dispatcher.launch(run);
    else if (lane) await dispatcher.advance(lane);
    return run;
  }

  async startTask(caller: Caller, request: TaskRequest): Promise<RunRecord> {
    const { runs, store, threads } = this.parts;
    const id = stableId(caller.userId, request.idempotencyKey ?? randomUUID());
    const earlier = await runs.findOne({ _id: id });
    if (earlier && earlier.task !== request.task) {
      throw new MeshflowError('conflict', 'This idempotency key was used for another task. Send a new key.');
    }
    if (earlier) return earlier;

    const parent = request.parentRunId ? await this.parent(request.parentRunId) : undefined;
    const mesh = store.as(caller, { view: parent?.rehearsal?.view });
    const place = await placeOf(runs, mesh, id, request);
    const inherited = parent && (await this.placeBelow(parent, id, place.thread));
    const run = await this.taskRecord(id, mesh, { ...request, ...place, ...inherited }, parent);
    const joined = request.threadPath && !request.agentName ? await this.joinOpenRun(run, request.task) : undefined;
    await threads.addQuestion(joined ?? run, { id, text: request.task, queued: joined !== undefined });
    return joined ?? this.store({ ...run, lane: run.rehearsal ? id : pathKey(run.thread ?? id) });
  }

  /** Stores the run only: the parent's workflow starts it as a child. */
  async delegate(parentId: string, callKey: string, request: TaskRequest): Promise<RunRecord> {
    const parent = await this.parent(parentId);
    if (parent.delegationDepth >= MAX_DELEGATION_DEPTH) {
      throw new MeshflowError('invalid_input', 'Delegation stops at two levels. Do this work yourself.');
    }
    const id = stableId(callKey);
    const mesh = this.parts.store.as(parent.caller, { view: parent.rehearsal?.view });
    const thread = parent.thread && joinPath(parent.thread, answerIdOf(parent), id);
    const contextPath = request.contextPath ?? parent.contextPath;
    const place = await this.placeBelow(parent, id, thread);
    const run = await this.taskRecord(id, mesh, { ...request, contextPath, ...place }, parent);
    await this.parts.threads.addQuestion(run, { id, text: request.task, queued: false });
    const toReview = isUnderReview(parent) ? parent.toReview : undefined;
    return this.store({ ...run, delegationDepth: parent.delegationDepth + 1, launched: true, toReview });
  }

  /**
   * `key` names the import, and `starter` is the importing run or, outside a run, the user. `mailRead` is what that run
   * has read, the imported file included.
   */
  async startAfterImport(
    starter: string | Caller,
    key: string,
    skill: string,
    paths: string[],
    mailRead?: NodeRef,
  ): Promise<void> {
    const { runs, dispatcher } = this.parts;
    const parent = typeof starter === 'string' ? await this.parent(starter) : undefined;
    const { confinement, ...user } = parent?.caller ?? (starter as Caller);
    const records = paths.map((path, index) =>
      this.record({
        ...inheritedFrom(parent),
        inheritedMail: mailRead,
        _id: stableId(key, path),
        kind: 'afterImport',
        title: titleOf(`After the import of ${path}`),
        home: path,
        caller: { ...user, confinement: confinement && { ...confinement, seesAllOwners: true } },
        contextPath: path,
        skill,
        lane: stableId(key, String(index % AFTER_IMPORT_LANES)),
      }),
    );
    if (records.length === 0) return;
    await unlessDuplicate(runs.insertMany(records, { ordered: false }));
    for (const { lane } of records.slice(0, AFTER_IMPORT_LANES)) if (lane) await dispatcher.advance(lane);
  }

  record(fields: Omit<Parameters<typeof newRecord>[0], 'order' | 'engine'>): RunRecord {
    return traced(newRecord({ order: this.parts.store.now(), engine: this.engine, ...fields }));
  }

  async store(run: RunRecord): Promise<RunRecord> {
    const { runs, dispatcher } = this.parts;
    if (!(await unlessDuplicate(runs.insertOne(run)))) return (await runs.findOne({ _id: run._id })) ?? run;
    if (run.lane) await dispatcher.advance(run.lane);
    return run;
  }

  /** A task that a run gives can quote all that the run has touched, so it is private unless the run's readers may read that. */
  private async placeBelow(parent: RunRecord, id: string, thread?: string): Promise<{ home: string; thread?: string }> {
    const { entries, store } = this.parts;
    const { caller, home } = parent;
    if (caller.confinement) return { home, thread };
    const { read, wrote } = await entries.tally(parent);
    const touched = [...read, ...wrote].map(({ path }) => path).filter((path) => path !== parent.thread);
    if (await store.mayQuote(home, touched)) return { home, thread };
    const own = thread && isWithin(thread, caller.userId) ? thread : joinPath(caller.userId, '_Thread', id);
    return { home: own, thread: own };
  }

  private async taskRecord(
    id: string,
    mesh: Mesh,
    request: TaskRequest & { thread?: string; home: string },
    parent?: RunRecord,
  ): Promise<RunRecord> {
    const { task, agentName, modelId, thread } = request;
    checkTask(task);
    const { providers } = this.parts;
    if (modelId && providers.serving) providers.pick(modelId);
    const contextPath = request.contextPath ? cleanPath(request.contextPath) : undefined;
    const agent = await resolveAgent(mesh, await scopeOf(mesh, contextPath), agentName);
    const counterpart = await this.counterpart(parent?.original?._id, task);
    const inBaseline = await this.counterpart(parent?.recordings?.[0], task);
    return this.record({
      ...inheritedFrom(parent),
      inheritedMail: parent && (await this.mailReadBy(parent)),
      _id: id,
      kind: 'task',
      title: titleOf(task),
      home: request.home,
      caller: mesh.caller,
      agent: agent.path,
      ...(counterpart && repeating(counterpart)),
      recordings: inBaseline ? [inBaseline._id] : undefined,
      task,
      agentName,
      modelId,
      contextPath,
      thread,
    });
  }

  /**
   * Only the same person's run may be joined, or a message would borrow another's rights, and only one about the same
   * node. A skill gets a run of its own.
   */
  private async joinOpenRun(
    { _id, thread, caller, contextPath }: RunRecord,
    text: string,
  ): Promise<RunRecord | undefined> {
    if (parseSlashCommand(text)) return undefined;
    const own = {
      thread,
      kind: 'task' as const,
      task: { $not: /^\s*\// },
      ...startedBy(caller),
      contextPath: contextPath ?? { $exists: false },
      ...LIVE,
    };
    const { runs } = this.parts;
    const joined =
      (await runs.findOne({ ...own, 'inbox.id': _id })) ??
      (await runs.findOneAndUpdate(
        { ...own, ...OPEN, closing: { $ne: true }, [`inbox.${MAX_QUEUED_MESSAGES}`]: { $exists: false } },
        { $push: { inbox: { id: _id, text } } },
        { sort: { order: -1 }, returnDocument: 'after' },
      ));
    return joined ?? undefined;
  }

  private async mailReadBy({ _id, caller, inheritedMail }: RunRecord): Promise<NodeRef | undefined> {
    return caller.confinement ? undefined : (inheritedMail ?? this.parts.entries.mailReadBy([_id]));
  }

  /** The run that an earlier take of the rehearsed parent started for the same task. */
  private async counterpart(id: string | undefined, task: string): Promise<RunRecord | null> {
    return id ? this.parts.runs.findOne({ ancestors: id, parent: id, task }) : null;
  }

  private async parent(id: string): Promise<RunRecord> {
    const parent = await this.parts.runs.findOne({ _id: id });
    if (!parent) throw new MeshflowError('not_found', `There is no run ${id}.`);
    if (parent.ancestors.length >= MAX_GENERATIONS) {
      throw new MeshflowError('too_large', `Runs may start runs only ${MAX_GENERATIONS} deep. Do this work yourself.`);
    }
    return parent;
  }
}

export function mailRecord(
  { id, outcome, title, assignee, ...request }: MailRunRequest,
  start: Pick<RunRecord, 'order' | 'engine'>,
): RunRecord {
  const { cause, caller, email } = request;
  const { sender, space = partitionOf(request.mailbox ?? '') } = caller.confinement ?? {};
  const now = new Date();
  const state = outcome
    ? { needsPerson: outcome.status !== 'done', ...outcome, createdAt: now, finishedAt: now }
    : { lane: mandatedLane({ ...request, sender }) };
  const run = newRecord({
    ...start,
    ...request,
    ...state,
    ...(assignee && assignedTo(assignee)),
    _id: id,
    kind: cause?.isEvent ? 'event' : 'mail',
    case: request.case ?? cause?.case,
    title: titleOf(title),
    home: email ?? cause?.case ?? space,
    contextPath: space,
    approve: request.approve ?? [],
    outsideTools: request.outsideTools ?? [],
    sender: sender || undefined,
  });
  return traced(run);
}

function traced(run: RunRecord): RunRecord {
  const trace = linkFrom(`start ${run.kind} run`, { 'meshflow.run.id': run._id });
  return trace ? { ...run, trace } : run;
}

/** The events of one case share a lane. So does one sender's other mail: two reports of one matter must not both find that it is new. */
export function mandatedLane(run: Pick<RunRecord, 'cause' | 'mailbox' | 'mailboxKey' | 'sender'>): string {
  const subject = run.cause?.case ?? run.cause?.trigger;
  return subject
    ? stableId(pathKey(subject))
    : stableId(pathKey(run.mailboxKey ?? run.mailbox ?? ''), run.sender ?? '');
}

function inheritedFrom(parent?: RunRecord): Partial<RunRecord> {
  if (!parent) return {};
  const { _id, approve, budgets, outsideTools, doubt, rehearsal, sender, mailbox, mailboxKey } = parent;
  return {
    ...{ approve, budgets, outsideTools, doubt, rehearsal, sender, mailbox, mailboxKey },
    parent: _id,
    ancestors: [...parent.ancestors, _id],
    // Work for a mail cannot edit rules, so all of it keeps to the rules that the mail began under.
    rulesAsOf: parent.caller.confinement && parent.rulesAsOf,
  };
}

function checkTask(task: string): void {
  if (task.trim() === '') throw new MeshflowError('invalid_input', 'The task is empty. Say what should be done.');
  if (task.length > MAX_TASK_CHARACTERS) {
    throw new MeshflowError(
      'too_large',
      `A task may have ${MAX_TASK_CHARACTERS} characters. Upload the data as a file and name its path.`,
    );
  }
}

function titleOf(text: string): string {
  return [
    ...text
      .slice(0, TITLE_CHARACTERS * 4)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  ]
    .slice(0, TITLE_CHARACTERS)
    .join('');
}
