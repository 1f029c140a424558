import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import type { Run } from '../../src/runs/run-schema.js';
import { apiAt } from '../support/api-client.js';
import { sendJson, serve } from '../support/http-server.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { until, workAt } from '../support/work.js';

const SECRET = `whsec_${Buffer.from('a secret for these tests').toString('base64')}`;

let running: TestPlatform;
let work: ReturnType<typeof workAt>;
let service: Awaited<ReturnType<typeof serve>>;
const calls: (Pick<IncomingMessage, 'method' | 'url' | 'headers'> & { body: string })[] = [];

const put = (path: string, nodeType: string, content: object) =>
  work.put(path, { name: path.split('/').at(-1), nodeType, content });
const runsOf = async (trigger: string): Promise<Run[]> =>
  (await work.json('/api/runs?limit=200')).items.filter((run: Run) => run.trigger === trigger);
const ended = async (trigger: string, count = 1): Promise<Run> =>
  work.run((await until(async () => (await runsOf(trigger)).reverse()[count - 1])).id);

/** With a page of its own, and a mailbox that reviews nothing. */
async function addTrigger(on: object, steps: object[], more: object = {}): Promise<string> {
  const id = `t${randomUUID().slice(0, 8)}`;
  await put(`Lab/Rules/${id}`, 'Instructions', { steps });
  await put(`Lab/Trigger/${id}`, 'Trigger', {
    on,
    instructions: `Lab/Rules/${id}`,
    writes: ['Sample'],
    mailbox: 'Lab/Mailbox/desk',
    ...more,
  });
  return `Lab/Trigger/${id}`;
}
const addHook = (steps: object[], more?: object) =>
  addTrigger({ webhook: { secretEnv: 'MESHFLOW_SECRET_HOOK' } }, steps, more);

function callHook(
  path: string,
  payload: object,
  { id = randomUUID() as string, secret = SECRET, at = new Date() } = {},
) {
  const body = JSON.stringify(payload);
  const signature = new Webhook(secret).sign(id, at, body);
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(+at / 1000)),
    'webhook-signature': signature,
  };
  return fetch(`${running.url}/api/hooks/${path}`, { method: 'POST', body, headers });
}

beforeAll(async () => {
  running = await startTestPlatform({ env: { MESHFLOW_SECRET_HOOK: SECRET, MESHFLOW_SECRET_LIMS: 'lims-token' } });
  work = workAt(running.api);
  service = await serve(async (request, response) => {
    const { method, url = '', headers } = request;
    const tries =
      calls.push({ method, url, headers, body: await text(request) }) &&
      calls.filter((call) => call.url === url).length;
    if (url.includes('moved')) return response.writeHead(302, { location: '/outside' }).end();
    sendJson(response, url.includes('shaky') && tries === 1 ? 503 : 200, {
      state: 'ready',
      seen: headers.authorization,
    });
  });
  await put('Lab', 'Space', {});
  await put('NodeType/Sample', 'NodeType', {
    numbering: { field: 'number', pattern: 'S-{number}' },
    parties: { client: 'client' },
  });
  await put('Lab/Mailbox/desk', 'Mailbox', { address: 'desk@lab.example', replies: 'send' });
  await put('Lab/Connection/lims', 'Connection', {
    baseUrl: `${service.url}/api`,
    headers: { Authorization: 'Bearer ${MESHFLOW_SECRET_LIMS}' },
    operations: {
      look: { method: 'GET', path: '/samples/{id}' },
      book: { method: 'POST', path: '/book/{id}', signWith: 'MESHFLOW_SECRET_HOOK' },
      rebook: { method: 'POST', path: '/rebook/{id}', idempotent: true },
    },
  });
});
afterAll(() => running.stop().then(service.close));

describe('a webhook', () => {
  test('runs its page once for one webhook-id', async () => {
    const path = await addHook([{ reply: 'Got {{ payload.word }}.' }]);
    const answers = await Promise.all(
      [1, 2, 3].map(async () => (await callHook(path, { word: '{{ 7 }}' }, { id: 'same' })).json()),
    );
    expect(await ended(path)).toMatchObject({ id: answers[0].runId, status: 'done', summary: 'Got {{ 7 }}.' });
    expect(await runsOf(path)).toHaveLength(1);
  });

  test('answers 401 and starts nothing for a bad or old signature, as for no trigger', async () => {
    const path = await addHook([{ reply: 'Hello.' }]);
    const answers = await Promise.all([
      callHook(path, {}, { secret: 'b3RoZXI=' }),
      callHook(path, {}, { at: new Date(Date.now() - 3_600_000) }),
      callHook('Lab/Trigger/none', {}),
      fetch(`${running.url}/api/hooks/${path}`, {
        method: 'POST',
        body: '{}',
        headers: { 'content-type': 'application/json' },
      }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 401]);
    expect(await runsOf(path)).toEqual([]);
  });

  test('answers the wait of the case that it cites', async () => {
    const results = await addHook([{ reply: 'Nobody waits.' }]);
    await put('Lab/Rules/result', 'Instructions', {
      steps: [{ update: { path: '{{ case.path }}', fields: { content: { ph: '{{ payload.ph }}' } } } }],
    });
    const intake = await addHook([
      { create: { nodeType: 'Sample', namespace: 'Lab/Samples', name: 'A sample' } },
      { expect: { from: results, within: '2d', then: 'Lab/Rules/result' } },
    ]);
    await Promise.all([callHook(intake, {}), callHook(intake, {})]);
    const [one, other] = [(await ended(intake)).case!, (await ended(intake, 2)).case!];
    const { runId } = await (await callHook(results, { sample: other.split('/').at(-1), ph: 6.5 })).json();
    expect(await work.run(runId)).toMatchObject({ status: 'done', case: other });
    expect((await work.node(other)).content.ph).toBe(6.5);
    expect([
      (await work.json(`/api/cases/${one}`)).waits.length,
      (await work.json(`/api/cases/${other}`)).waits.length,
    ]).toEqual([1, 0]);
  });
});

test('a plain timer runs its page when the time has passed', async () => {
  await put('Lab/Rules/later', 'Instructions', {
    steps: [{ notify: { to: 'admin', text: 'Look at {{ case.number }}.' } }],
  });
  const path = await addHook([
    { create: { nodeType: 'Sample', namespace: 'Lab/Samples', name: 'A sample' } },
    { expect: { within: '1s', then: 'Lab/Rules/later' } },
  ]);
  await callHook(path, {});
  const { case: sample, finishedAt } = await ended(path);
  const notice = await until(async () => (await work.json('/api/notices')).items.find((one) => one.case === sample));
  expect(Date.parse(notice.at) - Date.parse(finishedAt!)).toBeGreaterThanOrEqual(1000);
  await work.json(`/api/notices/${notice.id}/dismiss`, { json: {} });
  expect((await work.json('/api/notices')).items).not.toContainEqual(notice);
});

describe('a change trigger', () => {
  test('runs once each time a record comes to match', async () => {
    const path = await addTrigger({ change: 'nodeType:Sample stage:frozen' }, [
      { reply: '{{ before.stage }} to {{ record.stage }}' },
    ]);
    await put('Lab/Samples/ice', 'Sample', { stage: 'new' });
    for (const content of [{ stage: 'frozen' }, { note: 'still' }, { stage: 'thawed' }, { stage: 'frozen' }])
      await work.patch('Lab/Samples/ice', { content });
    await ended(path, 2);
    await work.idle();
    expect((await runsOf(path)).map(({ summary }) => summary).sort()).toEqual(['new to frozen', 'thawed to frozen']);
  });

  test('stops, and tells a person, where two feed one another', async () => {
    const flip = (from: string, side: string) =>
      addTrigger({ change: `side:${from}` }, [
        { update: { path: '{{ record.path }}', fields: { content: { side } } } },
      ]);
    const paths = [await flip('left', 'right'), await flip('right', 'left')];
    await put('Lab/Samples/coin', 'Sample', { side: 'left' });
    expect(await ended(paths[1]!, 3)).toMatchObject({
      needsPerson: true,
      summary: expect.stringContaining('fed one another'),
    });
    expect(await runsOf(paths[0]!)).toHaveLength(3);
  });

  test('writes only what it lists', async () => {
    const path = await addTrigger(
      { change: 'stage:locked' },
      [{ update: { path: '{{ record.path }}', fields: { content: { stage: 'open' } } } }],
      { writes: [] },
    );
    await put('Lab/Samples/lock', 'Sample', { stage: 'locked' });
    expect(await ended(path)).toMatchObject({ needsPerson: true, wrote: [] });
  });

  test('has no more rights than whoever saved it, and only admin saves a connection', async () => {
    const hire = async (id: string, role: string) => {
      await put(id, 'User', {});
      await put(`Lab/_Access/${id}_Access`, 'AccessAssignment', { accessObject: id, roles: [{ role }] });
      return workAt(
        apiAt(running.url, (await work.json('/api/tokens', { json: { label: 'A test', userId: id } })).rawToken),
      );
    };
    const trigger = {
      name: 'Mine',
      nodeType: 'Trigger',
      content: { on: { change: 'stage:x' }, instructions: 'Lab/Rules/later', writes: ['Sample'] },
    };
    const editor = await hire('editor', 'Editor');
    await put('Lab/Vault', 'Markdown', {});
    await put('Lab/Vault/_Access/editor_Access', 'AccessAssignment', {
      accessObject: 'editor',
      roles: [{ role: 'Editor', denied: true }],
    });
    await editor.put('Lab/Trigger/mine', trigger);
    await put('Lab/Samples/x', 'Sample', { stage: 'x' });
    expect(await ended('Lab/Trigger/mine')).toMatchObject({
      needsPerson: true,
      summary: expect.stringContaining('starts no run'),
    });
    await expect(
      (await hire('owner', 'Admin')).patch('Lab/Connection/lims', { content: { baseUrl: 'https://else.example' } }),
    ).rejects.toThrow('403');
  });
});

describe('a connection', () => {
  async function call(operation: string, input: object): Promise<Run> {
    const tool = `lims__${operation}`;
    const path = await addHook(
      [{ call: { tool, arguments: input, as: 'answer' } }, { reply: '{{ answer.state }} {{ answer.seen }}' }],
      { tools: [tool] },
    );
    await callHook(path, {});
    return ended(path);
  }
  const callsTo = (part: string) => calls.filter(({ url }) => url?.includes(part));

  test('fills the path, puts the rest in the query, retries a GET and shows no secret', async () => {
    const { status, summary } = await call('look', { id: 'shaky/?#', full: true });
    expect([status, summary]).toEqual(['done', expect.stringMatching(/^ready (?!.*lims-token)/)]);
    expect(callsTo('/samples/shaky').map(({ url }) => url)).toEqual(
      Array(2).fill('/api/samples/shaky%2F%3F%23?full=true'),
    );
    expect(await work.json('/api/standing/Lab/Connection/lims')).toMatchObject({
      last: { result: 'lims__look: HTTP 200' },
    });
  });

  test('signs a call, and leaves one of unknown outcome to a person', async () => {
    expect(await call('book', { id: 'shaky', grams: 3 })).toMatchObject({ needsPerson: true });
    const [only, ...again] = callsTo('/book/shaky');
    expect([new Webhook(SECRET).verify(only!.body, only!.headers as Record<string, string>), again]).toEqual([
      { grams: 3 },
      [],
    ]);
  });

  test('repeats an idempotent call with the same key', async () => {
    expect(await call('rebook', { id: 'shaky' })).toMatchObject({ status: 'done' });
    const keys = callsTo('/rebook/').map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual([expect.any(String), keys[0]]);
  });

  test.each(['..', '../outside', 'moved'])('does not leave its baseUrl for the argument %s', async (id) => {
    expect(await call('look', { id })).toMatchObject({ needsPerson: true });
    expect(calls.filter(({ url }) => !url?.startsWith('/api/') || url.includes('outside'))).toEqual([]);
  });

  test('shows a secret that is not set as its fault', async () => {
    expect((await work.json('/api/standing/Homes/Connection/accounts')).fault).toContain('MESHFLOW_SECRET_ACCOUNTS');
  });
});

describe('saving', () => {
  const trigger = (on: object) => ['Trigger', { on, instructions: 'Homes/Repairs/List' }] as const;
  const page = (step: object) => ['Instructions', { steps: [step] }] as const;
  test.each([
    [trigger({ schedule: '0 25 * * *' }), 'on.schedule'],
    [trigger({ schedule: '8' }), 'five fields'],
    [trigger({ schedule: '0 8 * * *', timeZone: 'Mars/Base' }), 'no time zone'],
    [trigger({ every: 'often' }), 'no duration'],
    [trigger({ change: 'amount > 5' }), 'amount:>5'],
    [trigger({ every: '1h', change: 'a:b' }), 'exactly one'],
    [page({ send: { to: 'clinet', text: 'Hello.' } }), "Did you mean 'client'"],
    [page({ send: { to: 'contractor', text: 'Hello.' } }), 'no type of this space'],
    [page({ sned: { to: 'client', text: 'Hello.' } }), "Did you mean 'send'"],
    [page({ call: { tool: 'lims__bok' } }), 'lims__book'],
    [page({ expect: { from: 'client', within: '2 weeks' } }), 'step 1: expect'],
    [page({ expect: { from: 'client', within: '2d', otherwise: 'Lab/Nowhere' } }), 'Lab/Nowhere'],
    [
      ['NodeType', { parties: { driver: 'drivre' }, schema: { type: 'object', properties: { driver: {} } } }] as const,
      'drivre',
    ],
    [
      ['Connection', { baseUrl: 'https://a.example', operations: { up: { method: 'GET', path: '/../x' } } }] as const,
      'below baseUrl',
    ],
  ])('refuses %j', async ([nodeType, content], cause) => {
    await expect(put('Lab/Refused', nodeType, content)).rejects.toThrow(cause);
  });

  test("shows an unknown type in a trigger's query as its fault", async () => {
    const [right, wrong] = [
      await addTrigger({ change: 'nodeType:Homes/Type/Order a:b' }, []),
      await addTrigger({ change: 'nodeType:Sampel' }, []),
    ];
    expect(await work.json(`/api/standing/${right}`)).toEqual({});
    expect((await work.json(`/api/standing/${wrong}`)).fault).toContain('there is no type');
  });

  test('refuses a calendar with a bad time zone', async () => {
    await expect(work.patch('Lab', { content: { calendar: { timeZone: 'CET+1' } } })).rejects.toThrow(
      'calendar.timeZone',
    );
  });
});

test('a role with no address goes to a person, with the place', async () => {
  const path = await addHook([
    { create: { nodeType: 'Sample', namespace: 'Lab/Samples', name: 'A sample' } },
    { send: { to: 'client', text: 'Hello.' } },
  ]);
  await callHook(path, {});
  expect(await ended(path)).toMatchObject({
    needsPerson: true,
    summary: expect.stringMatching(/step 2.*no address for the role client/is),
  });
});
