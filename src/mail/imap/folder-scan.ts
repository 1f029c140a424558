import type { FetchMessageObject } from 'imapflow';
import pLimit from 'p-limit';
import { hasCode, isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { sha256, stableId } from '../../common/hash.js';
import { isOutage } from '../../mesh/storage/outage.js';
import type { Intake } from '../intake/intake.js';
import { createKeyedQueue } from '../keyed-queue.js';
import { folderOf, type ImapSettings, type Mailbox } from '../mailbox.js';
import { readMessage } from '../reading/message.js';
import { openFolder, within, type Folder } from '../servers/imap.js';
import { download, list, move, stampOf, type Link } from './messages.js';
import type { Cursor, Progress } from './watch-state.js';

const BATCH_MESSAGES = 50;
const SMALL_AT_ONCE = 8;
/** A batch with a larger message has only one in memory at a time. */
const LARGE_BYTES = 2 * 1024 * 1024;
const STORE_ATTEMPTS = 3;

export interface Scan extends Link {
  settings: ImapSettings;
  /** The node as it stands now, so that an edit applies in the middle of a backlog. */
  mailbox(): Promise<Mailbox>;
  intake: Intake;
  signal: AbortSignal;
  report(progress: Progress): Promise<void>;
}

/** Stores what is new in the folder since the cursor, and returns the new cursor. */
export async function scanFolder(scan: Scan, from: Cursor | undefined): Promise<Cursor> {
  const { client, settings, timeoutMs } = scan;
  const startedAt = new Date();
  // Opened anew each time, since a server need not announce that the folder was replaced.
  const folder = await within(client, timeoutMs, openFolder(client, settings));
  const { host, port, user, since } = settings;
  const source = stableId(JSON.stringify([host, port, user, folderOf(settings), since]), folder.uidValidity);
  let cursor = from?.source === source && (await stillHolds(scan, from, folder)) ? from : { source, lastUid: 0 };

  const uids = folder.exists > 0 ? await uidsAfter(scan, cursor.lastUid) : [];
  for (let start = 0; start < uids.length; start += BATCH_MESSAGES) {
    await scan.report({ cursor, waiting: uids.length - start, problem: null });
    const batch = uids.slice(start, start + BATCH_MESSAGES);
    const entries = await list(scan, batch);
    await takeBatch(scan, entries);
    cursor = { source, lastUid: Math.max(...batch), lastStamp: stampOf(entries.at(-1)) };
  }
  await scan.report({ cursor, waiting: 0, caughtUpAt: startedAt, problem: null });
  return cursor;
}

/** Some servers have no UIDVALIDITY. There, UIDs are trusted while the last one still names the same message. */
async function stillHolds(scan: Scan, { lastUid, lastStamp }: Cursor, folder: Folder): Promise<boolean> {
  if (lastUid === 0 || lastUid >= (folder.uidNext ?? Infinity)) return false;
  if (folder.uidValidity !== '0') return true;
  const [last] = folder.exists > 0 ? await list(scan, [lastUid]) : [];
  return last !== undefined && stampOf(last) === lastStamp;
}

async function uidsAfter({ client, settings, timeoutMs }: Scan, lastUid: number): Promise<number[]> {
  // The server compares whole days in its own time zone, so this asks for one more and `takeBatch` is exact.
  const since = settings.since && { since: new Date(Date.parse(settings.since) - 24 * 60 * 60 * 1000) };
  const uids = await within(client, timeoutMs, client.search({ uid: `${lastUid + 1}:*`, ...since }, { uid: true }));
  if (!Array.isArray(uids)) throw new MeshflowError('unavailable', 'The IMAP server refused to search the folder.');
  // A range that ends in * includes the last message, however low its UID.
  return uids.filter((uid) => uid > lastUid).sort((one, other) => one - other);
}

/** One sender's mail is stored in order, and that of different senders side by side. */
async function takeBatch(scan: Scan, entries: FetchMessageObject[]): Promise<void> {
  const { client, settings } = scan;
  const { since } = settings;
  const wanted = entries.filter(
    ({ internalDate }) => !since || !internalDate || new Date(internalDate) >= new Date(since),
  );
  const mailbox = await scan.mailbox();
  const limit = pLimit(wanted.some(({ size = 0 }) => size > LARGE_BYTES) ? 1 : SMALL_AT_ONCE);
  const bySender = createKeyedQueue();
  const stored: number[] = [];
  const failures: unknown[] = [];
  const take = async (entry: FetchMessageObject): Promise<void> => {
    if (failures.length > 0) return;
    try {
      scan.signal.throwIfAborted();
      if (await takeMessage(scan, mailbox, entry)) stored.push(entry.uid);
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(wanted.map((entry) => bySender(senderOf(entry) ?? '', () => limit(take, entry))));
  if (failures.length > 0) throw failures[0];
  // A client that has closed answers every fetch with nothing, which must not pass for messages that are gone.
  if (!client.usable) throw new MeshflowError('unavailable', 'The connection to the IMAP server was lost.');
  if (settings.moveTo && stored.length > 0) await move(scan, stored, settings.moveTo);
}

const senderOf = ({ envelope }: FetchMessageObject): string | undefined => envelope?.from?.[0]?.address?.toLowerCase();

/** False if the message was set aside, or has left the folder meanwhile. An outage is thrown, and holds the cursor. */
async function takeMessage(scan: Scan, mailbox: Mailbox, entry: FetchMessageObject): Promise<boolean> {
  const { client, intake } = scan;
  const { uid, size } = entry;
  let raw: Buffer | undefined;
  for (let attempt = 1; ; attempt += 1) {
    try {
      raw ??= await download(scan, entry);
      if (raw) await intake.take(mailbox, await readMessage(raw), raw);
      return raw !== undefined;
    } catch (error) {
      if (!client.usable || isOutage(error) || hasCode(error, 'unavailable', 'rate_limited')) throw error;
      if (!isRefusal(error) && attempt < STORE_ATTEMPTS) continue;
      const { subject, from, messageId } = entry.envelope ?? {};
      await intake.setAside(mailbox, {
        key: raw ? sha256(raw) : JSON.stringify([size, messageId, subject, from]),
        reason: `${messageOf(error)} The message stays in ${folderOf(scan.settings)} on the server, with UID ${uid}.`,
        whereabouts: { uid, stamp: stampOf(entry) },
        subject,
        sender: senderOf(entry),
      });
      return false;
    }
  }
}
