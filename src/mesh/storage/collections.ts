import { MongoServerError, type Collection, type Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import type { Tenancy } from '../rights/people.js';
import type { FileChange, Moment, NodeRef, Operation } from '../node.js';
import { createPassageIndexes, passageCollections, type PassageCollections } from './passage-records.js';
import { NODE_INDEXES, UNCHECKED_INDEX, type NodeDocument } from './node-document.js';
import { having } from '../../common/mongodb/partial-index.js';
import type { AssignedNumber, FileRef, Job } from './storage.js';

/** Raise it when a release stores something that the one before would misread. */
export const FORMAT_VERSION = 2;

export interface LiveDocument extends NodeDocument {
  moment: Moment;
  /** Marks the nodes that every process keeps in memory. */
  cached?: 'type' | 'access';
  claims?: string[];
}

export interface VersionDocument {
  /** The key, a space and the padded version, so that the history of a node or a subtree is a range. */
  _id: string;
  version: number;
  operation: Operation;
  moment: Moment;
  /** JSON text, in which any key is safe. */
  node: string;
  changedBy: string;
  runId?: string;
  operationId?: string;
  rule?: 'type' | 'other';
  /** The moment of the state that this version ended, and the order of magnitude of how long that had lasted. */
  replaces?: Moment;
  span?: number;
  movedTo?: string;
  movedFrom?: NodeRef;
  restores?: number;
  files?: FileChange[];
  number?: AssignedNumber;
  /** On a deletion: the marks that the node gets back if it is restored. */
  uncheckedBy?: string[];
}

export interface FileDocument extends FileRef {
  key: string;
  from: Moment;
  /** Set when the file was replaced or its node deleted. */
  until?: Moment;
}

/** The one document that says whether a process's caches still hold. */
export interface MetaDocument {
  _id: 'mesh';
  format: number;
  /** These count the commits that changed a type, anybody's rights, or an instance of a resident type. */
  typeEpoch?: number;
  accessEpoch?: number;
  residentEpoch?: number;
  typesChangedAt?: Moment;
  residentsChangedAt?: Moment;
}

export interface Collections {
  meta: Collection<MetaDocument>;
  nodes: Collection<LiveDocument>;
  versions: Collection<VersionDocument>;
  files: Collection<FileDocument>;
  /** Blobs that may have no file pointing at them. `since` lies ahead for one that is held. */
  looseBlobs: Collection<{ _id: string; since: Date }>;
  tenancies: Collection<Tenancy>;
  counters: Collection<{ _id: string; last: number }>;
  operations: Collection<{ _id: string; receipt: string; usedAt: Date }>;
  jobs: Collection<Job & { _id: string }>;
  viewCommits: Collection<{ _id: string; viewId: string; sequence: number; commit: string; blobIds: string[] }>;
  passages: PassageCollections;
}

export const META = { _id: 'mesh' } as const;

export async function openCollections(db: Db): Promise<Collections> {
  const options = { ignoreUndefined: true };
  const collections: Collections = {
    meta: db.collection('meta', options),
    nodes: db.collection('nodes', options),
    versions: db.collection('versions', options),
    files: db.collection('files', options),
    looseBlobs: db.collection('looseBlobs', options),
    tenancies: db.collection('tenancies', options),
    counters: db.collection('counters', options),
    operations: db.collection('operations', options),
    jobs: db.collection('subtreeJobs', options),
    viewCommits: db.collection('viewCommits', options),
    passages: passageCollections(db),
  };
  await checkFormat(collections);
  await createCompressed(db, [
    collections.nodes,
    collections.versions,
    collections.files,
    collections.passages.passages,
  ]);
  await createIndexes(collections);
  return collections;
}

async function checkFormat({ meta }: Collections): Promise<void> {
  const update = { $max: { format: FORMAT_VERSION } };
  const stored = await meta.findOneAndUpdate(META, update, { upsert: true });
  if (stored && stored.format > FORMAT_VERSION) {
    throw new MeshflowError(
      'misconfigured',
      `This database has format ${stored.format}, written by a newer Meshflow; this one reads format ` +
        `${FORMAT_VERSION}. Upgrade Meshflow, or use another database.`,
    );
  }
}

/** zstd packs these far tighter than MongoDB's default. One that exists stays as it is. */
async function createCompressed(db: Db, collections: { collectionName: string }[]): Promise<void> {
  const storageEngine = { wiredTiger: { configString: 'block_compressor=zstd' } };
  for (const { collectionName } of collections) {
    await db.createCollection(collectionName, { storageEngine }).catch((error: unknown) => {
      // A hosted MongoDB may not allow the option. The first index then creates the collection.
      if (!(error instanceof MongoServerError)) throw error;
    });
  }
}

async function createIndexes(collections: Collections): Promise<void> {
  const { nodes, versions, files, operations, jobs, tenancies, viewCommits } = collections;
  await Promise.all([
    nodes.createIndexes([
      ...NODE_INDEXES,
      { name: 'cached', key: { cached: 1, _id: 1 }, ...having('cached') },
      { key: { claims: 1 }, unique: true, ...having('claims') },
    ]),
    versions.createIndexes([
      { key: { runId: 1, moment: 1 }, ...having('runId') },
      { key: { operationId: 1 }, ...having('operationId') },
      { key: { rule: 1, moment: 1 }, ...having('rule') },
      { key: { span: 1, moment: 1, replaces: 1 }, ...having('span') },
      { name: 'deletions', key: { moment: -1, _id: 1 }, partialFilterExpression: { operation: 'delete' } },
      UNCHECKED_INDEX,
    ]),
    files.createIndexes([{ key: { key: 1, name: 1 } }, { key: { blobId: 1 } }]),
    viewCommits.createIndex({ viewId: 1, sequence: 1 }),
    operations.createIndex({ usedAt: 1 }),
    // This creates the collections, which two transactions cannot do at once.
    jobs.createIndex({ _id: 1 }),
    tenancies.createIndex({ _id: 1 }),
    createPassageIndexes(collections.passages),
  ]);
}

/** Matches a field that holds the key, a version id of it, or the same for any key below it. */
export function inSubtree(field: string, key: string): { $or: Record<string, object>[] } {
  return { $or: [{ [field]: { $gte: key, $lt: `${key}!` } }, { [field]: { $gte: `${key}/`, $lt: `${key}0` } }] };
}
