import type { Collection, Db } from 'mongodb';
import { HOUR_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { newSecret } from '../../common/new-secret.js';
import { ADMIN } from '../../mesh/caller.js';
import { pathKey } from '../../mesh/paths.js';
import { type Credential } from './sessions.js';

export const SIGN_IN_PATH = '/_signin';

const REMEDY = 'Ask your admin for a new one. If you run this server, "meshflow token link" prints one.';

export interface Link extends Credential {
  userId: string;
  expiresAt: Date;
  /** The token that was made for this link alone, if it is an invitation. */
  tokenPath?: string;
}

interface LinkDocument extends Link {
  /** The user id's path key, so that a person's new link takes the place of their old one. */
  _id: string;
  secretHash: string;
  usedAt?: Date;
}

const unused = (): object => ({ usedAt: { $exists: false }, expiresAt: { $gt: new Date() } });

export function deadLink(fate = 'was cancelled, was replaced by a newer one, or was not copied whole'): MeshflowError {
  return new MeshflowError('unauthenticated', `This sign-in link ${fate}. ${REMEDY}`);
}

/** Each person has at most one link, which signs in once. Only the hash of its secret is stored. */
export class SignInLinks {
  private readonly links: Collection<LinkDocument>;
  private isIndexed = false;

  constructor(db: Db) {
    this.links = db.collection('signInLinks', { ignoreUndefined: true });
  }

  /** `replaced` is the person's earlier link, if they had not used it. */
  async create(link: Link, baseUrl: string): Promise<{ url: string; replaced?: Link }> {
    if (!this.isIndexed) await this.links.createIndex({ secretHash: 1 });
    this.isIndexed = true;
    const secret = newSecret();
    const document = { ...link, secretHash: sha256(secret) };
    const before = await this.links.findOneAndReplace({ _id: pathKey(link.userId) }, document, { upsert: true });
    return {
      url: `${baseUrl}${SIGN_IN_PATH}?token=${secret}`,
      replaced: before && !before.usedAt ? before : undefined,
    };
  }

  /** Leaves the link as it is, since mail scanners and chat previews open links too. */
  async inspect(secret: string): Promise<Link> {
    const link = await this.links.findOne({ secretHash: sha256(secret) });
    if (!link) throw deadLink();
    if (link.usedAt) throw deadLink('has been used, and works only once');
    if (link.expiresAt <= new Date()) throw deadLink('has expired');
    return link;
  }

  /** Of any number of calls with one secret, one returns. */
  async use(secret: string): Promise<void> {
    const filter = { secretHash: sha256(secret), ...unused() };
    if ((await this.links.updateOne(filter, { $set: { usedAt: new Date() } })).modifiedCount === 1) return;
    await this.inspect(secret);
    throw deadLink();
  }

  /** The links that are neither used nor expired: one person's, or all. */
  waiting(userId?: string): Promise<Link[]> {
    return this.links.find({ ...(userId && { _id: pathKey(userId) }), ...unused() }, { sort: { _id: 1 } }).toArray();
  }

  async cancel(userId: string): Promise<Link | undefined> {
    return (await this.links.findOneAndDelete({ _id: pathKey(userId), ...unused() })) ?? undefined;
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
  const expiresAt = new Date(Date.now() + HOUR_MS);
  const link = { userId: ADMIN.userId, tokenHash: sha256(settings.adminToken), viaToken: false, expiresAt };
  return (await new SignInLinks(connections.db).create(link, baseUrl)).url;
}
