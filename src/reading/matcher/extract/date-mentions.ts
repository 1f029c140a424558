import { de, en, es, fr } from 'chrono-node';
import { countOf, MONTHS, WEEKDAYS } from '../text/language.js';
import { addDays, around, dayOf, daysAgo, inWeekOf, weekdayOf } from '../../../common/calendar.js';
import * as words from './date-words.js';
import { matchesIn, overlap, textBefore, type Match, type Mention, type Passage, type Span } from './mention.js';

/** Words that speak of a day. Which day can depend on the field that it is read for. */
export interface DateMention extends Mention<string> {
  /** The days that it can mean; none for a stretch of time. */
  days: string[];
  /**
   * - `stated`: several `days` are readings of the same figures.
   * - `yearless`, `dayOfMonth` and `weekday`: `days` are the last such day and the next.
   * - `vague`: a stretch of time, or a day that cannot be counted.
   */
  kind: 'stated' | 'yearless' | 'dayOfMonth' | 'weekday' | 'vague';
  /** Whether another mention's day could be what this one means. */
  allows?(day: string): boolean;
  isUnknown?: boolean;
}

type Meaning = Omit<DateMention, keyof Mention>;

const vague = (allows?: Meaning['allows']): Meaning => ({ kind: 'vague', days: [], allows });
const stated = (...days: string[]): Meaning => ({ kind: 'stated', days });
const PERIOD_DAYS = 31;
const PARSERS = [en.casual, de.casual, fr.casual, es.casual];
const DAY = String.raw`\d\d?(?:st|nd|rd|th|er|o|°|\.)?|(?:twenty[ -]|thirty[ -])?(?:first|second|third|[a-z]{3,8}th)`;
const MONTH = String.raw`(?:jan|ene|fe[bv]|ma[ryie]|mrz|a[pvb]r|ju[nli]|aug|aou|ago|sep|o[ck]t|nov|d[ei][cz])[a-z]*\.?`;
const ENGLISH_MONTH = String.raw`(?:${[...MONTHS.keys()].slice(0, 12).join('|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?`;
const NAMED_MONTH = new RegExp(
  String.raw`(?<![\w.:/]|\D-|\d{3}-)(?:(?:${DAY})(?: of | de |[ -]?)${MONTH}|${ENGLISH_MONTH} (?:the )?\d\d?(?:st|nd|rd|th)?(?![:.]\d))(?![a-z0-9])`,
  'g',
);
const YEAR_AFTER =
  /^(?:,? (?:del? )?|-)((?:19|20)\d\d)(?!\d)|^(?:-| ')(\d\d)(?![\d ]*[a-z]{3})\b|^ (last year|letzten jahres|de l'annee derniere|del ano pasado)/;
const FIGURES = /(?<![\w./-])(\d{1,4}) ?([./-]) ?(\d\d?)(?: ?\2 ?(\d{4}|(?<! )\d\d?))?(?![\d/]|[.,-]\d)(\.)?/g;
const BEFORE_FIGURES = /(?:\b(?:on|the|le|du|au|el|del|al|dia|from|to|until)|date ?:|day,?) $/;
const EARLIER_DAY = new RegExp(
  String.raw`(?<![\w.:/-])(\d\d?)(?:st|nd|rd|th|er|\.)? ?(?:${words.RANGE_LINK}|/|${words.OR}) ?(?:the |dem )?$`,
);
const OTHER_DAY = new RegExp(String.raw`^\.? (?:${words.OR}) (?:(?:the|den|dem) )?(\d\d?)(?!\d)`);
const WEEKDAY_BEFORE = new RegExp(String.raw`(${words.WEEKDAY})(?: \w+)?,? \(?(?:the |den |dem |le )?$`);

/** Every place where a passage speaks of a day, in order. `taken` spans are known to be something else. */
export function findDates(passage: Passage, taken: Span[] = []): DateMention[] {
  const written = [...inFigures(passage), ...withNamedMonth(passage)];
  const found: DateMention[] = [];
  for (const mention of [...written.map(withWeekday), ...written.flatMap(startOfRange), ...inWords(passage)])
    if (![...taken, ...found].some((other) => overlap(mention, other))) found.push(mention);
  return found.sort((one, other) => one.start - other.start);
}

function onCalendar({ day: today }: Passage, month: number, day: number, year?: string): Meaning {
  if (year) return stated(...[dayOf(Number(year) + (year.length < 4 ? 2000 : 0), month, day) ?? []].flat());
  const ending = dayOf(2024, month, day)?.slice(4);
  return { kind: 'yearless', days: today && ending ? around(today, (other) => other.endsWith(ending)) : [] };
}

/** Only in English, or in a text too short to tell, can the month come first. */
function inFigures(passage: Passage): DateMention[] {
  return matchesIn(passage, FIGURES).flatMap(({ match, start, end }): DateMention[] => {
    const [, first = '', separator, second, last, dot] = match;
    const span = { passage, start, end: end - (dot && last ? 1 : 0) };
    const [one, two] = [Number(first), Number(second)];
    if (first.length === 4) return last ? [{ ...span, ...onCalendar(passage, two, Number(last), first) }] : [];

    const isLed = BEFORE_FIGURES.test(textBefore(span, 12));
    const looksLikeDate = last
      ? last.length > 1
      : (separator === '/' && isLed) || (separator === '.' && dot && passage.language !== 'en');
    const mayBeMonthFirst = passage.language ? passage.language === 'en' : separator !== '.';
    const orders = [[two, one] as const, ...(mayBeMonthFirst && one !== two ? [[one, two] as const] : [])];
    const readings = orders
      .filter(([month, day]) => looksLikeDate && dayOf(2024, month, day))
      .map(([month, day]) => ({ ...span, ...onCalendar(passage, month, day, last) }));
    if (readings.length < 2) return readings;
    const days = readings.flatMap((reading) => (last ? reading.days : nearest(reading.days, passage.day)));
    return [{ ...span, kind: 'stated', days, allows: (day) => days.includes(day) }];
  });
}

export function nearest(days: string[], today = ''): string[] {
  return days.toSorted((one, other) => Math.abs(daysAgo(one, today)) - Math.abs(daysAgo(other, today))).slice(0, 1);
}

/** chrono is shown a day and a month alone, since it would take a count or a time behind them for the year. */
function withNamedMonth(passage: Passage): DateMention[] {
  return matchesIn(passage, NAMED_MONTH).flatMap(({ start, end, match: [value] }) => {
    const [day, month] = parseDayAndMonth(passage.text.slice(start, end).replace(/\bthe |°/gi, ''));
    const rest = passage.flat.slice(end, end + 30);
    if (!day || !month || (value.endsWith('may') && /^ (?:be|have|not|need)\b/.test(rest))) return [];
    const [yearText = '', long, short, lastYear] = YEAR_AFTER.exec(rest) ?? [];
    const digits = long ?? short ?? (lastYear && passage.day && String(parseInt(passage.day) - 1));
    const span = { passage, start, end: end + yearText.length - (!yearText && value.endsWith('.') ? 1 : 0) };
    return [{ ...span, ...onCalendar(passage, month, day, digits) }];
  });
}

function parseDayAndMonth(text: string): (number | null | undefined)[] {
  const dates = PARSERS.flatMap((parser) => parser.parse(text, new Date(2024, 5, 1))[0]?.start ?? []);
  const date = dates.find((one) => one.isCertain('day') && one.isCertain('month'));
  return [date?.get('day'), date?.get('month')];
}

/** A weekday before a date settles which day is meant, or shows that the writer has slipped. */
function withWeekday(mention: DateMention): DateMention {
  const [text, name = ''] = WEEKDAY_BEFORE.exec(textBefore(mention, 30)) ?? [];
  if (!text || new RegExp(` (?:${words.RANGE_LINK}|${words.OR}) `).test(text)) return mention;
  const days = mention.days.filter((day) => weekdayOf(day) === WEEKDAYS.get(name));
  return { ...mention, start: mention.start - text.length, days };
}

/** The 3rd, in "3 to 5 March". */
function startOfRange(last: DateMention): DateMention[] {
  const [text, first] = EARLIER_DAY.exec(textBefore(last, 24)) ?? [];
  if (!text || !first) return [];
  const days = last.days.flatMap((day) => around(day, (other) => Number(other.slice(8)) === Number(first)).slice(0, 1));
  const start = last.start - text.length;
  return [{ ...last, start, end: start + (/^\w+\.?/.exec(text)?.[0].length ?? 0), days, allows: undefined }];
}

function inWords(passage: Passage): DateMention[] {
  const { day: today, language } = passage;
  const each = (pattern: RegExp, read: (found: Match, today: string) => Meaning): DateMention[] =>
    matchesIn(passage, pattern).map((found) => ({ ...found, ...(today ? read(found, today) : vague()) }));
  const namedDays = language === 'fr' ? [...words.NAMED_DAYS, [words.FRENCH_YESTERDAY, -1] as const] : words.NAMED_DAYS;
  return [
    ...namedDays.flatMap(([pattern, offset]) => each(pattern, (_, today) => stated(addDays(today, offset)))),
    ...each(words.DAYS_AGO, ({ match }, today) => stated(addDays(today, -countOf(match[1] ?? match[2] ?? '')))),
    ...each(words.DAY_OF_MONTH, dayOfMonth).map(withWeekday),
    ...each(words.WEEKDAY_MENTION, weekday),
    ...matchesIn(passage, words.UNKNOWN_DAY).map((found) => ({ ...found, ...vague(), isUnknown: true })),
    ...each(words.PERIOD, (_, today) => vague((day) => day <= today && daysAgo(day, today) <= PERIOD_DAYS)),
    ...each(words.MONTH_ALONE, ({ match }) => vague((day) => Number(day.slice(5, 7)) - 1 === MONTHS.get(match[1]!))),
  ];
}

/** "The 5th or 6th" is neither of them, unless another mention says which. */
function dayOfMonth({ match, end }: Match, today: string): Meaning {
  const other = OTHER_DAY.exec(match.input.slice(end, end + 20))?.[1];
  const allows = (day: string): boolean => [match[1] ?? match[2], other].map(Number).includes(Number(day.slice(8)));
  return other ? vague(allows) : { kind: 'dayOfMonth', days: around(today, allows), allows };
}

function weekday({ match, ...place }: Match, today: string): Meaning {
  const index = [...WEEKDAYS].find(([name]) => name.startsWith(match[1]?.replace('weds', 'wed') ?? ''))?.[1] ?? 0;
  const allows = (day: string): boolean => weekdayOf(day) === index;
  const before = textBefore(place, 40).replace(/[^]*[.!?\n]/, '');
  const after = match.input.slice(place.end, place.end + 40).replace(/[.!?\n][^]*/, '');
  const wordsAround = (count: number, pattern: RegExp): boolean =>
    [before.split(' ').slice(-count - 1), after.split(' ', count + 1)].some((side) => pattern.test(side.join(' ')));
  const fixed = (...days: string[]): Meaning => ({ ...stated(...days), allows });
  const isCountedFromAnother = before.endsWith('the ') && /^ (?:before|after)\b/.test(after);
  const [last = '', next = ''] = around(today, allows);

  if (wordsAround(4, words.LAST_WEEK)) return fixed(inWeekOf(addDays(today, -7), index));
  if (wordsAround(5, words.NEXT_WEEK)) return fixed(inWeekOf(addDays(today, 7), index));
  if (wordsAround(1, words.OTHER_WEEK) || wordsAround(3, words.OTHER_WEEK_NEARBY) || isCountedFromAnother)
    return fixed();
  // Nobody calls yesterday "last Monday", and "next Friday" early in a week can be either of two.
  if (wordsAround(1, words.LAST))
    return daysAgo(last, today) === 1 ? fixed() : fixed(last === today ? addDays(today, -7) : last);
  if (wordsAround(2, words.NEXT)) return next === inWeekOf(today, index) ? fixed() : fixed(next);
  return { kind: 'weekday', days: last === today ? [] : [last, next], allows };
}
