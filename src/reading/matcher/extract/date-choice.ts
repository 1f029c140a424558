import { daysAgo } from '../../../common/calendar.js';
import type { DateMention } from './date-mentions.js';
import { COUNTED_DAY, SINCE } from './date-words.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, sentenceOf, wordCount, wordsIn } from './mention.js';
import { datesOtherEvent, isBare } from './other-events.js';
import { choose, firmest, isDenied, isNegated, Tie, type Candidate } from './ties.js';

export type DateCandidate = Candidate<string> & { mention: DateMention };

/** A day that was passed over may be the real one, if it is at most this long before the day that is left. */
const DOUBT_DAYS = { weak: 60, uncued: 3 };

/** The one day that a field's candidates agree on, or that clearly beats the others. */
export function chooseDate(field: Field, all: DateCandidate[]): Candidate | undefined {
  const candidates = withoutRestatements(field, all);
  const best = firmest(candidates);
  const chosen = openingEvent(field, best) ?? choose(best);
  const { value: day, tie = Tie.none } = chosen ?? {};
  if (typeof day !== 'string' || tie === Tie.labelled) return chosen;
  const mentions = all.filter(({ value }) => value === day).map(({ mention }) => mention);
  // "It has not worked since Friday" denies nothing of the day.
  if (mentions.some((mention) => isDenied(mention) && !SINCE.test(clauseOf(mention).before))) return { tie };

  // Two events on two days may be two matters, as in "After it jammed on 3 March, it jammed and stopped on 9 May".
  const isAnotherCase = ({ value = day, mention, tie }: DateCandidate): boolean =>
    tie > Tie.weak &&
    value !== day &&
    (tellsEvent(field, mention) || (sentenceOf(mention).before.match(field.near)?.length ?? 0) > 1);
  if (candidates.some((one) => isAnotherCase(one) || (one.tie > Tie.aside && one.mention.isUnknown))) return { tie };
  if (mentions.every((mention) => isOnlyAnchor(field, mention))) return { tie };
  if (tie > Tie.none || (tie === Tie.none && mentions.some((mention) => tellsEvent(field, mention)))) return chosen;
  const limit = tie === Tie.weak ? DOUBT_DAYS.weak : DOUBT_DAYS.uncued;
  const castsDoubt = ({ value, mention }: DateCandidate): boolean =>
    mention.kind !== 'weekday' && !isNegated(mention) && !!value && value < day && daysAgo(value, day) <= limit;
  return candidates.some(castsDoubt) || mentions.every((mention) => datesOtherEvent(field, mention)) ? { tie } : chosen;
}

/** "Last week" or "Tuesday" says nothing new beside a date that it could mean, but lends that date its cue. */
function withoutRestatements(field: Field, all: DateCandidate[]): DateCandidate[] {
  const restatements = new Map(all.map((exact) => [exact, restatementsOf(field, exact, all)]));
  const dropped = new Set([...restatements.values()].flat());
  return [...restatements]
    .filter(([candidate]) => !dropped.has(candidate))
    .map(([exact, loose]) => ({ ...exact, tie: Math.max(exact.tie, ...loose.map(({ tie }) => tie)) }));
}

function restatementsOf(field: Field, exact: DateCandidate, all: DateCandidate[]): DateCandidate[] {
  const precision = ({ mention, value }: DateCandidate): number => (value ? 1 : 0) + (mention.allows ? 0 : 1);
  const { mention, tie, value: day } = exact;
  if (tie < Tie.none || !day) return [];
  const looser = all.filter((loose) => precision(loose) < precision(exact) && loose.mention.allows?.(day));
  // A date that is told with something else is what came next, and so is "yesterday" beside "weeks ago".
  const isTied = tie > Tie.none || isBare(mention) || tellsEvent(field, mention) || field.schema.near === undefined;
  const isNamedDay = !mention.allows && !/\d/.test(wordsIn(mention));
  return isTied && !isNamedDay ? looser : looser.filter((loose) => loose.mention.kind !== 'vague');
}

/** Of several days, the earliest counts if it alone is told with one of the field's `near` words. */
function openingEvent(field: Field, rivals: DateCandidate[]): Candidate | undefined {
  const [first] = rivals.toSorted((one, other) => (one.value ?? '').localeCompare(other.value ?? ''));
  const events = rivals.filter(({ mention }) => tellsEvent(field, mention));
  return events.length > 0 && events.every(({ value }) => value === first?.value) ? first : undefined;
}

/** A date that opens its sentence holds for all of it; any other, for its clause. */
function tellsEvent(field: Field, mention: DateMention): boolean {
  const sentence = sentenceOf(mention);
  const opensSentence = wordCount(sentence.before) <= 1 && sentence.after.startsWith(',');
  return distanceTo(field.near, opensSentence ? sentence : clauseOf(mention)) < Infinity;
}

/** The event may be told with "the night before" or "two days later", and this date be what that counts from. */
function isOnlyAnchor(field: Field, mention: DateMention): boolean {
  const { before, after } = clauseOf(mention);
  const text = tellsEvent(field, mention) ? `${before} ${after}` : mention.passage.flat;
  return field.schema.near !== undefined && COUNTED_DAY.test(text);
}
