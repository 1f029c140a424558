// The one exception to a history that never changes: taking a person out of it.
import type { MeshNode } from '../node.js';
import { indexAnew, markDue } from './passage-records.js';
import { pathKey } from '../paths.js';
import { META, type Collections } from './collections.js';
import { ofKey } from './history.js';
import { fromDocument, toDocument } from './node-document.js';
import type { Database } from './transaction.js';

/** The latest state with such text of each node that has ever held it. It reads the whole history. */
export async function nodesHolding({ versions }: Collections, pattern: RegExp): Promise<MeshNode[]> {
  const found = new Map<string, MeshNode>();
  for await (const document of versions.find({ node: pattern }, { sort: { _id: 1 }, projection: { node: 1 } })) {
    const node = fromDocument({ json: document.node });
    found.set(pathKey(node.path), node);
  }
  return [...found.values()];
}

/** Changes a node and all its versions in place, in one transaction. */
export async function rewriteNode(
  { client, collections }: Database,
  path: string,
  change: (node: MeshNode) => MeshNode,
): Promise<void> {
  const { nodes, versions, meta, passages } = collections;
  const key = pathKey(path);
  await client.withSession((session) =>
    session.withTransaction(async () => {
      for await (const { _id, node } of versions.find(ofKey(key), { session })) {
        const changed = JSON.stringify(change(fromDocument({ json: node })));
        if (changed !== node) await versions.updateOne({ _id }, { $set: { node: changed } }, { session });
      }
      const live = await nodes.findOne({ _id: key }, { session });
      if (!live) return;
      // Its claims go, since they may be on the old values. Those that it still has are found by search.
      const { moment, cached, uncheckedBy, json } = live;
      const document = { ...toDocument(change(fromDocument({ json }))), moment, cached, uncheckedBy };
      await nodes.replaceOne({ _id: key }, document, { session });
      await meta.updateOne(META, { $inc: { residentEpoch: 1 } }, { session });
      await markDue(passages, [key], session);
    }),
  );
  await indexAnew(passages, [key]);
}
