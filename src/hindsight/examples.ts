// A reviewed mail is an example: a person has said what is right for it.
import type { Filter } from 'mongodb';
import { wordsOf } from '../common/words.js';
import { isExample, isSettled, type RunRecord } from '../runs/run-record.js';
import { redoOf } from '../runs/redo.js';
import { handOversOf, repliesIn } from '../runs/entry-data.js';
import { decisionsOf, disagreements, inBrief, NEEDS_PERSON, PURPOSE } from './agreement.js';
import type { Family } from './family.js';
import type { Fields } from './fields.js';
import type { Difference, Rehearsal } from './reports.js';
import type { Services } from './services.js';

/** Every example matches, and `isExample` tells which of the matches are none. */
export const REVIEWED = { kind: 'mail', reviewed: { $exists: true } } satisfies Filter<RunRecord>;

const REPLY = 'reply';

/** What is known to be right for a mail. */
export interface Expected {
  decisions: Fields;
  /** Only if a person has worded it, in place of the run's `draft`. */
  reply?: { text: string; draft: string };
}

/** How an example fares under today's rules and with the edit. `misses` are the edit's. */
export interface Score {
  change?: 'fixes' | 'breaks';
  isRightToday: boolean;
  misses: Difference[];
  /** What the edit puts right, or gets wrong that is right today. */
  turned: Difference[];
  /** It is pinned, or the rules got it right when it was reviewed. */
  mustHold: boolean;
}

export async function expectedOf(services: Services, family: Family): Promise<Expected | undefined> {
  const [run] = family;
  if (!isExample(run)) return undefined;
  if (!isSettled(run)) {
    const purpose = redoOf(run)?.purpose;
    return { decisions: new Map<string, unknown>([purpose ? [PURPOSE, purpose] : [NEEDS_PERSON, true]]) };
  }
  const entries = await services.entries.all(run._id);
  const decisions = await decisionsOf(services, family);
  // Its status also tells of a reply that could not be sent.
  decisions.set(NEEDS_PERSON, handOversOf(entries.filter(({ pass }) => pass === run.pass)).length > 0);
  const text = run.editedReply ?? redoOf(run)?.reply;
  const draft = repliesIn(entries).findLast((body) => body !== text) ?? '';
  return { decisions, reply: text === undefined ? undefined : { text, draft } };
}

export function purposeIn({ decisions }: Expected): Expected {
  return { decisions: new Map([...decisions].filter(([field]) => field === PURPOSE)) };
}

export async function scoreOf(
  services: Services,
  { run, expected }: { run: RunRecord; expected: Expected },
  baseline: Family,
  edited = baseline,
): Promise<Score> {
  const [today, after] = await Promise.all([doingsOf(services, baseline), doingsOf(services, edited)]);
  const subject = run.email ?? '';
  const before = missesOf(subject, expected, today, after);
  const misses = missesOf(subject, expected, after, today);
  const beyond = (some: Difference[], others: Difference[]): Difference[] =>
    some.filter(({ field }) => !others.some((other) => other.field === field || other.field === PURPOSE));
  const [broken, fixed] = [beyond(misses, before), beyond(before, misses)];
  return {
    change: broken.length > 0 ? 'breaks' : fixed.length > 0 ? 'fixes' : undefined,
    isRightToday: before.length === 0,
    misses: inBrief(misses),
    turned: inBrief(broken.length > 0 ? broken : fixed),
    mustHold: run.isPinned === true || (run.review === 'confirmed' && !run.redo),
  };
}

export function examplesReport(
  results: { runId: string; title: string; score?: Score }[],
): Pick<Rehearsal, 'fixes' | 'breaks' | 'examples'> {
  const scored = results.flatMap(({ runId, title, score }) => (score ? [{ runId, title, ...score }] : []));
  const turnedBy = (change: Score['change']): Rehearsal['changed'] =>
    scored
      .filter((one) => one.change === change)
      .map(({ runId, title, turned }) => ({ runId, title, differences: turned }));
  const [fixed, broken] = [turnedBy('fixes'), turnedBy('breaks')];
  const wrong = scored
    .filter(({ misses }) => misses.length > 0)
    .map(({ runId, title, misses, mustHold }) => ({ runId, title, differences: misses, mustHold }));
  const rightToday = scored.filter(({ isRightToday }) => isRightToday).length;
  const examples = { tried: scored.length, right: scored.length - wrong.length, rightToday, fixed, broken, wrong };
  return { fixes: fixed.length, breaks: broken.length, examples };
}

async function doingsOf(services: Services, family: Family): Promise<Fields> {
  const decisions = await decisionsOf(services, family);
  return decisions.set(REPLY, repliesIn(await services.entries.of(family[0])).join('\n\n'));
}

/** Under another purpose, nothing else can be told right or wrong. */
function missesOf(path: string, { decisions, reply }: Expected, double: Fields, other: Fields): Difference[] {
  const misses = disagreements(path, decisions, double, other);
  const missorted = misses.filter(({ field }) => field === PURPOSE);
  if (missorted.length > 0) return missorted;
  const given = String(double.get(REPLY));
  // No rule gives a person's very words. It is right once it has come half of the way from the draft.
  const isNear = !reply || likeness(given, reply.text) >= (1 + likeness(reply.draft, reply.text)) / 2;
  return isNear ? misses : [...misses, { path, field: REPLY, before: reply.text, after: given || null }];
}

/** From 0 to 1: the share of their words that both texts have. */
function likeness(one: string, other: string): number {
  const [own, others] = [new Set(wordsOf(one)), new Set(wordsOf(other))];
  return (2 * [...own].filter((word) => others.has(word)).length) / Math.max(1, own.size + others.size);
}
