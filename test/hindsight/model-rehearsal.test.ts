import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Run } from '../../src/runs/run-schema.js';
import { literally, openShop, ORDER, textOf, type Shop } from '../review/shop.js';
import { isReading, isSorting, readingAnswer } from '../support/answers.js';
import { say, turnOf, use, type Answer, type ApiRequest } from '../support/anthropic.js';
import { startChat } from '../support/chat-completions.js';
import { KEY, OPENAI } from '../support/chat-services.js';
import { spawnMeshflow } from '../support/process.js';
import { until, workAt } from '../support/work.js';

const MODEL = 'openai/gpt-5-mini';
let shop: Shop;
let openai: Awaited<ReturnType<typeof startChat>>;
let runs: Record<'easy' | 'corrected' | 'misread' | 'unreviewed' | 'byAgent', Run>;

const reads = (item: string, quantity: string) =>
  say(readingAnswer({ values: { [ORDER]: { item, quantity } }, judgements: { isGift: false } }));

function orders(request: ApiRequest, quantity: number): Answer {
  const node = { nodeType: ORDER, namespace: 'Shop/Orders', name: 'Nails', content: { item: 'nails', quantity } };
  return turnOf(request) === 0 ? use('Create', { node }) : use('Reply', { body: `We have taken ${quantity}.` });
}

/** It gets right what a person had to correct, and misreads two other mails. */
function candidate(request: ApiRequest): Answer {
  if (request.tools) return orders(request, 3);
  if (isReading(request) && textOf(request).includes('not 6')) return reads('nuts', '8');
  if (isReading(request) && textOf(request).includes('gate 12')) return reads('screws', '12');
  return literally(request);
}

beforeAll(async () => {
  openai = await startChat(OPENAI, candidate);
  shop = await openShop({ settings: { OPENAI_BASE_URL: `${openai.url}/v1`, OPENAI_API_KEY: KEY } });
  shop.model.answer = (request) => (request.tools ? orders(request, 2) : undefined);
  const write = (body: string) => shop.customer().write(body);
  runs = {
    easy: await write('I order 5 bolts.'),
    corrected: await write('I order 8, not 6 nuts.'),
    misread: await write('I order 4 screws for gate 12.'),
    unreviewed: await write('I order 9 nails.'),
    byAgent: await write('Help me to a pair of nails.'),
  };
  for (const run of [runs.easy, runs.misread, runs.byAgent]) await shop.review(run);
  const corrections = [{ path: runs.corrected.wrote[0]!.path, fields: { content: { quantity: 8 } } }];
  await shop.review(runs.corrected, { corrections });
  await until(async () => (await shop.run(runs.corrected.id)).status === 'done');
});
afterAll(() => Promise.all([shop.stop(), openai.close()]));

const rehearse = (request: object, work = shop as Pick<Shop, 'json'>) =>
  work.json('/api/rehearsals?wait=100', { json: request });
const idsOf = (listed: { runId: string }[]) => listed.map(({ runId }) => runId).sort();

test('an estimate asks no model', async () => {
  const estimate = await rehearse({ model: MODEL, estimateOnly: true });
  expect(estimate).toMatchObject({ planned: 5, model: { name: MODEL } });
  expect(estimate.estimatedCostUsd).toBeGreaterThan(0);
  expect(openai.received).toEqual([]);
});

test('it reports what differs, the agreement with what people confirmed, and the cost, and changes nothing', async () => {
  const count = () => shop.platform.connections.db.collection('versions').countDocuments();
  const before = [await count(), shop.smtp.received.length];
  const report = await rehearse({ model: MODEL });

  expect(report).toMatchObject({ status: 'done', rehearsed: 5, notComparable: [] });
  expect(idsOf(report.changed)).toEqual([runs.corrected.id, runs.misread.id, runs.byAgent.id].sort());
  expect(report.model).toMatchObject({ confirmed: 4, agrees: 2, agreesToday: 3 });
  expect(report.model.misses).toMatchObject([
    { runId: runs.byAgent.id, differences: [{ field: 'Order.quantity', before: 2, after: 3 }] },
    { runId: runs.misread.id, differences: [{ field: 'Order.quantity', before: 4, after: 12 }] },
  ]);
  expect(Math.min(report.model.costUsd, report.model.secondsPerMail)).toBeGreaterThan(0);
  expect(report.model.costPerMailUsd).toBeCloseTo(report.model.costUsd / 5, 10);
  expect([await count(), shop.smtp.received.length]).toEqual(before);
});

test('the model that serves is asked anew, so its cost is known too', async () => {
  const { model } = await rehearse({ model: 'claude-sonnet-5-6', limit: 2 });
  expect(model).toMatchObject({ confirmed: 1, agrees: 1 });
  expect(model.costUsd).toBeGreaterThan(0);
});

test('the budget is never passed, and what it cannot pay for counts in no figure', async () => {
  const report = await rehearse({ model: MODEL, budgetUsd: 0.0001 });
  expect(report.notComparable).toHaveLength(5);
  expect(report).toMatchObject({ costUsd: 0, model: { confirmed: 0 } });
});

test('a model that is not set up or not found is refused at once, and an Editor cannot name a new provider', async () => {
  await expect(rehearse({ model: 'azure/ours' })).rejects.toThrow(/400.*AZURE_OPENAI_ENDPOINT/);
  await expect(rehearse({ model: 'openai/gpt-unknown' })).rejects.toThrow(/400.*was not found/);
  await expect(rehearse({ model: MODEL }, workAt(shop.users.anna))).rejects.toThrow(/403.*has not named/);
  await expect(rehearse({})).rejects.toThrow(/400.*`model`/);
});

test('the command line says it in sentences, also for the word matcher', async () => {
  const env = { MESHFLOW_URL: shop.url, MESHFLOW_TOKEN: shop.token };
  const { stdout } = await spawnMeshflow(['rehearse', '--model', MODEL], { env }).exited;
  expect(stdout).toMatch(/confirmed:[^]*quantity: 4 -> 12[^]*agrees with 2 of the 4 [^]*costs \$0\.\d{4} a mail/);
  const matcher = await spawnMeshflow(['rehearse', '--model', 'builtin', '--json'], { env }).exited;
  expect(JSON.parse(matcher.stdout)).toMatchObject({ rehearsed: 5, model: { name: 'builtin', costUsd: 0 } });
});

test('a further example of a purpose has the model sort again only the mail that is shown it', async () => {
  const [path, example] = ['Shop/Purpose/order', 'Leave them at the gate.'];
  const examples = [...(await shop.node(path)).content.examples, example];
  const before = shop.anthropic.requests.length;
  const report = await rehearse({ edits: [{ path, fields: { content: { examples } } }] });

  expect(report.rehearsed).toBeGreaterThanOrEqual(5);
  // A proposal for an earlier correction may be worded meanwhile.
  expect(
    shop.anthropic.requests
      .slice(before)
      .filter(isSorting)
      .map((request) => JSON.parse(textOf(request))),
  ).toMatchObject([
    { ourExamples: [{ purpose: 'order', example }], message: { text: expect.stringContaining('gate 12') } },
  ]);
});
