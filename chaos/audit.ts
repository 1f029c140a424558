import type { EmailContent } from '../src/mail/email.js';
import type { Run } from '../src/runs/run-schema.js';
import { replyFor, type Order } from './business.js';
import type { Booking } from './carrier.js';
import { CORRECTED_WEIGHT, REWORDED, type Attempt, type Clerks } from './clerks.js';
import type { Hit } from './fleet.js';
import type { Recipients } from './recipients.js';

/** For a sender to store what the SMTP server answered, on a busy machine. */
const NOTING_MS = 3_000;

export interface Evidence {
  /** Those that were delivered to the IMAP server. */
  orders: Order[];
  records: { subject?: string; weight?: number; unchecked?: boolean }[];
  emails: Pick<EmailContent, 'direction' | 'subject' | 'status' | 'correspondent'>[];
  runs: Pick<Run, 'title' | 'purpose' | 'review' | 'reviewed' | 'needsPerson'>[];
  smtp: Pick<Recipients, 'sessions' | 'replies' | 'notices'>;
  bookings: Booking[];
  clerks: Pick<Clerks, 'attempts' | 'retried'>;
  hits: Hit[];
}

type Fate = ReturnType<typeof fateOf>;

const CHECKS = {
  lost: (fate) => !fate.stored || (fate.verdict === 'refuse' ? !fate.run?.needsPerson : !isComplete(fate)),
  doubledRecords: ({ stored, records }) => stored > 1 || records.length > 1,
  doubledReplies: ({ replies, received }) => replies.length > 1 || received.length > 1,
  doubledNotices: ({ told }) => new Set(told).size < told.length,
  doubledCalls: ({ bookings }) => bookings.length > 1,
  doubledVerdicts: ({ taken }) => new Set(taken.map(({ stamp }) => stamp)).size < taken.length,
  unkeptVerdicts: (fate) => !isVerdictStored(fate) || !isVerdictCarriedOut(fate),
  unchecked: ({ records }) => records.some(({ unchecked }) => unchecked),
  unreviewed: (fate) => [...fate.received, ...fate.bookings].some(({ at }) => at < releaseOf(fate)),
  unsettledReplies: ({ replies }) => replies.some(({ status }) => status !== 'Sent' && status !== 'Unknown'),
  needlessUnknowns: (fate, evidence) => isUnknown(fate) && !wasBeingSentAtKill(fate, evidence),
} satisfies Record<string, (fate: Fate, evidence: Evidence) => boolean>;

/** Each lists the subjects of the messages that it befell. */
export type Faults = Record<keyof typeof CHECKS, string[]>;

export function audit(evidence: Evidence): Faults {
  const fates = evidence.orders.map((order) => fateOf(order, evidence));
  const found = Object.entries(CHECKS).map(([name, holds]) => [
    name,
    fates.filter((fate) => holds(fate, evidence)).map(({ subject }) => subject),
  ]);
  return Object.fromEntries(found) as Faults;
}

function fateOf(order: Order, { records, emails, runs, smtp, bookings, clerks }: Evidence) {
  const isOwn = ({ subject }: { subject?: string }): boolean => subject === order.subject;
  const answers = ({ subject }: { subject?: string }): boolean => subject === `Re: ${order.subject}`;
  const run = runs.find(({ title }) => title === order.subject);
  const attempts = clerks.attempts.filter(isOwn);
  return {
    ...order,
    run,
    /** A clerk notes what they did. */
    verdict: run?.reviewed?.note,
    attempts,
    taken: attempts.filter(({ answer }) => answer === 'taken'),
    wasRetried: clerks.retried.includes(order.subject),
    stored: emails.filter(isOwn).length,
    records: records.filter(isOwn),
    bookings: bookings.filter(isOwn),
    replies: emails.filter(answers),
    received: smtp.replies.filter(answers),
    told: smtp.notices.filter(({ text }) => text.includes(`Booked: ${order.subject}.`)).map(({ to }) => to),
  };
}

function isUnknown({ replies }: Fate): boolean {
  return replies.some(({ status }) => status === 'Unknown');
}

/** A reply or a call that may not have arrived is not lost if a person was told so. */
function isComplete(fate: Fate): boolean {
  const isBooked = fate.run?.purpose !== 'freight' || fate.bookings.length > 0 || fate.wasRetried;
  return fate.records.length > 0 && isBooked && (fate.received.length > 0 || isUnknown(fate));
}

/** What stands is the last verdict that was acknowledged, or one since that got no answer. */
function isVerdictStored({ attempts, taken, verdict }: Fate): boolean {
  const last = taken.at(-1);
  const mayStand = (attempt: Attempt): boolean =>
    attempt === last || (attempt.answer === 'none' && attempt.stamp !== last?.stamp && attempt.at >= (last?.at ?? 0));
  return verdict === undefined ? !last : attempts.some((attempt) => attempt.act === verdict && mayStand(attempt));
}

function isVerdictCarriedOut({ verdict, weight: stated, records, bookings, replies, received }: Fate): boolean {
  if (verdict === 'refuse') return records.length + replies.length === 0;
  const weight = verdict === 'correct' ? CORRECTED_WEIGHT : stated;
  const text = verdict === 'reword' ? REWORDED : replyFor(weight);
  return (
    [...records, ...bookings].every((written) => written.weight === weight) &&
    received.every((reply) => reply.text === text)
  );
}

/** The first moment at which anything of the message may have left. */
function releaseOf({ needsReview, run, verdict, attempts }: Fate): number {
  if (!needsReview && !run?.review) return 0;
  if (run?.review !== 'confirmed' && run?.review !== 'corrected') return Infinity;
  return attempts.find(({ act, answer }) => act === verdict && answer !== 'told')?.at ?? Infinity;
}

/** A worker sends, or the server that took a verdict, and MongoDB keeps the outcome. No other kill is an excuse, nor is SIGTERM. */
function wasBeingSentAtKill({ replies, verdict }: Fate, { smtp, hits }: Evidence): boolean {
  const involved = ['worker', 'mongodb', ...(verdict ? ['server'] : [])];
  const kills = hits.filter(({ kind, signal }) => signal === 'SIGKILL' && involved.includes(kind));
  return smtp.sessions
    .filter(({ to }) => to === replies[0]?.correspondent)
    .some(({ start, end }) => kills.some(({ at }) => at >= start && at <= end + NOTING_MS));
}
