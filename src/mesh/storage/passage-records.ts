// What the passage index stores. All of it is derived from nodes and files, and follows them a moment later.
import { randomUUID } from 'node:crypto';
import type { ClientSession, Collection, Db } from 'mongodb';
import { escapeRegex } from '../../common/escape-regex.js';
import { having } from '../../common/mongodb/partial-index.js';
import type { Cut } from '../passage.js';
import type { Claimable } from './claims.js';

/** Keys whose text or files have changed. It is stored with the change. */
export interface DueDocument extends Claimable {
  _id: string;
  keys: string[];
  at: Date;
}

/** One text: a node's own, or that of one of its files. */
export interface SourceDocument extends Claimable {
  /** Changes with all that its passages are made of. */
  _id: string;
  key: string;
  file?: string;
  title: string;
  /** The same for files that read the same. */
  content?: string;
  isQuotable: boolean;
  /** The queue that it waits in. */
  waitsFor?: 'reading' | 'scanning';
  attempts?: number;
  /** Why some or all of it has no passages. */
  problem?: string;
  /** Scans in it were left unread, for want of the program. */
  lacksScanner?: true;
  count?: number;
  /** The model that its passages have vectors of, or `''`. Absent if they are to have none. */
  embeddedBy?: string;
}

export interface PassageDocument extends Cut {
  /** That of its source, a dot and its index. */
  _id: string;
  /** Its words, for the index to find it by. */
  postings: number[];
  /** Its words and pairs, packed, to score it by. */
  terms: Uint8Array;
  vector?: Uint8Array;
  embeddedBy?: string;
}

export interface PassageCollections {
  due: Collection<DueDocument>;
  sources: Collection<SourceDocument>;
  passages: Collection<PassageDocument>;
}

export function passageCollections(db: Db): PassageCollections {
  const options = { ignoreUndefined: true, promoteBuffers: true };
  return {
    due: db.collection('passagesDue', options),
    sources: db.collection('passageSources', options),
    passages: db.collection('passages', options),
  };
}

export async function createPassageIndexes({ due, sources, passages }: PassageCollections): Promise<void> {
  await Promise.all([
    due.createIndex({ _id: 1 }),
    sources.createIndexes([
      { key: { content: 1 }, ...having('content') },
      { name: 'waiting', key: { waitsFor: 1, isQuotable: -1 }, ...having('waitsFor') },
      { key: { embeddedBy: 1 }, ...having('embeddedBy') },
      { name: 'problems', key: { isQuotable: -1, _id: 1 }, ...having('problem') },
    ]),
    passages.createIndexes([
      { name: 'postings', key: { postings: 1, _id: 1 } },
      { name: 'vectors', key: { embeddedBy: 1, _id: 1 }, ...having('embeddedBy') },
    ]),
  ]);
}

/** No path holds a space, so the ids at a key share this start, and those of its subtree all but the space. */
export const prefixAt = (key: string): string => `${key}/ `;
export const prefixWithin = (key: string): string => (key === '' ? '' : `${key}/`);

export const keyOfId = (id: string): string => id.slice(0, id.lastIndexOf('/ '));
export const sourceOfId = (id: string): string => id.slice(0, id.lastIndexOf('.'));
export const indexOfId = (id: string): number => Number(id.slice(id.lastIndexOf('.') + 1));

/** MongoDB answers plain prefixes from an index alone. */
export function startingWith(prefixes: string[]): { _id?: { $in: string[] } } {
  if (prefixes.includes('')) return {};
  return { _id: { $in: prefixes.map((prefix) => new RegExp(`^${escapeRegex(prefix)}`)) as unknown as string[] } };
}

export async function markDue({ due }: PassageCollections, keys: string[], session?: ClientSession): Promise<void> {
  if (keys.length === 0) return;
  await due.insertOne({ _id: randomUUID(), keys: [...new Set(keys)], at: new Date() }, { session });
}

/** Sources go first, so that a file which is being read finds its own gone and stores no more. */
export async function dropPassages({ sources, passages }: PassageCollections, prefixes: string[]): Promise<void> {
  if (prefixes.length === 0) return;
  await sources.deleteMany(startingWith(prefixes));
  await passages.deleteMany(startingWith(prefixes));
}

/** For text that must be gone when the call returns. What still stands at the keys comes back a moment later. */
export async function indexAnew(records: PassageCollections, keys: string[]): Promise<void> {
  await dropPassages(records, keys.map(prefixAt));
  await markDue(records, keys);
}
