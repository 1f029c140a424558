// When a wait's clock starts, and what happens at its deadline.
import type { Filter } from 'mongodb';
import { isRefusal } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { isObject } from '../common/json.js';
import { sweepEach } from '../common/mongodb/sweep.js';
import { calendarOf, deadlineOf, durationOf } from '../common/working-time.js';
import { senderKeyOf } from '../mail/records.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import { idOf, partitionOf } from '../mesh/paths.js';
import { addressesAt } from '../mesh/types/parties.js';
import { isOpen, isUnderReview, type RunRecord } from '../runs/run-record.js';
import { type Case, caseAt, numberOf } from './case.js';
import { type Event, startEvent, toPerson } from './events.js';
import type { CaseParts } from './parts.js';
import type { Wait } from './records.js';
import { laterBy, OVERDUE_MS, SWEEP_BATCH } from './timing.js';
import { closing, endAsMet, endWaits, isMet, OPEN_WAIT } from './waits.js';

const GONE = 'Its case is gone.';

/** By the calendar of the case's space. */
export async function dueAfter(mesh: Mesh, path: string, start: Date, within: string): Promise<Date> {
  const space = (await mesh.get(partitionOf(path)))?.content;
  return deadlineOf(start, durationOf(within), calendarOf(isObject(space) ? space.calendar : undefined));
}

/** Starts the clocks that can start, and sets the timers of those that run. */
export async function lookAtWaits(parts: CaseParts, filter: Filter<Wait>): Promise<number> {
  const due = await parts.waits
    .find({ ...filter, ...OPEN_WAIT }, { sort: { lookAt: 1 }, limit: SWEEP_BATCH })
    .toArray();
  await Promise.all(due.map((wait) => lookAt(parts, wait)));
  return due.length;
}

async function lookAt(parts: CaseParts, wait: Wait): Promise<void> {
  const dueAt = wait.state === 'set' ? await startClock(parts, wait) : wait.dueAt;
  const isTimed = dueAt && (await parts.workflows.setTimer(`wait/${wait._id}`, dueAt));
  const still = { _id: wait._id, dueAt: dueAt ?? { $exists: false }, ...OPEN_WAIT };
  await parts.waits.updateOne(
    still,
    isTimed ? { $unset: { lookAt: true } } : { $set: { lookAt: laterBy(wait.createdAt) } },
  );
}

/** Temporal may have lost a timer, or never have heard of it. */
export async function sweepWaits(parts: CaseParts): Promise<void> {
  while ((await lookAtWaits(parts, { lookAt: { $lte: new Date() } })) === SWEEP_BATCH);
  const overdue = { state: 'running', dueAt: { $lt: new Date(Date.now() - OVERDUE_MS) } } as const;
  await sweepEach(parts.waits.find(overdue, { limit: SWEEP_BATCH }), ({ _id }) => reachDeadline(parts, _id));
}

async function startClock(parts: CaseParts, wait: Wait): Promise<Date | undefined> {
  const { runs, store, waits } = parts;
  const run = await runs.findOne({ _id: wait.runId });
  if (!run || isOpen(run) || run.isTakingBack || run.undone) return undefined;
  const found = await caseAt(store.as(SYSTEM), wait.caseKey);
  if (!found) return void (await endWaits(parts, { _id: wait._id }, GONE));

  const mails = await mailsOf(parts, run, wait, found);
  if (mails.some(({ status }) => status === 'Gone'))
    return void (await giveUp(parts, wait, found, 'Its mail was discarded.'));
  const failed = mails.find(({ status }) => status === 'Failed');
  // It waits on, since the mail can be sent again.
  if (failed && !run.needsPerson)
    await tell(parts, wait, found, 'failed', `${failed.path} could not be sent, so the clock has not started.`);
  const hasLeft = ({ status, canSend }: (typeof mails)[number]): boolean =>
    status === 'Sent' || status === 'Unknown' || (!canSend && status === 'Draft');
  if (isUnderReview(run) || run.status === 'failed' || run.status === 'cancelled' || !mails.every(hasLeft))
    return undefined;

  const sent = mails.flatMap(({ status, changedAt }) => (status === 'Draft' ? [] : Date.parse(changedAt)));
  const start = new Date(sent.length > 0 ? Math.max(...sent) : (run.reviewed?.at ?? run.finishedAt ?? Date.now()));
  try {
    const dueAt = await dueAfter(store.as(SYSTEM), found.node.path, start, wait.within);
    const $set = { state: 'running', dueAt, mails: mails.map(({ path }) => idOf(path)) } as const;
    return (await waits.updateOne({ _id: wait._id, state: 'set' }, { $set })).matchedCount === 1 ? dueAt : undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return void (await giveUp(parts, wait, found, error.message));
  }
}

/** What its run wrote to the awaited role or, if nothing, to anybody. */
async function mailsOf(
  { entries, mail }: CaseParts,
  run: RunRecord,
  { from }: Wait,
  { node, roles }: Case,
): ReturnType<typeof mail.statesOf> {
  const own = (await entries.heads(run._id)).filter(({ pass }) => pass === run.pass);
  const all = await mail.statesOf(own.flatMap(({ mails = [], reply }) => [...mails, reply ?? []].flat()));
  const awaited = addressesAt(node, roles.find(({ name }) => name === from)?.field ?? '').map(senderKeyOf);
  const theirs = all.filter(({ senderKey }) => awaited.includes(senderKey));
  return theirs.length > 0 ? theirs : all;
}

/** Gives the deadline if it is yet to come. */
export async function reachDeadline(parts: CaseParts, _id: string): Promise<Date | undefined> {
  const wait = await parts.waits.findOne({ _id: { $eq: _id }, state: 'running' });
  if (!wait?.dueAt || wait.dueAt > new Date()) return wait?.dueAt;
  const found = await caseAt(parts.store.as(SYSTEM), wait.caseKey);
  if (!found) return void (await endWaits(parts, { _id }, GONE));
  if (isMet(wait, found.node)) return void (await endAsMet(parts, wait));

  const { from, within, otherwise, then, dueAt } = wait;
  // Nothing else can end a plain timer.
  const page = otherwise ?? (from === undefined ? then : undefined);
  const news = from === undefined ? `${within} have passed` : `no answer from ${from} within ${within}`;
  const missed = wait.missed + 1;
  const event = eventOf(wait, found, 'missed', news);
  const cause = {
    ...event.cause,
    page,
    missed: { from, count: missed },
    facts: JSON.stringify({ missed, now: dueAt }),
  };
  await startEvent(
    parts,
    { ...event, cause, outcome: page ? undefined : toPerson(`${event.title}.`) },
    async (session) => {
      const update = closing('missed', { nextRun: event.id });
      return (await parts.waits.updateOne({ _id, state: 'running', dueAt }, update, { session })).matchedCount === 1;
    },
  );
  return undefined;
}

async function giveUp(parts: CaseParts, wait: Wait, found: Case, ending: string): Promise<void> {
  await tell(parts, wait, found, 'given up', `${ending} Nothing waits for an answer now.`);
  await endWaits(parts, { _id: wait._id }, ending);
}

async function tell(parts: CaseParts, wait: Wait, found: Case, kind: string, summary: string): Promise<void> {
  await startEvent(parts, {
    ...eventOf(wait, found, kind, `the wait for ${wait.from ?? 'a time'} has not begun`),
    outcome: toPerson(summary),
  });
}

function eventOf({ _id, createdAt, mandator }: Wait, found: Case, kind: string, news: string): Event {
  const { path } = found.node;
  const id = stableId(_id, createdAt.toISOString(), kind);
  return { id, title: `${numberOf(found)}: ${news}`, space: partitionOf(path), mandator, cause: { case: path } };
}
