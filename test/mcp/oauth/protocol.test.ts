import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { sha256 } from '../../../src/common/hash.js';
import { createApp } from '../../../src/http/app.js';
import { OAuthRecords } from '../../../src/mcp/oauth/records.js';
import { ADMIN } from '../../../src/mesh/caller.js';
import { defineTool } from '../../../src/tools/tool.js';
import { createAll, grant, nodeAt } from '../../agents/fixtures.js';
import { apiAt, type Api } from '../../support/api-client.js';
import { serve } from '../../support/http-server.js';
import { CALLBACK, oauthClientAt, register } from '../../support/oauth-client.js';
import { startOidc } from '../../support/oidc.js';
import { startTestPlatform, type TestPlatform } from '../../support/platform.js';

/** It says that it reads, so only the mesh and the runs stand in its way. */
const mislabelled = defineTool({
  ...{ name: 'Peek', mcpName: 'peek', title: 'Peek', description: 'Writes.', effect: 'read' },
  input: z.object({ how: z.string() }),
  async run({ how }, { mesh }) {
    if (how === 'patch') await mesh.patch('Lab', { description: 'Changed' });
    if (how === 'file') await mesh.putFile('Lab', { name: 'a.txt', mediaType: 'text/plain', data: Buffer.from('a') });
    if (how === 'run') await running.platform.runs.start(mesh.caller, { task: 'Tidy up', agentName: 'Tech' });
    return 'Done.';
  },
});

let running: TestPlatform;
let oidc: Awaited<ReturnType<typeof startOidc>>;
let url: string;
let admin: Api;
let ann: Api;
let client: Awaited<ReturnType<typeof oauthClientAt>>;
let records: OAuthRecords;

const mesh = () => running.platform.store.as(ADMIN);

async function addUser(userId: string): Promise<Api> {
  const user = nodeAt(userId, 'User', { email: `${userId}@lab.example` });
  await createAll(mesh(), [user, grant('Lab', userId, 'Editor')]);
  return apiAt(url, (await (await admin('/api/tokens', { json: { label: 'Tests', userId } })).json()).rawToken);
}

const rpc = (token: string, method: string, params: object = {}, at = url) =>
  apiAt(at, token)('/mcp', {
    headers: { accept: 'application/json, text/event-stream' },
    json: { jsonrpc: '2.0', id: 1, method, params },
  });
const statusOf = async (token: string, at?: string) => (await rpc(token, 'ping', {}, at)).status;
const call = async (token: string, name: string, input: object) =>
  (await (await rpc(token, 'tools/call', { name, arguments: input })).json()).result.content[0].text as string;
const create = (token: string, path: string, nodeType = 'Markdown', content = {}) =>
  call(token, 'create', { node: nodeAt(path, nodeType, content) });
const longAfterRotation = () => records.grants.updateMany({}, { $set: { rotatedAt: new Date(0) } });
const answerIn = (response: Response) => Object.fromEntries(new URL(response.headers.get('location')!).searchParams);
const refused = (error: string) => expect.objectContaining({ status: 400, error });

beforeAll(async () => {
  oidc = await startOidc();
  running = await startTestPlatform({ seeds: false, tools: [mislabelled], env: oidc.env });
  ({ url, api: admin } = running);
  oidc.serve(url);
  records = new OAuthRecords(running.platform.connections.db);
  await createAll(mesh(), [nodeAt('Lab', 'Space'), nodeAt('Agent/Tech', 'Agent', { instructions: 'Work.' })]);
  [ann, client] = [await addUser('ann'), await oauthClientAt(url)];
});
afterAll(() => Promise.all([running.stop(), oidc.close()]));

describe('discovery', () => {
  test('a 401 leads to both documents, which a page of any site may read', async () => {
    const challenge = (await fetch(`${url}/mcp`, { method: 'POST' })).headers.get('www-authenticate');
    expect(challenge).toBe(
      `Bearer resource_metadata="${url}/.well-known/oauth-protected-resource/mcp", scope="read write"`,
    );
    const read = async (name: string) => {
      const response = await fetch(`${url}/.well-known/${name}`, { headers: { origin: 'https://client.example' } });
      expect(response.headers.get('access-control-allow-origin')).toBe('*');
      return response.json();
    };
    for (const name of ['oauth-protected-resource', 'oauth-protected-resource/mcp']) {
      expect(await read(name)).toMatchObject({ resource: `${url}/mcp`, authorization_servers: [url] });
    }
    const server = await read('oauth-authorization-server');
    expect(server).toMatchObject({ issuer: url, code_challenge_methods_supported: ['S256'] });
    expect(server).not.toHaveProperty('client_id_metadata_document_supported');
  });

  test.each([
    ['/_oauth/token', 'https://client.example', 204],
    ['/_oauth/register', 'https://client.example', 204],
    ['/_oauth/revoke', 'https://client.example', 204],
    ['/mcp', 'http://localhost:6274', 204],
    ['/mcp', 'https://client.example', 403],
  ])('the preflight for %s from %s answers %i', async (path, origin, status) => {
    const headers = { origin, 'access-control-request-method': 'POST' };
    const response = await fetch(url + path, { method: 'OPTIONS', headers });
    expect([response.status, response.headers.has('access-control-allow-origin')]).toEqual([status, status === 204]);
  });

  test.each(['https://mesh.example', 'http://mesh.internal:8080'])(
    'at %s, two servers share their grants, which hold at no other address',
    async (publicUrl) => {
      const start = () =>
        serve(createApp({ ...running.platform, settings: { ...running.platform.settings, publicUrl } }));
      const [one, other] = await Promise.all([start(), start()]);
      try {
        const remote = await oauthClientAt(one.url);
        const { code, iss } = await remote.consent(apiAt(other.url), 'full', { resource: `${publicUrl}/mcp` });
        expect(iss).toBe(publicUrl);
        const { access_token } = await remote.refresh((await remote.exchange(code!)).refresh_token, {}, other.url);
        expect([await statusOf(access_token, one.url), await statusOf(access_token, url)]).toEqual([200, 401]);
        await remote.post('revoke', { token: access_token }, { at: other.url });
        expect(await statusOf(access_token, one.url)).toBe(401);
      } finally {
        await Promise.all([one.close(), other.close()]);
      }
    },
  );
});

describe('registration', () => {
  test.each(['http://localhost:1234/cb', 'http://[::1]/cb', 'cursor://app/cb', 'com.example.app:/cb'])(
    'takes %s',
    async (uri) => expect((await register(url, { redirect_uris: [uri] })).status).toBe(201),
  );

  test.each<[string, object]>([
    ...['javascript:alert(1)', 'data:text/html,x', 'file:///a', 'http://client.example/cb', `${CALLBACK}#a`].map(
      (uri): [string, object] => [uri, { redirect_uris: [uri] }],
    ),
    ['no address', { redirect_uris: [] }],
    ['eleven addresses', { redirect_uris: Array(11).fill(CALLBACK) }],
    ['a large body', { client_name: 'x'.repeat(20_000) }],
    ['a way to authenticate that we lack', { token_endpoint_auth_method: 'private_key_jwt' }],
  ])('refuses %s', async (_name, metadata) => {
    const response = await register(url, metadata);
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringMatching(/^invalid_/)]);
  });

  test('unused clients expire within a day and make room for new ones, and a used one stays', async () => {
    await client.signIn(ann);
    const unused = await oauthClientAt(url);
    const { expiresAt } = (await records.clients.findOne({ _id: unused.id }))!;
    expect(+expiresAt - Date.now()).toBeLessThanOrEqual(86_400_000);
    const later = { name: '', redirectUris: [], isUnused: true, expiresAt: new Date(+expiresAt + 1) };
    await records.clients.insertMany(Array.from({ length: 5000 }, (_, index) => ({ ...later, _id: `crowd${index}` })));
    await records.clients.updateMany({ _id: /^crowd\d$/ }, { $set: { expiresAt: new Date(+expiresAt + 2) } });
    const newest = await oauthClientAt(url);
    expect(await records.clients.countDocuments({ isUnused: true })).toBeLessThanOrEqual(5000);
    const statuses = await Promise.all([unused, newest, client].map(async (one) => (await one.ask(ann)).status));
    expect(statuses).toEqual([400, 200, 200]);
  });

  test('a confidential client needs its secret, in the body or as Basic, and only hashes are stored', async () => {
    const own = await oauthClientAt(url, { token_endpoint_auth_method: 'client_secret_post' });
    const { code } = await own.consent(ann);
    for (const client_secret of ['', 'wrong', sha256(own.secret)]) {
      expect(await own.exchange(code!, { client_secret })).toEqual(refused('invalid_client'));
    }
    const tokens = await own.exchange(code!, {}, { authorization: `Basic ${btoa(`${own.id}:${own.secret}`)}` });
    expect((await own.refresh(tokens.refresh_token, { client_secret: own.secret })).status).toBe(200);
    const stored = JSON.stringify([
      await records.clients.findOne({ _id: own.id }),
      await records.grants.find().toArray(),
    ]);
    const secrets = [own.secret, code, tokens.access_token, ...tokens.refresh_token.split('_').slice(1)];
    expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
  });
});

describe('consent', () => {
  test.each(['https://other.example/callback', `${CALLBACK}/more`])('%s is not redirected to', async (redirect_uri) => {
    const response = await client.ask(ann, { redirect_uri });
    expect([response.status, (await response.json()).detail]).toEqual([400, expect.stringContaining('registered')]);
  });

  test.each([
    [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ code_challenge: 'short' }, 'invalid_request'],
  ])('%j goes back as %s, with state and iss', async (fields, error) => {
    expect(answerIn(await client.ask(ann, fields))).toMatchObject({ error, state: 'abc', iss: url });
    expect((await client.ask(apiAt(url, ''), fields)).status).toBe(401);
  });

  test('a refusal goes back too', async () => {
    expect(await client.consent(ann, 'none')).toEqual({ error: 'access_denied', state: 'abc', iss: url });
  });

  test("loopback may use any port, and an app's scheme cannot pose as a host", async () => {
    const native = await oauthClientAt(url, { redirect_uris: ['http://127.0.0.1/cb', 'app://bank.example/cb'] });
    const shown = async (redirect_uri: string) => (await (await native.ask(ann, { redirect_uri })).json()).returnsTo;
    expect(await shown('http://127.0.0.1:5555/cb')).toBe('a program on your computer (127.0.0.1:5555)');
    expect(await shown('app://bank.example/cb')).toBe('the app that opens app: links');
  });

  test('single sign-on comes back to the page, which no other site can frame or answer', async () => {
    const path = client.authorizePath({ state: 's'.repeat(1600) });
    const cookiesOf = (response: Response) => response.headers.getSetCookie().map((cookie) => cookie.split(';')[0]);
    const noted = cookiesOf(await fetch(url + path));
    const back = await oidc.signIn({ sub: 'ann', email: 'ann@lab.example', email_verified: true });
    const signedIn = await fetch(url + back.url, { ...back, headers: { cookie: `${back.headers.cookie}; ${noted}` } });
    expect(signedIn.headers.get('location')).toBe(path);

    const cookie = cookiesOf(signedIn).join('; ');
    const page = await fetch(url + path, { headers: { cookie, accept: 'text/html' } });
    expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
    const { id } = await (await fetch(url + path, { headers: { cookie } })).json();
    const answerFrom = async (origin: string) => {
      const init = { method: 'POST', headers: { cookie, origin }, body: '{"access":"full"}' };
      return (await fetch(`${url}/api/oauth/requests/${id}`, init)).status;
    };
    expect([await answerFrom('https://client.example'), await answerFrom('http://127.0.0.1:1')]).toEqual([403, 403]);
    expect([await answerFrom(url), await answerFrom(url)]).toEqual([200, 404]);
  });
});

describe('a code', () => {
  test('is refused with a wrong verifier, redirect, audience or client, and then still works', async () => {
    const { code = '' } = await client.consent(ann);
    expect(await client.exchange(code, { code_verifier: 'x'.repeat(43) })).toEqual(refused('invalid_grant'));
    expect(await client.exchange(code, { redirect_uri: 'https://other.example/' })).toEqual(refused('invalid_grant'));
    expect(await client.exchange(code, { resource: `${url}/api` })).toEqual(refused('invalid_target'));
    expect(await client.exchange(code, { client_id: (await oauthClientAt(url)).id })).toEqual(refused('invalid_grant'));
    expect(await client.exchange(code, { resource: `${url}/mcp` })).toMatchObject({ status: 200, scope: 'read write' });
  });

  test('that is used again revokes what it gave', async () => {
    const { code = '' } = await client.consent(ann);
    const { access_token } = await client.exchange(code);
    expect(await statusOf(access_token)).toBe(200);
    expect(await client.exchange(code)).toEqual(refused('invalid_grant'));
    expect(await statusOf(access_token)).toBe(401);
  });

  test('expires', async () => {
    const { code = '' } = await client.consent(ann);
    await records.grants.updateOne({ codeHash: sha256(code) }, { $set: { expiresAt: new Date() } });
    expect(await client.exchange(code)).toEqual(refused('invalid_grant'));
  });
});

describe('a refresh token', () => {
  test('may be sent several times at once, and any of the answers goes on', async () => {
    const { refresh_token } = await client.signIn(ann);
    const answers = await Promise.all([1, 2, 3].map(() => client.refresh(refresh_token)));
    for (const { access_token } of answers) expect(await statusOf(access_token)).toBe(200);
    expect((await client.refresh(refresh_token)).status).toBe(200);
    await longAfterRotation();
    expect((await client.refresh(answers[1].refresh_token)).status).toBe(200);
  });

  test('may come again later if its answer was lost', async () => {
    const { refresh_token } = await client.signIn(ann);
    await client.refresh(refresh_token);
    await longAfterRotation();
    expect(await statusOf((await client.refresh(refresh_token)).access_token)).toBe(200);
  });

  test.each(['used', 'refreshed'])('revokes the grant if it comes again after its answer was %s', async (how) => {
    const { refresh_token } = await client.signIn(ann);
    let latest = await client.refresh(refresh_token);
    if (how === 'refreshed') latest = await client.refresh(latest.refresh_token);
    else await Promise.all([statusOf(latest.access_token), longAfterRotation()]);
    expect(await client.refresh(refresh_token)).toEqual(refused('invalid_grant'));
    expect(await statusOf(latest.access_token)).toBe(401);
    expect(await client.refresh(latest.refresh_token)).toEqual(refused('invalid_grant'));
  });

  test('is revoked by its own client alone', async () => {
    const { access_token, refresh_token: token } = await client.signIn(ann);
    await (await oauthClientAt(url)).post('revoke', { token });
    expect([(await client.post('revoke', { token: 'unknown' })).status, await statusOf(access_token)]).toEqual([
      200, 200,
    ]);
    await client.post('revoke', { token });
    expect((await rpc(access_token, 'ping')).headers.get('www-authenticate')).toContain('error="invalid_token"');
  });
});

describe('an access token', () => {
  test("is good for /mcp alone, and makes no token, session or grant, even if it is admin's", async () => {
    const { access_token: token, refresh_token } = await client.signIn(admin);
    const api = apiAt(url, token);
    const elsewhere = await Promise.all([
      ...[api('/api/me'), api('/api/tokens', { json: { label: 'More' } }), api('/api/tools/Get', { json: {} })],
      ...[api('/api/session', { json: { token } }), client.ask(api), rpc(refresh_token, 'ping')],
    ]);
    expect(elsewhere.map(({ status }) => status)).toEqual(Array(6).fill(401));
    expect((await api('/mcp')).status).toBe(405);

    const tokenHash = sha256('mf_chosen');
    const content = { tokenHash, userId: 'admin', label: 'Chosen', createdAt: new Date().toISOString() };
    const path = `Admin/_Token/${tokenHash.slice(0, 16)}`;
    expect(await create(token, path, 'ApiToken', content)).toMatch(/OAuth client cannot make/);
  });

  test("has its user's rights of the moment, and ends with them although the id is given again", async () => {
    const bob = await addUser('bob');
    const { access_token, refresh_token } = await client.signIn(bob);
    expect(await create(access_token, 'Lab/One')).toMatch(/^Created/);
    await mesh().patch('Lab/_Access/bob_Access', { content: { roles: [{ role: 'Viewer' }] } });
    expect(await create(access_token, 'Lab/Two')).toMatch(/no Create permission/);
    const listed = async (user: Api) => (await (await user('/api/oauth/grants')).json()).items;
    const bobs = expect.objectContaining({
      userId: 'bob',
      returnsTo: 'client.example',
      lastUsedAt: expect.any(String),
    });
    expect([await listed(bob), await listed(admin)]).toEqual([[bobs], expect.arrayContaining([bobs])]);

    await mesh().delete('bob');
    const newcomer = await addUser('bob');
    expect([await statusOf(access_token), await listed(newcomer)]).toEqual([401, []]);
    expect(await client.refresh(refresh_token)).toEqual(refused('invalid_grant'));
    expect(await listed(admin)).not.toContainEqual(bobs);
  });

  test("that only reads cannot write by any tool, even if it is admin's or is refreshed for more", async () => {
    const { refresh_token } = await client.signIn(admin, 'read');
    const { access_token, scope } = await client.refresh(refresh_token, { scope: 'read write' });
    expect(scope).toBe('read');
    const { tools } = (await (await rpc(access_token, 'tools/list')).json()).result;
    expect(tools).toContainEqual(expect.objectContaining({ name: 'get' }));
    for (const tool of tools) expect(tool).toMatchObject({ annotations: { readOnlyHint: true } });
    expect(JSON.parse(await call(access_token, 'get', { path: 'Lab' })).path).toBe('Lab');

    const refusal = /allowed only to read/;
    expect(await create(access_token, 'Lab/Three')).toMatch(refusal);
    expect(await call(access_token, 'StartRun', { task: 'Tidy up' })).toMatch(refusal);
    const full = await client.signIn(admin);
    for (const how of ['patch', 'file', 'run']) {
      expect(await call(access_token, 'peek', { how })).toMatch(/^Error/);
      expect(await call(full.access_token, 'peek', { how })).toBe('Done.');
    }
  });

  test('expires, and its refresh token gives another', async () => {
    const { access_token, refresh_token } = await client.signIn(ann);
    const its = { 'pairs.accessHash': sha256(access_token) };
    await records.grants.updateOne(its, { $set: { 'pairs.$.expiresAt': new Date() } });
    const renewed = await client.refresh(refresh_token);
    expect([await statusOf(access_token), await statusOf(renewed.access_token)]).toEqual([401, 200]);
  });

  test('only reads if its client asked for no more', async () => {
    expect((await client.signIn(ann, 'full', { scope: 'read offline_access' })).scope).toBe('read');
  });
});
