// The account's Sent folder: what people sent from a mail program is read there, and our own mail is saved there.
import type { ImapFlow } from 'imapflow';
import type { Logger } from 'pino';
import { DAY_MS } from '../../common/durations.js';
import { isRefusal, messageOf } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { MAX_MESSAGE_BYTES } from '../email.js';
import type { SentMail } from '../inbound/sent-mail.js';
import { folderOf, type ImapSettings, type Mailbox } from '../mailbox.js';
import type { Copies } from '../outbound/copies.js';
import { readMessage } from '../parsing/message.js';
import { ImapFault } from '../servers/imap-fault.js';
import type { ImapConnection } from '../servers/imap.js';
import type { SentCursor } from './watch-state.js';

const DEFAULT_NAME = 'Sent';
/** Answers keep coming to what people sent before the mailbox was added. */
const LOOK_BACK_MS = 30 * DAY_MS;
const BATCH_MESSAGES = 100;
const TRANSFER_MS = 120_000;

export interface SentScan {
  connection: ImapConnection;
  settings: ImapSettings;
  mailbox: () => Promise<Mailbox>;
  sentMail: SentMail;
  copies: Copies;
  logger: Logger;
  report(cursor: SentCursor): Promise<void>;
}

/** It leaves another folder open. A fault is given back, since it must not keep the mailbox from being read. */
export async function scanSent(scan: SentScan, cursor?: SentCursor): Promise<string | undefined> {
  const { connection, settings } = scan;
  if (settings.sentFolder === false) return undefined;
  try {
    const listed = settings.sentFolder ? [] : await connection.run((client) => client.list());
    const name = settings.sentFolder ?? listed.find(({ specialUse }) => specialUse === '\\Sent')?.path;
    if (name === folderOf(settings)) return undefined;
    if (name) await readNew(scan, name, cursor);
    await saveCopies(scan, name);
    return undefined;
  } catch (error) {
    if (!(error instanceof ImapFault) || error.kind === 'throttled') throw error;
    return `The Sent folder cannot be read or written. ${error.message} Check imap.sentFolder.`;
  }
}

async function readNew(scan: SentScan, name: string, cursor?: SentCursor): Promise<void> {
  const { connection, settings } = scan;
  const { uidValidity, uidNext, exists } = await connection.run((client) =>
    client.mailboxOpen(name, { readOnly: true }),
  );
  const source = stableId(JSON.stringify([settings.host, settings.user, name, String(uidValidity)]));
  const lastUid = cursor?.source === source && cursor.lastUid < uidNext ? cursor.lastUid : 0;
  if (exists === 0 || lastUid === uidNext - 1) return;
  const query = lastUid > 0 ? { uid: `${lastUid + 1}:*` } : { since: new Date(Date.now() - LOOK_BACK_MS) };
  const found = await connection.run((client) => client.search(query, { uid: true }));
  const uids = found.filter((uid) => uid > lastUid).sort((one, other) => one - other);
  for (let start = 0; start < uids.length; start += BATCH_MESSAGES) {
    const batch = uids.slice(start, start + BATCH_MESSAGES);
    await takeBatch(scan, batch);
    await scan.report({ source, lastUid: Math.max(...batch) });
  }
  if (uidNext > 1) await scan.report({ source, lastUid: Math.max(uidNext - 1, uids.at(-1) ?? 0) });
}

/** Only the headers are fetched, unless the message belongs to a thread of ours. */
async function takeBatch({ connection, sentMail, logger, ...scan }: SentScan, uids: number[]): Promise<void> {
  const mailbox = await scan.mailbox();
  const fetch = (wanted: number[], query: Parameters<ImapFlow['fetchAll']>[1]): ReturnType<ImapFlow['fetchAll']> =>
    connection.run((client) => client.fetchAll(wanted, query, { uid: true }), TRANSFER_MS);
  for (const { uid, headers, size = 0 } of await fetch(uids, { headers: true, size: true })) {
    if (!headers) continue;
    const whole = async (): Promise<Buffer> =>
      (size <= MAX_MESSAGE_BYTES && (await fetch([uid], { source: true })).find((one) => one.source)?.source) ||
      headers;
    try {
      await sentMail.take(mailbox, await readMessage(headers), whole);
    } catch (error) {
      if (!isRefusal(error) && !(error instanceof ImapFault && error.kind === 'refused')) throw error;
      logger.warn({ mailbox: mailbox.path, uid, problem: messageOf(error) }, 'A sent message cannot be read');
    }
  }
}

/** The folder is asked first, since the server may have saved the message itself, or we may have before a crash. */
async function saveCopies({ connection, copies, ...scan }: SentScan, known?: string): Promise<void> {
  const due = await copies.dueIn(await scan.mailbox());
  if (due.length === 0) return;
  const name = known ?? (await connection.run((client) => client.mailboxCreate(DEFAULT_NAME))).path;
  await connection.run((client) => client.mailboxOpen(name));
  for (const dispatch of due) {
    const copy = await copies.compose(dispatch);
    const header = { 'message-id': copy?.messageId ?? '' };
    if (copy && (await connection.run((client) => client.search({ header }, { uid: true }))).length === 0)
      await connection.run((client) => client.append(name, copy.raw, ['\\Seen'], copy.date), TRANSFER_MS);
    await copies.done(dispatch);
  }
}
