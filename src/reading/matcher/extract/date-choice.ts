import { daysAgo } from '../../../common/calendar.js';
import type { DateMention } from './date-mentions.js';
import { COUNTED_DAY, UNKNOWN_DAY } from './date-words.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, sentenceOf, spanOf, wordCount } from './mention.js';
import { datesOtherEvent, isBare } from './other-events.js';
import { choose, firmest, isNegated, Tie, type Candidate } from './ties.js';

export type DateCandidate = Candidate<string> & { mention: DateMention };

/** A day that was passed over may be the real one, if it is at most this long before the day that is left. */
const DOUBT_DAYS = { weak: 60, uncued: 3 };

/** The one day that a field's candidates agree on, or that clearly beats the others. */
export function chooseDate(field: Field, all: DateCandidate[]): Candidate | undefined {
  const candidates = withoutRestatements(all);
  const best = firmest(candidates);
  const chosen = openingEvent(field, best) ?? choose(best);
  const { value: day, tie = Tie.none } = chosen ?? {};
  if (typeof day !== 'string' || tie === Tie.labelled) return chosen;
  if (candidates.some(admitsIgnorance)) return { tie };

  const mentions = all.filter(({ value }) => value === day).map(({ mention }) => mention);
  // Two events on two days may be two matters.
  const isAnotherCase = ({ value, mention }: DateCandidate): boolean =>
    !!value &&
    value !== day &&
    (tellsEvent(field, mention) || mentions.some((one) => tellsAnother(field, one, mention)));
  if (candidates.filter((one) => one.tie > Tie.weak).some(isAnotherCase)) return { tie };
  if (mentions.every((mention) => isOnlyAnchor(field, mention))) return { tie };
  if (tie > Tie.none || (tie === Tie.none && mentions.some((mention) => tellsEvent(field, mention)))) return chosen;
  const limit = tie === Tie.weak ? DOUBT_DAYS.weak : DOUBT_DAYS.uncued;
  const castsDoubt = ({ value, mention }: DateCandidate): boolean =>
    mention.kind !== 'weekday' && !isNegated(mention) && !!value && value < day && daysAgo(value, day) <= limit;
  return candidates.some(castsDoubt) || mentions.every((mention) => datesOtherEvent(field, mention)) ? { tie } : chosen;
}

/** As in "After the fault of 3 March, now it has jammed and stopped on 9 May". */
function tellsAnother(field: Field, first: DateMention, later: DateMention): boolean {
  if (first.passage !== later.passage || later.start < first.start) return false;
  const from = Math.max(first.end + clauseOf(first).after.length, later.start - sentenceOf(later).before.length);
  return later.passage.flat.slice(from, later.start).search(field.near) >= 0;
}

/** "Last week" or "Tuesday" says nothing new beside a date that it could mean, but lends that date its cue. */
function withoutRestatements(all: DateCandidate[]): DateCandidate[] {
  const restatements = (exact: DateCandidate): DateCandidate[] => all.filter((loose) => restates(loose, exact));
  const dropped = new Set(all.flatMap(restatements));
  return all
    .filter((candidate) => !dropped.has(candidate))
    .map((exact) => ({ ...exact, tie: Math.max(exact.tie, ...restatements(exact).map(({ tie }) => tie)) }));
}

function restates(loose: DateCandidate, exact: DateCandidate): boolean {
  const precision = ({ mention, value }: DateCandidate): number => (value ? 1 : 0) + (mention.allows ? 0 : 1);
  if (exact.tie < Tie.none || !exact.value || precision(exact) <= precision(loose)) return false;
  // A date in a later sentence that tells something else is what came next.
  const { passage, start } = exact.mention;
  const isLater =
    passage === loose.mention.passage && start - loose.mention.end > sentenceOf(loose.mention).after.length;
  const isSequel = loose.mention.kind === 'vague' && isLater && exact.tie === Tie.none && !isBare(exact.mention);
  return !isSequel && Boolean(loose.mention.allows?.(exact.value));
}

/** Of several days, the earliest counts if it alone is told with one of the field's `near` words. */
function openingEvent(field: Field, rivals: DateCandidate[]): Candidate | undefined {
  const [first] = rivals.toSorted((one, other) => (one.value ?? '').localeCompare(other.value ?? ''));
  const events = rivals.filter(({ mention }) => tellsEvent(field, mention));
  const isBeside = ({ passage, start }: DateMention): boolean =>
    passage === first?.mention.passage && start !== first.mention.start && Math.abs(start - first.mention.end) < 10;
  const isRange = rivals.some(({ mention }) => isBeside(mention));
  return events.length > 0 && !isRange && events.every(({ value }) => value === first?.value) ? first : undefined;
}

/** A date that opens its sentence holds for all of it; any other, for its clause. */
function tellsEvent(field: Field, mention: DateMention): boolean {
  const sentence = sentenceOf(mention);
  const opensSentence = wordCount(sentence.before) <= 1 && sentence.after.startsWith(',');
  return distanceTo(field.near, opensSentence ? sentence : clauseOf(mention)) < Infinity;
}

/** The event is told with "the night before" or "two days later", and this date is what that counts from. */
function isOnlyAnchor(field: Field, mention: DateMention): boolean {
  const { passage } = mention;
  const clause = clauseOf(mention);
  if (distanceTo(field.near, clause) < Infinity) return distanceTo(COUNTED_DAY, clause) < Infinity;
  return [...passage.flat.matchAll(COUNTED_DAY)].some(
    (match) => distanceTo(field.near, clauseOf({ passage, ...spanOf(match) })) < Infinity,
  );
}

function admitsIgnorance({ tie, mention: { passage, start, end } }: DateCandidate): boolean {
  return tie > Tie.aside && passage.flat.slice(start, end).search(UNKNOWN_DAY) === 0;
}
