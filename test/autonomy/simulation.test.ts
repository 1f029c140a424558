import { describe, expect, test } from '@jest/globals';
import { lowerBound, moreNeeded, proves } from '../../src/learning/autonomy/bound.js';
import { checkInterval, fallIn, isTurn } from '../../src/learning/autonomy/watch.js';

const BOUND = 0.95;
const TRIALS = 2_000;

/** Mulberry32. */
function seeded(seed: number): () => number {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

const median = (values: number[]) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)]!;
const report = (line: string) => process.env.MESHFLOW_REPORT && process.stdout.write(`${line}\n`);

/** The trials meet the same counts again and again. */
const known = new Map<number, boolean>();
function isOffered(right: number, wrong: number): boolean {
  const key = right * 2_000 + wrong;
  return known.get(key) ?? known.set(key, proves({ right, wrong }, BOUND)).get(key)!;
}

/** After how many of 1,000 reviews each trial had an offer, with a look after every one. */
function offers(rate: number): number[] {
  const random = seeded(rate * 1000);
  const found: number[] = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    for (let reviews = 1, right = 0; reviews <= 1_000; reviews++) {
      if (random() < rate) right++;
      if (!isOffered(right, reviews - right)) continue;
      found.push(reviews);
      break;
    }
  }
  report(`${rate}: offered in ${found.length} of ${TRIALS}, after a median of ${median(found)} reviews`);
  return found;
}

/** Sends `before` mails at 99% and 1,000 at the rate, and gives what it took of those to lose the right. */
function losses(rate: number, before = 0) {
  const random = seeded(rate * 1000 + before);
  const found: { checks: number; mails: number }[] = [];
  let early = 0;
  for (let trial = 0; trial < TRIALS; trial++) {
    const checks: boolean[] = [];
    for (let mail = 1 - before, passed = 0, inARow = 75, since = 0; mail <= 1_000; mail++) {
      if (!isTurn(passed++, checkInterval(10, inARow))) continue;
      const isRight = random() < (mail > 0 ? rate : 0.99);
      checks.push(isRight);
      [passed, inARow, since] = [0, isRight ? inARow + 1 : 0, since + (mail > 0 ? 1 : 0)];
      if (isRight || !fallIn(checks, BOUND)) continue;
      if (mail > 0) found.push({ checks: since, mails: mail });
      else early++;
      break;
    }
  }
  const [checks, mails] = [median(found.map((one) => one.checks)), median(found.map((one) => one.mails))];
  report(`${rate}: lost in ${found.length} of ${TRIALS - early}, after a median of ${checks} checks, ${mails} mails`);
  return { share: found.length / (TRIALS - early), checks, mails };
}

describe('in 2,000 trials of 1,000 reviews', () => {
  test.each([0.9, 0.94, 0.95])('a purpose that is right at %d is offered autonomy in under one in twenty', (rate) => {
    expect(offers(rate).length / TRIALS).toBeLessThan(0.05);
  });

  test('one that is right at 0.99 nearly always is', () => {
    expect(offers(0.99).length / TRIALS).toBeGreaterThan(0.99);
  });
});

describe('in 2,000 trials of 1,000 sent mails', () => {
  test('a purpose that falls from 0.99 to 0.7 loses the right, and soon', () => {
    const { share, checks, mails } = losses(0.7, 300);
    expect(share).toBeGreaterThan(0.99);
    expect(checks).toBeLessThan(15);
    expect(mails).toBeLessThan(80);
  });

  test('one that stays at 0.995 seldom does', () => {
    expect(losses(0.995).share).toBeLessThan(0.01);
  });
});

describe('the bound', () => {
  test('takes 75 unchanged reviews in a row to reach 95%', () => {
    expect(moreNeeded({ right: 0, wrong: 0 }, BOUND)).toBe(75);
    expect([74, 75].map((right) => lowerBound({ right, wrong: 0 }))).toEqual([0.949, 0.95]);
    expect(lowerBound({ right: 0, wrong: 0 })).toBe(0);
  });

  test('lies below the share seen, falls with a mistake, and agrees with what is still needed', () => {
    const random = seeded(1);
    for (let round = 0; round < 300; round++) {
      const count = { right: Math.ceil(10 ** (random() * 6)), wrong: Math.floor(10 ** (random() * 4)) - 1 };
      expect(lowerBound(count)).toBeLessThan(count.right / (count.right + count.wrong));
      expect(lowerBound({ ...count, wrong: count.wrong + 1 })).toBeLessThanOrEqual(lowerBound(count));
      const more = moreNeeded(count, BOUND);
      expect(lowerBound({ ...count, right: count.right + more })).toBeGreaterThanOrEqual(BOUND);
      if (more > 0) expect(lowerBound({ ...count, right: count.right + more - 1 })).toBeLessThan(BOUND);
    }
  });
});

test('three wrong checks in a row are a fall however good the past was, and two are not', () => {
  const past = Array<boolean>(500).fill(true);
  expect(fallIn([...past, false, false], BOUND)).toBeUndefined();
  expect(fallIn([...past, false, false, false, true], BOUND)).toEqual({ checks: 3, wrong: 3 });
});
