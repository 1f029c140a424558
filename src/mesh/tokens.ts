import { randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { DAY_MS } from '../common/durations.js';
import { MeshflowError } from '../common/errors.js';
import { sha256 } from '../common/hash.js';
import { tokenSchema, TOKENS_NAMESPACE } from './types/access-types.js';
import { ADMIN, isUnrestricted, SYSTEM, type Caller } from './caller.js';
import type { Mesh, MeshStore } from './mesh.js';
import type { MeshNode } from './node.js';
import { joinPath, samePath } from './paths.js';
import { isOfType } from './type-name.js';
import { searchAll } from './search-all.js';

const PREFIX = 'mf_';
const ID_LENGTH = 16;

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
  /** Says so if the owner, being somebody else, has no role of their own yet. */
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
  /** Undefined for a token that is unknown, expired or revoked, or whose owner was removed. */
  authenticate(rawToken: string): Promise<Caller | undefined>;
  /** The same from the token's SHA-256, for sessions that must not keep the token. */
  authenticateHash(hash: string): Promise<Caller | undefined>;
}

type Token = z.infer<typeof tokenSchema> & { nodePath: string };

export function createTokens({ store, adminToken }: { store: MeshStore; adminToken?: string }): Tokens {
  const system = store.as(SYSTEM);

  async function ownerFor(caller: Caller, userId = caller.userId): Promise<{ owner: Caller; warning?: string }> {
    if (caller.viaOAuth)
      throw new MeshflowError('forbidden', 'An OAuth client cannot make an API token. Use the portal.');
    const isForOther = !samePath(userId, caller.userId);
    if (caller.confinement || (isForOther && !isUnrestricted(caller))) {
      throw new MeshflowError('forbidden', 'Only the admin user may issue a token for someone else.');
    }
    const people = await store.people();
    const owner = people.require(userId);
    await requireApiPermission(store.as(caller), userId);
    const hasNoRole = isForOther && people.holdingsOf(userId).length === 0;
    return { owner, ...(hasNoRole && { warning: `'${owner.userId}' has no role in any space yet. Grant one.` }) };
  }

  async function authenticateHash(hash: string): Promise<Caller | undefined> {
    if (adminToken && isSame(hash, sha256(adminToken))) return { ...ADMIN, viaToken: true };
    const token = tokenIn(await system.get(joinPath(TOKENS_NAMESPACE, hash.slice(0, ID_LENGTH))));
    if (!token || !isSame(hash, token.tokenHash) || !isLive(token)) return undefined;
    const owner = (await store.people()).find(token.userId);
    if (!owner || owner.generation !== token.generation) return undefined;
    const isStale = (lastUsedAt?: string): boolean => Date.now() - Date.parse(lastUsedAt ?? '1970') > DAY_MS;
    if (isStale(token.lastUsedAt)) {
      await system.edit(token.nodePath, (node) => {
        const content = tokenSchema.parse(node.content);
        return isStale(content.lastUsedAt)
          ? { ...node, content: { ...content, lastUsedAt: new Date().toISOString() } }
          : node;
      });
    }
    return { ...owner, viaToken: true };
  }

  return {
    authenticateHash,
    authenticate: (rawToken) => authenticateHash(sha256(rawToken)),

    async issue(caller, request) {
      const parsed = tokenRequestSchema.safeParse(request);
      if (!parsed.success) throw new MeshflowError('invalid_input', z.prettifyError(parsed.error));
      const { label, expiresInDays } = parsed.data;
      const { owner, ...remarks } = await ownerFor(caller, parsed.data.userId);
      const rawToken = PREFIX + randomBytes(32).toString('base64url');
      const tokenHash = sha256(rawToken);
      const createdAt = new Date().toISOString();
      const expiry = expiresInDays ? { expiresAt: new Date(Date.now() + expiresInDays * DAY_MS).toISOString() } : {};
      const { path } = await system.create({
        id: tokenHash.slice(0, ID_LENGTH),
        namespace: TOKENS_NAMESPACE,
        name: label,
        nodeType: 'ApiToken',
        mainNode: owner.userId,
        content: { tokenHash, ...owner, label, createdAt, ...expiry, isRevoked: false },
      });
      return { rawToken, nodePath: path, label, createdAt, ...expiry, ...remarks };
    },

    async list({ userId, confinement }) {
      if (confinement) return [];
      const query = `namespace:${TOKENS_NAMESPACE} nodeType:ApiToken userId:"${userId}" sort:createdAt`;
      const { nodes } = await searchAll(system, query, { max: Infinity });
      // To a search, the ids `7` and `007` are the same number.
      const tokens = nodes.flatMap((node) => tokenIn(node) ?? []).filter((token) => samePath(token.userId, userId));
      return tokens.map(({ tokenHash, userId: _, generation, isRevoked = false, ...shown }) => ({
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

function tokenIn(node: MeshNode | undefined): Token | undefined {
  const content = node && isOfType(node, 'ApiToken') ? tokenSchema.safeParse(node.content).data : undefined;
  return node && content && { nodePath: node.path, ...content };
}

function isLive({ isRevoked, expiresAt }: Token): boolean {
  return !isRevoked && (expiresAt === undefined || Date.parse(expiresAt) > Date.now());
}

function isSame(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(one)), Buffer.from(sha256(other)));
}

export async function requireApiPermission(mesh: Mesh, userId: string): Promise<void> {
  if (await mesh.can('Api', userId)) return;
  throw new MeshflowError('forbidden', `'${userId}' has no Api permission on their home. Ask the admin user.`);
}
