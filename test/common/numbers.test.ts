import { describe, expect, it } from '@jest/globals';
import { readNumber } from '../../src/common/numbers.js';

describe('readNumber', () => {
  it.each([
    ['1,234.50', 1234.5],
    ['1.234,50 €', 1234.5],
    ['1\u202f234,5', 1234.5],
    ["CHF 1'234.50", 1234.5],
    ['EUR1.200,-', 1200],
    ['US$ 1,23,456', 123456],
    ['0,125', 0.125],
    ['.5', 0.5],
    ['1.2E+03', 1200],
    ['(£40)', -40],
    ['−7', -7],
    ['12,50-', -12.5],
  ])('reads %s as %d', (text, expected) => {
    expect(readNumber(text)).toBe(expected);
  });

  it.each(['', '-', '€', '5k', '12 34', '1,2,3', '10-20', '0x10', '1e999'])('finds no number in "%s"', (text) => {
    expect(readNumber(text)).toBeUndefined();
  });

  it('reads 1.234 only when told the decimal mark', () => {
    expect([readNumber('1.234'), readNumber('1.234', '.'), readNumber('1.234', ',')]).toEqual([undefined, 1.234, 1234]);
  });
});
