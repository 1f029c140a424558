import { dropPassages, indexAnew, markDue, prefixWithin } from './passage-records.js';
import { pathKey } from '../paths.js';
import type { Blobs } from './blobs.js';
import { inSubtree, META } from './collections.js';
import { ofKey } from './history.js';
import type { Database } from './transaction.js';

/** Removes a subtree and every trace of it. Each step can be repeated, so a second call finishes an interrupted one. */
export async function eraseSubtree(
  { collections }: Database,
  blobs: Blobs,
  path: string,
  { keepsCopies = false } = {},
): Promise<void> {
  const { nodes, versions, files, operations, meta, passages } = collections;
  const key = pathKey(path);
  const mine = inSubtree('_id', key);

  const blobIds = await files.distinct('blobId', inSubtree('key', key));
  await blobs.loosen(blobIds);
  // The copies go first, since only the subtree's own files lead to them.
  const copies = { $nor: [inSubtree('key', key)] };
  if (!keepsCopies) {
    const copied = { blobId: { $in: blobIds }, ...copies };
    const found = await files.find(copied, { projection: { key: 1, name: 1 } }).toArray();
    // A version names the files that it ended, and a name may be a person's.
    for (const { key: holder, name } of found) {
      await versions.updateMany({ ...ofKey(holder), 'files.name': name }, { $pull: { files: { name } } });
    }
    const holders = [...new Set(found.map((copy) => copy.key))];
    await markDue(passages, holders);
    await files.deleteMany(copied);
    await indexAnew(passages, holders);
  }
  for await (const { blobId, data } of keepsCopies
    ? files.find({ ...inSubtree('key', key), data: { $exists: true } })
    : []) {
    // The bytes of a small file lie in one of its documents.
    await files.updateOne({ blobId, ...copies }, { $set: { data } });
  }
  await files.deleteMany(inSubtree('key', key));
  await blobs.discard(blobIds);

  const operationIds = await versions.distinct('operationId', mine);
  await operations.deleteMany({ _id: { $in: operationIds.filter((id) => id !== undefined) } });
  await nodes.deleteMany(mine);
  await dropPassages(passages, [prefixWithin(key)]);
  await meta.updateOne(META, { $inc: { typeEpoch: 1, accessEpoch: 1, residentEpoch: 1 } });
  await versions.deleteMany(mine);
}
