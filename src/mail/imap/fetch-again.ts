import { MeshflowError } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { FetchAgain } from '../../runs/runs.js';
import { folderOf } from '../mailbox.js';
import { readMessage } from '../reading/message.js';
import { connectImap, openFolder, within } from '../servers/imap.js';
import { download, list, move, stampOf } from './messages.js';
import type { ReaderServices } from './read-mailbox.js';

const TIMEOUT_MS = 15_000;

/** It has a connection of its own, since the mailbox's watcher may be in another process. */
export function createFetchAgain({ mailboxes, intake, signIn }: ReaderServices): FetchAgain {
  return async (path, { uid, stamp }) => {
    const mailbox = await mailboxes.get(SYSTEM, path);
    const { address, imap } = mailbox.content;
    if (!imap) throw gone(`${path} has no IMAP settings any more.`);
    const client = await connectImap(signIn, { address, settings: imap }, { timeoutMs: TIMEOUT_MS });
    const link = { client, timeoutMs: TIMEOUT_MS };
    try {
      const folder = await within(client, TIMEOUT_MS, openFolder(client, imap));
      const [entry] = folder.exists > 0 ? await list(link, [uid]) : [];
      const raw = entry && stampOf(entry) === stamp ? await download(link, entry) : undefined;
      if (!raw) throw gone(`The message is no longer in ${folderOf(imap)} under UID ${uid}.`);
      const run = await intake.take(mailbox, await readMessage(raw), raw);
      if (imap.moveTo) await move(link, [uid], imap.moveTo);
      return run.id;
    } finally {
      client.close();
    }
  };
}

function gone(cause: string): MeshflowError {
  const remedy = 'Save the message as a file for "meshflow ingest", and mark this run as handled.';
  return new MeshflowError('conflict', `${cause} ${remedy}`);
}
