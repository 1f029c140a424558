import type { Collection } from 'mongodb';
import { fromDocument, type NodeDocument } from '../../mesh/storage/node-document.js';
import { searchFormOf } from '../../mesh/storage/search-form.js';
import { BATCH_BYTES, BATCH_SIZE } from '../../mesh/storage/storage.js';
import type { Migration } from './migrate.js';

const PROGRESS = { _id: 'search-keys' };

/**
 * Works out every node's search form again. 0.1.0 kept more and longer keys, and a value only as it was spelled, so
 * `A-1 ` would not be found as the holder of `A-1`. Its claims stay: they settle only writes at the same moment.
 */
export const searchKeys: Migration = {
  name: 'search-keys',
  async run({ db, logger }) {
    const progress = db.collection<{ _id: string; after: string }>('format');
    let after = (await progress.findOne(PROGRESS))?.after ?? '';
    for (let last; (last = await rekeyBatch(db.collection('nodes'), after)); after = last) {
      await progress.updateOne(PROGRESS, { $set: { after: last } }, { upsert: true });
      logger.debug({ after: last }, 'Indexing the stored nodes again');
    }
    await progress.deleteOne(PROGRESS);
  },
};

/** Gives the last key that is done, or nothing at the end. */
async function rekeyBatch(nodes: Collection<NodeDocument>, after: string): Promise<string | undefined> {
  const options = { projection: { json: 1, version: 1 }, sort: { _id: 1 }, limit: BATCH_SIZE } as const;
  const updates = [];
  let bytes = 0;
  for await (const { _id, version, json } of nodes.find({ _id: { $gt: after } }, options)) {
    updates.push({ updateOne: { filter: { _id, version }, update: { $set: searchFormOf(fromDocument({ json })) } } });
    bytes += json.length;
    if (bytes > BATCH_BYTES) break;
  }
  if (updates.length > 0) await nodes.bulkWrite(updates);
  return updates.at(-1)?.updateOne.filter._id;
}
