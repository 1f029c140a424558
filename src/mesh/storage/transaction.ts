import type { ClientSession, MongoClient } from 'mongodb';
import { isHome } from '../rights/people.js';
import type { MeshNode } from '../node.js';
import { markDue } from './passage-records.js';
import { isSearched, pageTextOf } from './has-passages.js';
import { pathKey } from '../paths.js';
import { isOfType } from '../type-name.js';
import type { BuiltIns } from '../types/type-set.js';
import { abortAbandoned } from './abandoned.js';
import { META, type Collections, type LiveDocument, type VersionDocument } from './collections.js';
import { isDuplicateKey } from '../../common/mongodb/duplicate-key.js';
import { toVersionDocument } from './history.js';
import { toDocument } from './node-document.js';
import { keysLosingFiles, Outdated, type Commit, type Write } from './storage.js';
import { holdInherited, markedAsRead, marksAre } from './unchecked.js';

const LOOK_FOR_ABANDONED_EVERY_MS = 1_000;
const SOURCES_OF_RIGHTS = ['AccessAssignment', 'PartitionAccessPolicy', 'GroupMembership'];

export function cacheOf(node: MeshNode): LiveDocument['cached'] {
  if (isOfType(node, 'NodeType')) return 'type';
  return isHome(node) || SOURCES_OF_RIGHTS.some((id) => isOfType(node, id)) ? 'access' : undefined;
}

export function asOutdated(error: unknown): unknown {
  return isDuplicateKey(error) ? new Outdated() : error;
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
  let blockedSince: number | undefined;
  // The driver calls this again for as long as another transaction holds a lock that it needs.
  const store = async (session: ClientSession): Promise<void> => {
    blockedSince ??= Date.now();
    if (Date.now() - blockedSince > LOOK_FOR_ABANDONED_EVERY_MS) {
      blockedSince = undefined;
      // Where this is not allowed, MongoDB's own time limit frees the lock.
      await abortAbandoned(client).catch(() => undefined);
    }
    await commit.alongside?.(session);
    await storeProgress(collections, commit, session);
    // A version's id is taken if anyone else has written the node since it was read.
    await storeVersions(collections, versions, session);
    await holdInherited(collections, commit.writes, session);
    await storeNodes(collections, commit, session);
    const refiled = await storeFiles(collections, commit, session);
    await markDue(collections.passages, [...refiled, ...keysOfPages(commit)], session);
    await storeTenancies(collections, commit, session);
    await outdateCaches({ collections, builtIns }, commit, session);
  };
  try {
    await client.withSession((session) => session.withTransaction(store, { writeConcern: { w: 'majority' } }));
  } catch (error) {
    throw asOutdated(error);
  }
}

export function statesOf({ before, version }: Write): MeshNode[] {
  return before ? [before.node, version.node] : [version.node];
}

function ruleKind(write: Write, builtIns: BuiltIns): VersionDocument['rule'] {
  if (statesOf(write).some((node) => isOfType(node, 'NodeType'))) return 'type';
  return statesOf(write).some((node) => builtIns.find(node.nodeType)?.isRule) ? 'other' : undefined;
}

async function storeProgress({ operations, jobs }: Collections, commit: Commit, session: ClientSession): Promise<void> {
  const { operationId, receipt, job } = commit;
  if (operationId && receipt) {
    await operations.insertOne({ _id: operationId, receipt: JSON.stringify(receipt), usedAt: new Date() }, { session });
  }
  if (job?.before) {
    const { deletedCount } = await jobs.deleteOne({ _id: job.before.id, after: job.before.after }, { session });
    if (deletedCount === 0) throw new Outdated();
  }
  if (job?.after) await jobs.insertOne({ _id: job.after.id, ...job.after }, { session });
}

/** Here and in `storeNodes` a lone write avoids the driver's bulk API, which costs about a round trip of its own. */
async function storeVersions({ versions }: Collections, all: VersionDocument[], session: ClientSession): Promise<void> {
  if (all.length > 1) await versions.insertMany(all, { session });
  else if (all[0]) await versions.insertOne(all[0], { session });
}

async function storeNodes({ nodes }: Collections, { writes }: Commit, session: ClientSession): Promise<void> {
  // Deletions go first: a moved node gives up its claims before it takes them again.
  const deleted = writes
    .filter(({ version }) => version.operation === 'delete')
    .map(({ before, version }) => ({ id: pathKey(version.path), uncheckedBy: before?.uncheckedBy }));
  if (deleted.length > 0) {
    const { deletedCount } = await nodes.deleteMany(markedAsRead(deleted), { session, hint: '_id_' });
    if (deletedCount < deleted.length) throw new Outdated();
  }
  const saves = writes
    .filter(({ version }) => version.operation !== 'delete')
    .map((write) => ({
      isNew: !write.before,
      filter: { _id: pathKey(write.version.path), uncheckedBy: marksAre(write.before?.uncheckedBy) },
      document: toLiveDocument(write),
    }));
  const [first, second] = saves;
  if (!first) return;
  if (first.isNew && !second) {
    await nodes.insertOne(first.document, { session });
    return;
  }
  const operations = saves.map(({ isNew, filter, document }) =>
    isNew ? { insertOne: { document } } : { replaceOne: { filter, replacement: document, hint: '_id_' } },
  );
  const { matchedCount } = second
    ? await nodes.bulkWrite(operations, { session, ordered: false })
    : await nodes.replaceOne(first.filter, first.document, { session, hint: '_id_' });
  // Neither an erasure nor a change of marks leaves a version to collide with.
  if (matchedCount < saves.filter(({ isNew }) => !isNew).length) throw new Outdated();
}

function toLiveDocument({ version: { node, moment }, claims, uncheckedBy }: Write): LiveDocument {
  return {
    ...toDocument(node),
    moment,
    cached: cacheOf(node),
    claims: claims?.length ? claims : undefined,
    uncheckedBy,
  };
}

/** Gives the keys at which other files may be searched now. */
async function storeFiles(
  { files, looseBlobs }: Collections,
  commit: Commit,
  session: ClientSession,
): Promise<string[]> {
  const { writes, attachments, detached, moment } = commit;
  const emptied = keysLosingFiles(writes);
  const created = new Set(writes.flatMap(({ before, version }) => (before ? [] : pathKey(version.path))));
  const ended = [
    ...(emptied.length > 0 ? [{ key: { $in: emptied } }] : []),
    ...(detached ?? []),
    ...attachments.flatMap(({ key, file }) => (created.has(key) ? [] : { key, name: file.name })),
  ];
  const keys = attachments.flatMap(({ key, file }) => (isSearched(file) ? key : []));
  if (ended.length > 0) {
    const standing = { $or: ended, until: { $exists: false } };
    const { modifiedCount } = await files.updateMany(standing, { $set: { until: moment } }, { session });
    if (modifiedCount > 0) keys.push(...ended.flatMap(({ key }) => (typeof key === 'string' ? key : key.$in)));
  }
  if (attachments.length === 0) return keys;
  const documents = attachments.map(({ key, file }) => ({ ...file, key, from: moment }));
  await files.insertMany(documents, { session });
  const uploaded = documents.filter(({ isSmall }) => !isSmall).map(({ blobId }) => blobId);
  if (uploaded.length > 0) await looseBlobs.deleteMany({ _id: { $in: uploaded } }, { session });
  return keys;
}

function keysOfPages({ writes }: Commit): string[] {
  return writes.filter((write) => statesOf(write).some(pageTextOf)).map(({ version }) => pathKey(version.path));
}

async function storeTenancies({ tenancies }: Collections, commit: Commit, session: ClientSession): Promise<void> {
  const { writes, moment } = commit;
  for (const { before, version } of writes) {
    const wasHome = before !== undefined && isHome(before.node);
    if (wasHome === (version.operation !== 'delete' && isHome(version.node))) continue;
    const update = wasHome
      ? { $push: { departures: moment }, $max: { since: moment + 1 } }
      : { $max: { since: moment } };
    await tenancies.updateOne({ _id: pathKey(version.path) }, update, { session, upsert: true });
  }
}

async function outdateCaches(
  { collections, builtIns }: Omit<Database, 'client'>,
  { writes, moment }: Commit,
  session: ClientSession,
): Promise<void> {
  const states = writes.flatMap(statesOf);
  const types = states.some((node) => cacheOf(node) === 'type');
  const access = states.some((node) => cacheOf(node) === 'access');
  const residents = states.some((node) => builtIns.find(node.nodeType)?.isResident);
  if (!types && !access && !residents) return;
  const $inc = { typeEpoch: Number(types), accessEpoch: Number(access), residentEpoch: Number(residents) };
  const $max = { typesChangedAt: types ? moment : 0, residentsChangedAt: residents ? moment : 0 };
  await collections.meta.updateOne(META, { $inc, $max }, { session });
}
