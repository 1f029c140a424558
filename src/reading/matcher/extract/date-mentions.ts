import { de, en, es, fr } from 'chrono-node';
import { countOf, MONTHS, WEEKDAYS } from '../text/language.js';
import { addDays, around, dayOf, daysAgo, inWeekOf, weekdayOf } from '../../../common/calendar.js';
import * as words from './date-words.js';
import { matchesIn, mentionsOf, overlap, spanOf, type Mention, type Passage, type Span } from './mention.js';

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
}

type Found = Omit<DateMention, 'passage'>;
type Meaning = Omit<Found, keyof Span>;

const VAGUE: Meaning = { kind: 'vague', days: [] };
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
  String.raw`(?<![\w.:/-])(\d\d?)(?:st|nd|rd|th|er|\.)? ?(?:${words.RANGE_LINK}|/|or|oder|ou(?: le)?|o(?: el)?) ?(?:the |dem )?$`,
);
const WEEKDAY_BEFORE = new RegExp(String.raw`(${words.WEEKDAY})(?: \w+)?,? \(?(?:the |den |dem |le )?$`);

/** Every place where a passage speaks of a day, in order. `taken` spans are known to be something else. */
export function findDates(passage: Passage, taken: Span[] = []): DateMention[] {
  const written = [...inFigures(passage), ...withNamedMonth(passage)];
  const days = written.map((mention) => withWeekday(mention, passage));
  const starts = written.flatMap((mention) => startOfRange(mention, passage));
  const found: Found[] = [];
  for (const mention of [...days, ...starts, ...relative(passage), ...vague(passage)])
    if (![...taken, ...found].some((other) => overlap(mention, other))) found.push(mention);
  return found.sort((one, other) => one.start - other.start).map((mention) => ({ ...mention, passage }));
}

function onCalendar(span: Span, { day: today }: Passage, month: number, day: number, year?: string): Found {
  if (year)
    return {
      ...span,
      kind: 'stated',
      days: [dayOf(Number(year) + (year.length < 4 ? 2000 : 0), month, day) ?? []].flat(),
    };
  const ending = dayOf(2024, month, day)?.slice(4);
  return { ...span, kind: 'yearless', days: today && ending ? around(today, (other) => other.endsWith(ending)) : [] };
}

/** Only in English, or in a text too short to tell, can the month come first. */
function inFigures(passage: Passage): Found[] {
  const mayBeMonthFirst = (separator?: string): boolean =>
    passage.language === 'en' || (!passage.language && separator !== '.');
  return matchesIn(passage.flat, FIGURES).flatMap((match): Found[] => {
    const [, first = '', separator, second, last, dot] = match;
    const span = { start: match.index, end: spanOf(match).end - (dot && last ? 1 : 0) };
    const [one, two] = [Number(first), Number(second)];
    if (first.length === 4) return last ? [onCalendar(span, passage, two, Number(last), first)] : [];

    const before = passage.flat.slice(Math.max(0, span.start - 12), span.start);
    const looksLikeDate = last
      ? last.length > 1
      : (separator === '/' && BEFORE_FIGURES.test(before)) || (separator === '.' && dot && passage.language !== 'en');
    const orders = [[two, one] as const, ...(mayBeMonthFirst(separator) && one !== two ? [[one, two] as const] : [])];
    const readings = orders
      .filter(([month, day]) => looksLikeDate && dayOf(2024, month, day))
      .map(([month, day]) => onCalendar(span, passage, month, day, last));
    if (readings.length < 2) return readings;
    const days = readings.flatMap((reading) => (last ? reading.days : nearest(reading.days, passage.day)));
    return [{ ...span, kind: 'stated', days, allows: (day) => days.includes(day) }];
  });
}

export function nearest(days: string[], today = ''): string[] {
  return days.toSorted((one, other) => Math.abs(daysAgo(one, today)) - Math.abs(daysAgo(other, today))).slice(0, 1);
}

/** chrono is shown a day and a month alone, since it would take a count or a time behind them for the year. */
function withNamedMonth(passage: Passage): Found[] {
  return mentionsOf(passage, NAMED_MONTH).flatMap(({ start, end, value = '' }) => {
    const [day, month] = parseDayAndMonth(passage.text.slice(start, end).replace(/\bthe |°/gi, ''));
    const rest = passage.flat.slice(end, end + 30);
    if (!day || !month || (value.endsWith('may') && /^ (?:be|have|not|need)\b/.test(rest))) return [];
    const [yearText = '', long, short, lastYear] = YEAR_AFTER.exec(rest) ?? [];
    const digits = long ?? short ?? (lastYear && passage.day && String(parseInt(passage.day) - 1));
    const span = { start, end: end + yearText.length - (!yearText && value.endsWith('.') ? 1 : 0) };
    return [onCalendar(span, passage, month, day, digits)];
  });
}

function parseDayAndMonth(text: string): (number | null)[] {
  for (const parser of PARSERS) {
    const start = parser.parse(text, new Date(2024, 5, 1))[0]?.start;
    if (start?.isCertain('day') && start.isCertain('month')) return [start.get('day'), start.get('month')];
  }
  return [];
}

/** A weekday before a date settles which day is meant, or shows that the writer has slipped. */
function withWeekday(mention: Found, { flat }: Passage): Found {
  const [text, name = ''] = WEEKDAY_BEFORE.exec(flat.slice(Math.max(0, mention.start - 30), mention.start)) ?? [];
  if (!text || new RegExp(` (?:${words.RANGE_LINK}|or|oder|ou|o) `).test(text)) return mention;
  const days = mention.days.filter((day) => weekdayOf(day) === WEEKDAYS.get(name));
  return { ...mention, start: mention.start - text.length, days };
}

/** The 3rd, in "3 to 5 March". */
function startOfRange(last: Found, { flat }: Passage): Found[] {
  const [text, first] = EARLIER_DAY.exec(flat.slice(Math.max(0, last.start - 24), last.start)) ?? [];
  if (!text || !first) return [];
  const days = last.days.flatMap((day) => around(day, (other) => Number(other.slice(8)) === Number(first)).slice(0, 1));
  const start = last.start - text.length;
  return [{ start, end: start + (/^\w+\.?/.exec(text)?.[0].length ?? 0), kind: last.kind, days }];
}

function relative(passage: Passage): Found[] {
  const { flat, day: today, language } = passage;
  const each = (pattern: RegExp, read: (match: RegExpExecArray, today: string) => Meaning): Found[] =>
    matchesIn(passage.flat, pattern).map((match) => ({ ...spanOf(match), ...(today ? read(match, today) : VAGUE) }));
  const isFrench = language ? language === 'fr' : words.FRENCH.test(flat);
  const namedDays = isFrench ? [...words.NAMED_DAYS, [words.FRENCH_YESTERDAY, -1] as const] : words.NAMED_DAYS;
  return [
    ...namedDays.flatMap(([pattern, offset]) =>
      each(pattern, (_, today) => ({ kind: 'stated', days: [addDays(today, offset)] })),
    ),
    ...each(words.AGO, ago),
    ...each(words.DAY_OF_MONTH, ([, ordinal, plain], today) => {
      const allows = (day: string): boolean => Number(day.slice(8)) === Number(ordinal ?? plain);
      return { kind: 'dayOfMonth', days: around(today, allows), allows };
    }).map((mention) => withWeekday(mention, passage)),
    ...each(words.WEEKDAY_MENTION, weekday),
  ];
}

function ago(match: RegExpExecArray, today: string): Meaning {
  const count = countOf(match[1] ?? match[3] ?? '');
  const unit = match[2] ?? match[4] ?? '';
  const isRough = /(?:about|around|roughly|or|maybe) $/.test(match.input.slice(0, match.index).slice(-10));
  const length = /^(?:day|tag|jour|dia)/.test(unit) ? 1 : /^m/.test(unit) ? 30 : 7;
  if (length === 1 && !isRough) return { kind: 'stated', days: [addDays(today, -count)] };
  return { kind: 'vague', days: [], allows: (day) => Math.abs(daysAgo(day, today) - count * length) <= length };
}

function weekday(match: RegExpExecArray, today: string): Meaning {
  const index = [...WEEKDAYS].find(([name]) => name.startsWith(match[1]?.replace('weds', 'wed') ?? ''))?.[1] ?? 0;
  const allows = (day: string): boolean => weekdayOf(day) === index;
  const { start, end } = spanOf(match);
  const before = match.input.slice(Math.max(0, start - 40), start).replace(/[^]*[.!?\n]/, '');
  const after = match.input.slice(end, end + 40).replace(/[.!?\n][^]*/, '');
  const wordsAround = (count: number, pattern: RegExp): boolean =>
    [before.split(' ').slice(-count - 1), after.split(' ', count + 1)].some((side) => pattern.test(side.join(' ')));
  const stated = (...days: string[]): Meaning => ({ kind: 'stated', days, allows });
  const isCountedFromAnother = before.endsWith('the ') && /^ (?:before|after)\b/.test(after);
  const [last = '', next = ''] = around(today, allows);

  if (wordsAround(4, words.LAST_WEEK)) return stated(inWeekOf(addDays(today, -7), index));
  if (wordsAround(5, words.NEXT_WEEK)) return stated(inWeekOf(addDays(today, 7), index));
  if (wordsAround(1, words.OTHER_WEEK) || wordsAround(3, words.OTHER_WEEK_NEARBY) || isCountedFromAnother)
    return stated();
  // Nobody calls yesterday "last Monday", and "next Friday" early in a week can be either of two.
  if (wordsAround(1, words.LAST))
    return daysAgo(last, today) === 1 ? stated() : stated(last === today ? addDays(today, -7) : last);
  if (wordsAround(2, words.NEXT)) return next === inWeekOf(today, index) ? stated() : stated(next);
  return { kind: 'weekday', days: last === today ? [] : [last, next], allows };
}

function vague(passage: Passage): Found[] {
  const today = passage.day ?? '';
  const each = (pattern: RegExp, allows: (day: string, match: RegExpExecArray) => boolean): Found[] =>
    matchesIn(passage.flat, pattern).map((match) => ({
      ...spanOf(match),
      ...VAGUE,
      allows: (day) => allows(day, match),
    }));
  return [
    ...each(words.UNKNOWN_DAY, () => false),
    ...each(words.PERIOD, (day) => day <= today && daysAgo(day, today) <= PERIOD_DAYS),
    ...each(words.MONTH_ALONE, (day, [, name = '']) => Number(day.slice(5, 7)) - 1 === MONTHS.get(name)),
  ];
}
