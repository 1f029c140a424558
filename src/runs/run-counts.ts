import type { Collection, Db } from 'mongodb';
import { DAY_MS } from '../common/durations.js';
import type { RunRecord } from './run-record.js';

const VERDICTS = ['confirmed', 'corrected', 'refused'] as const;

const runsIn = (db: Db): Collection<RunRecord> => db.collection('runs');

export function countHeldUp(db: Db): Promise<number> {
  return runsIn(db).countDocuments({ needsPerson: true, status: 'running' });
}

export function countOpenReviews(db: Db): Promise<number> {
  return runsIn(db).countDocuments({ review: 'open' });
}

export async function oldestReviewSeconds(db: Db): Promise<number> {
  const oldest = await runsIn(db).findOne({ review: 'open' }, { sort: { order: 1 }, projection: { createdAt: 1 } });
  return oldest ? (Date.now() - oldest.createdAt.getTime()) / 1000 : 0;
}

/** Of the runs that began in the last 24 hours. */
export async function countVerdicts(db: Db): Promise<Record<string, number>> {
  const order = { $gte: (Date.now() - DAY_MS) * 1000 };
  const counts = VERDICTS.map(async (review) => [review, await runsIn(db).countDocuments({ review, order })] as const);
  return Object.fromEntries(await Promise.all(counts));
}
