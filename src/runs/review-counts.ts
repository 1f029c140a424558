import type { Db } from 'mongodb';
import { DAY_MS } from '../common/durations.js';
import type { RunRecord } from './run-record.js';

const VERDICTS = ['confirmed', 'corrected', 'refused'] as const;

export async function openReviews(db: Db): Promise<{ count: number; oldestSeconds: number }> {
  const runs = db.collection<RunRecord>('runs');
  const [count, oldest] = await Promise.all([
    runs.countDocuments({ review: 'open' }),
    runs.findOne({ review: 'open' }, { sort: { order: 1 }, projection: { createdAt: 1 } }),
  ]);
  return { count, oldestSeconds: oldest ? (Date.now() - oldest.createdAt.getTime()) / 1000 : 0 };
}

/** Of the runs that began in the last 24 hours. */
export async function countVerdicts(db: Db): Promise<Record<string, number>> {
  const order = { $gte: (Date.now() - DAY_MS) * 1000 };
  const counts = VERDICTS.map(
    async (review) => [review, await db.collection<RunRecord>('runs').countDocuments({ review, order })] as const,
  );
  return Object.fromEntries(await Promise.all(counts));
}
