import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect as connectHttp2, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { connect, connectWorker } from '../../src/runtime/connect.js';
import { readSettings, type Environment } from '../../src/runtime/settings.js';
import { makeCertificate } from '../support/certificate.js';
import { isolatedEnv } from '../support/services.js';

const folder = mkdtempSync(join(tmpdir(), 'meshflow-'));
const { cert, key } = makeCertificate(folder, 'DNS:temporal.test');

/** Temporal behind TLS, as a hosted one is. It notes the headers of each call. */
async function startProxy(address: string, { requestCert }: { requestCert: boolean }) {
  const upstream = connectHttp2(`http://${address}`);
  const calls: IncomingHttpHeaders[] = [];
  const pem = readFileSync(cert);
  const server = createSecureServer({ cert: pem, key: readFileSync(key), ca: pem, requestCert });
  server.on('stream', (stream, headers) => {
    calls.push(headers);
    const call = stream.pipe(upstream.request({ ...headers, ':scheme': 'http' }));
    call.on('response', (answer) => stream.respond(answer, { waitForTrailers: true })).pipe(stream);
    call.on('trailers', (trailers) => stream.once('wantTrailers', () => stream.sendTrailers(trailers)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => [server.close(), upstream.destroy()];
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, calls, close };
}

describe('Temporal over TLS', () => {
  afterAll(() => rmSync(folder, { recursive: true }));

  async function connectBoth(given: Environment, options: { requestCert: boolean }) {
    const env = await isolatedEnv();
    const proxy = await startProxy(env.TEMPORAL_ADDRESS!, options);
    const trust = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert, TEMPORAL_TLS_SERVER_NAME: 'temporal.test' };
    const settings = readSettings({ ...env, ...trust, TEMPORAL_ADDRESS: proxy.address, ...given });
    try {
      await (await connect(settings)).close();
      const client = proxy.calls.splice(0);
      await (await connectWorker(settings)).close();
      return { client, worker: proxy.calls };
    } finally {
      proxy.close();
    }
  }

  it('sends the API key and the namespace from the client and the worker', async () => {
    const calls = await connectBoth({ TEMPORAL_API_KEY: 'the-key' }, { requestCert: false });
    const headers = { authorization: 'Bearer the-key', 'temporal-namespace': 'default' };
    expect([calls.client[0], calls.worker[0]]).toMatchObject([headers, headers]);
  });

  it('shows the client certificate from both', async () => {
    const pair = { TEMPORAL_TLS_CLIENT_CERT_PATH: cert, TEMPORAL_TLS_CLIENT_KEY_PATH: key };
    const [calls] = await Promise.all([
      connectBoth(pair, { requestCert: true }),
      expect(connectBoth({}, { requestCert: true })).rejects.toThrow('Temporal cannot be reached'),
    ]);
    expect(calls.worker).not.toHaveLength(0);
  });
});
