import { Readable } from 'node:stream';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import XOAuth2 from 'nodemailer/lib/xoauth2';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { connectionProblem, endpointOf, SMTP_PORTS, type Endpoint } from './endpoint.js';
import { loginRefused, type Account, type Login, type SignIn } from './sign-in.js';

const CONNECT_TIMEOUT_MS = 15_000;
const SILENCE_TIMEOUT_MS = 120_000;
/** RFC 5321 gives a server this long to answer a whole message. Giving up sooner would leave the outcome unknown. */
const VERDICT_TIMEOUT_MS = 600_000;

export interface Submission {
  from: string;
  to: string;
  raw: Buffer;
  /**
   * Called once the server has taken the envelope. The message is held back until this has returned, and is never
   * sent if it throws.
   */
  commit(): Promise<void>;
}

/**
 * `unknown` means that the whole message was handed over and no answer came. Whatever is thrown means that it was not
 * accepted, and is `unavailable` if trying again can help.
 */
export async function submit(
  signIn: SignIn,
  account: Account,
  submission: Submission,
): Promise<'accepted' | 'unknown'> {
  const connection = await connectSmtp(signIn, account);
  let committing: Promise<void> | undefined;
  let isHandedOver = false;
  async function* content(): AsyncGenerator<Buffer> {
    committing = submission.commit();
    // The library overwrites the `code` of a stream's error, so it gets one of its own.
    await committing.catch(() => Promise.reject(new Error('The message was held back.')));
    isHandedOver = true;
    if (connection._socket) connection._socket.setTimeout(VERDICT_TIMEOUT_MS);
    yield submission.raw;
  }
  try {
    const envelope = { from: submission.from, to: [submission.to] };
    await step(connection, (done) => connection.send(envelope, Readable.from(content()), done));
    connection.quit();
    return 'accepted';
  } catch (error) {
    const mayBeAccepted = isHandedOver && !replyCodeOf(error);
    connection.close();
    await committing;
    if (mayBeAccepted) return 'unknown';
    throw failure(endpointOf(account.settings, SMTP_PORTS), error);
  }
}

export function connectSmtp(signIn: SignIn, account: Account): Promise<SMTPConnection> {
  const endpoint = endpointOf(account.settings, SMTP_PORTS);
  const { needsStartTls, ...address } = endpoint;
  return signIn(account, async (login) => {
    const connection = new SMTPConnection({
      ...address,
      requireTLS: needsStartTls,
      ignoreTLS: !needsStartTls,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      greetingTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: SILENCE_TIMEOUT_MS,
    });
    let isGreeted = false;
    try {
      await step(connection, (done) => connection.connect(done));
      isGreeted = true;
      const auth = connection.allowsAuth && authOf(login);
      if (auth) await step(connection, (done) => connection.login(auth, done));
      return connection;
    } catch (error) {
      connection.close();
      const isRefused = isGreeted && replyCodeOf(error) >= 500;
      throw isRefused ? loginRefused(endpoint.host, login, messageOf(error)) : failure(endpoint, error);
    }
  });
}

function authOf({ user, pass, accessToken }: Login): SMTPConnection.AuthenticationType | undefined {
  if (!accessToken) return pass ? { user, pass } : undefined;
  const oauth2 = new XOAuth2({ user, provisionCallback: (_user, _renew, done) => done(null, accessToken) });
  return { user, oauth2 };
}

/** The connection reports some failures to the callback, and others as events. */
function step(connection: SMTPConnection, start: (done: (error?: Error | null) => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    connection.on('error', reject);
    start((error) => (error ? reject(error) : resolve()));
  });
}

const replyCodeOf = (error: unknown): number => (error as SMTPConnection.SMTPError).responseCode ?? 0;

function failure(endpoint: Endpoint, cause: unknown): MeshflowError {
  const reason = messageOf(cause);
  const code = replyCodeOf(cause);
  if (code === 0) return new MeshflowError('unavailable', connectionProblem(endpoint, reason), { cause });
  if (code < 500) return new MeshflowError('unavailable', `${endpoint.host} asks to try later (${reason}).`, { cause });
  const { command } = cause as SMTPConnection.SMTPError;
  if (command === 'STARTTLS') return new MeshflowError('misconfigured', connectionProblem(endpoint, reason), { cause });
  return new MeshflowError('forbidden', `${endpoint.host} refused the message (${reason}).`, { cause });
}
