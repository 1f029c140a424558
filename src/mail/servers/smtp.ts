import { once } from 'node:events';
import { Readable } from 'node:stream';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import XOAuth2 from 'nodemailer/lib/xoauth2';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { connectionProblem, endpointOf, SMTP_PORTS, type Endpoint } from './endpoint.js';
import { loginRefused, type Account, type Login, type SignIn } from './sign-in.js';
import { isQuotaAnswer } from './smtp-quota.js';

const CONNECT_TIMEOUT_MS = 15_000;
const SILENCE_TIMEOUT_MS = 120_000;
/** RFC 5321 gives a server this long to answer a whole message. Giving up sooner would leave the outcome unknown. */
const VERDICT_TIMEOUT_MS = 600_000;

const HANG_UP_TIMEOUT_MS = 2000;

/** The server takes no mail from this account for now. */
export class QuotaReached extends MeshflowError {
  constructor(
    message: string,
    /** A 4xx answer, as for a limit by the minute. */
    readonly isBrief: boolean,
  ) {
    super('rate_limited', message);
  }
}

export interface Submitted {
  outcome: 'accepted' | 'unknown';
  /** The recipients that the server turned away while it took the message for others. */
  refused?: string[];
  /** Settles when the connection has closed, which recording the outcome need not wait for. */
  closed: Promise<void>;
}

export interface Submission {
  from: string;
  to: string[];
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
export async function submit(signIn: SignIn, account: Account, submission: Submission): Promise<Submitted> {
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
    const envelope = { from: submission.from, to: submission.to };
    let refused: string[] = [];
    await step(connection, (done) =>
      connection.send(envelope, Readable.from(content()), (error, info) => {
        refused = info?.rejected ?? [];
        done(error);
      }),
    );
    return { outcome: 'accepted', refused, closed: hangUp(connection, 'quit') };
  } catch (error) {
    const mayBeAccepted = isHandedOver && !replyCodeOf(error);
    await hangUp(connection, 'close');
    await committing;
    if (mayBeAccepted) return { outcome: 'unknown', closed: Promise.resolve() };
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
      await hangUp(connection, 'close');
      const fault = failure(endpoint, error);
      throw isGreeted && !fault.isPassing ? loginRefused(endpoint.host, login, messageOf(error)) : fault;
    }
  });
}

/** Waits for the server's side to close too, since until then it counts the connection. */
export async function hangUp(connection: SMTPConnection, how: 'quit' | 'close'): Promise<void> {
  const socket = connection._socket;
  connection[how]();
  if (!socket || socket.destroyed) return;
  await once(socket, 'close', { signal: AbortSignal.timeout(HANG_UP_TIMEOUT_MS) }).catch(() => socket.destroy());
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
  const { command, response = '' } = cause as SMTPConnection.SMTPError;
  if (isQuotaAnswer(response)) {
    return new QuotaReached(
      `${endpoint.host} says that the account has reached a limit (${response.slice(0, 300)}).`,
      code < 500,
    );
  }
  if (code < 500) return new MeshflowError('unavailable', `${endpoint.host} asks to try later (${reason}).`, { cause });
  if (command === 'STARTTLS') return new MeshflowError('misconfigured', connectionProblem(endpoint, reason), { cause });
  return new MeshflowError('forbidden', `${endpoint.host} refused the message (${reason}).`, { cause });
}
