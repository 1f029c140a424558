import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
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

/** This machine, by an address that is not exempt from STARTTLS. */
const HOST = '::ffff:127.0.0.1';

const { folder, start } = useWorkplace();

(hasDovecot ? describe : describe.skip)("a mailbox's servers", () => {
  const teardown = new Teardown(pino());
  let work: ReturnType<typeof workAt>;
  let certificates: Record<'trusted' | 'stranger', { cert: string; key: string }>;
  let servers: Record<'trusted' | 'stranger' | 'plain', Awaited<ReturnType<typeof startServers>>>;

  async function behindTls(files: { cert: string; key: string }, port: number): Promise<number> {
    const server = createServer({ cert: readFileSync(files.cert), key: readFileSync(files.key) }, (client) =>
      pipeline(client, connect(port, '127.0.0.1'), client, () => undefined),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    teardown.defer(() => server.close());
    return (server.address() as AddressInfo).port;
  }

  async function startServers(certificate?: { cert: string; key: string }) {
    const passwords: unknown[] = [];
    const isValidLogin = ({ password }: { password?: string }) => {
      passwords.push(password);
      return password === IMAP_PASSWORD;
    };
    const imap = teardown.add(await startDovecot({ certificate }));
    const smtp = teardown.add(await startSmtp({ certificate, isValidLogin }));
    return { imap: imap.port, smtp: smtp.settings.port, passwords };
  }

  function certificateOf(name: string) {
    mkdirSync(join(folder, name));
    return makeCertificate(join(folder, name), `IP:${HOST}`);
  }

  function check(ports: { imap: number; smtp: number }, secure: boolean) {
    const login = { host: HOST, secure, user: 'desk', passwordEnv: 'MESHFLOW_SECRET_MAIL' };
    const content = {
      address: 'desk@example.com',
      imap: { ...login, port: ports.imap },
      smtp: { ...login, port: ports.smtp },
    };
    return work.json('/api/mailboxes/test', { json: { content } });
  }

  const refusedWith = (text: string) => {
    const refusal = { ok: false, detail: expect.stringContaining(text) };
    return { imap: refusal, smtp: refusal };
  };

  // Node reads NODE_EXTRA_CA_CERTS only as it starts, so the server is a process of its own.
  beforeAll(async () => {
    certificates = { trusted: certificateOf('trusted'), stranger: certificateOf('stranger') };
    servers = {
      trusted: await startServers(certificates.trusted),
      stranger: await startServers(certificates.stranger),
      plain: await startServers(),
    };
    const secrets = { NODE_EXTRA_CA_CERTS: certificates.trusted.cert, MESHFLOW_SECRET_MAIL: IMAP_PASSWORD };
    work = workAt(apiAt(await start(['serve'], { ...(await isolatedEnv()), ...secrets }).ready()));
  });
  afterAll(() => teardown.stop());

  describe.each(['TLS', 'STARTTLS'])('over %s', (way) => {
    async function checkAs(owner: 'trusted' | 'stranger') {
      if (way === 'STARTTLS') return check(servers[owner], false);
      const proxy = (port: number) => behindTls(certificates[owner], port);
      return check({ imap: await proxy(servers.plain.imap), smtp: await proxy(servers.plain.smtp) }, true);
    }

    it('are signed in to under an authority that was given', async () => {
      expect(await checkAs('trusted')).toMatchObject({ ok: true, smtp: { detail: 'Signed in.' } });
    });

    it('are refused with any other certificate, and the remedy is named', async () => {
      expect(await checkAs('stranger')).toMatchObject(refusedWith('NODE_EXTRA_CA_CERTS'));
    });
  });

  it('get no password if they offer no STARTTLS', async () => {
    servers.plain.passwords.length = 0;
    expect(await check(servers.plain, false)).toMatchObject(refusedWith('Only a server on this machine'));
    expect(servers.plain.passwords).toEqual([]);
  });
});
