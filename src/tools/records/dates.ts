import { dayOf } from '../../common/calendar.js';
import { DAY_MS } from '../../common/durations.js';
import { fold } from '../../common/words.js';

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** The ISO date that a text spells under each order of day, month and year that can explain it. */
export type DateReadings = Partial<Record<DateOrder, string>>;

const LANGUAGES = ['en', 'de', 'fr', 'es'];
const MAX_LENGTH = 60;
const SPREADSHEET_EPOCH = Date.UTC(1899, 11, 30);

const TIME =
  /(?:(?<=\d)T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?|uhr|h)?\s*(?:z|utc|gmt)?(?:([+-]\d\d):?(\d\d)?)?$/i;
const NUMERIC = /^(\d{1,4})\s*([./ -])\s*(\d{1,2})\s*\2\s*(\d{1,4})\.?$/;
const LEADING_WORD = /^(\p{L}{2,})[.,]* +/u;
const FILLERS = ['st', 'nd', 'rd', 'th', 'er', 'of', 'the', 'de', 'del', 'den', 'le', 'el'];

const namesOf = (date: Date, options: Intl.DateTimeFormatOptions): string[] =>
  LANGUAGES.map((language) => fold(date.toLocaleDateString(language, { ...options, timeZone: 'UTC' })));
const MONTHS = Array.from({ length: 12 }, (_, month) => namesOf(new Date(Date.UTC(2000, month)), { month: 'long' }));
// Spreadsheets' own abbreviation of the German March.
MONTHS[2]?.push('mrz', 'maerz');
const WEEKDAYS = [0, 1, 2, 3, 4, 5, 6].flatMap((day) => namesOf(new Date(day * DAY_MS), { weekday: 'long' }));

const isWeekday = (word: string): boolean => WEEKDAYS.some((name) => name.startsWith(word));

/** A time of day after the date is ignored. */
export function dateReadings(text: string): DateReadings {
  if (text.length > MAX_LENGTH) return {};
  const date = text.replace(TIME, '');
  const numeric = NUMERIC.exec(date.replace(LEADING_WORD, (all, word: string) => (isWeekday(fold(word)) ? '' : all)));
  if (numeric) return numericReadings(numeric);
  const certain = fromDigits(date) ?? fromWords(date);
  return certain ? { dmy: certain, mdy: certain, ymd: certain } : {};
}

/** The time of day that follows a date, as ISO 8601. Without one it is midnight, and without an offset UTC. */
export function timeOf(text: string): string {
  if (/^\d{5}\.\d+$/.test(text)) return new Date(Math.round(Number(text) * 86_400) * 1000).toISOString().slice(11);
  const [, hours = '0', minutes = '00', seconds = '00', half, offsetHours, offsetMinutes = '00'] =
    TIME.exec(text) ?? [];
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const offset = offsetHours ? `${offsetHours}:${offsetMinutes}` : 'Z';
  return `${String(hour).padStart(2, '0')}:${minutes}:${seconds}${offset}`;
}

function numericReadings([, first = '', separator, second = '', third = '']: string[]): DateReadings {
  const ymd = isoDate(first, second, third);
  if (first.length === 4) return ymd ? { dmy: ymd, mdy: ymd, ymd } : {};
  const readings = {
    dmy: isoDate(third, second, first),
    mdy: isoDate(third, first, second),
    ymd: separator === '-' ? ymd : undefined,
  };
  return Object.fromEntries(Object.entries(readings).filter(([, date]) => date));
}

/** `20310402`, or a spreadsheet's count of days. */
function fromDigits(text: string): string | undefined {
  const [, year, month = '', day = ''] = /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text) ?? [];
  if (year) return isoDate(year, month, day);
  if (!/^[2-6]\d{4}(\.\d+)?$/.test(text)) return undefined;
  return new Date(SPREADSHEET_EPOCH + Math.floor(Number(text)) * DAY_MS).toISOString().slice(0, 10);
}

function fromWords(text: string): string | undefined {
  const [first = '', second = '', ...surplus] = text.match(/\d+/g) ?? [];
  const words = (fold(text).match(/[a-z]+/g) ?? []).filter((word) => !FILLERS.includes(word));
  const monthWord = words.pop() ?? '';
  const months = MONTHS.flatMap((names, index) => (names.some((name) => name.startsWith(monthWord)) ? index + 1 : []));
  const restIsWeekday = words.every(isWeekday);
  if (monthWord.length < 3 || months.length !== 1 || !restIsWeekday || surplus.length > 0) return undefined;
  const month = String(months[0]);
  return first.length === 4 ? isoDate(first, month, second) : isoDate(second, month, first);
}

/** Two digits mean a year from 1950 to 2049, as they do in Windows. */
function isoDate(year: string, month: string, day: string): string | undefined {
  const century = year.length === 2 ? (Number(year) < 50 ? '20' : '19') : '';
  const fullYear = century + year;
  return /^[12]\d{3}$/.test(fullYear) && /^\d\d?$/.test(day)
    ? dayOf(Number(fullYear), Number(month), Number(day))
    : undefined;
}
