import { randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { sha256 } from '../common/hash.js';
import { tokenSchema } from './access/access-types.js';
import { ANONYMOUS, isHome, PUBLIC } from './access/rights.js';
import { ADMIN, isUnrestricted, SYSTEM, type Caller } from './caller.js';
import type { MeshStore } from './mesh.js';
import type { MeshNode } from './node.js';
import { joinPath, samePath } from './paths.js';
import { isOfType } from './types/type-name.js';
import { searchAll } from './unified/search-all.js';
import { isSegment } from './writes/parse-node.js';

const NAMESPACE = 'Admin/_Token';
const PREFIX = 'mf_';
const ID_LENGTH = 16;
const DAY_MS = 24 * 60 * 60 * 1000;

export const tokenRequestSchema = z.object({
  label: z.string().trim().min(1).max(200).describe('What the token is for'),
  expiresInDays: z.number().positive().max(36_500).optional().describe('Never, if left out'),
  userId: z.string().max(200).optional().describe('Whose token it is. Only admin may name someone else'),
});

export interface IssuedToken {
  /** Shown once. Only its hash is stored. */
  rawToken: string;
  nodePath: string;
  label: string;
  createdAt: string;
  expiresAt?: string;
  /** Says so if the owner has no `User` node, which may be a mistyped id. */
  warning?: string;
}

export interface TokenInfo extends Omit<IssuedToken, 'rawToken' | 'warning'> {
  /** The first 8 characters of the hash. */
  hashPrefix: string;
  /** To the day, because each change of it is a version. */
  lastUsedAt?: string;
  isRevoked: boolean;
}

export interface Tokens {
  issue(caller: Caller, request: z.input<typeof tokenRequestSchema>): Promise<IssuedToken>;
  list(caller: Caller): Promise<TokenInfo[]>;
  revoke(caller: Caller, nodePath: string): Promise<void>;
  /** Undefined for a token that is unknown, expired or revoked. */
  authenticate(rawToken: string): Promise<Caller | undefined>;
  /** The same from the token's SHA-256, for sessions that must not keep the token. */
  authenticateHash(hash: string): Promise<Caller | undefined>;
}

type Token = z.infer<typeof tokenSchema> & { nodePath: string };

export function createTokens({ store, adminToken }: { store: MeshStore; adminToken?: string }): Tokens {
  const system = store.as(SYSTEM);

  async function ownerFor(caller: Caller, userId = caller.userId): Promise<{ userId: string; warning?: string }> {
    const isForOther = !samePath(userId, caller.userId);
    if (caller.confinement || (isForOther && !isUnrestricted(caller))) {
      throw new MeshflowError('forbidden', 'Only the admin user may issue a token for someone else.');
    }
    if (!canSignIn(userId)) throw new MeshflowError('invalid_input', `'${userId}' is not an id that a user can have.`);
    const root = await system.get(userId);
    if (!root || !isHome(root)) return { userId, ...(isForOther && { warning: noSuchUser(userId) }) };
    if (await store.as(caller).can('Api', userId)) return { userId: root.id };
    throw new MeshflowError('forbidden', `'${userId}' has no Api permission on their home. Ask the admin user.`);
  }

  /** A deleted user's tokens stay dead, also if the name is given to someone else. */
  async function hasLostOwner({ userId, createdAt }: Token): Promise<boolean> {
    if (userId === ADMIN.userId) return false;
    const deletions = (await system.versions(userId)).filter(
      ({ operation, node }) => operation === 'delete' && isHome(node),
    );
    return deletions.some(({ changedAt }) => Date.parse(changedAt) >= Date.parse(createdAt));
  }

  async function authenticateHash(hash: string): Promise<Caller | undefined> {
    if (adminToken && isSame(hash, sha256(adminToken))) return { ...ADMIN, viaToken: true };
    const token = tokenIn(await system.get(joinPath(NAMESPACE, hash.slice(0, ID_LENGTH))));
    if (!token || !isSame(hash, token.tokenHash) || !isLive(token) || (await hasLostOwner(token))) return undefined;
    const isStale = (lastUsedAt?: string): boolean => Date.now() - Date.parse(lastUsedAt ?? '1970') > DAY_MS;
    if (isStale(token.lastUsedAt)) {
      await system.edit(token.nodePath, (node) => {
        const content = tokenSchema.parse(node.content);
        return isStale(content.lastUsedAt)
          ? { ...node, content: { ...content, lastUsedAt: new Date().toISOString() } }
          : node;
      });
    }
    return { userId: token.userId, viaToken: true };
  }

  return {
    authenticateHash,
    authenticate: (rawToken) => authenticateHash(sha256(rawToken)),

    async issue(caller, request) {
      const parsed = tokenRequestSchema.safeParse(request);
      if (!parsed.success) throw new MeshflowError('invalid_input', z.prettifyError(parsed.error));
      const { label, expiresInDays } = parsed.data;
      const { userId, ...remarks } = await ownerFor(caller, parsed.data.userId);
      const rawToken = PREFIX + randomBytes(32).toString('base64url');
      const tokenHash = sha256(rawToken);
      const createdAt = new Date().toISOString();
      const expiry = expiresInDays ? { expiresAt: new Date(Date.now() + expiresInDays * DAY_MS).toISOString() } : {};
      const { path } = await system.create({
        id: tokenHash.slice(0, ID_LENGTH),
        namespace: NAMESPACE,
        name: label,
        nodeType: 'ApiToken',
        mainNode: userId,
        content: { tokenHash, userId, label, createdAt, ...expiry, isRevoked: false },
      });
      return { rawToken, nodePath: path, label, createdAt, ...expiry, ...remarks };
    },

    async list({ userId, confinement }) {
      if (confinement || !canSignIn(userId)) return [];
      const query = `namespace:${NAMESPACE} nodeType:ApiToken userId:"${userId}" sort:createdAt`;
      const { nodes } = await searchAll(system, query, { max: Infinity });
      // To a search, the ids `7` and `007` are the same number.
      const tokens = nodes.flatMap((node) => tokenIn(node) ?? []).filter((token) => samePath(token.userId, userId));
      return tokens.map(({ tokenHash, userId: _, isRevoked = false, ...shown }) => ({
        hashPrefix: tokenHash.slice(0, 8),
        ...shown,
        isRevoked,
      }));
    },

    async revoke(caller, nodePath) {
      const token = tokenIn(await system.get(nodePath));
      if (!token || !(isUnrestricted(caller) || samePath(token.userId, caller.userId))) {
        throw new MeshflowError('not_found', `You have no token at ${nodePath}. List your tokens to find its path.`);
      }
      await system.patch(nodePath, { content: { isRevoked: true } });
    },
  };
}

function noSuchUser(userId: string): string {
  return `There is no user '${userId}'. The token works, with what is granted to that id and to Public. If the id is mistyped, revoke it.`;
}

function tokenIn(node: MeshNode | undefined): Token | undefined {
  const content = node && isOfType(node, 'ApiToken') ? tokenSchema.safeParse(node.content).data : undefined;
  return node && content && { nodePath: node.path, ...content };
}

function canSignIn(userId: string): boolean {
  return isSegment(userId) && ![SYSTEM.userId, PUBLIC, ANONYMOUS].some((reserved) => samePath(reserved, userId));
}

function isLive({ userId, isRevoked, expiresAt }: Token): boolean {
  return canSignIn(userId) && !isRevoked && (expiresAt === undefined || Date.parse(expiresAt) > Date.now());
}

function isSame(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(one)), Buffer.from(sha256(other)));
}
