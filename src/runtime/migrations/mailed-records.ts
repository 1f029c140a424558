import type { Collection, Db } from 'mongodb';
import { markOf } from '../../mesh/access/senders.js';
import type { MeshNode } from '../../mesh/node.js';
import { pathKey } from '../../mesh/paths.js';
import type { LiveDocument, VersionDocument } from '../../mesh/storage/collections.js';
import { toDocument } from '../../mesh/storage/node-document.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Migration } from './migrate.js';

const BATCH = 200;
/** No sender has this address, so what an erased one's mail wrote is for staff alone. */
const ERASED = 'erased';

/** A record at one of the paths that it has had. Moving and restoring keep its `createdDate` and `createdBy`. */
interface Mailed extends Pick<MeshNode, 'createdDate' | 'createdBy'> {
  key: string;
  mailedBy: string;
}

/** 0.1.0 did not note on a record whose mail created it. Its first version names the run, and that the sender. */
export const mailedRecords: Migration = {
  name: 'mailed-records',
  async run({ db }) {
    const versions = db.collection<VersionDocument>('versions');
    let batch: VersionDocument[] = [];
    for await (const creation of versions.find({ operation: 'create', runId: { $exists: true } }, { hint: '_id_' })) {
      if (batch.push(creation) < BATCH) continue;
      await markAll(db, batch);
      batch = [];
    }
    await markAll(db, batch);
  },
};

async function markAll(db: Db, creations: VersionDocument[]): Promise<void> {
  const seen = new Set<string>();
  const isNews = (record: Mailed): boolean => seen.size < seen.add(`${record.key} ${record.createdDate}`).size;
  for (let records = await mailedAmong(db, creations); records.length > 0;) {
    await markNodes(db.collection('nodes', { ignoreUndefined: true }), records);
    records = (await markVersions(db.collection('versions'), records)).filter(isNews);
  }
}

async function mailedAmong(db: Db, creations: VersionDocument[]): Promise<Mailed[]> {
  const ids = [...new Set(creations.flatMap(({ runId }) => runId ?? []))];
  const runs = db.collection<RunRecord>('runs').find({ _id: { $in: ids } }, { projection: { caller: 1, kind: 1 } });
  const byId = new Map((await runs.toArray()).map((run) => [run._id, run]));
  return creations.flatMap((creation) => {
    const run = byId.get(creation.runId ?? '');
    if (run?.caller.userId !== creation.changedBy) return [];
    // An erased run has kept only its user, which for mail is the path of a mailbox.
    const isErased = run.kind === 'mail' || run.caller.userId.includes('/');
    const sender = run.caller.confinement?.sender ?? (isErased ? ERASED : undefined);
    const { path, createdDate, createdBy } = JSON.parse(creation.node) as MeshNode;
    return sender === undefined ? [] : [{ key: pathKey(path), createdDate, createdBy, mailedBy: markOf(sender) }];
  });
}

function marked(json: string, records: Mailed[]): (Mailed & { node: MeshNode }) | undefined {
  const node = JSON.parse(json) as MeshNode;
  const path = pathKey(node.path);
  const record = records.find(
    ({ key, createdDate, createdBy }) =>
      key === path && createdDate === node.createdDate && createdBy === node.createdBy,
  );
  return record && { ...record, node: { ...node, mailedBy: record.mailedBy } };
}

async function markNodes(nodes: Collection<LiveDocument>, records: Mailed[]): Promise<void> {
  const stored = await nodes
    .find({ _id: { $in: records.map(({ key }) => key) } }, { projection: { json: 1 } })
    .toArray();
  const updates = stored.flatMap(({ _id, json }) => {
    const record = marked(json, records);
    return record ? [{ updateOne: { filter: { _id }, update: { $set: toDocument(record.node) } } }] : [];
  });
  if (updates.length > 0) await nodes.bulkWrite(updates);
}

/** Returns the records at the paths that they were moved to. */
async function markVersions(versions: Collection<VersionDocument>, records: Mailed[]): Promise<Mailed[]> {
  const $or = records.map(({ key }) => ({ _id: { $gt: `${key} `, $lt: `${key}!` } }));
  const moved: Mailed[] = [];
  const updates = [];
  for await (const { _id, node, movedTo } of versions.find({ $or }, { hint: '_id_' })) {
    const record = marked(node, records);
    if (!record) continue;
    if (movedTo) moved.push({ ...record, key: pathKey(movedTo) });
    updates.push({ updateOne: { filter: { _id }, update: { $set: { node: JSON.stringify(record.node) } } } });
    if (updates.length === BATCH) await versions.bulkWrite(updates.splice(0));
  }
  if (updates.length > 0) await versions.bulkWrite(updates);
  return moved;
}
