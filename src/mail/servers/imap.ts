import { ImapFlow } from 'imapflow';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { folderOf, type ImapSettings } from '../mailbox.js';
import { connectionProblem, endpointOf, IMAP_PORTS } from './endpoint.js';
import { loginRefused, type Account, type SignIn } from './sign-in.js';

interface ImapError {
  authenticationFailed?: boolean;
  responseStatus?: string;
  responseText?: string;
}

export interface Folder {
  uidValidity: string;
  uidNext?: number;
  exists: number;
}

/** The client never reconnects: once it has closed, as it does when the signal aborts, make another. */
export function connectImap(
  signIn: SignIn,
  account: Account<ImapSettings>,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<ImapFlow> {
  const endpoint = endpointOf(account.settings, IMAP_PORTS);
  const { needsStartTls, ...address } = endpoint;
  return signIn(account, async (login) => {
    if (!login.pass && !login.accessToken) throw new MeshflowError('misconfigured', 'imap needs passwordEnv or oauth.');
    signal?.throwIfAborted();
    const client = new ImapFlow({
      ...address,
      doSTARTTLS: needsStartTls,
      auth: login,
      logger: false,
      disableAutoIdle: true,
      connectionTimeout: timeoutMs,
      greetingTimeout: timeoutMs,
    });
    const close = (): void => client.close();
    signal?.addEventListener('abort', close);
    client.on('error', close).on('close', () => signal?.removeEventListener('abort', close));
    try {
      await within(client, 2 * timeoutMs, client.connect());
      return client;
    } catch (cause) {
      client.close();
      const { authenticationFailed, responseText = messageOf(cause) } = cause as ImapError;
      if (authenticationFailed) throw loginRefused(endpoint.host, login, responseText);
      throw new MeshflowError('unavailable', connectionProblem(endpoint, responseText), { cause });
    }
  });
}

export async function openFolder(client: ImapFlow, settings: ImapSettings): Promise<Folder> {
  const name = folderOf(settings);
  try {
    const { uidValidity, uidNext, exists } = await client.mailboxOpen(name, { readOnly: !settings.moveTo });
    return { uidValidity: String(uidValidity ?? 0), uidNext, exists };
  } catch (cause) {
    const { responseStatus, responseText } = cause as ImapError;
    if (responseStatus !== 'NO') throw cause;
    const folders = (await client.list()).map(({ path }) => path).slice(0, 30);
    const problem = `The folder ${name} cannot be opened (${responseText}). There are: ${folders.join(', ')}.`;
    throw new MeshflowError('misconfigured', problem, { cause });
  }
}

/** A connection can go silent without closing. This ends it if the command takes too long. */
export async function within<Result>(client: ImapFlow, ms: number, command: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new MeshflowError('unavailable', `The IMAP server gave no answer within ${Math.round(ms / 1000)} s.`));
      client.close();
    }, ms);
  });
  try {
    return await Promise.race([command, silence]);
  } finally {
    clearTimeout(timer);
  }
}
