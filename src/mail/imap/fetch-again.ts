import { MeshflowError } from '../../common/errors.js';
import type { Whereabouts } from '../../runs/run-record.js';
import type { FetchAgain } from '../../runs/run-service.js';
import { folderOf } from '../mailbox.js';
import { readMessage } from '../parsing/message.js';
import { ImapFault } from '../servers/imap-fault.js';
import { connectImap } from '../servers/imap.js';
import { OpenFolder, stampOf, type Entry } from './open-folder.js';
import type { ReaderServices } from './read-mailbox.js';

const TIMEOUT_MS = 15_000;

/** It has a connection of its own, since the mailbox's watcher may be in another process. */
export function createFetchAgain({ mailboxes, intake, signIn, states }: ReaderServices): FetchAgain {
  return async (key, whereabouts) => {
    const mailbox = await mailboxes.byKey(key);
    const { address, imap } = mailbox.content;
    if (!imap) throw gone(`${mailbox.path} has no IMAP settings any more.`);
    const { backoffUntil, problem } = await states.progress(mailbox.key);
    if (problem && backoffUntil && backoffUntil > new Date()) throw new MeshflowError('unavailable', problem);
    const { uid } = whereabouts;
    const folder = new OpenFolder(
      () => connectImap(signIn, { address, settings: imap }, { timeoutMs: TIMEOUT_MS }),
      imap,
    );
    try {
      await folder.refresh();
      const entry = await find(folder, whereabouts);
      if (!entry) throw gone(`The message is no longer in ${folderOf(imap)} under UID ${uid}.`);
      const raw = await folder.download(entry);
      if (!raw) throw gone('The IMAP server does not give out the message.');
      const run = await intake.take(mailbox, await readMessage(raw), raw);
      if (imap.moveTo) await folder.move([uid], imap.moveTo);
      return run.id;
    } catch (error) {
      throw error instanceof ImapFault && !error.asksToWait ? gone(error.message) : error;
    } finally {
      folder.close();
    }
  };
}

/** One that could not be listed is not listed now either, since its text may be all that the server can give. */
async function find(folder: OpenFolder, { uid, stamp }: Whereabouts): Promise<Pick<Entry, 'uid' | 'size'> | undefined> {
  if (!(await folder.holds(uid))) return undefined;
  if (stamp === folder.stamp) return { uid };
  return (await folder.list([uid])).find((entry) => stampOf(entry) === stamp);
}

function gone(cause: string): MeshflowError {
  const remedy = 'Save the message as a file for "meshflow ingest", and mark this run as handled.';
  return new MeshflowError('conflict', `${cause} ${remedy}`);
}
