import { z } from 'zod';
import { MINUTE_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import type { People } from '../../mesh/rights/people.js';
import { isUnrestricted, type Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { unexpired, type GrantRecord, type OAuthRecords } from './records.js';
import { destinationOf } from './redirect-uri.js';

export const grantInfoSchema = z.object({
  id: z.string(),
  userId: z.string(),
  clientName: z.string().describe("The client's own word"),
  returnsTo: z.string(),
  isReadOnly: z.boolean(),
  createdAt: z.iso.datetime(),
  lastUsedAt: z.iso.datetime().optional().describe('To the minute'),
});
export type GrantInfo = z.infer<typeof grantInfoSchema>;

/** Whether the person who consented is still here, and not locked out. */
export function hasOwner({ person }: GrantRecord, people: People): boolean {
  const owner = people.find(person.userId);
  return owner !== undefined && owner.generation === person.generation;
}

/** What people have allowed clients to do in their name. */
export class Grants {
  constructor(
    private readonly records: OAuthRecords,
    private readonly store: MeshStore,
  ) {}

  /** Nothing is cached, so a revocation holds from the next request on, in every process. */
  async authenticate(accessToken: string, resource: string): Promise<Caller | undefined> {
    const { grants } = this.records;
    const hash = sha256(accessToken);
    const grant = await grants.findOne({ 'pairs.accessHash': hash, resource, ...unexpired() });
    const pair = grant?.pairs.find(({ accessHash }) => accessHash === hash);
    const now = new Date();
    if (!grant || !pair || pair.expiresAt <= now || !hasOwner(grant, await this.store.people())) return undefined;
    if (pair.turn > grant.usedTurn || +now - +(grant.lastUsedAt ?? 0) > MINUTE_MS) {
      await grants.updateOne({ _id: grant._id }, { $max: { usedTurn: pair.turn, lastUsedAt: now } });
    }
    return { ...grant.person, viaToken: true, viaOAuth: true, ...(pair.isReadOnly && { isReadOnly: true }) };
  }

  /** Those of somebody who is locked out are listed, since they hold again when the lock is lifted. */
  async list(caller: Caller): Promise<GrantInfo[]> {
    const filter = { ...ownedBy(caller), turn: { $gt: 0 }, ...unexpired() };
    const [grants, people] = await Promise.all([
      this.records.grants.find(filter, { sort: { createdAt: -1 }, projection: { pairs: false } }).toArray(),
      this.store.people(),
    ]);
    return grants
      .filter(({ person }) => people.at(person.userId, Infinity).generation === person.generation)
      .map(({ _id, person, clientName, redirectUri, isReadOnly, createdAt, lastUsedAt }) => ({
        id: _id,
        userId: person.userId,
        clientName,
        returnsTo: destinationOf(redirectUri),
        isReadOnly,
        createdAt: createdAt.toISOString(),
        lastUsedAt: lastUsedAt?.toISOString(),
      }));
  }

  async revoke(caller: Caller, id: string): Promise<void> {
    if ((await this.records.grants.deleteOne({ _id: id, ...ownedBy(caller) })).deletedCount === 1) return;
    throw new MeshflowError('not_found', 'You have no grant with that id. GET /api/oauth/grants lists them.');
  }
}

function ownedBy(caller: Caller): object {
  if (isUnrestricted(caller)) return {};
  return { 'person.userId': caller.userId, 'person.generation': caller.generation ?? { $exists: false } };
}
