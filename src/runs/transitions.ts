// Every change of a run's state. Its place in the queue and its signs of life are the dispatcher's.
import type { ClientSession, Filter } from 'mongodb';
import type { ApprovalRule } from '../agents/agent.js';
import type { Sealed } from '../mesh/caller.js';
import type { Moment } from '../mesh/node.js';
import { idOf, pathKey } from '../mesh/paths.js';
import {
  assignedTo,
  type Cause,
  type Ending,
  type EndStatus,
  hasMandate,
  isOnDesk,
  isOpen,
  isSettled,
  isUnderReview,
  OPEN,
  type Pending,
  type RunCollection,
  type RunRecord,
  type Tally,
  undiscarded,
} from './run-record.js';
import { redoOf, type Redo } from './redo.js';
import type { ReviewState, Run } from './run-schema.js';
import { judging, mayBeSampled } from './verdicts.js';

type Field = keyof RunRecord;
export type Signed = NonNullable<Run['handled']>;

export interface Transition {
  /** What must hold, besides that no other workflow has been given the run since it was read. */
  from?: Filter<RunRecord>;
  set?: Partial<RunRecord>;
  unset?: Field[];
  add?: { [Name in 'approvals' | 'toReview' | 'dependsOn' | 'discarded' | 'notes' | 'verdicts']?: RunRecord[Name] };
}

/** Changes the stored run and the copy at hand alike. False, with nothing changed, if it no longer stands so. */
export async function apply(
  runs: RunCollection,
  run: RunRecord,
  transition: Transition,
  session?: ClientSession,
): Promise<boolean> {
  const { from, add = {} } = transition;
  const set = withMarks(transition.set ?? {});
  const unset = (transition.unset ?? []).filter((field) => set[field] === undefined);
  const { matchedCount } = await runs.updateOne(
    { _id: run._id, execution: run.execution, ...from },
    {
      $set: set,
      $unset: Object.fromEntries(unset.map((field) => [field, true as const])),
      $addToSet: Object.fromEntries(Object.entries(add).map(([field, $each]) => [field, { $each }])),
    },
    { session },
  );
  if (matchedCount === 0) return false;
  for (const field of unset) delete run[field];
  Object.assign(run, Object.fromEntries(Object.entries(set).filter(([, value]) => value !== undefined)));
  for (const [field, more] of Object.entries(add) as [keyof typeof add, unknown[]][]) {
    Object.assign(run, { [field]: [...new Set([...(run[field] ?? []), ...more])] });
  }
  return true;
}

/** The notices, the charts and learning find by these marks what has changed. */
function withMarks(set: Partial<RunRecord>): Partial<RunRecord> {
  const isCounted = ['status', 'needsPerson', 'review', 'assignedBy'].some((field) => field in set);
  const isNews = set.needsPerson === true || set.review === 'open';
  const mayTeach = set.status === 'escalated' || set.review === 'corrected' || set.review === 'refused';
  return {
    ...set,
    ...(isCounted && { recountAt: new Date() }),
    ...(isNews && { tellAt: new Date() }),
    ...(mayTeach && { learnAt: new Date() }),
  };
}

const QUEUE: Field[] = ['lane', 'holds', 'checkedAt', 'behind'];
const PROGRESS: Field[] = ['pending', 'live', 'failure', 'heldUp'];
const ENDING: Field[] = ['summary', 'finishedAt', 'urgent', 'owed'];
const PASS: Field[] = [
  'resumed',
  'begunCalls',
  'purpose',
  'purposes',
  'toReview',
  'dependsOn',
  'concluded',
  'isUnanswered',
  'editedReply',
  'editedMails',
  'mails',
  'hasWaits',
  'models',
  'isUnsampled',
  'spotCheck',
  'spotChecked',
];

// What a run does itself.

export function begin(fixed: Pick<RunRecord, 'beganAt' | 'rulesAsOf' | 'engine'> & Partial<RunRecord>): Transition {
  return { from: OPEN, set: fixed };
}

export function sort(purposes: string[], toReview: string[], doubt?: string): Transition {
  return { from: OPEN, set: { purpose: purposes[0], purposes, doubt }, add: { toReview } };
}

export function requireReview(reason: string, dependsOn: string[] = []): Transition {
  return { add: { toReview: [reason], ...(dependsOn.length > 0 && { dependsOn }) } };
}

export function joinCase(cause: Cause): Transition {
  return { set: { cause, case: cause.case }, unset: ['outsiderTo'] };
}

export function openCase(path: string): Transition {
  return { set: { case: path } };
}

export function widenApproval(approve: ApprovalRule[]): Transition {
  return { set: { approve } };
}

/** It is part of the caller, and so binds all that the run starts. */
export function seal({ caller }: RunRecord, sealed: Sealed[]): Transition {
  return { set: { caller: { ...caller, confinement: caller.confinement && { ...caller.confinement, sealed } } } };
}

export function takeOverDecisions(approvals: RunRecord['approvals']): Transition {
  return { add: { approvals } };
}

export function seeRulesAsOf(rulesAsOf: Moment): Transition {
  return { set: { rulesAsOf } };
}

export function noteFailure(failure: string): Transition {
  return { set: { failure } };
}

export function closeInbox(heard: number): Transition {
  return { from: { inbox: { $size: heard } }, set: { closing: true } };
}

export function pause(pending: Pending, tally: Tally): Transition {
  const from = { ...OPEN, 'approvals.step': { $ne: pending.step } };
  return { from, set: { ...tally, status: 'waiting', pending, needsPerson: true } };
}

/** No workflow waits with it. The verdict starts another. */
export function awaitReview(pending: Pending, tally: Tally, concluded: Ending): Transition {
  const set = { ...tally, status: 'waiting', pending, concluded, review: 'open', needsPerson: true } as const;
  return { from: OPEN, set: { ...set, launched: false, urgent: concluded.urgent }, unset: [...QUEUE, ...PROGRESS] };
}

export function finish(run: RunRecord, ending: Ending, tally: Tally, isConcluded = false): Transition {
  const isUnfinished = ending.needsPerson ?? ['escalated', 'failed'].includes(ending.status);
  const needsPerson = isUnfinished && !run.rehearsal && run.delegationDepth === 0;
  const opensReview = opens(run, tally);
  const concluded = opensReview && isConcluded ? ending : undefined;
  const review = opensReview ? 'open' : undefined;
  const set = { ...tally, ...ending, needsPerson, review, concluded, closing: true, finishedAt: new Date() } as const;
  // A reply of the reviewer's own goes out after the calls that waited.
  const settleAt = run.editedReply && isSettled(run) ? new Date() : undefined;
  const replies = undiscarded(run, tally.replies);
  const isUnsampled = mayBeSampled({ ...run, ...tally, ...ending, needsPerson }) || undefined;
  return {
    from: OPEN,
    set: { ...set, replies, settleAt, isUnsampled },
    unset: [...QUEUE, ...PROGRESS, 'isTakingBack'],
  };
}

export function recount(run: RunRecord, tally: Tally): Transition {
  return {
    from: { review: run.review ?? { $exists: false } },
    set: { ...tally, replies: undiscarded(run, tally.replies), review: opens(run, tally) ? 'open' : undefined },
  };
}

/** The run has been written anew with a person's corrections, and they stand. */
export function standCorrected(tally: Tally, concluded: Ending): Transition {
  return { from: OPEN, set: { ...tally, review: 'corrected', concluded, settleAt: new Date() } };
}

export function forgetConclusion(): Transition {
  return { unset: ['concluded'] };
}

function opens(run: RunRecord, { hasActed }: Tally): boolean {
  const isCorrected = redoOf(run)?.verdict?.kind === 'correct';
  return hasMandate(run) && isUnderReview(run) && (hasActed === true || isCorrected);
}

// What people do.

export function decide(approval: RunRecord['approvals'][number]): Transition {
  return {
    from: { status: 'waiting', 'pending.step': approval.step },
    set: { status: 'running', needsPerson: false, owed: 'wake' },
    unset: ['pending'],
    add: { approvals: [approval] },
  };
}

/** A run that has ended goes back into the inbox, where its assignee will look for it. */
export function assign(run: RunRecord, assignee: string | undefined, by: string): Transition {
  if (assignee === undefined) return { set: { assignedBy: by }, unset: ['assignee', 'assigneeKey', 'assignedAt'] };
  if (isOpen(run) || isOnDesk(run)) return { set: assignedTo(assignee, by) };
  return { from: { status: run.status }, set: { ...assignedTo(assignee, by), needsPerson: true }, unset: ['handled'] };
}

/** A person's choice stands, also when the run is done again. */
export function assignByStep(assignee: string): Transition {
  return {
    from: { assignedBy: { $exists: false }, assigneeKey: { $ne: pathKey(assignee) } },
    set: assignedTo(assignee),
  };
}

export function addNote(note: NonNullable<Run['notes']>[number], most: number): Transition {
  return { from: { [`notes.${most - 1}`]: { $exists: false } }, add: { notes: [note] } };
}

export function oweCancellation(): Transition {
  return { set: { owed: 'cancel' } };
}

/** With `resumed` it goes on from where it stopped, and otherwise it starts afresh, with only what `redo` keeps. */
export function retry(
  run: RunRecord,
  lane: string,
  resumed?: { moment: Moment; note: string },
  redo?: Redo,
): Transition {
  const isReleasing = run.concluded !== undefined && run.review !== 'open';
  const unset: Field[] = [...ENDING, 'handled', 'undone'];
  // Mail that a person wants handled is not set aside again.
  if (run.setAside) unset.push('setAside', 'bulk');
  if (!resumed) unset.push(...PASS, 'beganAt', 'rulesAsOf', 'redo');
  if (!resumed || !isReleasing) unset.push('concluded', 'review', 'reviewed');
  const next = resumed
    ? { resumed: { moment: resumed.moment }, inbox: [...run.inbox, { text: resumed.note }] }
    : { pass: run.pass + 1, redo: redo && JSON.stringify(redo) };
  return { from: { status: run.status }, set: { ...relaunched(run, lane), ...withFreshBudget(run), ...next }, unset };
}

export function markHandled(handled: Signed): Transition {
  return { set: { needsPerson: false, handled }, unset: ['isUnanswered'] };
}

export function pin(isPinned: boolean): Transition {
  return isPinned ? { set: { isPinned } } : { unset: ['isPinned'] };
}

export function markFetched(summary: string): Transition {
  return { set: { status: 'done', summary, needsPerson: false }, unset: ['whereabouts'] };
}

export function markUndone(run: RunRecord, undone: NonNullable<Run['undone']>): Transition {
  const { by, at, leftAlone } = undone;
  const refusal = run.review === 'open' && ({ review: 'refused', reviewed: { by, at }, settleAt: new Date() } as const);
  const unset: Field[] = run.spotCheck === 'open' ? ['concluded', 'spotCheck'] : ['concluded'];
  return judging(run, false, { set: { undone, needsPerson: leftAlone.length > 0, ...refusal }, unset });
}

// Review. A run with `settleAt` has something left to do for it, which any process may finish.

const awaitsVerdict = (run: RunRecord): Filter<RunRecord> => ({
  review: 'open',
  status: run.status,
  pass: run.pass,
  replies: run.replies,
});

/** With `lane`, a workflow does what waited. */
export function confirm(
  run: RunRecord,
  review: ReviewState,
  reviewed: Signed,
  given: { lane?: string; reply?: string } & Pick<RunRecord, 'editedMails'>,
): Transition {
  const { pending } = run;
  const approvals = pending ? [{ step: pending.step, tool: pending.tool, approved: true, ...reviewed }] : [];
  const set = { review, reviewed, editedReply: given.reply, editedMails: given.editedMails, settleAt: new Date() };
  const summary = run.status === 'done' ? given.reply : undefined;
  if (!given.lane)
    return judging(run, review === 'confirmed', {
      from: awaitsVerdict(run),
      set: { ...set, ...(summary && { summary }) },
      unset: ['concluded'],
    });
  const unset: Field[] = [...ENDING, 'pending'];
  const concluded = run.concluded && run.handled ? { ...run.concluded, needsPerson: false } : undefined;
  const resumed = { ...set, ...relaunched(run, given.lane), concluded };
  return judging(run, review === 'confirmed', { from: awaitsVerdict(run), set: resumed, unset, add: { approvals } });
}

/** Its reply will not go out, so the mail is somebody's to answer. */
export function leaveUnanswered(
  run: RunRecord,
  signed: Signed,
  hasMoreToReview: boolean,
  isAnswered = false,
): Transition {
  const { pending, concluded, review } = run;
  const rest = isAnswered ? 'It has been answered by hand.' : 'The sender has not been answered.';
  const discarded = `${signed.by} discarded the reply${signed.note ? `: ${signed.note}` : '.'} ${rest}`;
  const before = pending && concluded ? concluded : run;
  const isHandedOver = before.status === 'escalated';
  const summary = isHandedOver ? `${before.summary}\n\n${discarded}` : discarded;
  const needsPerson = !isAnswered || (pending ? isHandedOver : run.needsPerson);
  const verdict = review === 'open' && !hasMoreToReview && ({ review: 'refused', reviewed: signed } as const);
  return judging(run, false, {
    from: { status: run.status, review: review ?? { $exists: false } },
    set: {
      ...{ status: before.status, summary, needsPerson, ...verdict, finishedAt: run.finishedAt ?? new Date() },
      ...{ isUnanswered: !isAnswered, replies: [], concluded: concluded && { ...concluded, summary, needsPerson } },
    },
    unset: isAnswered ? ['pending'] : ['pending', 'handled'],
    add: {
      approvals: pending ? [{ step: pending.step, tool: pending.tool, approved: false, ...signed }] : [],
      discarded: run.replies.slice(-1).map(idOf),
    },
  });
}

/** A retry then sends it again, and does nothing else. */
export function flagUnsent({ status, summary = '', needsPerson }: RunRecord, problem: string): Transition {
  const concluded = { status: status as EndStatus, summary, needsPerson };
  const set = { status: 'escalated', summary: status === 'done' ? problem : `${summary}\n\n${problem}` } as const;
  return { from: { status }, set: { ...set, needsPerson: true, concluded }, unset: ['handled'] };
}

/** It has no workflow until its first attempt is taken back and, given `behind`, that run has been done again. */
export function setBack(run: RunRecord, redo: Redo, given: { reviewed: Signed } | { behind: string }): Transition {
  const from = { status: run.status, review: run.review ?? { $exists: false }, isTakingBack: { $exists: false } };
  const cause = 'behind' in given ? given : { ...given, settleAt: new Date() };
  const set = { ...relaunched(run), ...cause, redo: JSON.stringify(redo), isTakingBack: true };
  const unset: Field[] = [...QUEUE, ...PROGRESS, ...ENDING, 'handled', 'dependsOn', 'review', 'undone'];
  return 'behind' in given ? { from, set, unset } : judging(run, false, { from, set, unset });
}

/** Its case has changed while a call waited, so the approval holds only if the pages come to the same call again. */
export function recheck(run: RunRecord, redo: Redo, approval: RunRecord['approvals'][number]): Transition {
  const inNextPass = ({ step, ...decision }: typeof approval): typeof approval => ({
    ...decision,
    step: step
      .replace(`${run._id}/${run.pass}/`, `${run._id}/${run.pass + 1}/`)
      .replace(/#sender-.*/, `#sender-${run.pass + 1}-${run.execution + 2}`),
  });
  const set = { ...relaunched(run), redo: JSON.stringify(redo), isTakingBack: true, settleAt: new Date() };
  const approvals = [...run.approvals, ...(redo.overtaken ? [] : [approval])].map((one) =>
    one.step.startsWith(`${run._id}/${run.pass}/`) ? inNextPass(one) : one,
  );
  return {
    from: { status: 'waiting', 'pending.step': approval.step },
    set: { ...set, approvals },
    unset: [...QUEUE, ...PROGRESS, 'dependsOn'],
  };
}

export function startAgain(run: RunRecord, lane: string, redo: Redo): Transition {
  const kind = redo.verdict?.kind;
  const unset: Field[] = [...PASS, 'isTakingBack', 'behind', 'review', 'setAside', 'bulk'];
  // A correction keeps the rules that the reviewer saw at work. A refusal has undone all that came before.
  if (kind !== 'correct') unset.push('rulesAsOf');
  if (kind === 'refuse') unset.push('beganAt');
  const review = kind === 'refuse' ? 'refused' : undefined;
  const set = {
    ...withFreshBudget(run),
    pass: run.pass + 1,
    redo: JSON.stringify(redo),
    review,
    wrote: [],
    replies: [],
  };
  return {
    from: { isTakingBack: true, status: 'running' },
    set: { ...set, ...relaunched(run, lane) } as Partial<RunRecord>,
    unset,
  };
}

export function endRefused(undone: NonNullable<Run['undone']>, summary: string): Transition {
  const ending = { status: 'escalated', summary, needsPerson: true, finishedAt: new Date() } as const;
  const set = { ...ending, review: 'refused', undone, isUnanswered: true } as const;
  return { from: { isTakingBack: true }, set, unset: ['isTakingBack', 'concluded', 'redo'] };
}

/** The verdict on a run that went out unreviewed. */
export function spotCheck(run: RunRecord, isRight: boolean, spotChecked: Signed): Transition {
  const from = { spotCheck: 'open', status: run.status } as const;
  if (isRight) return judging(run, true, { from, set: { spotCheck: 'right', spotChecked } });
  const fault = `${spotChecked.by} checked this run after it had gone out, and found it wrong: ${spotChecked.note}`;
  const summary = [fault, run.summary].filter(Boolean).join('\n\n');
  const set = { spotCheck: 'wrong', spotChecked, needsPerson: true, summary } as const;
  return judging(run, false, { from, set, unset: ['handled'] });
}

/** Takes the settling for a while, or with no `until` ends it. */
export function claimSettling({ settleAt }: RunRecord, until?: Date): Transition {
  return { from: { settleAt }, set: { settleAt: until }, unset: ['settleAt'] };
}

function relaunched({ execution }: RunRecord, lane?: string): Partial<RunRecord> {
  return { status: 'running', lane, launched: false, closing: false, needsPerson: false, execution: execution + 1 };
}

function withFreshBudget({ _id, execution, budgets }: RunRecord): Partial<RunRecord> {
  const ledger = `${_id}/${execution + 1}`;
  return { budgets: budgets.map((budget) => (budget.ledger.startsWith(_id) ? { ...budget, ledger } : budget)) };
}
