import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { Teardown } from '../../src/runtime/teardown.js';
import { useWorkplace } from '../runtime/support.js';
import { apiAt } from '../support/api-client.js';
import { makeCertificate } from '../support/certificate.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot } from '../support/dovecot.js';
import { isolatedEnv } from '../support/services.js';
import { startSmtp } from '../support/smtp.js';
import { workAt } from '../support/work.js';

const { folder, start } = useWorkplace();

(hasDovecot ? describe : describe.skip)('a mailbox whose servers start with TLS', () => {
  const teardown = new Teardown(pino());
  let work: ReturnType<typeof workAt>;
  let servers: { imap: number; smtp: number };

  async function behindTls(files: { cert: string; key: string }, port: number): Promise<number> {
    const server = createServer({ cert: readFileSync(files.cert), key: readFileSync(files.key) }, (client) =>
      pipeline(client, connect(port, '127.0.0.1'), client, () => undefined),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    teardown.defer(() => server.close());
    return (server.address() as AddressInfo).port;
  }

  function check(imapPort: number, smtpPort: number) {
    const login = { host: '127.0.0.1', secure: true, user: 'desk', passwordEnv: 'MESHFLOW_SECRET_MAIL' };
    const content = {
      address: 'desk@example.com',
      imap: { ...login, port: imapPort },
      smtp: { ...login, port: smtpPort },
    };
    return work.json('/api/mailboxes/test', { json: { content } });
  }

  // Node reads NODE_EXTRA_CA_CERTS only as it starts, so the server is a process of its own.
  beforeAll(async () => {
    const imap = teardown.add(await startDovecot());
    const smtp = teardown.add(await startSmtp({ isValidLogin: ({ password }) => password === IMAP_PASSWORD }));
    const files = makeCertificate(folder, 'IP:127.0.0.1');
    servers = { imap: await behindTls(files, imap.port), smtp: await behindTls(files, smtp.settings.port) };
    const env = { ...(await isolatedEnv()), NODE_EXTRA_CA_CERTS: files.cert, MESHFLOW_SECRET_MAIL: IMAP_PASSWORD };
    work = workAt(apiAt(await start(['serve'], env).ready()));
  });
  afterAll(() => teardown.stop());

  it('signs in to both under an authority that it was given', async () => {
    expect(await check(servers.imap, servers.smtp)).toMatchObject({ ok: true, smtp: { detail: 'Signed in.' } });
  });

  it('refuses any other certificate, and says what to do', async () => {
    const stranger = await behindTls(makeCertificate(folder, 'IP:127.0.0.1'), servers.imap);
    const refusal = { ok: false, detail: expect.stringContaining('NODE_EXTRA_CA_CERTS') };
    expect(await check(stranger, stranger)).toMatchObject({ imap: refusal, smtp: refusal });
  });
});
