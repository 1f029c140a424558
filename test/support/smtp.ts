import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import PostalMime, { type Email } from 'postal-mime';
import { SMTPServer, type SMTPServerAuthentication } from 'smtp-server';

export interface Received {
  to: string[];
  raw: Buffer;
  email: Email;
}

/** `drop` takes the message, then breaks the connection without an answer. Anything else is a refusal, or its code. */
export type Verdict = 'accept' | 'drop' | number | `${number} ${string}`;

interface Options {
  port?: number;
  /** Asked once a whole message has arrived. */
  onMessage?(message: Received): Verdict | Promise<Verdict>;
  /** Asked for each recipient, before any of the message is sent. */
  onRecipient?(address: string, connection: Socket): Verdict | Promise<Verdict>;
  /** With it, clients must sign in. */
  isValidLogin?(login: SMTPServerAuthentication): boolean;
  /** With these files, it offers STARTTLS, and takes no login before that. */
  certificate?: { cert: string; key: string };
}

export type Smtp = Awaited<ReturnType<typeof startSmtp>>;

/** A real SMTP server on loopback that keeps what it accepts, and relays nothing. */
export async function startSmtp({ port = 0, onMessage, onRecipient, isValidLogin, certificate }: Options = {}) {
  const received: Received[] = [];
  const sockets = new Map<number | undefined, Socket>();
  const connections = { open: 0, most: 0, total: 0 };
  const refusal = (answer: number | string) =>
    Object.assign(new Error(String(answer).slice(4) || 'Refused by the test'), { responseCode: parseInt(`${answer}`) });

  function answer(verdict: Verdict, remotePort: number, done: (error?: Error) => void) {
    if (verdict === 'drop') sockets.get(remotePort)?.destroy();
    else done(verdict === 'accept' ? undefined : refusal(verdict));
  }

  const server = new SMTPServer({
    ...(certificate && { cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) }),
    disabledCommands: [...(certificate ? [] : ['STARTTLS']), ...(isValidLogin ? [] : ['AUTH'])],
    authMethods: ['PLAIN', 'XOAUTH2'],
    allowInsecureAuth: !certificate,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: (login, _session, done) =>
      isValidLogin?.(login) ? done(null, { user: login.username }) : done(refusal(535)),
    onRcptTo: async ({ address }, { remotePort }, done) =>
      answer((await onRecipient?.(address, sockets.get(remotePort)!)) ?? 'accept', remotePort, done),
    async onData(stream, { envelope, remotePort }, done) {
      const raw = await buffer(stream).catch(() => undefined);
      if (!raw) return;
      const message = { to: envelope.rcptTo.map(({ address }) => address), raw, email: await PostalMime.parse(raw) };
      const verdict = (await onMessage?.(message)) ?? 'accept';
      if (verdict === 'accept' || verdict === 'drop') received.push(message);
      answer(verdict, remotePort, done);
    },
  });
  server.on('error', () => undefined);
  server.server.on('connection', (socket: Socket) => {
    sockets.set(socket.remotePort, socket);
    connections.total += 1;
    connections.most = Math.max(connections.most, ++connections.open);
    // The end of the server's side is what a client can wait for.
    let isOpen = true;
    const ended = () => {
      if (isOpen) connections.open -= 1;
      isOpen = false;
    };
    socket.once('finish', ended).once('close', ended);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    received,
    connections,
    /** A Mailbox's `smtp`. */
    settings: { host: '127.0.0.1', port: (server.server.address() as AddressInfo).port, secure: false },
    stop: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
