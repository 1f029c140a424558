import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { MeshflowError } from '../common/errors.js';
import { createKeyedQueue } from '../common/keyed-queue.js';
import { mayQuote } from './access/audience.js';
import type { AccessRules } from './rights/rights.js';
import { ADMIN, SYSTEM } from './caller.js';
import { holdFile, layEdits } from './lay-edits.js';
import type { Mesh, MeshStore } from './mesh.js';
import type { BuiltInType } from './node-type.js';
import type { Embedder } from './passages/embedder.js';
import { PassageIndex } from './passages/index.js';
import { Indexing } from './passages/indexing.js';
import { pathKey } from './paths.js';
import { Session, type Shared } from './session.js';
import { Blobs } from './storage/blobs.js';
import { nextMoment } from './storage/clock.js';
import { openCollections } from './storage/collections.js';
import { standingDeletions } from './storage/deletions.js';
import { eraseSubtree } from './storage/erase.js';
import { lastChange } from './storage/last-change.js';
import { LiveStorage } from './storage/live-storage.js';
import { reportingOutages } from '../common/mongodb/outage.js';
import { nodesHolding, rewriteNode } from './storage/rewrite.js';
import { clearUnchecked, markUnchecked, runsMarking } from './storage/unchecked.js';
import { CORE_TYPES } from './types/core-types.js';
import { TYPES_HOME } from './type-name.js';
import { BuiltIns } from './types/type-set.js';
import { filesLost } from './writes/file-versions.js';

export interface MeshOptions {
  /** On a replica set, because writes are transactions. */
  db: Db;
  /** In addition to the mesh's own. */
  builtInTypes?: BuiltInType[];
  /** With one, passages are ranked by their meaning too. */
  embedder?: Embedder;
  logger?: Logger;
}

/** Prepares the database if it is new, and brings the built-in types up to date. Any number of processes may at once. */
export async function openMesh({ db, builtInTypes = [], embedder, logger }: MeshOptions): Promise<MeshStore> {
  const collections = await reportingOutages(() => openCollections(db));
  const builtIns = new BuiltIns([...CORE_TYPES, ...builtInTypes]);
  const [live, blobs] = [new LiveStorage({ client: db.client, collections, builtIns }), new Blobs(db, collections)];
  const store = createStore(live, blobs, new PassageIndex(new Indexing(live, blobs, embedder, logger)));
  await install(store.as(SYSTEM), builtIns);
  return store;
}

async function install(system: Mesh, builtIns: BuiltIns): Promise<void> {
  const types = builtIns.all.map(({ id, content }) => ({
    id,
    namespace: TYPES_HOME,
    name: id,
    nodeType: 'NodeType',
    content,
  }));
  await system.load(types);
  await system.load([{ id: ADMIN.userId, name: 'Administrator', nodeType: 'User' }], { keepExisting: true });
}

function createStore(live: LiveStorage, blobs: Blobs, passageIndex: PassageIndex): MeshStore {
  const { jobs, viewCommits } = live.database.collections;
  const listeners: ((path: string) => void)[] = [];
  const rules = async (): Promise<AccessRules> => (await live.snapshot()).access();
  const shared: Shared = {
    live,
    blobs,
    inOrder: createKeyedQueue(),
    passageIndex,
    writeListeners: [],
    commitWatchers: [],
    recycle(path) {
      live.clearCaches();
      for (const listener of listeners) listener(path);
    },
  };

  return {
    builtInTypes: live.database.builtIns.all.map(({ id }) => id),
    passageIndex,
    as: (caller, options) => new Session(shared, caller, options),
    people: () => reportingOutages(async () => (await rules()).people),
    membersOf: (name) => reportingOutages(async () => (await rules()).membersOf(name)),
    groupsOf: (userId) => reportingOutages(async () => (await rules()).groupsOf(pathKey(userId))),
    instancesOf: (type) => reportingOutages(async () => (await live.snapshot()).instancesOf(type)),
    watchCommits: (watcher) => void shared.commitWatchers.push(watcher),
    mayQuote: (place, paths) => reportingOutages(async () => mayQuote(await rules(), live, place, paths)),
    now: () => nextMoment(),
    afterWrite: (listener) => void shared.writeListeners.push(listener),
    onRecycle: (listener) => void listeners.push(listener),
    writtenBy: (runId) => reportingOutages(() => live.history.writtenBy(runId)),
    ruleWrites: () => reportingOutages(() => live.history.ruleWrites()),
    lastChange: (among) => reportingOutages(() => lastChange(live.database.collections, among)),
    markUnchecked: (runId, paths) => reportingOutages(() => markUnchecked(live.database, runId, paths)),
    clearUnchecked: (runId) => reportingOutages(() => clearUnchecked(live.database, runId)),
    uncheckedBy: (paths) => reportingOutages(() => runsMarking(live.database, paths)),

    openView: (view, edits, author) =>
      layEdits(edits, {
        inView: (operationKey) => new Session(shared, author, { view, operationKey, trustsPages: true }),
        today: new Session(shared, author),
        builtIns: live.database.builtIns,
      }),

    async dropView(viewId, { withFiles } = {}) {
      if (withFiles)
        await reportingOutages(async () => blobs.discard(await viewCommits.distinct('blobIds', { viewId })));
      await reportingOutages(() => viewCommits.deleteMany({ viewId }));
    },

    holdFile: (file, until) => reportingOutages(() => holdFile(blobs, file, until)),
    releaseFiles: (files) => reportingOutages(() => blobs.loosen(files.map(({ blobId }) => blobId))),
    filesLost: (path, versions) =>
      reportingOutages(async () =>
        (await filesLost(live, await live.versions(pathKey(path)), versions)).map(({ name }) => name),
      ),

    deletions: (filter) => standingDeletions(live.database.collections, filter),
    holding: (pattern) => reportingOutages(() => nodesHolding(live.database.collections, pattern)),
    rewrite: (path, change) => reportingOutages(() => rewriteNode(live.database, path, change)),

    async erase(paths, options) {
      if (paths.includes('')) throw new MeshflowError('invalid_input', 'An empty path cannot be erased.');
      for (const path of paths) await reportingOutages(() => eraseSubtree(live.database, blobs, path, options));
    },

    repair: () =>
      reportingOutages(async () => {
        for (const job of await jobs.find().toArray()) {
          const { caller, runId, isStep, uncheckedBy } = job;
          await new Session(shared, caller, { runId, isStep, uncheckedBy }).resume(job);
        }
        await blobs.sweep();
      }),
  };
}
