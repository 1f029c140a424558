import { describe, expect, it } from '@jest/globals';
import { breaksOf } from './breaks.js';

describe('a change to the public surface', () => {
  const released = ['tool Get', 'tool Get > path (required)', 'tool Get > depth'];

  it.each([
    ['adds a tool that requires an argument', [...released, 'tool Put', 'tool Put > node (required)']],
    ['adds an optional argument', [...released, 'tool Get > at', 'tool Get > at > version (required)']],
    ['makes an argument optional', ['tool Get', 'tool Get > path', 'tool Get > depth']],
  ])('is allowed if it %s', (_change, present) => {
    expect(breaksOf(released, present)).toEqual([]);
  });

  it.each([
    ['Removed: tool Get > depth', released.slice(0, 2)],
    ['Newly required: tool Get > depth', [...released.slice(0, 2), 'tool Get > depth (required)']],
    ['Newly required: tool Get > mode', [...released, 'tool Get > mode (required)']],
  ])('is reported as "%s"', (report, present) => {
    expect(breaksOf(released, present)).toEqual([report]);
  });
});
