import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh, MeshStore } from '../../mesh/mesh.js';
import { partitionOf, pathKey, samePath } from '../../mesh/paths.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import type { Rename } from '../../mesh/storage/renamed.js';
import type { Identity, Mailbox, MailboxNode } from '../mailbox.js';
import { imapPlaceOf } from './imap-place.js';
import { connectionTimes, lifeOf, type Life } from './life.js';
import { listMailboxNodes } from './mailbox-nodes.js';

/** A key that mail is filed under, and the mailbox that it belongs to. */
export interface KeyRecord {
  /** The `pathKey` of `key`. */
  _id: string;
  key: string;
  life: string;
  /** The last folder read under this key. Of a mailbox's keys, the one that has it is in use. */
  folder?: string;
  /** Where the mailbox stood in its latest known version, and the time of that. */
  path: string;
  seenAt: string;
}

/** Called, perhaps more than once, for a space that was given another name at this time. */
export type FollowRename = (rename: Rename) => Promise<void>;

export const keyRecordsOf = (db: Db): Collection<KeyRecord> => db.collection('mailbox_keys', { ignoreUndefined: true });

/** Gives each mailbox the key that its mail is filed under, wherever its node stands. */
export class Identities {
  private readonly records: Collection<KeyRecord>;
  private readonly system: Mesh;
  /** What has been settled for a version of a node stays so. */
  private readonly settled = new LRUCache<string, Identity, MailboxNode>({
    max: 20_000,
    fetchMethod: (_version, _stale, { context }) => this.settle(context),
  });

  constructor(
    db: Db,
    store: MeshStore,
    private readonly followRename: FollowRename,
  ) {
    this.records = keyRecordsOf(db);
    this.system = store.as(SYSTEM);
  }

  async identify(node: MailboxNode): Promise<Mailbox> {
    const version = `${node.path} ${node.version} ${node.lastModified}`;
    return { ...node, ...(await this.settled.forceFetch(version, { context: node })) };
  }

  private async settle(node: MailboxNode): Promise<Identity> {
    const life = await lifeOf(this.system, node);
    if (!life) throw new MeshflowError('not_found', `The mailbox ${node.path} has been erased.`);
    const folder = imapPlaceOf(node)?.whole;
    const own = (): Promise<KeyRecord[]> => this.records.find({ life: life.id }).sort({ seenAt: -1, _id: 1 }).toArray();
    if (folder && !(await own()).some((record) => record.folder)) await this.inherit(life, folder);
    if ((await own()).length === 0) await this.register(life, node);
    const records = await own();
    const record = records.find((candidate) => candidate.folder) ?? records[0]!;
    if (record.seenAt < node.lastModified || (folder && !record.folder)) {
      await this.followSpace(record.path, node.path);
      const seen = { path: node.path, seenAt: node.lastModified, folder };
      await this.records.updateOne({ _id: record._id, seenAt: { $lte: node.lastModified } }, { $set: seen });
    }
    return { key: record.key, keys: records.map(({ _id }) => _id), connectedAt: connectionTimes(life) };
  }

  /** Takes over from a deleted mailbox that read this folder. Only admin can connect one, so nobody else gets here. */
  private async inherit(life: Life, folder: string): Promise<void> {
    const earlier = await this.records.find({ folder }).sort({ seenAt: -1 }).toArray();
    if (earlier.length === 0 || earlier.some((record) => record.life === life.id)) return;
    const living = await Promise.all((await listMailboxNodes(this.system)).map((node) => lifeOf(this.system, node)));
    const left = earlier.find((record) => !living.some((other) => other?.id === record.life));
    if (left) await this.records.updateMany({ life: left.life }, { $set: { life: life.id } });
  }

  /** The first node ever at a path has that as its key. No path has a space in it. */
  private async register({ id, versions }: Life, node: MailboxNode): Promise<void> {
    const [first] = versions;
    const arrival = versions.findLast(({ operation }) => operation === 'create') ?? first;
    const keys = [...(first.version === 1 ? [first.path] : []), `${arrival.path} ${arrival.moment}`];
    for (const key of keys) {
      const record = { _id: pathKey(key), key, life: id, path: node.path, seenAt: node.lastModified };
      if (await unlessDuplicate(this.records.insertOne(record))) return;
      if (await this.records.findOne({ life: id })) return;
    }
  }

  private async followSpace(oldPath: string, newPath: string): Promise<void> {
    const [from, to] = [partitionOf(oldPath), partitionOf(newPath)];
    if (samePath(from, to)) return;
    const [last] = await this.system.versions(from);
    if (last?.movedTo && samePath(last.movedTo, to))
      await this.followRename({ from, to, at: new Date(last.changedAt) });
  }
}
