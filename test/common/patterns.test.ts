import { describe, expect, it } from '@jest/globals';
import { findPattern, fitPattern } from '../../src/common/patterns.js';

const ORDER = '^ORD-\\d{4}-\\d{3}$';

describe('fitPattern', () => {
  it.each([
    ['ORD-2031-007', ORDER, 'ORD-2031-007'],
    ['ord 2031 007', ORDER, 'ORD-2031-007'],
    ['Ord2031007', ORDER, 'ORD-2031-007'],
    ['ORD – 2031/007', ORDER, 'ORD-2031-007'],
    ['de89 3704 0044', '^[A-Z]{2}\\d{10}$', 'DE8937040044'],
    ['AB\u00a012', '^AB\\s\\d+$', 'AB 12'],
    ['12 345', '^\\d+/\\d+$', '12/345'],
    ['B.77', '^(?:a|b)[-_]\\d+$', 'b-77'],
    ['ab 12-x', '^[A-Z0-9-]+$', 'AB12-X'],
  ])('respells %s to fit %s', (text, pattern, expected) => {
    expect(fitPattern(text, pattern)).toBe(expected);
  });

  it.each([
    ['ORD-2031-07', ORDER],
    ['2031-007', ORDER],
    ['ORD-2031-007 x', ORDER],
    ['12345', '^\\d+/\\d+$'],
    [`${'a'.repeat(60)}!`, '^(a+)+$'],
  ])('does not guess how %s might fit %s', (text, pattern) => {
    expect(fitPattern(text, pattern)).toBeUndefined();
  });
});

describe('findPattern', () => {
  it('finds whole values in prose, however they are typed', () => {
    const found = findPattern('See ORD-2031-007, ord 2031 008 and XORD-2031-009 or ORD-2031-0100.', ORDER);
    expect(found.map(({ value, text }) => [value, text])).toEqual([
      ['ORD-2031-007', 'ORD-2031-007'],
      ['ORD-2031-008', 'ord 2031 008'],
    ]);
  });

  it('does not take the next number into an open-ended value', () => {
    expect(findPattern('Is K-12 3 days late?', '^K-\\d+$')).toMatchObject([{ value: 'K-12', changes: 0 }]);
  });
});
