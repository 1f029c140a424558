import { describe, expect, test } from '@jest/globals';
import { calendarOf, deadlineOf, durationOf } from '../../src/common/working-time.js';

const LONDON = { timeZone: 'Europe/London', holidays: ['2026-12-25', '2026-12-28'] };

describe('a deadline', () => {
  test.each([
    ['over a weekend', '2026-06-12T15:00+01:00', '2 working days', '2026-06-16T15:00+01:00'],
    ['from a Saturday', '2026-06-13T11:00+01:00', '4 working hours', '2026-06-15T13:00+01:00'],
    ['from an evening', '2026-06-10T19:00+01:00', '1 working day', '2026-06-11T17:00+01:00'],
    ['over a night', '2026-06-10T15:30+01:00', '4 working hours', '2026-06-11T11:30+01:00'],
    ['over holidays', '2026-12-24T10:00Z', '2 working days', '2026-12-30T10:00Z'],
    ['as the clocks go forward', '2026-03-27T15:00Z', '1 working day', '2026-03-30T15:00+01:00'],
    ['as the clocks go back', '2026-10-23T15:00+01:00', '1 working day', '2026-10-26T15:00Z'],
    ['in plain days as they go forward', '2026-03-28T12:00Z', '2d', '2026-03-30T12:00+01:00'],
    ['in plain days as they go back', '2026-10-24T12:00+01:00', '2d', '2026-10-26T12:00Z'],
    ['in plain hours as they go back', '2026-10-24T23:00+01:00', '4h', '2026-10-25T02:00Z'],
  ])('is right %s', (_, start, within, due) => {
    expect(deadlineOf(new Date(start), durationOf(within), calendarOf(LONDON))).toEqual(new Date(due));
  });

  test('follows a week that starts on Sunday', () => {
    const calendar = calendarOf({ timeZone: 'Asia/Dubai', days: ['Sunday', 'mon', 'TUE'], hours: ['8:00', '16:00'] });
    expect(deadlineOf(new Date('2026-06-09T15:00+04:00'), durationOf('2 working hours'), calendar)).toEqual(
      new Date('2026-06-14T09:00+04:00'),
    );
  });
});

test.each(['soon', '0d', '-2d', '2 weeks', '99999d', ''])('%j is no duration', (text) => {
  expect(() => durationOf(text)).toThrow('Write 30s');
});

test.each([
  { timeZone: 'London' },
  { days: [] },
  { days: ['Funday'] },
  { hours: '17:00-09:00' },
  { holidays: ['25.12.2026'] },
])('the calendar %j is refused with its field', (calendar) => {
  expect(() => calendarOf(calendar)).toThrow(`calendar.${Object.keys(calendar)[0]}`);
});
