import { randomBytes } from 'node:crypto';
import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';

export const HOUR_MS = 3_600_000;
export const SESSION_MS = 30 * 24 * HOUR_MS;
export const SIGN_IN_PATH = '/_signin';

/** The token that a link or a session stands for. Revoking the token ends both. */
export interface Credential {
  tokenHash: string;
  /** Kept from the request that made it, so that signing in is no way round a policy that bars tokens. */
  viaToken: boolean;
}

type Kind = 'link' | 'session';

interface Pass extends Credential {
  /** The hash of the secret in the link or the cookie. */
  _id: string;
  kind: Kind;
  expiresAt: Date;
}

/** Sign-in links and sessions. They are random secrets kept in MongoDB, so every server process honours them. */
export class Sessions {
  private readonly passes: Collection<Pass>;

  constructor(db: Db) {
    this.passes = db.collection('sessions');
  }

  /** A link works until it expires, not just once, because mail scanners and chat previews open links too. */
  async createLink(credential: Credential, baseUrl: string, lifeMs: number): Promise<{ url: string; expiresAt: Date }> {
    const { secret, expiresAt } = await this.create('link', credential, lifeMs);
    return { url: `${baseUrl}${SIGN_IN_PATH}?token=${secret}`, expiresAt };
  }

  /** Returns the cookie's value. */
  async open(credential: Credential): Promise<string> {
    return (await this.create('session', credential, SESSION_MS)).secret;
  }

  async find(kind: Kind, secret: string): Promise<Credential | undefined> {
    const pass = await this.passes.findOne({ _id: sha256(secret), kind, expiresAt: { $gt: new Date() } });
    return pass ? { tokenHash: pass.tokenHash, viaToken: pass.viaToken } : undefined;
  }

  async close(secret: string): Promise<void> {
    await this.passes.deleteOne({ _id: sha256(secret), kind: 'session' });
  }

  private async create(
    kind: Kind,
    credential: Credential,
    lifeMs: number,
  ): Promise<{ secret: string; expiresAt: Date }> {
    const secret = randomBytes(24).toString('base64url');
    const expiresAt = new Date(Date.now() + lifeMs);
    await this.passes.createIndex({ expiresAt: 1 }, { expireAfterSeconds: 0 });
    await this.passes.insertOne({ _id: sha256(secret), kind, ...credential, expiresAt });
    return { secret, expiresAt };
  }
}

/** The link that start-up prints. It is good for an hour, and does not hold the admin token. */
export async function adminSignInLink(
  { settings, connections }: { settings: { adminToken?: string }; connections: { db: Db } },
  baseUrl: string,
): Promise<string> {
  if (!settings.adminToken) {
    throw new MeshflowError('misconfigured', 'There is no admin token to sign in with. Set MESHFLOW_ADMIN_TOKEN.');
  }
  const credential = { tokenHash: sha256(settings.adminToken), viaToken: false };
  return (await new Sessions(connections.db).createLink(credential, baseUrl, HOUR_MS)).url;
}
