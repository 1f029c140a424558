import { MongoServerError, type ClientSession, type MongoClient } from 'mongodb';
import { isHome } from '../access/rights.js';
import type { MeshNode } from '../node.js';
import { pathKey } from '../paths.js';
import { isOfType, type BuiltIns } from '../types/type-set.js';
import { META, type Collections, type LiveDocument, type VersionDocument } from './collections.js';
import { toVersionDocument } from './history.js';
import { toDocument } from './node-document.js';
import { Outdated, type Commit, type Write } from './storage.js';

const DUPLICATE_KEY = 11000;
const SOURCES_OF_RIGHTS = ['AccessAssignment', 'PartitionAccessPolicy', 'GroupMembership'];

export function cacheOf(node: MeshNode): LiveDocument['cached'] {
  if (isOfType(node, 'NodeType')) return 'type';
  return isHome(node) || SOURCES_OF_RIGHTS.some((id) => isOfType(node, id)) ? 'access' : undefined;
}

export function asOutdated(error: unknown): unknown {
  return error instanceof MongoServerError && error.code === DUPLICATE_KEY ? new Outdated() : error;
}

export interface Database {
  client: MongoClient;
  collections: Collections;
  builtIns: BuiltIns;
}

/** Stores a commit in one transaction. Each part costs a round trip only if the commit has something for it. */
export async function storeCommit({ client, collections, builtIns }: Database, commit: Commit): Promise<void> {
  const versions = commit.writes.map((write) => ({
    ...toVersionDocument(write),
    operationId: commit.operationId,
    rule: ruleKind(write, builtIns),
  }));
  const store = async (session: ClientSession): Promise<void> => {
    await storeProgress(collections, commit, session);
    // A version's id is taken if anyone else has written the node since it was read.
    if (versions.length > 0) await collections.versions.insertMany(versions, { session });
    await storeNodes(collections, commit, session);
    await storeFiles(collections, commit, session);
    await outdateCaches(collections, commit, session);
  };
  try {
    await client.withSession((session) => session.withTransaction(store, { writeConcern: { w: 'majority' } }));
  } catch (error) {
    throw asOutdated(error);
  }
}

function statesOf({ before, version }: Write): MeshNode[] {
  return before ? [before.node, version.node] : [version.node];
}

function ruleKind(write: Write, builtIns: BuiltIns): VersionDocument['rule'] {
  if (statesOf(write).some((node) => isOfType(node, 'NodeType'))) return 'type';
  return statesOf(write).some((node) => builtIns.find(node.nodeType)?.isRule) ? 'other' : undefined;
}

async function storeProgress({ operations, jobs }: Collections, commit: Commit, session: ClientSession): Promise<void> {
  const { operationId, receipt, job } = commit;
  if (operationId && receipt) {
    await operations.insertOne({ _id: operationId, receipt: JSON.stringify(receipt) }, { session });
  }
  if (job?.before) {
    const { deletedCount } = await jobs.deleteOne({ _id: job.before.id, after: job.before.after }, { session });
    if (deletedCount === 0) throw new Outdated();
  }
  if (job?.after) await jobs.insertOne({ _id: job.after.id, ...job.after }, { session });
}

async function storeNodes({ nodes }: Collections, { writes }: Commit, session: ClientSession): Promise<void> {
  const keys = writes
    .filter(({ version }) => version.operation === 'delete')
    .map(({ version }) => pathKey(version.path));
  // Deletions go first: a moved node gives up its claims before it takes them again.
  if (keys.length > 0) await nodes.deleteMany({ _id: { $in: keys } }, { session });
  const saves = writes
    .filter(({ version }) => version.operation !== 'delete')
    .map(({ before, version: { node, moment }, claims }) => {
      const document = {
        ...toDocument(node),
        moment,
        cached: cacheOf(node),
        claims: claims?.length ? claims : undefined,
      };
      return before
        ? { replaceOne: { filter: { _id: document._id }, replacement: document } }
        : { insertOne: { document } };
    });
  if (saves.length === 0) return;
  const { insertedCount, matchedCount } = await nodes.bulkWrite(saves, { session, ordered: false });
  if (insertedCount + matchedCount < saves.length) throw new Outdated();
}

async function storeFiles({ files, looseBlobs }: Collections, commit: Commit, session: ClientSession): Promise<void> {
  const { writes, attachments, moment } = commit;
  const deleted = writes.filter(({ version }) => version.operation === 'delete');
  const ended = [
    ...(deleted.length > 0 ? [{ key: { $in: deleted.map(({ version }) => pathKey(version.path)) } }] : []),
    ...attachments.map(({ key, file }) => ({ key, name: file.name })),
  ];
  if (ended.length === 0) return;
  await files.updateMany({ $or: ended, until: { $exists: false } }, { $set: { until: moment } }, { session });
  if (attachments.length === 0) return;
  const documents = attachments.map(({ key, file }) => ({ ...file, key, from: moment }));
  await files.insertMany(documents, { session });
  await looseBlobs.deleteMany({ _id: { $in: documents.map(({ blobId }) => blobId) } }, { session });
}

async function outdateCaches({ meta }: Collections, { writes, moment }: Commit, session: ClientSession): Promise<void> {
  const caches = new Set(writes.flatMap(statesOf).map(cacheOf));
  if (!caches.has('type') && !caches.has('access')) return;
  const $inc = { typeEpoch: Number(caches.has('type')), accessEpoch: Number(caches.has('access')) };
  await meta.updateOne(META, { $inc, $max: { typesChangedAt: caches.has('type') ? moment : 0 } }, { session });
}
