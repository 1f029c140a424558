import DataLoader from 'dataloader';
import type { Document } from 'mongodb';
import { META, type Collections, type LiveDocument, type MetaDocument } from './collections.js';

const MAX_BATCH = 100;
/** No key of a node is empty. */
const EPOCHS = '';

export interface FirstRead {
  meta(): Promise<MetaDocument | undefined>;
  node(key: string): Promise<LiveDocument | undefined>;
}

/**
 * Most calls begin with the epochs and a few nodes. All that is asked for in one turn of the event loop shares one
 * command. Nothing is kept and a batch leaves after its last member has asked, so each is as fresh as a read of its own.
 */
export function firstRead({ meta, nodes }: Collections, projection: Document): FirstRead {
  function find(keys: string[], withEpochs: boolean): Promise<Document[]> {
    const filter = { _id: keys.length === 1 ? keys[0] : { $in: keys } };
    if (!withEpochs) return nodes.find(filter, { projection }).toArray();
    if (keys.length === 0) return meta.find(META).toArray();
    const $unionWith = { coll: nodes.collectionName, pipeline: [{ $match: filter }, { $project: projection }] };
    return meta.aggregate([{ $match: META }, { $unionWith }]).toArray();
  }

  async function read(ids: readonly string[]): Promise<(Document | undefined)[]> {
    const found = await find([...new Set(ids)].filter(Boolean), ids.includes(EPOCHS));
    const documents = new Map(
      found.map((document) => ['json' in document ? (document._id as string) : EPOCHS, document]),
    );
    return ids.map((id) => documents.get(id));
  }

  const loader = new DataLoader(read, { cache: false, maxBatchSize: MAX_BATCH, batchScheduleFn: setImmediate });
  return {
    meta: () => loader.load(EPOCHS) as Promise<MetaDocument | undefined>,
    node: async (key) => (key === EPOCHS ? undefined : ((await loader.load(key)) as LiveDocument | undefined)),
  };
}
