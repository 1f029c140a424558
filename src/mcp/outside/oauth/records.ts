import { randomUUID } from 'node:crypto';
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../../../common/errors.js';
import { seal, unseal, type SealedText } from '../../../common/sealing.js';
import { pathKey } from '../../../mesh/paths.js';

const EARLY_MS = 60_000;

/** Where the tokens come from, and as whom we ask. It is fixed when admin connects, and never discovered again. */
export interface Authority {
  /** The MCP server's address: the only one that gets the access token. */
  url: string;
  authorizationServer: string;
  metadata?: AuthorizationServerMetadata;
  resource: string;
  client: OAuthClientInformationMixed;
  /** The variable with the secret of a client that was registered by hand. */
  secretEnv?: string;
}

export interface Credentials extends Authority {
  tokens: OAuthTokens;
}

export interface ConnectionRecord {
  /** The node's path key. */
  _id: string;
  path: string;
  url: string;
  connectedAt: Date;
  /** New with each set of tokens. */
  stamp: string;
  sealed: SealedText;
  refreshAt?: Date;
  /** One process is refreshing until then. */
  leasedUntil?: Date;
  /** The authorization server has refused a refresh. */
  hasEnded?: boolean;
}

/** The tokens for outside servers, sealed with a key that is never in the database. */
export class ConnectionRecords {
  private readonly records: Collection<ConnectionRecord>;

  constructor(
    db: Db,
    private readonly key: string | undefined,
  ) {
    this.records = db.collection('mcpConnections');
  }

  all(): Promise<ConnectionRecord[]> {
    return this.records.find().toArray();
  }

  /** A node that has been pointed elsewhere has none. */
  async find(path: string, url: string): Promise<ConnectionRecord | undefined> {
    return (await this.records.findOne({ _id: pathKey(path), url })) ?? undefined;
  }

  /** Undefined under another key, or if the record's address is not the one that was sealed. */
  open({ sealed, url }: ConnectionRecord): Credentials | undefined {
    const key = this.requireKey();
    try {
      const credentials = JSON.parse(unseal(sealed, key)) as Credentials;
      return credentials.url === url ? credentials : undefined;
    } catch {
      return undefined;
    }
  }

  async save(path: string, credentials: Credentials): Promise<void> {
    const record = { path, url: credentials.url, connectedAt: new Date(), ...this.sealing(credentials) };
    await this.records.replaceOne({ _id: pathKey(path) }, record, { upsert: true });
  }

  async take(path: string): Promise<ConnectionRecord | undefined> {
    return (await this.records.findOneAndDelete({ _id: pathKey(path) })) ?? undefined;
  }

  /** Of all who hold these tokens, one at a time gets to spend the refresh token. */
  async lease({ _id, stamp }: ConnectionRecord, milliseconds: number): Promise<boolean> {
    const isFree = { _id, stamp, hasEnded: { $ne: true }, leasedUntil: { $not: { $gt: new Date() } } };
    const leasedUntil = new Date(Date.now() + milliseconds);
    return (await this.records.updateOne(isFree, { $set: { leasedUntil } })).matchedCount === 1;
  }

  /** Ends a lease. It changes nothing if admin has connected anew or disconnected meanwhile. */
  async settle({ _id, stamp }: ConnectionRecord, outcome: Credentials | 'ended' | 'unchanged'): Promise<void> {
    const changes = typeof outcome === 'string' ? { hasEnded: outcome === 'ended' } : this.sealing(outcome);
    await this.records.updateOne({ _id, stamp }, { $set: changes, $unset: { leasedUntil: true } });
  }

  private sealing(credentials: Credentials): Pick<ConnectionRecord, 'stamp' | 'sealed' | 'refreshAt'> {
    const { expires_in: seconds, refresh_token: refreshToken } = credentials.tokens;
    const lifeMs = seconds && refreshToken ? seconds * 1000 : undefined;
    return {
      stamp: randomUUID(),
      sealed: seal(JSON.stringify(credentials), this.requireKey()),
      refreshAt: lifeMs ? new Date(Date.now() + Math.max(lifeMs - EARLY_MS, lifeMs / 2)) : undefined,
    };
  }

  private requireKey(): string {
    if (this.key) return this.key;
    throw new MeshflowError(
      'misconfigured',
      'Stored tokens need a key. Give every server and worker the same MESHFLOW_ENCRYPTION_KEY, of 32 characters or more.',
    );
  }
}
