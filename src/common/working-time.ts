// Durations such as `2 working days`, and the calendar that they are counted by.
import { DateTime, IANAZone } from 'luxon';
import { z } from 'zod';
import { MeshflowError } from './errors.js';

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3_600, d: 86_400 };
const MAX_DAYS = 3_660;
const DURATION = /^(\d+) ?(working )?(s|m|h|d|seconds?|minutes?|hours?|days?)$/;
const HOURS = /^([01]?\d|2[0-3]):([0-5]\d) ?[-–] ?([01]?\d|2[0-4]):([0-5]\d)$/;

export const timeZoneSchema = z
  .string()
  .refine((name) => IANAZone.isValidZone(name), 'is no time zone. Write one such as Europe/London');

const weekday = z.union([
  z.int().min(0).max(7),
  z.string().refine((name) => DAYS.includes(name.slice(0, 3).toLowerCase()), 'is no day. Write one such as Mon'),
]);

export const calendarSchema = z.strictObject({
  timeZone: timeZoneSchema.default('UTC'),
  days: z.array(weekday).min(1).default([1, 2, 3, 4, 5]),
  hours: z
    .union([z.string(), z.tuple([z.string(), z.string()]).transform((ends) => ends.join('-'))])
    .refine((text) => minutesOf(text) !== undefined, 'must be a span of one day, such as 09:00-17:00')
    .default('09:00-17:00'),
  holidays: z.array(z.iso.date('must be a date, such as 2031-12-25')).default([]),
});
export type Calendar = z.output<typeof calendarSchema>;

export interface Duration {
  count: number;
  /** In seconds. */
  unit: number;
  isWorking: boolean;
}

export function durationOf(text: string): Duration {
  const [, figures, working, name = ''] = DURATION.exec(text.trim().toLowerCase()) ?? [];
  const duration = { count: Number(figures), unit: SECONDS[name.charAt(0)] ?? 0, isWorking: working !== undefined };
  if (duration.count > 0 && (duration.count * duration.unit) / 86_400 <= MAX_DAYS) return duration;
  throw new MeshflowError(
    'invalid_input',
    `'${text.slice(0, 50)}' is no duration of up to ten years. Write 30s, 15m, 4h, 2d, 4 working hours or 2 working days.`,
  );
}

/** Throws `invalid_input`, naming the field. */
export function calendarOf(written: unknown = {}): Calendar {
  const { data, error } = calendarSchema.safeParse(written);
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `${['calendar', ...path].join('.')}: ${message}.`);
  throw new MeshflowError('invalid_input', faults.join(' '));
}

/** Days keep the time on the clock across a change of it. A working day is as long as the working hours of one. */
export function deadlineOf(start: Date, { count, unit, isWorking }: Duration, calendar: Calendar): Date {
  const begun = DateTime.fromJSDate(start, { zone: calendar.timeZone });
  if (!isWorking) return begun.plus(unit === SECONDS.d ? { days: count } : { seconds: count * unit }).toJSDate();

  const [opens, closes] = minutesOf(calendar.hours) ?? [0, 0];
  const at = (day: DateTime, minutes: number): DateTime =>
    minutes === 1_440 ? day.plus({ days: 1 }) : day.set({ hour: Math.floor(minutes / 60), minute: minutes % 60 });
  const days = calendar.days.map((day) =>
    typeof day === 'number' ? day || 7 : DAYS.indexOf(day.slice(0, 3).toLowerCase()) + 1,
  );
  const holidays = new Set(calendar.holidays);
  let left = count * (unit === SECONDS.d ? (closes - opens) * 60 : unit) * 1000;
  for (let day = begun.startOf('day'); ; day = day.plus({ days: 1 }).startOf('day')) {
    if (!days.includes(day.weekday) || holidays.has(day.toISODate() ?? '')) continue;
    const from = Math.max(start.getTime(), at(day, opens).toMillis());
    const open = Math.max(0, at(day, closes).toMillis() - from);
    if (open >= left) return new Date(from + left);
    left -= open;
  }
}

function minutesOf(hours: string): [opens: number, closes: number] | undefined {
  const [, openHour = 0, openMinute = 0, closeHour = 0, closeMinute = 0] = (HOURS.exec(hours.trim()) ?? []).map(Number);
  const [opens, closes] = [openHour * 60 + openMinute, closeHour * 60 + closeMinute];
  return opens < closes && closes <= 1_440 ? [opens, closes] : undefined;
}
