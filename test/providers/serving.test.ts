// Whole runs on a model that speaks Chat Completions, with Claude as its fallback.
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { literally, openShop, type Shop } from '../review/shop.js';
import { fail, resultsOf, say, turnOf, use, type Answer, type ApiRequest } from '../support/anthropic.js';
import { startChat } from '../support/chat-completions.js';
import { AZURE, KEY, OPENAI } from '../support/chat-services.js';
import { until } from '../support/work.js';

const [FIRST, FALLBACK] = ['openai/gpt-5.6-terra', 'claude-sonnet-5-6'];
let shop: Shop;
let openai: Awaited<ReturnType<typeof startChat>>;
let azure: typeof openai;
let answer: (request: ApiRequest) => Answer = literally;

beforeAll(async () => {
  openai = await startChat(OPENAI, (request) => answer(request));
  azure = await startChat(AZURE, literally);
  const settings = {
    ...{ MESHFLOW_MODEL: `${FIRST},${FALLBACK}`, OPENAI_BASE_URL: `${openai.url}/v1`, OPENAI_API_KEY: KEY },
    ...{ AZURE_OPENAI_ENDPOINT: azure.url, AZURE_OPENAI_API_KEY: KEY },
  };
  shop = await openShop({ settings });
});
afterEach(async () => {
  [answer, shop.model.answer] = [literally, () => undefined];
  await shop.platform.connections.db.collection('pauses').deleteMany({});
});
afterAll(() => Promise.all([shop.stop(), openai.close(), azure.close()]));

const modelsOf = async ({ id }: { id: string }) => (await shop.steps(id)).flatMap(({ model }) => model ?? []);
const task = (more = {}) => ({ task: 'Look.', agentName: 'Shop/Agent/Clerk', contextPath: 'Shop', ...more });

test('a mail is filed and an agent works, and the fallback hears nothing', async () => {
  const customer = shop.customer();
  const run = await customer.write('I order 5 bolts.');
  expect(await customer.orders()).toMatchObject([{ content: { quantity: 5 } }]);
  expect([run.engine, await modelsOf(run)]).toEqual([FIRST, [FIRST, FIRST]]);
  expect(run.usage.costUsd).toBeGreaterThan(0);

  answer = (request) => (turnOf(request) === 0 ? use('Get', { path: 'Shop' }) : say(`Got ${resultsOf(request)[0]}`));
  expect(await shop.start(task())).toMatchObject({ status: 'done', summary: expect.stringMatching(/^Got .*Space/s) });
  expect(shop.anthropic.requests).toEqual([]);
});

test('in an outage the fallback answers, and the first is left alone for a while', async () => {
  answer = () => fail(503);
  const before = openai.requests.length;
  const customer = shop.customer();
  const run = await customer.write('I order 7 nuts.');
  expect(await customer.orders()).toMatchObject([{ content: { quantity: 7 } }]);
  expect([run.models, await modelsOf(run)]).toEqual([[FALLBACK], [FALLBACK, FALLBACK]]);
  expect(openai.requests).toHaveLength(before + 1);
});

test('a conversation that breaks off is carried on by the fallback, and both are paid for', async () => {
  answer = (request) => (turnOf(request) === 0 ? use('Get', { path: 'Shop' }) : { ...say('Half'), midStream: true });
  shop.model.answer = (request) => say(`Got ${resultsOf(request).length}`);
  const run = await shop.start(task());
  expect([run.status, run.summary, await modelsOf(run)]).toEqual(['done', 'Got 1', [FIRST, FALLBACK]]);
  expect((await shop.steps(run.id)).filter(({ usage }) => usage?.costUsd > 0)).toHaveLength(3);
});

test('neither a refusal nor a short rate limit is taken to the fallback', async () => {
  const before = shop.anthropic.requests.length;
  const answers = [fail(429, { headers: { 'retry-after-ms': '50' } }), { ...say('No.'), stopReason: 'refusal' }];
  answer = () => answers.shift()!;
  expect(await shop.start(task())).toMatchObject({ status: 'escalated', summary: expect.stringMatching(/refused/) });
  expect(shop.anthropic.requests).toHaveLength(before);
});

test('a fallback with a wrong key leaves the run waiting for the first model', async () => {
  let isRefused = false;
  answer = () => (isRefused ? say('Back.') : fail(503));
  shop.model.answer = () => ((isRefused = true), fail(401));
  const { id } = await shop.start(task(), 0);
  await until(() => isRefused);
  await shop.platform.connections.db.collection('pauses').deleteMany({});
  expect(await shop.run(id)).toMatchObject({ status: 'done', summary: 'Back.' });
});

test("a task may pick a named provider's model, and no other whose key is there", async () => {
  shop.model.answer = () => say('Here.');
  const picked = await shop.start(task({ modelId: 'claude-opus-5-6' }));
  expect([picked.engine, await modelsOf(picked)]).toEqual(['claude-opus-5-6', ['claude-opus-5-6']]);
  await expect(shop.start(task({ modelId: 'azure/gpt-5' }))).rejects.toThrow(/403.*has not named/);
  expect(azure.received).toEqual([]);
});

test('the check tries each model and each fallback', async () => {
  shop.model.answer = () => fail(401);
  const { items } = await shop.json('/api/models/check', { json: {} });
  expect(items.slice(0, 2)).toEqual([
    { tier: 'light', engine: FIRST },
    { tier: 'light', engine: FALLBACK, isFallback: true, fault: expect.stringContaining('ANTHROPIC_API_KEY') },
  ]);
});
