import { expect, it } from '@jest/globals';
import { MongoNetworkError } from 'mongodb';
import { sweepEach } from '../../src/common/mongodb/sweep.js';

it.each([
  ['a fault of one item holds up no other', new Error('broken'), [1, 3]],
  ['an outage ends it', new MongoNetworkError('away'), [1]],
])('in a sweep, %s', async (_, error, expected) => {
  const finished: number[] = [];
  const finish = async (item: number) => (item === 2 ? Promise.reject(error) : finished.push(item));
  await expect(sweepEach([1, 2, 3], finish)).rejects.toBe(error);
  expect(finished).toEqual(expected);
});
