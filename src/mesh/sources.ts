import type { Page } from '../common/page.js';
import { Guard } from './access/guard.js';
import type { People } from './rights/people.js';
import { ALL_RIGHTS } from './rights/rights.js';
import { isUnrestricted, type Caller } from './caller.js';
import type { Context } from './context.js';
import type { Mesh, SessionOptions } from './mesh.js';
import type { MeshNode } from './node.js';
import { lineageOf } from './paths.js';
import { dateOf } from './storage/clock.js';
import { DryRun } from './storage/dry-storage.js';
import type { LiveStorage, Snapshot } from './storage/live-storage.js';
import { PinnedRules } from './storage/pinned-rules.js';
import { readingOnce } from './storage/reading-once.js';
import { searchResidents, type Residents } from './storage/residents.js';
import type { Reader, Search, Storage } from './storage/storage.js';
import { ViewStorage } from './storage/view-storage.js';

/** By the session, or by the `sharedLookup` of several. */
const briefSnapshots = new WeakMap<object, Promise<Snapshot>>();

/** Picks what a session's calls read from and write to. */
export class Sources {
  private readonly dryRun?: DryRun;
  private viewStorage?: ViewStorage;

  constructor(
    private readonly live: LiveStorage,
    private readonly mesh: Mesh,
    private readonly options: SessionOptions,
  ) {
    this.dryRun = options.dryRun ? new DryRun() : undefined;
  }

  get caller(): Caller {
    return this.mesh.caller;
  }

  storage(): Storage {
    const { view, isBrief } = this.options;
    if (view && !(isBrief && this.viewStorage)) this.viewStorage = new ViewStorage(this.live, view);
    const storage = this.viewStorage ?? this.live;
    return this.dryRun?.storage(storage) ?? storage;
  }

  /** A view is at one moment already, and its edits must show. */
  reader(storage: Storage): Reader {
    const { view, rulesAsOf, runId } = this.options;
    if (view || rulesAsOf === undefined) return storage;
    const pinned = new PinnedRules(this.live, rulesAsOf, runId);
    return this.dryRun?.reader(pinned) ?? pinned;
  }

  async context(storage: Storage = this.storage(), key?: string): Promise<Context> {
    const { mesh, live, caller } = this;
    const reader = this.reader(storage);
    const guarded = caller.confinement ? readingOnce(storage) : storage;
    const above = key && caller.confinement && storage === live ? lineageOf(key).slice(1, -1) : [];
    const [snapshot, found] = await Promise.all([this.snapshot(), guarded.get(key ? [key, ...above] : [])]);
    const subject = key ? { key, stored: found.get(key) } : undefined;
    const storedTypes = await storage.types(snapshot);
    const types = reader === storage ? storedTypes : await reader.types(snapshot);
    // Rights are always today's, also in a view.
    const rights = isUnrestricted(caller) ? ALL_RIGHTS : (await snapshot.access()).rightsOf(caller);
    const people = async (): Promise<People> => (await snapshot.access()).people;
    const guard = new Guard({
      caller,
      rights,
      people,
      storage: guarded,
      types: storedTypes,
      builtIns: live.database.builtIns,
    });
    const { view, trustsPages } = this.options;
    const year = (view ? dateOf(view.asOf) : new Date()).getUTCFullYear();
    return {
      storage,
      reader,
      search: (query, options) => this.search(reader, snapshot, query, options),
      types,
      storedTypes,
      instancesOf: (type) => snapshot.instancesOf(type),
      guard,
      people,
      mesh,
      trustsPages,
      year,
      subject,
      mayAssume: storage === live,
      reads: new Map(),
    };
  }

  /** An agent or the like, if the snapshot at hand has it as it stood when the session's rules were fixed. */
  async resident(key: string): Promise<MeshNode | undefined> {
    const { isBrief, view, dryRun, rulesAsOf, sharedLookup } = this.options;
    if (!isBrief || view || dryRun || rulesAsOf === undefined) return undefined;
    const kept = await (await briefSnapshots.get(sharedLookup ?? this))?.residents();
    return kept && kept.changedAt <= rulesAsOf ? structuredClone(kept.byKey.get(key)) : undefined;
  }

  private snapshot(): Promise<Snapshot> {
    const { isBrief, sharedLookup = this } = this.options;
    if (!isBrief) return this.live.snapshot();
    const snapshot = briefSnapshots.get(sharedLookup) ?? this.live.snapshot();
    briefSnapshots.set(sharedLookup, snapshot);
    snapshot.catch(() => briefSnapshots.delete(sharedLookup));
    return snapshot;
  }

  private async search(reader: Reader, snapshot: Snapshot, query: string, options: Search): Promise<Page<MeshNode>> {
    const { live } = this;
    const { view, rulesAsOf } = this.options;
    const residents = async (): Promise<Residents | undefined> =>
      (await this.viewStorage?.changesResidents()) ? undefined : snapshot.residents();
    const asOf = view?.asOf ?? rulesAsOf;
    const inMemory = await searchResidents(live.database, residents, query, { ...options, asOf });
    return inMemory ?? reader.search(query, options);
  }
}
