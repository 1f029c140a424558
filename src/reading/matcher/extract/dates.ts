import { wordsOf } from '../../../common/words.js';
import { anyWord } from '../text/language.js';
import { FUTURE_TENSE, PAST_TENSE, WISH } from '../text/tense.js';
import { daysAgo } from '../../../common/calendar.js';
import { nearest, type DateMention } from './date-mentions.js';
import { chooseDate, type DateCandidate } from './date-choice.js';
import * as words from './date-words.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, sentenceOf, wordsIn, type Context } from './mention.js';
import { datesBackground } from './other-events.js';
import { cueDistance, share, Tie, tieOf, type IsKnown, type Readings } from './ties.js';

type Direction = 'past' | 'future';

const LOOKS_BACK = anyWord('was|were|happened|occurred|took place|began|wurde|war|geschah|a eu lieu|ocurrio');
/** The verb of "the day the fault started". */
const EVENT_VERB =
  /\b(?:day|date|time|when) (?:on which |that |when )?(?:it|they|the(?: (?!is |are |be )\w+){1,2}?) (\w+)(?: \w+)?\W*$/;
const LOOKS_AHEAD = anyWord('will|should|due|deadline|wanted|needed|requested|preferred|expected|desired|planned');
const START_NAME = /^(?:start\w*|from|begin\w*|first|arriv\w*|in)$/;
const END_NAME = /^(?:end\w*|until|to|last|due|deadline|return\w*|out|by)$/;
const RANGE = new RegExp(String.raw`^\s*(?:${words.RANGE_LINK})\s*(?:the |dem )?$`);
/** Further back than this, a day is likelier the background than the matter. */
const LONG_AGO_DAYS = 150;

export function readDates(fields: Field[], mentions: DateMention[], isKnown: IsKnown): Readings {
  const ranges = rangesIn(mentions);
  // The two ends of "3 to 5 March" go to the fields for a start and an end.
  const ends = startAndEnd(fields);
  const range = new Map(ranges.flatMap((pair) => ends.map((field, index) => [pair[index], field] as const)));
  const shares = share(fields, mentions, isKnown, (field, mention) => {
    if (range.has(mention)) return range.get(mention) === field ? 0 : Infinity;
    return fitsRole(field, mention) ? 0.1 : cueDistance(field, mention);
  });
  const readings = new Map(
    [...shares].map(([field, own]) => {
      // A range is no day, unless the field asks for one of its ends.
      const takesEnd = range.size > 0 || hasName(field, START_NAME) || hasName(field, END_NAME);
      const candidates = own.map((mention) => {
        const one = candidateFor(field, mention, range.has(mention) || (fields.length > 1 && fitsRole(field, mention)));
        return takesEnd || !ranges.some((pair) => pair.includes(mention)) ? one : { ...one, value: undefined };
      });
      return [field, chooseDate(field, candidates)];
    }),
  );
  const [start, end] = ends.map((field) => readings.get(field));
  if (start?.value && end?.value && end.value < start.value) end.value = undefined;
  return readings;
}

function startAndEnd(fields: Field[]): Field[] {
  const start = fields.find((field) => hasName(field, START_NAME));
  const end = start && (fields.find((field) => hasName(field, END_NAME)) ?? fields[fields.indexOf(start) + 1]);
  return start && end ? [start, end] : [];
}

const hasName = (field: Field, name: RegExp): boolean => wordsOf(field.name).some((word) => name.test(word));

function fitsRole(field: Field, mention: DateMention): boolean {
  const { before } = clauseOf(mention);
  if (hasName(field, START_NAME) && words.FROM.test(before)) return true;
  return hasName(field, END_NAME) && words.UNTIL.test(before);
}

function rangesIn(mentions: DateMention[]): DateMention[][] {
  return mentions.flatMap((first, index) => {
    const last = mentions[index + 1];
    const isLinked = last?.passage === first.passage && RANGE.test(first.passage.flat.slice(first.end, last.start));
    return isLinked ? [[first, last]] : [];
  });
}

function directionOfField({ about }: Field): Direction | undefined {
  if (LOOKS_AHEAD.test(about)) return 'future';
  return LOOKS_BACK.test(about) || PAST_TENSE.test(EVENT_VERB.exec(about)?.[1] ?? '') ? 'past' : undefined;
}

function tenseOf({ before, after }: Context): Direction | undefined {
  const text = `${before} ${after}`;
  if (FUTURE_TENSE.test(text)) return 'future';
  return PAST_TENSE.test(text) ? 'past' : undefined;
}

function candidateFor(field: Field, mention: DateMention, isPlaced: boolean): DateCandidate {
  const value = dayFor(field, mention);
  const tie = tieOf(field, mention);
  if (isPlaced && tie !== Tie.aside) return { mention, value, tie: Math.max(tie, Tie.direct) };
  const looksBack = directionOfField(field) === 'past';
  if (tie === Tie.labelled && !looksBack) return { mention, value, tie };

  const clause = clauseOf(mention);
  const isAbout = (pattern: RegExp): boolean =>
    tie !== Tie.labelled && distanceTo(pattern, clause) < 7 && field.about.split(' | ', 2).join().search(pattern) < 0;
  const isAside =
    isAbout(words.CORRESPONDENCE) ||
    datesBackground(field, mention) ||
    (looksBack && cannotBePast(field, mention, value, tie)) ||
    (directionOfField(field) === 'future' && tie === Tie.none && !!value && value < (mention.passage.day ?? ''));
  if (isAside) return { mention, value, tie: Tie.aside };
  const isWeak = isAbout(words.DISCOVERY) || (looksBack && isInPassing(field, mention, value));
  return { mention, value, tie: tie === Tie.none && isWeak ? Tie.weak : tie };
}

/** The start of a state that lasts, a day long ago, or a weekday that may as well be the next one. */
function isInPassing(field: Field, mention: DateMention, value?: string): boolean {
  const clause = clauseOf(mention);
  if (distanceTo(field.near, clause) < Infinity && !words.SINCE.test(clause.before)) return false;
  if (value && daysAgo(value, mention.passage.day ?? value) > LONG_AGO_DAYS) return true;
  return words.SINCE.test(clause.before) || (mention.kind === 'weekday' && tenseOf(clause) !== 'past');
}

function cannotBePast(field: Field, mention: DateMention, value: string | undefined, tie: number): boolean {
  const { passage, kind } = mention;
  if (value && passage.day && value > passage.day) return true;
  if (tie >= Tie.direct) return false;
  const clause = clauseOf(mention);
  const tense = tenseOf(clause);
  if (words.BARE_TODAY.test(wordsIn(mention))) return tense !== 'past';
  const isUneventful = tense !== 'past' && distanceTo(field.near, clause) === Infinity;
  // The day of writing, spelt out in a heading or an opening line.
  if (value === passage.day && kind === 'yearless' && isUneventful) return true;
  const couldBeAhead = kind !== 'stated' && kind !== 'yearless';
  return (
    ((couldBeAhead || value === passage.day) && tense === 'future') ||
    (kind !== 'vague' && tense !== 'past' && words.UNTIL.test(clause.before)) ||
    (kind === 'weekday' && isUneventful && words.FROM.test(clause.before))
  );
}

/** Which of a mention's days is meant, by the tense around it and by whether the field looks back or ahead. */
export function dayFor(field: Field, mention: DateMention): string | undefined {
  const { before } = clauseOf(mention);
  if (words.COUNTED_FROM.test(before)) return undefined;
  // "Since Friday" is the last one, whatever else the sentence wishes. Spanish opens a span ahead with the same word.
  const isSince = words.SINCE.test(before) && !(before.includes('desde') && hasName(field, START_NAME));
  const ofField = directionOfField(field) ?? (isSince ? 'past' : undefined);
  const { days, kind, passage } = mention;
  const today = passage.day ?? '';
  const past = days.filter((day) => day <= today);
  if (days.length < 2) return days[0];
  if (kind === 'stated') return ofField === 'past' && past.length === 1 ? past[0] : undefined;

  const sentence = sentenceOf(mention);
  const isWish = WISH.test(sentence.before + sentence.after);
  const usually = hasName(field, START_NAME) || hasName(field, END_NAME) ? 'future' : undefined;
  const direction = ofField ?? (isWish ? 'future' : (tenseOf(clauseOf(mention)) ?? tenseOf(sentence) ?? usually));
  const directed = direction && (direction === 'past' ? past[0] : days.find((day) => day >= today));
  if (kind !== 'yearless') return directed;
  // No tense outweighs a reading that is only weeks away.
  const [closest = ''] = nearest(days, today);
  return Math.abs(daysAgo(closest, today)) <= 90 ? closest : (directed ?? closest);
}
