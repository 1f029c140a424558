// What follows from a verdict once it is stored. Each part can be done again after a crash.
import type { Filter } from 'mongodb';
import { closeUndo, shortened, undoRun } from '../hindsight/undo.js';
import { describeUnsent } from '../mail/email.js';
import type { EmailContent } from '../mail/index.js';
import { SYSTEM } from '../mesh/caller.js';
import { isOpen, isSettled, type RunCollection, type RunRecord } from '../runs/run-record.js';
import { type Redo, redoOf } from '../runs/redo.js';
import type { ReviewState } from '../runs/run-schema.js';
import { laneOf, LOOK_AGAIN_MS } from '../runs/steering.js';
import { entryId } from '../runs/entry-log.js';
import * as to from '../runs/transitions.js';
import { apply } from '../runs/transitions.js';
import { redoFor } from './corrections.js';
import type { ReviewParts } from './parts.js';
import { canSendFor, draftOf } from './replies.js';
import { createdBy, takeBack } from './take-back.js';

/** How long the sweep leaves a verdict to whoever is settling it. */
const CLAIM_MS = 30_000;

export async function settle(parts: ReviewParts, run: RunRecord): Promise<void> {
  const { runs } = parts;
  if (!run.settleAt || !(await apply(runs, run, to.claimSettling(run, new Date(Date.now() + CLAIM_MS))))) return;
  const isDone = await carryOutVerdict(parts, run);
  await apply(runs, run, to.claimSettling(run, isDone ? undefined : new Date(Date.now() + LOOK_AGAIN_MS)));
}

/** False if it has to wait for runs that are still at work. */
async function carryOutVerdict(parts: ReviewParts, run: RunRecord): Promise<boolean> {
  if (run.isTakingBack && !run.behind) return (await takeBackDependents(parts, run)) && takeBackItself(parts, run);
  if (run.undone) return takeBackDependents(parts, run);
  if (isSettled(run)) await letOut(parts, run).then(() => parts.cases.goOnAfter(run, true));
  return true;
}

/** Starts the runs whose turn has come, since the one that they built on has been done again. */
export async function startThoseBehind(parts: ReviewParts, filter: Filter<RunRecord>): Promise<void> {
  for (const run of await parts.runs.find(filter).toArray()) {
    const leader = await parts.runs.findOne({ _id: run.behind });
    if (leader?.status !== 'running' && !leader?.settleAt) await startAgain(parts, run);
  }
}

/** A run that has held calls, or that waited, lets out its reply itself. */
async function letOut({ store, mail, runs }: ReviewParts, run: RunRecord): Promise<void> {
  await store.clearUnchecked(run._id);
  const draft = await draftOf(store.as(SYSTEM), run);
  const { editedReply: body, reviewed, email } = run;
  if (!email || isOpen(run) || run.concluded || (!draft && (!body || run.replies.length > 0))) return;

  const canSend = await canSendFor(mail, run);
  const by = reviewed?.by ?? SYSTEM.userId;
  if (draft && canSend) await mail.release(draft.path, { by, body });
  else if (draft && body) await mail.rewrite(draft.path, body);
  const own = { email, body: body ?? '', key: entryId(run, 'review'), author: { userId: by }, isReleased: canSend };
  const path = draft?.path ?? (await mail.storeReply(own));
  if (!canSend) return;
  if (!draft && run.isUnanswered && reviewed) await apply(runs, run, to.markHandled(reviewed));

  await mail.deliverSoon(path);
  const { content } = (await store.as(SYSTEM).get<EmailContent>(path)) ?? {};
  if (content?.status === 'Failed' || content?.status === 'Unknown')
    await apply(runs, run, to.flagUnsent(run, describeUnsent(path, content)));
}

async function takeBackItself(parts: ReviewParts, run: RunRecord): Promise<boolean> {
  const { verdict, purpose } = redoOf(run) ?? {};
  if (verdict?.kind === 'refuse') {
    await parts.steering.stopStarted(run, `Refused by ${verdict.by.userId}.`);
    if (!(await parts.steering.hasStopped(run))) return false;
    await undoRefused(parts, run, verdict, purpose);
  } else await startAgain(parts, run);
  return true;
}

async function undoRefused(
  parts: ReviewParts,
  run: RunRecord,
  verdict: NonNullable<Redo['verdict']>,
  rightPurpose: Redo['purpose'],
): Promise<void> {
  const signed = { by: verdict.by.userId, at: new Date().toISOString() };
  const report = await undoRun(parts, SYSTEM, run, { onBehalfOf: signed.by });
  await closeUndo(parts, run, report, signed);
  if (rightPurpose && report.leftAlone.length === 0) return startAgain(parts, run);

  const left = report.leftAlone.slice(0, 10).map(({ path, reason }) => `${path} was left as it is. ${reason}`);
  const refusal = `${signed.by} refused this run${verdict.note ? `: ${verdict.note}` : '.'} ${run.email ? 'The mail needs an answer.' : 'What it was to do is still open.'}`;
  await apply(parts.runs, run, to.endRefused({ ...signed, ...shortened(report) }, [refusal, ...left].join('\n')));
}

/**
 * Lines up all the runs that built on this one behind it, and takes them back from the last to the first. False while one
 * of them is at work: a write or a call that is under way is in no journal yet, and would be made a second time.
 */
async function takeBackDependents(parts: ReviewParts, run: RunRecord): Promise<boolean> {
  const { runs, steering, dispatcher } = parts;
  const line = await lineBehind(runs, run);
  for (;;) {
    const ids = [run, ...line].map(({ _id }) => _id);
    const untouched = {
      review: { $nin: SETTLED_BY_A_PERSON },
      status: { $ne: 'cancelled' as const },
      handled: { $exists: false },
    };
    const next = await runs.findOne(
      { dependsOn: { $in: ids }, _id: { $nin: ids }, ...untouched },
      { sort: { order: 1 } },
    );
    if (!next) break;
    if (next.status === 'running') return false;
    const before = { ...next };
    if (!(await apply(runs, next, to.setBack(next, await redoFor(parts, next), { behind: ids.at(-1) ?? run._id }))))
      continue;
    line.push(next);
    if (isOpen(before)) await dispatcher.tell(before, 'cancel');
    if (before.lane) await dispatcher.advance(before.lane);
    if (isOpen(before)) await steering.stopStarted(next, 'Its parent is done again.');
  }
  for (const dependent of line.reverse()) await takeBack(parts, dependent);
  return true;
}

const SETTLED_BY_A_PERSON: ReviewState[] = ['confirmed', 'corrected', 'refused'];

async function startAgain(parts: ReviewParts, run: RunRecord): Promise<void> {
  const { runs, dispatcher } = parts;
  const redo = redoOf(run);
  if (!redo) return;
  const own = redo.verdict?.kind === 'refuse' ? [] : await takeBack(parts, run);
  const kept = [...own, ...redo.kept.filter(({ path }) => !own.some((record) => record.path === path))];
  const later = await Promise.all((await lineBehind(runs, run)).map((dependent) => createdBy(parts, dependent)));
  const lane = laneOf(run);
  const hidden = later.flat().map(({ path }) => path);
  if (await apply(runs, run, to.startAgain(run, lane, { ...redo, kept, hidden }))) await dispatcher.advance(lane);
}

async function lineBehind(runs: RunCollection, run: RunRecord): Promise<RunRecord[]> {
  const line: RunRecord[] = [];
  for (let next = await runs.findOne({ behind: run._id }); next; next = await runs.findOne({ behind: next._id }))
    line.push(next);
  return line;
}
