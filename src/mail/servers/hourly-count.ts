// The replies of a mailbox's last hour, counted by the minute in its gate.
import { MINUTE_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { limitsOf, type Mailbox } from '../mailbox.js';

/** The replies of one minute, which count until an hour after its end. */
export interface Minute {
  until: Date;
  count: number;
}

/** The `until` of the minute that a time lies in, as an expression for MongoDB. */
export const countsUntil = (date: string): object => ({
  $add: [{ $dateTrunc: { date, unit: 'minute' } }, 61 * MINUTE_MS],
});

const minutes = (cond: object): object => ({ $filter: { input: { $ifNull: ['$sent', []] }, cond } });
const until = countsUntil('$$NOW');
const soFar = { $sum: { $map: { input: minutes({ $eq: ['$$this.until', until] }), in: '$$this.count' } } };

export const STILL_COUNTED = minutes({ $gt: ['$$this.until', '$$NOW'] });

/** The present minute comes last. */
export const COUNTED_ONCE_MORE = {
  $concatArrays: [minutes({ $ne: ['$$this.until', until] }), [{ until, count: { $add: [soFar, 1] } }]],
};

export function hourlyRefusal(mailbox: Mailbox, sent: Minute[]): MeshflowError | undefined {
  const { perHour } = limitsOf(mailbox);
  if (sent.reduce((sum, { count }) => sum + count, 0) < perHour) return undefined;
  // Looked at again each minute, since the limit may be raised or an attempt retracted.
  const retryAfterMs = Math.max(1000, Math.min(MINUTE_MS, ...sent.map((minute) => +minute.until - Date.now())));
  const problem = `${mailbox.path} has sent its ${perHour} replies for this hour.`;
  return new MeshflowError('rate_limited', problem, { retryAfterMs });
}
