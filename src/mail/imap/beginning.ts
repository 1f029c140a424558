// Where reading begins in a folder: at `since`, or else at the moment when the mailbox was added.
import type { SearchObject } from 'imapflow';
import { DAY_MS } from '../../common/durations.js';
import { stableId } from '../../common/hash.js';
import { folderOf, type ImapSettings, type Mailbox } from '../mailbox.js';
import type { Folder } from '../servers/imap.js';
import type { Entry } from './open-folder.js';
import type { Cursor, Progress } from './watch-state.js';

/** How far the server's clock may be behind, where only its dates can tell old mail from new. */
const CLOCK_ALLOWANCE_MS = 15 * 60 * 1000;

/** Mail before `lastUid` was in the folder when the mailbox was added. Without it, the server could not be asked. */
export interface FirstLook {
  addedAt: string;
  source?: string;
  lastUid?: number;
}

/** A change of settings that have never reached a folder corrects them, and is no new beginning. */
export function addedAtOf({ connectedAt, createdDate }: Mailbox, { reachedAt }: Progress): string {
  const [first = createdDate, ...later] = connectedAt;
  return later.findLast((time) => reachedAt !== undefined && first <= reachedAt && reachedAt < time) ?? first;
}

/** What to store as `reachedAt` once the folder has been opened. */
export function reachedAtOf({ connectedAt: [first = ''] }: Mailbox, { reachedAt }: Progress): string {
  return reachedAt !== undefined && first <= reachedAt ? reachedAt : new Date().toISOString();
}

export function sourceOf(settings: ImapSettings, addedAt: string, { uidValidity }: Folder): string {
  const { host, port, user, since = addedAt } = settings;
  return stableId(JSON.stringify([host, port, user, folderOf(settings), since === 'all' ? null : since]), uidValidity);
}

/** For a folder of which nothing has been read, or whose UIDs have become void. */
export function firstCursor(settings: ImapSettings, addedAt: string, folder: Folder, progress: Progress): Cursor {
  const source = sourceOf(settings, addedAt, folder);
  if (settings.since) return { source, lastUid: 0 };
  const { firstLook, caughtUpAt } = progress;
  const seen = firstLook?.addedAt === addedAt ? firstLook.lastUid : undefined;
  const isSameFolder = firstLook?.source === source && seen !== undefined && seen < (folder.uidNext ?? 0);
  if (isSameFolder) return { source, lastUid: seen };
  const hasReadOn = seen !== undefined && caughtUpAt !== undefined && caughtUpAt > new Date(addedAt);
  const from = new Date(Date.parse(addedAt) - (hasReadOn ? 0 : CLOCK_ALLOWANCE_MS));
  return { source, lastUid: 0, backlog: { from, nextUid: folder.uidNext } };
}

export interface Choice {
  /** Finds all that is wanted, and some more. */
  query: SearchObject;
  isWanted: (entry: Entry) => boolean;
}

export function choiceOf({ since }: ImapSettings, { backlog }: Cursor): Choice {
  const from = since ? since !== 'all' && new Date(since) : backlog?.from;
  if (!from) return { query: {}, isWanted: () => true };
  // The server compares whole days in its own time zone.
  const day = new Date(from.getTime() - DAY_MS);
  const arrivedSince = ({ internalDate }: Entry): boolean => !internalDate || new Date(internalDate) >= from;
  if (!backlog) return { query: { since: day }, isWanted: arrivedSince };

  const { nextUid } = backlog;
  // The sender's clock is a second witness, for a server whose own is far behind.
  const writtenSince = ({ envelope }: Entry): boolean => {
    const date = new Date(envelope?.date ?? 0);
    return date >= from && date <= new Date();
  };
  return {
    query: { or: [{ since: day }, { sentSince: day }, ...(nextUid ? [{ uid: `${nextUid}:*` }] : [])] },
    isWanted: (entry) => entry.uid >= (nextUid ?? Infinity) || arrivedSince(entry) || writtenSince(entry),
  };
}
