import type { Collection, Db } from 'mongodb';
import { DAY_MS } from '../common/durations.js';
import { ON_DESK, OPEN, type RunCollection } from './run-record.js';

const KEPT_MS = 30 * DAY_MS;
const BATCH = 1_000;

/** The receipts of writes, and the ledgers of budgets. The id of a run's own begins with the run's. */
export const EXPIRING = ['operations', 'ledgers'];

/** Both serve only a repetition. Those of a run that can still go on are kept for it. */
export async function expireBookkeeping(db: Db, runs: RunCollection): Promise<void> {
  for (const name of EXPIRING) while ((await expireSome(db.collection(name), runs)) === BATCH);
}

async function expireSome(collection: Collection<{ _id: string; usedAt: Date }>, runs: RunCollection): Promise<number> {
  const old = { usedAt: { $lt: new Date(Date.now() - KEPT_MS) } };
  const ids = (await collection.find(old, { projection: { _id: 1 }, limit: BATCH }).toArray()).map(({ _id }) => _id);
  if (ids.length === 0) return 0;
  const runOf = (id: string): string => id.split('/', 1)[0] ?? '';
  const unfinished = { $or: [OPEN, ON_DESK] };
  const needed = new Set(await runs.distinct('_id', { _id: { $in: ids.map(runOf) }, ...unfinished }));
  await collection.updateMany(
    { _id: { $in: ids.filter((id) => needed.has(runOf(id))) } },
    { $set: { usedAt: new Date() } },
  );
  await collection.deleteMany({ _id: { $in: ids }, ...old });
  return ids.length;
}
