// The last days of a mailbox's folders. Each is opened read-only, so no flag changes and nothing moves.
import { isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { OpenFolder } from '../imap/open-folder.js';
import { folderOf, type ImapSettings, type Mailbox } from '../mailbox.js';
import { ImapFault } from '../servers/imap-fault.js';
import { connectImap } from '../servers/imap.js';
import type { SignIn } from '../servers/sign-in.js';

const TIMEOUT_MS = 30_000;
const BATCH_MESSAGES = 100;

export interface PastFolder {
  name: string;
  isSent: boolean;
  /** Newest first. */
  uids: number[];
  uidValidity: string;
  messages(uids: number[]): AsyncGenerator<{ uid: number; receivedAt?: Date } & ({ raw: Buffer } | { fault: string })>;
}

/** Where mail arrives, where `moveTo` puts it, and the Sent folder. Each is open until the next is asked for. */
export async function* pastFolders(
  signIn: SignIn,
  { path, content: { address, imap } }: Mailbox,
  since: Date,
  signal?: AbortSignal,
): AsyncGenerator<PastFolder> {
  if (!imap) throw new MeshflowError('invalid_input', `${path} is not connected. Connect it, or give saved mail.`);
  const connect = (): ReturnType<typeof connectImap> =>
    connectImap(signIn, { address, settings: imap }, { timeoutMs: TIMEOUT_MS, signal });
  const settings: ImapSettings = { ...imap, moveTo: undefined };
  const folder = new OpenFolder(connect, settings);
  try {
    const listed = await (await folder.connected()).run((client) => client.list());
    const sent = imap.sentFolder ?? listed.find(({ specialUse }) => specialUse === '\\Sent')?.path;
    const own = folderOf(imap);
    for (const name of new Set([own, imap.moveTo ?? own, sent || own])) {
      settings.folder = name;
      const isOpen = await folder.refresh().then(Boolean, (error: unknown) => {
        // The others are made when they are first needed.
        if (name !== own && isRefusal(error) && !listed.some((one) => one.path === name)) return false;
        throw error;
      });
      if (!isOpen) continue;
      const uids = (await folder.search({ since })).sort((one, other) => other - one);
      const { uidValidity } = folder.state;
      yield {
        name,
        isSent: name === sent && name !== own,
        uids,
        uidValidity,
        messages: (some) => messagesOf(folder, some),
      };
    }
  } finally {
    folder.close();
  }
}

async function* messagesOf(folder: OpenFolder, uids: number[]): ReturnType<PastFolder['messages']> {
  for (let start = 0; start < uids.length; start += BATCH_MESSAGES) {
    for (const entry of await folder.list(uids.slice(start, start + BATCH_MESSAGES))) {
      const { uid, internalDate } = entry;
      const found = await folder.download(entry).then(
        (raw) => (raw ? { raw } : { fault: 'The IMAP server does not give out the message.' }),
        (error: unknown) => {
          if (error instanceof ImapFault ? error.kind !== 'refused' : !isRefusal(error)) throw error;
          return { fault: messageOf(error) };
        },
      );
      yield { uid, receivedAt: internalDate ? new Date(internalDate) : undefined, ...found };
    }
  }
}
