// Which sentences a purpose should gain, so that the word matcher sorts known mail as people did.
import { inSlices } from '../../../common/paced.js';
import type { SortingTask } from '../../reading.js';
import { stemsOf } from './features.js';
import { prepare, requestsOf, type Prepared } from './index.js';
import { judgeFor, learn, type Judge } from './judge.js';
import { indexOf, likeness, MAX_EXAMPLE_LENGTH, type ExampleIndex } from './likeness.js';
import { newAmong, tellingSentences } from './telling.js';

export { tellingSentence } from './telling.js';

type Purposes = SortingTask['purposes'];

/** A mail whose purposes a person has confirmed or chosen. The same object is given again while the mail is known. */
export interface KnownMail extends Pick<SortingTask, 'post' | 'earlier'> {
  id: string;
  purposes: string[];
  /** Its words as they may stand in a rule. */
  sentences: string[];
}

export interface Lesson {
  /** To be added to the end of the purpose's `examples`, each with the id of its mail. */
  examples: { text: string; from: string }[];
  /** The ids of all the known mails that are then sorted otherwise, for better or worse. */
  affects: string[];
}

/** How many of the newest known mails a lesson is held against. */
export const KNOWN_MAILS = 500;

const MAX_EXAMPLES = 8;
/** Each trial trains the matcher anew. */
const MAX_TRIALS = 3;
/** Mail that came out right with less than this probability has something to teach as well. */
const SURE = 0.95;
/** A second sentence is taken if it tells this much of what the best one does. A longer mail has more background. */
const TELLS_TOO = { ofTwo: 0.5, ofMore: 0.8 };

/** What a mail is sorted as. `grade` is `RIGHT`, `PARTLY` if a part also goes to a person, or `WRONG`. */
type Outcome = { sorted: string; grade: number };
const [WRONG, PARTLY, RIGHT] = [0, 1, 2];

type Case = Outcome & { mail: KnownMail; prepared: Prepared };
/** An example that a mail could give. `instead` are other wordings, for when this one does no good. */
type Offer = { source: Case; text: string; instead: string[] };
type Trial = { offers: Offer[]; affected: Case[]; fixed: Case[]; broken: Case[] };

const lastSorted = new WeakMap<KnownMail, { known: Case; by: WeakRef<Judge> }>();

/**
 * Undefined if no sentences were found that put more mail right than they put wrong. Those that put none wrong are
 * preferred. `mails` are newest first.
 */
export async function lessonFor(purposes: Purposes, purpose: string, mails: KnownMail[]): Promise<Lesson | undefined> {
  if (!purposes.some(({ id }) => id === purpose)) return undefined;
  const judge = await judgeFor(purposes);
  const cases = await casesOf(mails, judge, purposes);
  const index = indexOf(purposes);
  let offers = await offersOf(cases, { purposes, purpose, judge, index });
  let best: Trial | undefined;
  for (let tries = 0; tries < MAX_TRIALS && offers.some(isForMiss); tries++) {
    const trial = await tryOut(offers.slice(0, MAX_EXAMPLES), cases, purposes, purpose);
    if (gainOf(trial) > 0 && trial.broken.length === 0) return lessonOf(trial);
    if (gainOf(trial) > (best ? gainOf(best) : 0)) best = trial;
    offers = revised(offers, trial, index);
  }
  return best && lessonOf(best);
}

async function casesOf(mails: KnownMail[], judge: Judge, purposes: Purposes): Promise<Case[]> {
  const cases: Case[] = [];
  await inSlices(mails, (mail) => {
    const last = lastSorted.get(mail);
    const prepared = last?.known.prepared ?? prepare(mail);
    if (!prepared) return;
    const isCurrent = last?.by.deref() === judge;
    const known = isCurrent ? last.known : { mail, prepared, ...outcomeOf({ mail, prepared }, judge, purposes) };
    if (!isCurrent) lastSorted.set(mail, { known, by: new WeakRef(judge) });
    cases.push(known);
  });
  return cases;
}

const isForMiss = ({ source }: Offer): boolean => source.grade !== RIGHT;

const gainOf = ({ fixed, broken }: Trial): number => fixed.length - broken.length;

const lessonOf = ({ offers, affected }: Trial): Lesson => ({
  examples: offers.map(({ text, source }) => ({ text, from: source.mail.id })),
  affects: affected.map(({ mail }) => mail.id),
});

function outcomeOf({ mail, prepared }: Pick<Case, 'mail' | 'prepared'>, judge: Judge, purposes: Purposes): Outcome {
  const requests = requestsOf(prepared, judge, purposes);
  const isNamed = requests.flatMap(({ purpose }) => purpose ?? []).join() === mail.purposes.join();
  return {
    sorted: JSON.stringify(requests.map(({ purpose, words }) => [purpose, words])),
    grade: !isNamed ? WRONG : requests.length > 1 ? PARTLY : RIGHT,
  };
}

/** From the purpose's missorted mail, and then from that which only just came out right, the closest call first. */
async function offersOf(
  cases: Case[],
  { purposes, purpose, judge, index }: { purposes: Purposes; purpose: string; judge: Judge; index: ExampleIndex },
): Promise<Offer[]> {
  const isNew = newAmong(purposes);
  const misses: (Offer & { stems: Set<string> })[] = [];
  const closeCalls: (Offer & { chance: number })[] = [];
  const own = cases.filter(({ mail }) => mail.purposes.join() === purpose);
  await inSlices(own, (source) => {
    const chance = judge.chanceOf(purpose, source.prepared.features);
    if (source.grade === RIGHT && chance >= SURE) return;
    const [text, ...instead] = wordingsOf(source.mail, index, purpose).filter(isNew);
    if (text === undefined) return;
    if (source.grade === RIGHT) closeCalls.push({ source, text, instead: [], chance });
    else misses.push({ source, text, instead, stems: stemsOf(text) });
  });
  return [...mostAlikeFirst(misses), ...closeCalls.sort((one, other) => one.chance - other.chance)];
}

/** Where not all find room, those come first whose words the most others share, and no two for the same words. */
function mostAlikeFirst<One extends { stems: Set<string> }>(misses: One[]): One[] {
  if (misses.length <= MAX_EXAMPLES) return misses;
  const holders = new Map<string, number>();
  for (const stem of misses.flatMap(({ stems }) => [...stems])) holders.set(stem, (holders.get(stem) ?? 0) + 1);
  const reachOf = ({ stems }: One): number =>
    [...stems].reduce((total, stem) => total + holders.get(stem)!, 0) / Math.sqrt(stems.size);
  const rest = new Set(misses);
  const chosen = Array.from({ length: MAX_EXAMPLES }, () => {
    const next = [...rest].reduce((one, other) => (reachOf(other) > reachOf(one) ? other : one));
    rest.delete(next);
    for (const stem of next.stems) holders.set(stem, holders.get(stem)! / 4);
    return next;
  });
  return [...chosen, ...rest];
}

/** Its best sentence, its best two, and its second best, in the order in which to try them. */
function wordingsOf(mail: KnownMail, index: ExampleIndex, purpose: string): string[] {
  const [best, next] = tellingSentences(mail, index, purpose);
  if (!best || !next) return best ? [best.text] : [];
  const both = (best.place < next.place ? [best, next] : [next, best]).map(({ text }) => text).join(' ');
  const share = mail.sentences.length > 2 ? TELLS_TOO.ofMore : TELLS_TOO.ofTwo;
  const wordings = next.score >= best.score * share ? [both, best.text] : [best.text, both];
  return [...wordings, next.text].filter(({ length }) => length <= MAX_EXAMPLE_LENGTH);
}

async function tryOut(offers: Offer[], cases: Case[], purposes: Purposes, purpose: string): Promise<Trial> {
  const taught = purposes.map((one) =>
    one.id === purpose ? { ...one, examples: [...one.examples, ...offers.map(({ text }) => text)] } : one,
  );
  const judge = await learn(taught);
  const trial: Trial = { offers, affected: [], fixed: [], broken: [] };
  await inSlices(cases, (known) => {
    const { sorted, grade } = outcomeOf(known, judge, taught);
    if (sorted !== known.sorted) trial.affected.push(known);
    if (grade < known.grade) trial.broken.push(known);
    if (grade === RIGHT && known.grade !== RIGHT) trial.fixed.push(known);
  });
  return trial;
}

/** Rewords or drops the example that is most like each broken mail, or if none broke, those that fixed nothing. */
function revised(offers: Offer[], { offers: tried, broken }: Trial, index: ExampleIndex): Offer[] {
  const culprits = broken.map(({ prepared: { letter } }) => {
    const stems = stemsOf(`${letter.subject}\n${letter.own}`);
    const blameOf = ({ text }: Offer): number => likeness(index, text, stems);
    return tried.reduce((one, other) => (blameOf(other) >= blameOf(one) ? other : one));
  });
  const unfit = new Set(broken.length > 0 ? culprits : tried.filter(isForMiss));
  return offers.flatMap((offer) => {
    if (!unfit.has(offer)) return offer;
    const [text, ...instead] = offer.instead;
    return text === undefined ? [] : { source: offer.source, text, instead };
  });
}
