import { setTimeout as sleep } from 'node:timers/promises';
import type { ImapFlow } from 'imapflow';
import type { Logger } from 'pino';
import { messageOf } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Intake } from '../intake/intake.js';
import type { ImapSettings } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import { connectImap } from '../servers/imap.js';
import type { Account, SignIn } from '../servers/sign-in.js';
import { scanFolder, type Scan } from './folder-scan.js';
import type { WatchStates } from './watch-state.js';

export interface WatchTiming {
  /** How often mailboxes are listed. */
  tickMs: number;
  leaseMs: number;
  /** How often the folder is looked at even though IDLE has announced nothing. */
  pollMs: number;
  /** How long the server may take to answer a command. */
  timeoutMs: number;
  /** The first wait before connecting again. It doubles with each failure in a row. */
  retryMs: number;
}

export interface ReaderServices {
  mailboxes: Mailboxes;
  intake: Intake;
  states: WatchStates;
  signIn: SignIn;
  logger: Logger;
}

export interface Assignment {
  path: string;
  account: Account<ImapSettings>;
  holder: string;
  timing: WatchTiming;
  signal: AbortSignal;
}

const MAX_DOUBLINGS = 4;

/** Reads one mailbox until the signal aborts, whatever goes wrong on the way. */
export async function readMailbox(services: ReaderServices, assignment: Assignment): Promise<void> {
  const { path, holder, timing, signal } = assignment;
  let failures = 0;
  while (!signal.aborted) {
    try {
      await readWhileConnected(services, assignment, () => (failures = 0));
    } catch (error) {
      if (signal.aborted) return;
      const problem = messageOf(error);
      if (failures === 0) services.logger.warn({ mailbox: path, problem }, 'A mailbox cannot be read; trying again');
      // If MongoDB is what failed, the lease runs out and tells the same story.
      await services.states.report(path, holder, { problem }).catch(() => undefined);
    }
    await pause(timing.retryMs * 2 ** Math.min(failures++, MAX_DOUBLINGS), signal);
  }
}

async function readWhileConnected(
  { mailboxes, intake, states, signIn }: ReaderServices,
  { path, account, holder, timing, signal }: Assignment,
  onCaughtUp: () => void,
): Promise<void> {
  const client = await connectImap(signIn, account, { timeoutMs: timing.timeoutMs, signal });
  const scan: Scan = {
    client,
    intake,
    signal,
    settings: account.settings,
    timeoutMs: timing.timeoutMs,
    mailbox: () => mailboxes.get(SYSTEM, path),
    report: (progress) => states.report(path, holder, progress),
  };
  let news = new AbortController();
  client.on('exists', () => news.abort()).on('close', () => news.abort());
  try {
    let cursor = await states.cursor(path);
    while (client.usable && !signal.aborted) {
      // Made before the scan, so that mail announced during it leads to another.
      news = new AbortController();
      cursor = await scanFolder(scan, cursor);
      onCaughtUp();
      await idle(client, timing.pollMs, news.signal);
    }
  } finally {
    client.close();
  }
}

/** The next command ends the IDLE. One that fails leaves the poll. */
async function idle(client: ImapFlow, ms: number, news: AbortSignal): Promise<void> {
  if (news.aborted) return;
  client.idle().catch(() => undefined);
  await pause(ms, news);
}

/** Ends early, without an error, when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
