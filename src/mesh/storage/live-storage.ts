import type { Document } from 'mongodb';
import { escapeRegex } from '../../common/escape-regex.js';
import type { Page } from '../../common/page.js';
import { AccessRules } from '../rights/rights.js';
import type { Change } from '../mesh.js';
import type { MeshNode, Moment, NodeVersion } from '../node.js';
import { pathKey } from '../paths.js';
import { contentIs, EVERYTHING, parseQuery } from '../query/index.js';
import { isTerm } from '../query/conditions.js';
import { TYPES_HOME } from '../type-name.js';
import { TypeSet } from '../types/type-set.js';
import { inSubtree, type LiveDocument } from './collections.js';
import { firstRead, type FirstRead } from './first-read.js';
import { History, type Overlay } from './history.js';
import { fromDocument, NODE_ONLY } from './node-document.js';
import { loadResidents, type Residents } from './residents.js';
import { searchNodes } from './search.js';
import { toFilter } from './search-filter.js';
import { BULKY, lookupsFor } from './search-keys.js';
import {
  BATCH_BYTES,
  BATCH_SIZE,
  numbersAbove,
  type Attachment,
  type Commit,
  type CurrentTypes,
  type FileChoice,
  type Job,
  type Marked,
  type Receipt,
  type Scan,
  type Search,
  type Storage,
  type Stored,
  type Stretch,
} from './storage.js';
import { storeCommit, type Database } from './transaction.js';

const FEW_KEYS = 8;
const projection = { ...NODE_ONLY, moment: 1, claims: 1 };

function toStored({ json, moment, claims, uncheckedBy }: LiveDocument): Stored {
  return { node: fromDocument({ json, uncheckedBy }), moment, claims, uncheckedBy };
}

/** Something derived from the database, and kept until the epoch that counts its changes moves on. */
class Cached<Value> {
  private kept?: { epoch: number; value: Promise<Value> };

  constructor(private readonly load: () => Promise<Value>) {}

  at(epoch: number): Promise<Value> {
    if (this.kept?.epoch !== epoch) {
      this.kept = { epoch, value: this.load() };
      this.kept.value.catch(() => this.clear());
    }
    return this.kept.value;
  }

  clear(): void {
    this.kept = undefined;
  }
}

export interface Snapshot extends CurrentTypes {
  access(): Promise<AccessRules>;
  residents(): Promise<Residents | undefined>;
  instancesOf(residentType: string): Promise<MeshNode[]>;
}

/** The mesh as it is now. */
export class LiveStorage implements Storage {
  readonly history: History;
  private readonly read: FirstRead;
  private readonly cachedTypes = new Cached(async () => TypeSet.of(this.database.builtIns, await this.cached('type')));
  private readonly cachedAccess = new Cached(async () => {
    const tenancies = await this.database.collections.tenancies.find().toArray();
    return new AccessRules(await this.cached('access'), tenancies);
  });
  private readonly cachedResidents = new Cached(() => loadResidents(this.database));

  private readonly cachedInstances = new Map<string, Cached<MeshNode[]>>();

  constructor(readonly database: Database) {
    this.history = new History(database.collections.versions);
    this.read = firstRead(database.collections, projection);
  }

  private get nodes(): Database['collections']['nodes'] {
    return this.database.collections.nodes;
  }

  /** Types, rights and residents, as fresh as any finished write of any process, for the price of one small read. */
  async snapshot(): Promise<Snapshot> {
    const meta = await this.read.meta();
    return {
      types: await this.cachedTypes.at(meta?.typeEpoch ?? 0),
      changedAt: meta?.typesChangedAt ?? 0,
      access: () => this.cachedAccess.at(meta?.accessEpoch ?? 0),
      residents: () => this.cachedResidents.at(meta?.residentEpoch ?? 0),
      instancesOf: (type) => this.instancesOf(type).at(meta?.residentEpoch ?? 0),
    };
  }

  clearCaches(): void {
    this.cachedTypes.clear();
    this.cachedAccess.clear();
    this.cachedResidents.clear();
    this.cachedInstances.clear();
  }

  private instancesOf(id: string): Cached<MeshNode[]> {
    const filter = { type: { $in: [id, `${TYPES_HOME}/${id}`].map(pathKey) } };
    const cached =
      this.cachedInstances.get(id) ??
      new Cached(() => this.nodes.find(filter, { projection: NODE_ONLY }).map(fromDocument).toArray());
    this.cachedInstances.set(id, cached);
    return cached;
  }

  private cached(cached: LiveDocument['cached']): Promise<MeshNode[]> {
    return this.nodes.find({ cached }, { projection: NODE_ONLY }).map(fromDocument).toArray();
  }

  types(current: CurrentTypes): Promise<TypeSet> {
    return Promise.resolve(current.types);
  }

  async get(keys: string[]): Promise<Map<string, Stored>> {
    const documents =
      keys.length <= FEW_KEYS
        ? await Promise.all(keys.map((key) => this.read.node(key)))
        : await this.nodes.find({ _id: { $in: keys } }, { projection }).toArray();
    return new Map(documents.flatMap((document) => (document ? [[document._id, toStored(document)]] : [])));
  }

  /** With `asOf`, nodes written later are left out, here as in `scan` and `holders`. */
  search(query: string, options: Search, overlay: Overlay = new Map(), asOf?: Moment): Promise<Page<MeshNode>> {
    const filter = { ...writtenUntil(asOf), ...(overlay.size > 0 && { _id: { $nin: [...overlay.keys()] } }) };
    const added = [...overlay.values()].flatMap((stored) => stored?.node ?? []);
    return searchNodes(this.nodes, parseQuery(query), { ...options, filter, overlay: added });
  }

  async scan(scan: Scan, asOf?: Moment): Promise<Stretch> {
    const { top, prefix = '', after = '', restriction, accessOnly, limit = BATCH_SIZE } = scan;
    const filter = {
      $and: [
        { _id: { $gt: after, $gte: prefix, $lt: `${prefix}\u{10FFFF}` } },
        top ? inSubtree('_id', top) : {},
        toFilter(restriction ?? EVERYTHING),
      ],
      ...(accessOnly && { cached: 'access' as const }),
      ...writtenUntil(asOf),
    };
    const hint = accessOnly ? 'cached' : '_id_';
    const items: Stored[] = [];
    let bytes = 0;
    for await (const document of this.nodes.find(filter, { projection, sort: { _id: 1 }, limit, hint })) {
      items.push(toStored(document));
      bytes += document.json.length;
      if (items.length === limit || bytes > BATCH_BYTES) return { items, after: document._id };
    }
    return { items };
  }

  holders(nodeTypes: string[], field: string, values: string[], asOf?: Moment): Promise<MeshNode[]> {
    const terms = values.map((value) => contentIs(field, value)).filter(isTerm);
    const keys = terms.flatMap((term) => lookupsFor(term, { types: nodeTypes, mail: false })[0]?.keys ?? []);
    const filter = { keys: { $in: [...new Set([BULKY, ...keys])] }, type: { $in: nodeTypes }, ...writtenUntil(asOf) };
    return this.nodes.find(filter, { projection: NODE_ONLY, hint: 'keys' }).map(fromDocument).toArray();
  }

  versions(key: string): Promise<NodeVersion[]> {
    return this.history.of(key);
  }

  version(key: string, version: number): Promise<NodeVersion | undefined> {
    return this.history.version(key, version);
  }

  deletions(keys: string[]): Promise<Map<string, number>> {
    return this.history.deletions(keys);
  }

  uncheckedDeletions(key: string, version: number): Promise<Marked[]> {
    return this.history.uncheckedDeletions(key, version);
  }

  accessDeletedWith(key: string, version: number): Promise<MeshNode[]> {
    return this.history.accessDeletedWith(key, version);
  }

  wasUsed(key: string): Promise<boolean> {
    return this.history.wasUsed(key);
  }

  async files(keys: string[], { name, asOf }: FileChoice = {}): Promise<Attachment[]> {
    const period = asOf ? { from: { $lte: asOf }, until: { $not: { $lte: asOf } } } : { until: { $exists: false } };
    const named = name === undefined ? {} : { name: { $regex: `^${escapeRegex(name)}\\z`, $options: 'i' } };
    const documents = await this.database.collections.files
      .find({ key: { $in: keys }, ...named, ...period }, { projection: { data: 0 } })
      .toArray();
    return documents.map(({ _id, key, from, until, ...file }) => ({ key, file }));
  }

  async takeNumbers(counter: string, count: number, above: number): Promise<number[]> {
    // Outside the transaction, so that writers do not queue for it. Their commit makes it durable.
    const taken = await this.database.collections.counters.findOneAndUpdate(
      { _id: counter },
      [{ $set: { last: { $add: [{ $max: ['$last', above] }, count] } } }],
      { upsert: true, writeConcern: { w: 1 } },
    );
    return numbersAbove(Math.max(taken?.last ?? 0, above), count);
  }

  async lastNumber(counter: string): Promise<number> {
    return (await this.database.collections.counters.findOne({ _id: counter }))?.last ?? 0;
  }

  commit(commit: Commit): Promise<void> {
    return storeCommit(this.database, commit);
  }

  async recall(operationId: string): Promise<(Receipt & { changes: Change[] }) | undefined> {
    const stored = await this.database.collections.operations.findOne({ _id: operationId });
    if (!stored) return undefined;
    return { ...(JSON.parse(stored.receipt) as Receipt), changes: await this.history.changesOf(operationId) };
  }

  async job(id: string): Promise<Job | undefined> {
    return (await this.database.collections.jobs.findOne<Job>({ _id: id }, { projection: { _id: 0 } })) ?? undefined;
  }
}

function writtenUntil(asOf: Moment | undefined): Document {
  return asOf === undefined ? {} : { moment: { $lte: asOf } };
}
