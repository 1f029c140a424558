import type { Moment } from '../node.js';

let latest: Moment = 0;

/** The wall clock, but always later than its last answer and than `after`, which another process may have given. */
export function nextMoment(after: Moment = 0): Moment {
  latest = Math.max(Date.now() * 1000, latest + 1, after + 1);
  return latest;
}

export function dateOf(moment: Moment): Date {
  return new Date(Math.floor(moment / 1000));
}
