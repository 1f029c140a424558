// What the authorization server stores. Of every secret, that is the SHA-256 alone.
import type { Collection, Db } from 'mongodb';
import type { Caller } from '../../mesh/caller.js';

export const after = (milliseconds: number): Date => new Date(Date.now() + milliseconds);

/** MongoDB removes what has expired only once a minute. */
export const unexpired = (): { expiresAt: { $gt: Date } } => ({ expiresAt: { $gt: new Date() } });

export interface ClientRecord {
  _id: string;
  name: string;
  redirectUris: string[];
  secretHash?: string;
  /** It has never been given a token. */
  isUnused: boolean;
  expiresAt: Date;
}

/** A consent page that waits for its answer. */
export interface RequestRecord {
  _id: string;
  person: Caller;
  clientId: string;
  clientName: string;
  redirectUri: string;
  state?: string;
  challenge: string;
  issuer: string;
  resource: string;
  isReadOnly: boolean;
  expiresAt: Date;
}

/** The two tokens of one answer. */
export interface Pair {
  accessHash: string;
  refreshHash: string;
  turn: number;
  isReadOnly: boolean;
  /** Of the access token. */
  expiresAt: Date;
}

/** One document, so that each change is atomic, and deleting it ends all its tokens in every process. */
export interface GrantRecord extends Omit<RequestRecord, 'state' | 'issuer'> {
  codeHash: string;
  familyHash?: string;
  /** 0 until the code is spent. Each rotation adds one. */
  turn: number;
  rotatedAt?: Date;
  /** The latest turn of which an access token has been used. */
  usedTurn: number;
  pairs: Pair[];
  createdAt: Date;
  lastUsedAt?: Date;
}

export class OAuthRecords {
  readonly clients: Collection<ClientRecord>;
  readonly requests: Collection<RequestRecord>;
  readonly grants: Collection<GrantRecord>;
  private isIndexed = false;

  constructor(db: Db) {
    this.clients = db.collection('oauthClients', { ignoreUndefined: true });
    this.requests = db.collection('oauthRequests', { ignoreUndefined: true });
    this.grants = db.collection('oauthGrants', { ignoreUndefined: true });
  }

  /** Called before a write and not at start-up, which it would slow for those who never use OAuth. */
  async index(): Promise<void> {
    if (this.isIndexed) return;
    const expiry = { key: { expiresAt: 1 }, expireAfterSeconds: 0 };
    const lookups = ['codeHash', 'familyHash', 'pairs.accessHash'].map((field) => ({ key: { [field]: 1 } }));
    await Promise.all([
      this.clients.createIndexes([expiry, { key: { isUnused: 1, expiresAt: -1 } }]),
      this.requests.createIndexes([expiry]),
      this.grants.createIndexes([expiry, ...lookups]),
    ]);
    this.isIndexed = true;
  }
}
