import { randomUUID } from 'node:crypto';
import type { Collection, Filter, UpdateFilter } from 'mongodb';

const HOLD_MS = 9_000;

/** Says that one process is working on the document, for a while. */
export interface Claimable {
  claim?: string;
  claimedUntil?: Date;
}

type Claimed = Claimable & { _id: string };

/**
 * Takes documents that no other process is working on, and holds them for as long as `work` takes. After a crash or a
 * failure they are free again within seconds. False if there were none.
 */
export async function withClaim<Document extends Claimed>(
  typed: Collection<Document>,
  wanted: { filter: Filter<Document>; limit: number; sort?: Record<string, 1 | -1> },
  work: (documents: Document[]) => Promise<void>,
): Promise<boolean> {
  const collection = typed as unknown as Collection<Claimed>;
  const { filter, ...options } = wanted;
  const free = { ...(filter as Filter<Claimed>), claimedUntil: { $not: { $gt: new Date() } } };
  const ids = await collection
    .find(free, { ...options, projection: { _id: 1 } })
    .map(({ _id }) => _id)
    .toArray();
  if (ids.length === 0) return false;

  const mine = { _id: { $in: ids }, claim: randomUUID() };
  const hold = (): UpdateFilter<Claimed> => ({
    $set: { claim: mine.claim, claimedUntil: new Date(Date.now() + HOLD_MS) },
  });
  await collection.updateMany({ ...free, _id: mine._id }, hold(), { writeConcern: { w: 1 } });
  const renewing = setInterval(() => void collection.updateMany(mine, hold()).catch(() => undefined), HOLD_MS / 3);
  try {
    const documents = await collection.find<Document>(mine).toArray();
    if (documents.length > 0) await work(documents);
    return true;
  } finally {
    clearInterval(renewing);
  }
}

export const RELEASED = { claim: '', claimedUntil: '' } as const;
