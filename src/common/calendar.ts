import { LRUCache } from 'lru-cache';
import { DAY_MS } from './durations.js';

/** `YYYY-MM-DD`, or `undefined` if there is no such day. */
export function dayOf(year: number, month: number, day: number): string | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.toISOString().slice(0, 10) : undefined;
}

export function addDays(day: string, count: number): string {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}

/** Positive if `day` is before `today`. */
export function daysAgo(day: string, today: string): number {
  return (Date.parse(today) - Date.parse(day)) / DAY_MS;
}

/** Sunday is 0. */
export function weekdayOf(day: string): number {
  return new Date(day).getUTCDay();
}

/** The given weekday in the week of `day`, which starts on Monday. */
export function inWeekOf(day: string, weekday: number): string {
  return addDays(day, ((weekday + 6) % 7) - ((weekdayOf(day) + 6) % 7));
}

const daysAround = new LRUCache<string, string[]>({
  max: 50,
  memoMethod: (today) => Array.from({ length: 733 }, (_, index) => addDays(today, index - 366)),
});

/** The last day up to `today` and the first after it that pass the test, within a year each way. */
export function around(today: string, test: (day: string) => boolean): string[] {
  const days = daysAround.memo(today);
  return [days.slice(0, 367).findLast(test) ?? [], days.slice(367).find(test) ?? []].flat();
}
