import type { Collection, Db } from 'mongodb';
import { HOUR_MS } from '../../common/durations.js';
import { sha256 } from '../../common/hash.js';
import { newSecret } from '../../common/new-secret.js';

export const SESSION_MS = 30 * 24 * HOUR_MS;

/** The token that a link or a session stands for. Revoking the token ends both. */
export interface Credential {
  tokenHash: string;
  /** Kept from the request that made it, so that signing in is no way round a policy that bars tokens. */
  viaToken: boolean;
}

interface Session extends Credential {
  /** The hash of the secret in the cookie. */
  _id: string;
  expiresAt: Date;
}

/** Sessions are random secrets kept in MongoDB, so every server process honours them. */
export class Sessions {
  private readonly sessions: Collection<Session>;

  constructor(db: Db) {
    this.sessions = db.collection('sessions');
  }

  /** Returns the cookie's value. */
  async open({ tokenHash, viaToken }: Credential, lifeMs = SESSION_MS): Promise<string> {
    const secret = newSecret();
    const expiresAt = new Date(Date.now() + lifeMs);
    await this.sessions.createIndex({ expiresAt: 1 }, { expireAfterSeconds: 0 });
    await this.sessions.insertOne({ _id: sha256(secret), tokenHash, viaToken, expiresAt });
    return secret;
  }

  async find(secret: string): Promise<Credential | undefined> {
    return (await this.sessions.findOne({ _id: sha256(secret), expiresAt: { $gt: new Date() } })) ?? undefined;
  }

  async close(secret: string): Promise<void> {
    await this.sessions.deleteOne({ _id: sha256(secret) });
  }
}
