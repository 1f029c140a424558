import pLimit from 'p-limit';
import { hasCode, isRefusal, messageOf } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { isOutage } from '../../common/mongodb/outage.js';
import type { Intake } from '../inbound/intake.js';
import { createKeyedQueue } from '../../common/keyed-queue.js';
import { folderOf, type Mailbox } from '../mailbox.js';
import { readMessage } from '../parsing/message.js';
import { askFor, MessageFault, unlessThrottled } from './blame.js';
import { stampOf, type Entry, type OpenFolder } from './open-folder.js';
import type { Postponed } from './watch-state.js';

const SMALL_AT_ONCE = 8;
/** A batch with a larger message has only one in memory at a time. */
const LARGE_BYTES = 2 * 1024 * 1024;
const STORE_ATTEMPTS = 3;
const ROUNDS_TO_BLAME = 2;

export interface Taking {
  folder: OpenFolder;
  /** The node as it stands now, so that an edit applies in the middle of a backlog. */
  mailbox(): Promise<Mailbox>;
  intake: Intake;
  signal: AbortSignal;
  /** Waits before a message is asked for again. */
  pause(): Promise<void>;
  /** How long a message is postponed before it goes to a person. */
  patienceMs: number;
}

export interface Taken {
  entries: Entry[];
  postponed: Postponed[];
}

/**
 * Each message ends stored, left to a person, postponed, unwanted or gone. An outage is thrown. One sender's mail is stored
 * in order, and that of different senders side by side.
 */
export async function takeBatch(
  taking: Taking,
  { uids, earlier = [], isWanted }: { uids: number[]; earlier?: Postponed[]; isWanted: (entry: Entry) => boolean },
): Promise<Taken> {
  const { folder, intake, signal } = taking;
  const mailbox = await taking.mailbox();
  const postponed: Postponed[] = [];
  const stored: number[] = [];
  const failures: unknown[] = [];
  const earlierOf = (uid: number): Postponed | undefined => earlier.find((other) => other.uid === uid);
  const oneAtATime = pLimit(1);

  /** Undefined if the message is gone, or the server will not give it out. */
  async function obtain<Result>(
    uid: number,
    entry: Entry | undefined,
    ask: () => Promise<Result | undefined>,
  ): Promise<Result | undefined> {
    const trial = earlierOf(uid)
      ? { uid, rounds: 1, pause: () => Promise.resolve() }
      : { uid, rounds: ROUNDS_TO_BLAME, pause: () => taking.pause() };
    try {
      return await oneAtATime(async () => {
        if (failures.length > 0) throw failures[0];
        return askFor(folder, trial, ask).catch((error: unknown) => {
          // Noted before the next in line can ask a server that is away.
          if (hasCode(error, 'unavailable', 'unauthenticated', 'misconfigured')) failures.push(error);
          throw error;
        });
      });
    } catch (error) {
      if (!(error instanceof MessageFault)) throw error;
      const since = earlierOf(uid)?.since ?? new Date();
      if (mayPass(error, Date.now() - since.getTime() > taking.patienceMs)) {
        postponed.push({ uid, since, problem: error.message });
      } else {
        await leaveOnServer(uid, entry, `The message cannot be ${entry ? 'fetched' : 'listed'}. ${error.message}`);
      }
      return undefined;
    }
  }

  async function leaveOnServer(uid: number, entry: Entry | undefined, cause: string, raw?: Buffer): Promise<void> {
    const { subject, from, messageId } = entry?.envelope ?? {};
    const place = folderOf(folder.settings);
    const marks = entry ? [entry.size, messageId, subject, from] : [place, folder.stamp, uid];
    await intake.leaveOnServer(mailbox, {
      key: raw ? sha256(raw) : JSON.stringify(marks),
      reason: `${cause} The message stays in ${place} on the server, with UID ${uid}.`,
      whereabouts: { uid, stamp: entry ? stampOf(entry) : folder.stamp },
      subject,
      sender: entry && senderOf(entry),
    });
  }

  async function take(entry: Entry): Promise<void> {
    let raw: Buffer | undefined;
    for (let attempt = 1; failures.length === 0; attempt += 1) {
      signal.throwIfAborted();
      try {
        raw ??= await obtain(entry.uid, entry, () => folder.download(entry));
        if (!raw) return;
        await intake.take(mailbox, await readMessage(raw), raw);
        stored.push(entry.uid);
        return;
      } catch (error) {
        const isAway = failures.includes(error) || isOutage(error) || hasCode(error, 'unavailable', 'rate_limited');
        if (isAway || signal.aborted) throw error;
        if (isRefusal(error) || attempt === STORE_ATTEMPTS)
          return leaveOnServer(entry.uid, entry, messageOf(error), raw);
      }
    }
  }

  const listed = await folder.list(uids).catch(unlessThrottled);
  const entries: Entry[] = [];
  for (const uid of uids) {
    const entry =
      (Array.isArray(listed) && listed.find((found) => found.uid === uid)) ||
      (await obtain(uid, undefined, async () => (await folder.list([uid]))[0]));
    if (entry) entries.push(entry);
  }

  const wanted = entries.filter(isWanted);
  const limit = pLimit(wanted.some(({ size = 0 }) => size > LARGE_BYTES) ? 1 : SMALL_AT_ONCE);
  const bySender = createKeyedQueue();
  const takeOrNote = (entry: Entry): Promise<unknown> => take(entry).catch((error: unknown) => failures.push(error));
  await Promise.all(wanted.map((entry) => bySender(senderOf(entry) ?? '', () => limit(takeOrNote, entry))));
  if (failures.length > 0) throw failures[0];
  const { moveTo } = folder.settings;
  if (moveTo && stored.length > 0) await folder.move(stored, moveTo);
  return { entries, postponed };
}

/** Each of the two reasons for doubt holds for a while. Together they are an outage. */
function mayPass({ fault, isAlone }: MessageFault, isOverdue: boolean): boolean {
  return isOverdue ? fault.asksToWait && isAlone : fault.asksToWait || isAlone;
}

const senderOf = ({ envelope }: Entry): string | undefined => envelope?.from?.[0]?.address?.toLowerCase();
