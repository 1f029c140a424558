import { mkdir, rm, writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { createApp } from '../../src/http/app.js';
import { adminSignInLink } from '../../src/http/auth/sign-in-links.js';
import type { HttpSettings } from '../../src/http/services.js';
import { runSchema } from '../../src/runs/run-schema.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { apiAt, type Api } from '../support/api-client.js';
import { serve } from '../support/http-server.js';
import { spawnNode } from '../support/process.js';
import { grant, nodeAt, openWorld, SECRET, taskToCall, type World } from './access/world.js';

const MEGABYTE = 1024 * 1024;

let world: World;
let api: Api;
const others: { close(): Promise<void> }[] = [];

beforeAll(async () => {
  world = await openWorld();
  api = world.users.admin;
});
afterAll(async () => {
  await Promise.all(others.map((server) => server.close()));
  await world.stop();
});

const json = async (response: Promise<Response>) => (await response).json();
const put = (path: string, body: object, headers = {}) =>
  api(`/api/nodes/${path}`, { method: 'PUT', json: body, headers });

async function expectProblem(pending: Promise<Response>, status: number, code: string, detail: RegExp) {
  const response = await pending;
  expect(await response.json()).toMatchObject({ status, code, detail: expect.stringMatching(detail) });
  expect(response.status).toBe(status);
  expect(response.headers.get('content-type')).toContain('application/problem+json');
}

/** A second server on the same database, as in a deployment with several. */
async function anotherServer(settings: Partial<HttpSettings> = {}): Promise<string> {
  const { platform } = world;
  const server = await serve(createApp({ ...platform, settings: { ...platform.settings, ...settings } }));
  others.push(server);
  return server.url;
}

/** For what `fetch` will not do: another Host header, or a body that is announced and never sent. */
function sendRaw(url: string, method: string, headers: Record<string, string | number>) {
  const authorization = `Bearer ${world.platform.settings.adminToken}`;
  return new Promise<{ status?: number; body: string }>((resolve, reject) => {
    const sent = request(url, { method, headers: { authorization, ...headers } }, async (response) => {
      resolve({ status: response.statusCode, body: await text(response) });
      sent.destroy();
    });
    sent.on('error', reject).flushHeaders();
  });
}

describe('nodes', () => {
  const page = { name: 'Page', nodeType: 'Markdown', content: { content: 'one' } };

  test('PUT creates and then replaces, and what GET gives can go straight back', async () => {
    const path = world.freshPath();
    expect((await put(path, { ...page, description: 'Soon gone' })).status).toBe(201);
    const { description, ...stored } = await json(api(`/api/nodes/${path}`));
    const replaced = await put(path, stored);
    expect(replaced.headers.get('etag')).toBe('"2"');
    expect(await replaced.json()).not.toHaveProperty('description');
    expect(await json(api(`/api/nodes/${path}?version=1`))).toMatchObject({ description });
  });

  test.each(['PUT', 'PATCH', 'DELETE'])(
    "%s with a stale If-Match does not undo someone else's change",
    async (method) => {
      const url = `/api/nodes/${await world.freshNode()}`;
      const body = method === 'PUT' ? page : { name: 'Mine' };
      await expectProblem(api(url, { method, json: body, headers: { 'if-match': '"1"' } }), 412, 'conflict', /2/);
      const etag = (await api(url)).headers.get('etag')!;
      expect(etag).toBe('"2"');
      expect((await api(url, { method, json: body, headers: { 'if-match': etag } })).status).toBe(200);
    },
  );

  test('If-None-Match: * never replaces', async () => {
    await expectProblem(put('Lab/First', page, { 'if-none-match': '*' }), 412, 'already_exists', /Lab\/First/);
  });

  test('children, search results and versions are paged by cursor', async () => {
    const parent = await world.freshNode();
    const paths = Array.from({ length: 205 }, (_, index) => `${parent}/n${String(index).padStart(3, '0')}`);
    await api('/api/import', { json: { nodes: paths.map((path) => nodeAt(path, 'Markdown')) } });

    async function all(url: string, field: string, cursor = ''): Promise<unknown[][]> {
      const { items, next } = await json(api(`${url}&cursor=${encodeURIComponent(cursor)}`));
      return [items.map((item: Record<string, unknown>) => item[field]), ...(next ? await all(url, field, next) : [])];
    }
    expect(await all(`/api/nodes/${parent}/*?limit=`, 'path')).toEqual([paths.slice(0, 200), paths.slice(200)]);
    expect(await all(`/api/nodes/${parent}/*?limit=150`, 'path')).toEqual([paths.slice(0, 150), paths.slice(150)]);
    expect((await all(`/api/search?basePath=@${parent}&q=select:name`, 'path')).flat()).toEqual(paths);
    expect(await all(`/api/versions/${parent}?limit=1`, 'version')).toEqual([[2], [1]]);
  });

  test('a route in another case is read as a path of the mesh', async () => {
    const response = await api('/Metrics');
    expect(response.status).toBe(404);
    expect(await response.text()).toContain('<title>Not found');
  });
});

describe('bad input', () => {
  const mail = { headers: { 'content-type': 'message/rfc822' } };
  const inbox = '/api/emails?mailbox=Lab/Mailbox/desk';

  test.each<[string, string, Parameters<Api>[1], number, string, RegExp]>([
    ['an empty task', '/api/runs', { method: 'POST' }, 400, 'invalid_input', /'task': missing/],
    ['a misspelt field', '/api/runs', { json: { task: 'x', agent: 'y' } }, 400, 'invalid_input', /"agent"/],
    ['JSON in Latin-1', '/api/runs', { body: Buffer.from('{"task":"é"}', 'latin1') }, 400, 'invalid_input', /UTF-8/],
    ['broken JSON', '/api/runs', { body: '{"task":' }, 400, 'invalid_input', /not valid JSON/],
    ['an unknown agent', '/api/runs', { json: { task: 'x', agentName: 'Nemo' } }, 404, 'not_found', /Nemo.*Tech/],
    ['an unknown status', '/api/runs?status=over', {}, 400, 'invalid_input', /'status'.*"done"/],
    ['an unknown run', '/api/runs/nope/events', {}, 404, 'not_found', /nope/],
    ['a broken query', '/api/search?q=(a', {}, 400, 'invalid_query', /\(|parenthes/],
    ['a forged cursor', '/api/search?q=a&cursor=zz', {}, 400, 'invalid_input', /cursor/],
    ['a broken escape', '/api/nodes/%zz', {}, 400, 'invalid_input', /escape/],
    ['an array for a node', '/api/nodes/Lab/X', { method: 'PUT', json: [] }, 400, 'invalid_input', /object/],
    [
      'another id in the body',
      '/api/nodes/Lab/X',
      { method: 'PUT', json: { id: 'Y' } },
      400,
      'invalid_input',
      /another id.*'X'/,
    ],
    [
      'an unknown key',
      '/api/nodes/Lab/First',
      { method: 'PATCH', json: { content: { nite: 1 } } },
      422,
      'schema_mismatch',
      /note/,
    ],
    ['an unknown tool', '/api/tools/fly', { json: {} }, 404, 'not_found', /fly/],
    ['an unknown route', '/api/nope', {}, 404, 'not_found', /openapi/],
    ['a wrong method', '/mcp', {}, 405, 'method_not_allowed', /POST/],
    ['a wrong token', '/api/me', { headers: { authorization: 'Bearer mf_x' } }, 401, 'unauthenticated', /unknown/],
    ['an empty message', inbox, { ...mail, body: '' }, 400, 'invalid_input', /empty/],
    [
      'bytes that are not mail',
      inbox,
      { ...mail, body: new Uint8Array([0, 255, 3]) },
      400,
      'invalid_input',
      /mail|message/,
    ],
    [
      'an unknown mailbox',
      '/api/emails?mailbox=Lab/Nope',
      { ...mail, body: 'From: a@b.example\r\n\r\nx' },
      404,
      'not_found',
      /Lab\/Nope/,
    ],
  ])('%s gets a problem document that names it', (_what, url, init, status, code, detail) =>
    expectProblem(api(url, init), status, code, detail),
  );

  test.each([
    ['POST', inbox, 60, /50 MB/],
    ['PUT', '/api/content/Lab/First/content/big.bin', 101, /100 MB/],
    ['POST', '/api/runs', 17, /16 MB/],
  ])('%s %s refuses %d MB before any of it is sent', async (method, url, megabytes, limit) => {
    const answer = await sendRaw(world.url + url, method, { 'content-length': megabytes * MEGABYTE });
    expect(answer).toEqual({ status: 413, body: expect.stringMatching(limit) });
  });

  test('a body of undeclared length is refused once it passes the limit, and the sender hears why', async () => {
    const body = new Blob([Buffer.alloc(20 * MEGABYTE, ' ')]).stream();
    await expectProblem(api('/api/runs', { body, duplex: 'half' } as RequestInit), 413, 'too_large', /16 MB/);
  });

  test('past the rate limit a user is told when to come back, and others are not held up', async () => {
    const url = await anotherServer({ requestsPerMinute: 2 });
    const busy = apiAt(url);
    await Promise.all([busy('/api/me'), busy('/api/me')]);
    await expectProblem(busy('/api/me'), 429, 'rate_limited', /2 requests/);
    expect(Number((await busy('/api/me')).headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await apiAt(url, (await world.issue('viewer')).rawToken)('/api/me')).status).toBe(200);
  });
});

describe('files', () => {
  test('an upload comes back byte for byte, under a name with spaces and accents', async () => {
    const url = `/api/content/Lab/First/content/${encodeURI('été 1/über uns.png')}`;
    const body = new Uint8Array(MEGABYTE).map((_, index) => index);
    expect(await json(api(url, { method: 'PUT', body }))).toMatchObject({ mediaType: 'image/png', size: MEGABYTE });
    const response = await api(url);
    expect(response.headers.get('content-disposition')).toBeNull();
    expect(Buffer.from(await response.arrayBuffer()).equals(body)).toBe(true);
  });

  test.each([
    ['page.html', 'application/octet-stream'],
    ['code.js', 'application/octet-stream'],
    ['drawing.svg', 'image/svg+xml'],
  ])('%s is a sandboxed download of type %s', async (name, mediaType) => {
    const url = `/api/content/Lab/First/content/${name}`;
    await api(url, { method: 'PUT', body: Buffer.from('<script>alert(1)</script>') });
    expect(Object.fromEntries((await api(url)).headers)).toMatchObject({
      'content-type': mediaType,
      'content-disposition': expect.stringMatching(/^attachment/),
      'content-security-policy': expect.stringContaining('sandbox;'),
      'x-content-type-options': 'nosniff',
    });
  });
});

describe('runs', () => {
  test('an Idempotency-Key gives the first run again, and cannot serve another task', async () => {
    const start = (task: string) => api('/api/runs', { json: { task }, headers: { 'idempotency-key': 'once' } });
    const [first, second] = await Promise.all([json(start('Hello.')), json(start('Hello.'))]);
    expect(runSchema.parse(second).id).toBe(first.id);
    await expectProblem(start('Goodbye.'), 409, 'conflict', /Idempotency-Key/);
  });

  test('an Idempotency-Key makes a tool write once', async () => {
    const path = world.freshPath();
    const init = { json: { node: nodeAt(path, 'Markdown') }, headers: { 'idempotency-key': 'create' } };
    for (let attempt = 0; attempt < 2; attempt++) {
      expect(await json(api('/api/tools/create', init))).toEqual({ text: `Created: ${path}`, isError: false });
    }
  });

  test('events follow a run through its approval to its end', async () => {
    const { id, status, pending } = await world.run(taskToCall('Recycle', { path: 'Lab/First' }));
    expect(status).toBe('waiting');
    expect((await json(api('/api/runs?needsPerson=true'))).items).toMatchObject([{ id }]);
    const stream = await api(`/api/runs/${id}/events`);
    const approved = await json(
      api(`/api/runs/${id}/approve?wait=60`, { json: { step: pending?.step, note: 'Fine' } }),
    );
    expect(approved).toMatchObject({ status: 'done', approvals: [{ by: 'admin', note: 'Fine' }] });

    const events = [...(await stream.text()).matchAll(/^event: \w+\ndata: (.*)$/gm)].map(([, data]) =>
      JSON.parse(data!),
    );
    expect(events).toContainEqual({ type: 'step', step: expect.objectContaining({ tool: 'Recycle' }) });
    expect(events.at(-1)).toMatchObject({ type: 'run', run: { status: 'done' } });
  });

  test('statistics and metrics count them', async () => {
    const { items } = await json(api('/api/statistics?days=2'));
    expect(items.some((day: { runs: number }) => day.runs > 0)).toBe(true);
    const metrics = await (await api('/metrics')).text();
    expect(metrics).toMatch(/meshflow_open_runs{status="waiting"} 0/);
    const needed = await (await api('/api/runs?needsPerson=true')).json();
    expect(metrics).toContain(`meshflow_runs_needing_person ${needed.items.length}\n`);
    expect(metrics).toMatch(/duration_seconds_count{route="startRun",status="200"} [1-9]/);
  });
});

test('health is 503 and names the worker when none polls the queue', async () => {
  const url = await anotherServer({ temporal: { ...world.platform.settings.temporal, taskQueue: 'deserted' } });
  await expectProblem(fetch(`${url}/api/health`), 503, 'unavailable', /from: worker\./);
});

test('the OpenAPI document is valid, and a client generated from it starts a run and reads its result', async () => {
  const document = await json(api('/api/openapi.json'));
  expect(await new Validator().validate(document)).toEqual({ valid: true });

  // Inside the project, where the generated code finds its runtime.
  const folder = packagePath('coverage/generated-client');
  await mkdir(folder, { recursive: true });
  await writeFile(`${folder}/openapi.json`, JSON.stringify(document));
  const generator = packagePath('node_modules/.bin/oazapfts');
  expect(
    await spawnNode([generator, 'openapi.json', 'client.ts', '--optimistic'], { cwd: folder }).exited,
  ).toMatchObject({ code: 0 });
  const client = await import(`${folder}/client.ts`);
  await rm(folder, { recursive: true });

  client.defaults.headers = { authorization: `Bearer ${world.platform.settings.adminToken}` };
  const { id } = await client.startRun({ task: taskToCall('Get', { path: 'Lab/First' }), agentName: 'Tech' });
  expect(await client.getRun(id, { wait: 60 })).toMatchObject({
    status: 'done',
    summary: expect.stringContaining(SECRET),
  });
  expect(await client.getNode('Lab/First')).toMatchObject({ name: SECRET });
});

describe('Host and Origin', () => {
  const deployed = { publicUrl: 'https://mesh.example.com' };
  const exposed = { host: '0.0.0.0' };

  test.each<[string, Partial<HttpSettings>, Record<string, string>, number]>([
    ['localhost', {}, { host: 'localhost:1', origin: 'http://localhost:1' }, 200],
    ['a rebound name', {}, { host: 'evil.example', origin: 'http://evil.example' }, 403],
    ["another site's page", {}, { origin: 'https://evil.example' }, 403],
    ['a sandboxed page', {}, { origin: 'null' }, 403],
    ['the base URL through a proxy', deployed, { host: 'mesh.example.com', origin: deployed.publicUrl }, 200],
    ['a proxy that rewrites Host', deployed, { origin: deployed.publicUrl }, 200],
    ['a name that no setting gives, on an open interface', exposed, { host: 'box.lan:4600' }, 403],
    ['a service name beside the base URL', { ...exposed, ...deployed }, { host: 'meshflow:4600' }, 200],
    ['another name beside the base URL', { ...exposed, ...deployed }, { host: 'evil.example' }, 403],
  ])('%s', async (_what, settings, headers, status) => {
    expect(await sendRaw(`${await anotherServer(settings)}/api/me`, 'GET', headers)).toMatchObject({ status });
  });

  test('links use the base URL, and without one the address that the client used', async () => {
    const linkOf = async (url: string) =>
      JSON.parse((await sendRaw(`${url}/api/sign-in-links`, 'POST', { host: 'localhost:1', 'content-length': 0 })).body)
        .url;
    expect(await linkOf(world.url)).toContain('http://localhost:1/_signin');
    expect(await linkOf(await anotherServer(deployed))).toContain(`${deployed.publicUrl}/_signin`);
  });
});

describe('signing in', () => {
  const cookieOf = (response: Response) => response.headers.get('set-cookie')!.split(';')[0]!;
  const follow = (link: string) => fetch(link, { method: 'POST', redirect: 'manual' });
  const me = (cookie: string) => fetch(`${world.url}/api/me`, { headers: { cookie } });
  const invite = (userId: string) => json(api('/api/sign-in-links', { json: { userId } }));

  test('the printed link sets a cookie that scripts cannot read, and neither holds the admin token', async () => {
    const link = await adminSignInLink(world.platform, world.url);
    const response = await follow(link);
    expect(response.headers.get('location')).toBe('/');
    expect(response.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Lax/);
    expect(link + cookieOf(response)).not.toContain(world.platform.settings.adminToken);
    expect(await json(me(cookieOf(response)))).toMatchObject({ userId: 'admin', isAdmin: true });
  });

  test('a link outlasts mail scanners, and of many presses at once one signs in', async () => {
    const { url } = await invite('viewer');
    for (const init of [{}, { method: 'HEAD' }, { headers: { 'sec-purpose': 'prefetch' } }]) {
      const { status, headers } = await fetch(url, { ...init, redirect: 'manual' });
      expect([status, headers.get('set-cookie')]).toEqual([200, null]);
    }
    const presses = await Promise.all([1, 2, 3, 4].map(() => follow(url)));
    expect(presses.map(({ status }) => status).sort()).toEqual([303, 401, 401, 401]);
    expect(await json(me(cookieOf(presses.find(({ status }) => status === 303)!)))).toMatchObject({ userId: 'viewer' });
    await expectProblem(fetch(url), 401, 'unauthenticated', /has been used.*Ask your admin/);
  });

  test("a new link or a cancellation ends that person's old link, and nobody's session", async () => {
    const cookie = cookieOf(await follow((await invite('viewer')).url));
    const [other, first] = [await invite('editor'), await invite('viewer')];
    const racing = await Promise.all([invite('VIEWER'), invite('viewer')]);
    await expectProblem(follow(first.url), 401, 'unauthenticated', /replaced by a newer one/);
    expect((await Promise.all(racing.map(({ url }) => fetch(url)))).filter(({ ok }) => ok)).toHaveLength(1);
    expect((await json(world.users.viewer('/api/sign-in-links'))).items).toMatchObject([{ userId: 'viewer' }]);

    expect((await api('/api/sign-in-links/viewer', { method: 'DELETE' })).status).toBe(204);
    for (const { url } of racing) await expectProblem(follow(url), 401, 'unauthenticated', /cancelled/);
    expect([(await me(cookie)).status, (await follow(other.url)).status]).toEqual([200, 303]);
  });

  test("a link is no cookie, and another site's page cannot press it", async () => {
    const { url } = await invite('viewer');
    const name = `meshflow_session_${new URL(url).port}`;
    expect((await me(`${name}=${new URL(url).searchParams.get('token')}`)).status).toBe(401);
    expect((await fetch(url, { method: 'POST', headers: { origin: 'https://other.example' } })).status).toBe(403);
    expect((await follow(url)).status).toBe(303);
  });

  test("a removed person's session and link stay dead for a namesake, and nobody invites who is not there", async () => {
    await put('temp', { name: 'Temp', nodeType: 'User' });
    const cookie = cookieOf(await follow((await invite('temp')).url));
    const { url } = await invite('temp');
    await api('/api/nodes/temp', { method: 'DELETE' });
    await expectProblem(api('/api/sign-in-links', { json: { userId: 'temp' } }), 404, 'not_found', /no active user/);
    await put('temp', { name: 'Another Temp', nodeType: 'User' });
    expect((await me(cookie)).status).toBe(401);
    await expectProblem(follow(url), 401, 'unauthenticated', /withdrawn/);
    expect((await follow((await invite('temp')).url)).status).toBe(303);
  });

  test('a link is no token, and stops working when it expires', async () => {
    const { url } = await invite('viewer');
    expect((await apiAt(world.url, new URL(url).searchParams.get('token')!)('/api/me')).status).toBe(401);
    await world.platform.connections.db.collection('signInLinks').updateMany({}, { $set: { expiresAt: new Date() } });
    await expectProblem(follow(url), 401, 'unauthenticated', /expired/);
  });

  test('a session holds on another server, until that one has another admin token', async () => {
    const cookie = cookieOf(await follow(await adminSignInLink(world.platform, world.url)));
    const headers = { cookie, host: new URL(world.url).host, authorization: '' };
    expect((await sendRaw(`${await anotherServer()}/api/me`, 'GET', headers)).status).toBe(200);
    const rotated = await anotherServer({ adminToken: 'another-token-of-enough-length' });
    expect((await sendRaw(`${rotated}/api/me`, 'GET', headers)).status).toBe(401);
  });

  test("revoking an invitation's token ends its link and its sessions", async () => {
    const { url, tokenPath } = await invite('editor');
    const cookie = cookieOf(await follow(url));
    expect(await json(me(cookie))).toMatchObject({ userId: 'editor', isAdmin: false });
    await api(`/api/tokens/${tokenPath}`, { method: 'DELETE' });
    expect([(await me(cookie)).status, (await follow(url)).status]).toEqual([401, 401]);
  });

  test('only our own pages can act with the cookie, and signing out ends the session itself', async () => {
    const cookie = cookieOf(await follow((await invite('editor')).url));
    const signOut = (headers: object) =>
      fetch(`${world.url}/api/session`, { method: 'DELETE', headers: { cookie, ...headers } });
    for (const headers of [{}, { origin: 'http://127.0.0.1:1' }, { origin: 'https://evil.example' }]) {
      expect((await signOut(headers)).status).toBe(403);
    }
    expect((await signOut({ origin: world.url })).status).toBe(204);
    expect((await me(cookie)).status).toBe(401);
  });

  test('trading a token for a cookie is no way round a policy that bars tokens', async () => {
    await world.mesh.create(nodeAt('Desk', 'Space'));
    await world.mesh.create(grant('Desk', 'viewer', 'Viewer'));
    await world.mesh.create(nodeAt('Desk/_Policy', 'PartitionAccessPolicy', { api: false }));
    const read = async (link: string) =>
      (await fetch(`${world.url}/api/nodes/Desk`, { headers: { cookie: cookieOf(await follow(link)) } })).status;
    expect(await read((await json(world.users.viewer('/api/sign-in-links', { json: {} }))).url)).toBe(404);
    expect(await read((await invite('viewer')).url)).toBe(200);
  });
});

test('a page is refused with each of its mistakes', async () => {
  const steps = [{ call: { tool: 'Serch' } }, { when: 'task>3', reply: 'Hello' }];
  const response = await put('Skill/mistaken', { name: 'Mistaken', nodeType: 'Skill', content: { steps } });
  expect(await response.json()).toMatchObject({
    status: 400,
    detail: expect.stringMatching(/^Skill\/mistaken, step 1: .*\nSkill\/mistaken, step 2: .*$/),
    faults: [
      { place: 'steps[0]', message: expect.stringContaining("Did you mean 'Search'?") },
      { place: 'steps[1]', message: expect.stringContaining('Write task:>3') },
    ],
  });
  expect((await api('/api/nodes/Skill/mistaken')).status).toBe(404);
});
