import DataLoader from 'dataloader';
import type { Collection, Document, Filter, WithId } from 'mongodb';

const MAX_BATCH = 100;

export type ById<Stored> = (id: string) => Promise<WithId<Stored> | undefined>;

/**
 * Reads by id. Those asked for in one turn of the event loop share a round trip, which costs more than the read itself.
 * Nothing is kept and a batch leaves after its last member has asked, so each is as fresh as a read of its own.
 */
export function byId<Stored extends { _id: string }>(
  collection: Collection<Stored>,
  projection?: Document,
): ById<Stored> {
  async function read(ids: readonly string[]): Promise<(WithId<Stored> | undefined)[]> {
    const distinct = [...new Set(ids)];
    const filter = { _id: distinct.length === 1 ? distinct[0] : { $in: distinct } } as Filter<Stored>;
    const found = await collection.find(filter, { projection }).toArray();
    const documents = new Map<string, WithId<Stored>>(found.map((document) => [document._id, document]));
    return ids.map((id) => documents.get(id));
  }
  const loader = new DataLoader(read, { cache: false, maxBatchSize: MAX_BATCH, batchScheduleFn: setImmediate });
  return (id) => loader.load(id);
}
