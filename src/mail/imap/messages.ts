// Commands on the messages of the open folder.
import type { FetchMessageObject, ImapFlow } from 'imapflow';
import { MeshflowError } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { MAX_MESSAGE_BYTES } from '../email.js';
import { tooLarge } from '../reading/message.js';
import { within } from '../servers/imap.js';

/** A download slower than this, in bytes a millisecond, counts as a dead connection. */
const SLOWEST_RATE = 50;

export interface Link {
  client: ImapFlow;
  timeoutMs: number;
}

/** Tells a message from another that has since taken its UID. */
export function stampOf(entry: FetchMessageObject | undefined): string {
  return sha256(JSON.stringify([entry?.size, entry?.internalDate, entry?.envelope]));
}

export async function list({ client, timeoutMs }: Link, uids: number[]): Promise<FetchMessageObject[]> {
  const query = { size: true, internalDate: true, envelope: true };
  const entries = await within(client, timeoutMs, client.fetchAll(uids, query, { uid: true }));
  // Flag changes by other clients come in among the answers.
  return entries
    .filter(({ uid, size }) => size !== undefined && uids.includes(uid))
    .sort((one, other) => one.uid - other.uid);
}

export async function download(
  { client, timeoutMs }: Link,
  { uid, size = 0 }: FetchMessageObject,
): Promise<Buffer | undefined> {
  if (size > MAX_MESSAGE_BYTES) throw tooLarge(size);
  const fetching = client.fetchAll([uid], { source: true }, { uid: true });
  const fetched = (await within(client, timeoutMs + size / SLOWEST_RATE, fetching)).filter(
    (found) => found.uid === uid,
  );
  return fetched.length > 0 ? (fetched.find(({ source }) => source)?.source ?? Buffer.alloc(0)) : undefined;
}

export async function move({ client, timeoutMs }: Link, uids: number[], folder: string): Promise<void> {
  const tryMove = (): Promise<unknown> => within(client, timeoutMs, client.messageMove(uids, folder, { uid: true }));
  if (await tryMove()) return;
  await within(client, timeoutMs, client.mailboxCreate(folder)).catch(() => undefined);
  if (await tryMove()) return;
  throw new MeshflowError('misconfigured', `Mail cannot be moved to ${folder}. Create that folder, or change moveTo.`);
}
