import { wordsOf } from '../../../common/words.js';
import { calendarNames } from '../text/language.js';
import { dayOf } from '../../../common/calendar.js';

const LOCALES = 'en de fr es it pt nl da nb sv fi pl cs sk sl hr hu ro bg el tr ru uk et lv lt ca id he'.split(' ');
let months: [name: string, index: number][] | undefined;

/** The day in the heading of a quoted message, in any language, if only one reading is not after `latest`. */
export function sentDay(dateLine: string, latest = '9999'): string | undefined {
  months ??= (['long', 'short'] as const).flatMap((month) => calendarNames(LOCALES, { day: 'numeric', month }));
  const text = dateLine.split(/(?<![\d.])\d\d?[:.]\d\d(?![.\d]\d{3}|\.\d\d,? \d)/, 1)[0] ?? '';
  const [one = 0, two = 0, three] = (text.match(/\d+/g) ?? []).map(Number);
  // A weekday, which may look like a month, stands before the month.
  const named = wordsOf(text.replace(/\d/g, ' ')).map((word) => months?.filter(([name]) => name === word) ?? []);
  const readings = named.findLast((found) => found.length > 0)?.map(([, index]) => [one, index + 1, two]) ?? [];
  if (three) readings.splice(0, Infinity, [one, two, three], text.includes('/') && one < 13 ? [two, one, three] : []);
  const days = readings.map(([first = 0, month = 0, last = 0]) =>
    first > 31 ? dayOf(first, month, last) : dayOf(2000 + (last % 2000), month, first),
  );
  const [day, rival] = new Set(days.filter((day) => day && day <= latest));
  return rival ? undefined : day;
}
