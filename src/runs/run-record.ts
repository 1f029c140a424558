import type { Collection, Db } from 'mongodb';
import type { ApprovalRule, Budget } from '../agents/agent.js';
import type { TraceLink } from '../common/tracing.js';
import type { Caller } from '../mesh/caller.js';
import type { View } from '../mesh/mesh.js';
import type { Moment, NodeRef, WriteRef } from '../mesh/node.js';
import { idOf, partitionOf, pathKey } from '../mesh/paths.js';
import { having } from '../common/mongodb/partial-index.js';
import { NO_USAGE, type Usage } from '../providers/model.js';
import { redoOf } from './redo.js';
import type { ReviewState, Run, RunStatus } from './run-schema.js';
import type { Verdict } from './verdicts.js';
import type { Execution } from './workflows.js';

export type EndStatus = Exclude<RunStatus, 'running' | 'waiting'>;

export interface Ending {
  status: EndStatus;
  summary: string;
  /** For a run that is done, yet has left something that a person must see. */
  needsPerson?: boolean;
  /** Why the mail needs no handling. */
  setAside?: string;
  urgent?: boolean;
}

/** Where a message that could not be stored waits in its mailbox's folder. */
export interface Whereabouts {
  uid: number;
  stamp: string;
}

/** A budget and the ledger that counts against it. */
export interface Allowance {
  ledger: string;
  limit: Budget;
}

/** The limits that a run passes to everything it delegates or starts. */
export interface Authority {
  caller: Caller;
  approve: ApprovalRule[];
  budgets: Allowance[];
  /** The outside MCP tools that may be called. Absent means all. */
  outsideTools?: string[];
  /** Why the sender may not be who the mail says. */
  doubt?: string;
  /** The mail that a user's run had read when it started this one, whose task may therefore be the mail's words. */
  inheritedMail?: NodeRef;
  /** A past run is rehearsed twice: as the `baseline` under today's rules, and then with the draft or on the `model`. */
  rehearsal?: { id: string; view: View; isBaseline?: boolean; model?: string };
}

/** What ties a run to a case or a trigger from its start. */
export interface Cause {
  isEvent?: boolean;
  case?: string;
  /** The role of its sender. */
  party?: string;
  /** The page to run, in place of that of a purpose. */
  page?: string;
  /** Those of the work that it follows from. */
  purposes?: string[];
  /** Its starting facts, as JSON text. */
  facts?: string;
  trigger?: string;
  /** The record whose change it follows from. */
  record?: string;
  /** How many triggers have fed one another to start it. */
  depth?: number;
  /** The deadlines that were missed in a row. */
  missed?: { from?: string; count: number };
}

/** What a run's entries add up to. */
export interface Tally {
  read: (NodeRef & { key: string })[];
  wrote: WriteRef[];
  replies: string[];
  /** The path keys below which it has searched passages. */
  searched?: string[];
  /** What it has written to others than its sender. */
  mails?: string[];
  hasWaits?: boolean;
  /** Those that answered. */
  models?: string[];
  refusedCalls: number;
  usage: Usage;
  /** It has had an effect of any kind, or holds one back. */
  hasActed?: boolean;
}

export interface Pending {
  step: string;
  tool: string;
  /** JSON text, since a model's input may hold keys that MongoDB refuses. */
  input: string;
  reason: string;
  /** Only the review waits, with this reply, so the thread's next mail need not. */
  reply?: string;
  /** The `by` of each rule that asks. Whoever approves must be among every one of them. */
  by?: string[][];
}

/** What a run is about and where it came in, as intake tells it. */
export interface RunSource {
  thread?: string;
  /** Another sender's thread that its mail answers or reports on. */
  relatedThread?: string;
  email?: string;
  /** The case that it belongs to or, failing that, the last that it has opened. */
  case?: string;
  cause?: Cause;
  /** The case that its mail is about, although the sender is no party to it. */
  outsiderTo?: string;
  /** The member of staff who passed its mail on. */
  forwardedBy?: string;
  /** What kind of mass mail it is. With no purpose it is set aside, where other mail goes to a person. */
  bulk?: string;
  /** In place of `email`, for a message that could not be stored. */
  whereabouts?: Whereabouts;
  /** The mailbox's path at the time. A trigger's run may have none. */
  mailbox?: string;
  /** Finds the mailbox after a move. Without it, the path is the key. */
  mailboxKey?: string;
}

export interface RunRecord extends Authority, RunSource, Tally {
  _id: string;
  /** An event is a deadline or a trigger. */
  kind: 'mail' | 'event' | 'task' | 'afterImport';
  status: RunStatus;
  title: string;
  engine: string;
  /** The partition it works in, lower-cased. */
  space: string;
  /** The node that it takes its permissions from. */
  home: string;

  task?: string;
  agentName?: string;
  modelId?: string;
  contextPath?: string;
  /** The skill that an `afterImport` run follows. */
  skill?: string;
  sender?: string;
  /** Messages that arrived after the start, for the agent's next turn. */
  inbox: { id?: string; text: string }[];
  /** Set once the inbox takes no more. */
  closing?: boolean;

  parent?: string;
  /** From the first run down to the parent. */
  ancestors: string[];
  /** How many delegations deep it is. A delegated run is its parent's child workflow. */
  delegationDepth: number;
  /** The runs of the baseline that stand in its place. It takes their answers from a model. */
  recordings?: string[];
  /** The past run that this one rehearses. */
  original?: Pick<RunRecord, '_id' | 'pass' | 'order' | 'approvals'>;

  /** For a mail of a trial, whose thread has no runs: what its earlier mail would have led to. */
  earlier?: { purpose?: string; wroteRecords: boolean };

  order: Moment;
  /** Present until the run ends. The open runs of one lane start one at a time, in `order`. */
  lane?: string;
  /** The lane, while this run has its turn. A unique index admits one holder. */
  holds?: string;
  launched: boolean;
  /** The first execution of the workflow that was last started for it. */
  workflow?: Execution;
  /** When the workflow was last known to be alive. */
  checkedAt?: Date;
  /** What the workflow has yet to be told. */
  owed?: 'wake' | 'cancel';
  /** Counts the workflows started for this run. Only the latest may act. */
  execution: number;
  /** Counts fresh starts. Entries of an earlier pass stay on record but are not reused. */
  pass: number;
  /** Calls that an earlier release may have begun, each with the key under which it is safe to repeat. */
  begunCalls?: { key: string; as: string }[];
  /** When a retry took it up again. Entries before then no longer end the run. */
  resumed?: { moment: Moment };
  /** When the present pass began. */
  beganAt?: Moment;
  rulesAsOf?: Moment;
  agent?: string;
  purpose?: string;
  purposes?: string[];
  pending?: Pending;
  /** The id of a delegate that waits for a person. It is looked up for a reader, and never stored. */
  waitingDelegate?: string;
  approvals: (Run['approvals'][number] & { step: string })[];
  /** What the model is writing just now. `turn` is the `seq` that its entry will have. */
  live?: { turn: number; text: string };
  summary?: string;
  /** Why the last activity gave up. It is kept here because Temporal's history must hold no message text. */
  failure?: string;
  /** Its last sign of progress other than an entry, such as getting its turn. */
  movedAt?: Date;
  /** What a person is told of a running run that stands still. */
  heldUp?: string;
  needsPerson: boolean;
  setAside?: string;
  urgent?: boolean;
  /** Why a person must confirm what it does. With none, its effects do not wait. */
  toReview?: string[];
  review?: ReviewState;
  reviewed?: Run['reviewed'];
  /** It is an example that retention spares. */
  isPinned?: boolean;
  /** Set until it has been seen whether the rules can learn from it. */
  learnAt?: Date;
  /** `enginesOf` the models that served when it began. */
  engines?: string;
  /** What people have said of it, until that is counted for its purposes. */
  verdicts?: Verdict[];
  /** A person has found fault with it, so no later confirmation speaks for it. */
  wasWrong?: boolean;
  /** It has acted with no review, and has yet to be picked for a check or passed over. */
  isUnsampled?: boolean;
  spotCheck?: Run['spotCheck'];
  spotChecked?: Run['spotChecked'];
  /** The runs whose unchecked records it has used. */
  dependsOn?: string[];
  /** How it ends once what waits for the verdict is released. */
  concluded?: Ending;
  /** The text that the reviewer gave its reply. */
  editedReply?: string;
  /** The same for its other mail. */
  editedMails?: { id: string; body: string }[];
  /** A person has refused or discarded its reply, and nobody has answered the mail. */
  isUnanswered?: boolean;
  /** The ids of its replies that a person has thrown away. */
  discarded?: string[];
  /** A `Redo`, as JSON text. */
  redo?: string;
  /** Its last pass is being taken back, and the next has not begun. */
  isTakingBack?: boolean;
  /** The run that must be done again before this one is. */
  behind?: string;
  /** When to finish what a verdict has begun, unless whoever is at it has moved this on by then. */
  settleAt?: Date;
  /** A user's id or a group's path. */
  assignee?: string;
  assigneeKey?: string;
  /** Absent if the platform or a step has assigned it. */
  assignedBy?: string;
  assignedAt?: Date;
  notes?: Run['notes'];
  /** When to see next whether anybody must be told of it. */
  tellAt?: Date;
  /** Set while the charts' sums are behind. */
  recountAt?: Date;
  /** For a run that has been emptied, and so no longer shows it. */
  hadPerson?: boolean;
  handled?: Run['handled'];
  undone?: Run['undone'];
  /** Where the spans of its entries belong. */
  trace?: TraceLink;
  createdAt: Date;
  finishedAt?: Date;
}

export type RunCollection = Collection<RunRecord>;

type Given = '_id' | 'kind' | 'title' | 'home' | 'caller' | 'order' | 'engine';

export function newRecord(fields: Pick<RunRecord, Given> & Partial<RunRecord>): RunRecord {
  return {
    status: 'running',
    approve: [],
    budgets: [],
    inbox: [],
    ancestors: [],
    delegationDepth: 0,
    launched: false,
    execution: 1,
    pass: 1,
    approvals: [],
    read: [],
    wrote: [],
    replies: [],
    refusedCalls: 0,
    usage: NO_USAGE,
    needsPerson: false,
    createdAt: new Date(),
    recountAt: new Date(),
    ...(fields.needsPerson && { tellAt: new Date() }),
    ...fields,
    space: pathKey(partitionOf(fields.home)),
  };
}

/** What makes a new run the double of a past one. */
export function repeating(run: RunRecord): Pick<RunRecord, 'original' | 'inbox' | 'inheritedMail'> {
  const { _id, pass, order, approvals, inbox, inheritedMail } = run;
  return { original: { _id, pass, order, approvals }, inbox, ...(inheritedMail && { inheritedMail }) };
}

export const OPEN = { status: { $in: ['running', 'waiting'] as RunStatus[] } };

export const LIVE = { rehearsal: { $exists: false } };

export const NEWEST_FIRST = { order: -1, _id: -1 } as const;

export const mailboxKeyOf = (run: RunRecord): string => run.mailboxKey ?? run.mailbox ?? '';

/** Whether a mailbox or a trigger says what it may do, and who must review it. */
export function hasMandate({ kind }: Pick<RunRecord, 'kind'>): boolean {
  return kind === 'mail' || kind === 'event';
}

export function isOpen(run: Pick<RunRecord, 'status'>): boolean {
  return run.status === 'running' || run.status === 'waiting';
}

export const ON_DESK = { $or: [{ needsPerson: true }, { review: 'open' as const }] };

/** Whether it is in one of the inbox's lists. */
export function isOnDesk({ needsPerson, review }: RunRecord): boolean {
  return needsPerson || review === 'open';
}

/** Whether a person has had, or will have, a hand in it. */
export function hadPerson(run: RunRecord): boolean {
  const { needsPerson, toReview, review, approvals, handled, undone, pass, resumed, assignedBy } = run;
  const signs = [
    needsPerson,
    toReview?.length,
    review,
    approvals.length,
    handled,
    undone,
    pass > 1,
    resumed,
    assignedBy,
  ];
  return run.hadPerson ?? signs.some(Boolean);
}

export function assignedTo(assignee: string, assignedBy?: string): Partial<RunRecord> {
  return { assignee, assigneeKey: pathKey(assignee), assignedBy, assignedAt: new Date(), tellAt: new Date() };
}

export function isSettled({ review }: Pick<RunRecord, 'review'>): boolean {
  return review === 'confirmed' || review === 'corrected';
}

/** Whether a person has said what is right for its mail: all that it did, its purpose, or that it needs a person. */
export function isExample(run: RunRecord): boolean {
  if (run.kind !== 'mail' || !run.reviewed) return false;
  if (run.undone) return run.review === 'refused' && run.status === 'escalated';
  return isSettled(run) || redoOf(run)?.purpose !== undefined;
}

/** Whether what it does waits for a person's verdict. */
export function isUnderReview(run: Pick<RunRecord, 'review' | 'toReview'>): boolean {
  return Boolean(run.toReview?.length) && !isSettled(run);
}

export function undiscarded({ discarded = [] }: RunRecord, replies: string[]): string[] {
  return replies.filter((path) => !discarded.includes(idOf(path)));
}

/** Those of the runs whose records are still unchecked, oldest first. */
export async function unconfirmedAmong(runs: RunCollection, ids: string[] = []): Promise<RunRecord[]> {
  const found = ids.length > 0 ? await runs.find({ _id: { $in: ids } }, { sort: { order: 1 } }).toArray() : [];
  return found.filter((run) => run.review === 'open' || (isOpen(run) && !isSettled(run)) || isBeingUndone(run));
}

/** The runs that built on it have yet to be taken back. */
export function isBeingUndone({ undone, settleAt }: RunRecord): boolean {
  return undone !== undefined && settleAt !== undefined;
}

export function workflowIdOf(run: Pick<RunRecord, '_id' | 'execution'>): string {
  return run.execution === 1 ? run._id : `${run._id}-${run.execution}`;
}

export async function openRunCollection(db: Db): Promise<RunCollection> {
  const runs = db.collection<RunRecord>('runs', { ignoreUndefined: true });
  await runs.createIndexes([
    { key: NEWEST_FIRST },
    { key: { status: 1, ...NEWEST_FIRST } },
    { key: { space: 1, ...NEWEST_FIRST } },
    { key: { 'read.key': 1, ...NEWEST_FIRST } },
    { key: { searched: 1, ...NEWEST_FIRST }, ...having('searched') },
    { key: { 'caller.userId': 1, ...NEWEST_FIRST } },
    { key: { ancestors: 1 } },
    { key: { thread: 1, ...NEWEST_FIRST }, ...having('thread') },
    { key: { sender: 1 }, ...having('sender') },
    { key: { lane: 1, launched: 1, order: 1 }, ...having('lane') },
    { key: { holds: 1 }, unique: true, ...having('holds') },
    { key: { ...NEWEST_FIRST, setAside: 1 }, ...having('setAside') },
    { key: { review: 1, ...NEWEST_FIRST }, ...having('review') },
    { key: { kind: 1, ...NEWEST_FIRST, space: 1 }, ...having('reviewed') },
    { key: { isPinned: 1, ...NEWEST_FIRST }, ...having('isPinned') },
    { key: { learnAt: 1 }, ...having('learnAt') },
    { key: { spotCheck: 1, ...NEWEST_FIRST }, ...having('spotCheck') },
    { key: { isUnsampled: 1, order: 1 }, ...having('isUnsampled') },
    { key: { 'verdicts.at': 1 }, ...having('verdicts.at') },
    { key: { dependsOn: 1 }, ...having('dependsOn') },
    { key: { 'cause.trigger': 1, ...NEWEST_FIRST }, ...having('cause.trigger') },
    { key: { 'cause.case': 1, order: 1 }, ...having('cause.case') },
    { key: { behind: 1 }, ...having('behind') },
    { key: { settleAt: 1 }, ...having('settleAt') },
    { key: { tellAt: 1 }, ...having('tellAt') },
    { key: { recountAt: 1 }, ...having('recountAt') },
    { key: { assigneeKey: 1, ...NEWEST_FIRST }, ...having('assigneeKey') },
    { key: { urgent: 1, needsPerson: 1, review: 1, ...NEWEST_FIRST }, partialFilterExpression: { urgent: true } },
    { key: { owed: 1 }, ...having('owed') },
    { key: { needsPerson: 1, ...NEWEST_FIRST }, partialFilterExpression: { needsPerson: true } },
  ]);
  return runs;
}
