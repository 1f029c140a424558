import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MINUTE_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { newSecret } from '../../common/new-secret.js';
import { personKey, type Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { requireApiPermission } from '../../mesh/tokens.js';
import { after, unexpired, type OAuthRecords, type RequestRecord } from './records.js';
import { destinationOf } from './redirect-uri.js';

const PATIENCE_MS = 30 * MINUTE_MS;
const CODE_MS = 5 * MINUTE_MS;

export const accessSchema = z.enum(['full', 'read', 'none']);

/** What the consent page shows. */
export interface ConsentQuestion {
  id: string;
  /** The client's own word. */
  clientName: string;
  returnsTo: string;
  userName: string;
  /** The client has asked for no more. */
  isReadOnly: boolean;
}

/** The question that a client puts to a signed-in person, and their answer. */
export class Consents {
  constructor(
    private readonly records: OAuthRecords,
    private readonly store: MeshStore,
  ) {}

  async ask(caller: Caller, request: Omit<RequestRecord, '_id' | 'person' | 'expiresAt'>): Promise<ConsentQuestion> {
    const id = newSecret();
    const person = (await this.store.people()).require(caller.userId);
    await this.records.index();
    await this.records.requests.insertOne({ ...request, _id: sha256(id), person, expiresAt: after(PATIENCE_MS) });
    const { clientName, redirectUri, isReadOnly } = request;
    const userName = (await this.store.as(caller).get(person.userId))?.name ?? person.userId;
    return { id, clientName, returnsTo: destinationOf(redirectUri), userName, isReadOnly };
  }

  /** Only the person who was asked can answer, and only once. Gives the address that takes the answer to the client. */
  async answer(caller: Caller, id: string, access: z.infer<typeof accessSchema>): Promise<string> {
    const { requests, grants } = this.records;
    const request = await requests.findOne({ _id: sha256(id), ...unexpired() });
    if (!request || personKey(request.person) !== personKey(caller)) throw lapsed();
    if (access !== 'none') await requireApiPermission(this.store.as(caller), caller.userId);
    if ((await requests.deleteOne({ _id: request._id })).deletedCount === 0) throw lapsed();
    const { state, issuer, ...asked } = request;
    if (access === 'none') return returnAddress(asked.redirectUri, { error: 'access_denied', state, iss: issuer });

    const code = newSecret();
    await grants.insertOne({
      ...asked,
      _id: randomUUID(),
      isReadOnly: asked.isReadOnly || access === 'read',
      codeHash: sha256(code),
      turn: 0,
      usedTurn: 0,
      pairs: [],
      createdAt: new Date(),
      expiresAt: after(CODE_MS),
    });
    return returnAddress(asked.redirectUri, { code, state, iss: issuer });
  }
}

export function returnAddress(redirectUri: string, answer: Record<string, string | undefined>): string {
  const url = new URL(redirectUri);
  for (const [name, value] of Object.entries(answer)) if (value !== undefined) url.searchParams.set(name, value);
  return url.href;
}

function lapsed(): MeshflowError {
  return new MeshflowError(
    'not_found',
    'This request has been answered, is older than 30 minutes, or was put to somebody else. Connect again from the client.',
  );
}
