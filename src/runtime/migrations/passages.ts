import { markDue, passageCollections } from '../../mesh/storage/passage-records.js';
import { isSearched, pageTextOf } from '../../mesh/storage/has-passages.js';
import type { FileDocument } from '../../mesh/storage/collections.js';
import { fromDocument, NODE_ONLY, type NodeDocument } from '../../mesh/storage/node-document.js';
import type { Migration } from './migrate.js';

const KEYS_AT_ONCE = 200;

/** Queues the pages and files that are there already. They are indexed in the background, and twice does no harm. */
export const passages: Migration = {
  name: 'passages',
  async run({ db }) {
    const [records, keys] = [passageCollections(db), [] as string[]];
    const queue = async (key: string): Promise<void> => {
      if (keys.push(key) >= KEYS_AT_ONCE) await markDue(records, keys.splice(0));
    };
    for await (const node of db.collection<NodeDocument>('nodes').find({}, { projection: NODE_ONLY })) {
      if (pageTextOf(fromDocument(node))) await queue(node._id);
    }
    const files = db.collection<FileDocument>('files').find({ until: { $exists: false } }, { projection: { data: 0 } });
    for await (const file of files) if (isSearched(file)) await queue(file.key);
    await markDue(records, keys);
  },
};
