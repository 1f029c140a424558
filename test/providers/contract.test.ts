// One contract for every provider, through its maker's SDK. The stand-ins in ../support cite what they refuse.
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { PDFDocument } from 'pdf-lib';
import type { Message, Model, TurnRequest, Usage } from '../../src/providers/model.js';
import { readingQuestion, sortingQuestion } from '../../src/reading/index.js';
import { builtInTools } from '../../src/tools/built-in-tools.js';
import { offerOf } from '../../src/tools/call-tool.js';
import { choose, fail, resultsOf, say, together, use, type Answer } from '../support/anthropic.js';
import { continued, DEPLOYMENTS, file, modelFrom, OPENING, OPTIONS, png, turn, type Script } from './deployments.js';

const POST = { thread: [{ path: 'm', direction: 'Inbound' as const, body: 'Two.' }], documents: [], pictures: [] };
const TOOLS = builtInTools({ snowflake: { url: 'http://127.0.0.1', token: 'unused' } } as never).map(offerOf);

async function pdf(...pages: string[]) {
  const document = await PDFDocument.create();
  for (const words of pages) document.addPage().drawText(words);
  return Buffer.from(await document.save());
}

describe.each(Object.entries(DEPLOYMENTS))('%s', (_title, { model: name, start, settings, ...can }) => {
  let api: Awaited<ReturnType<typeof start>>;
  let model: Model;
  let script: Script;
  const open = (more = {}, wrong?: string) => modelFrom({ MESHFLOW_MODEL: name, ...settings(api.url, wrong), ...more });
  const sent = () => JSON.stringify(api.requests.at(-1));

  beforeAll(async () => {
    api = await start((request) => script(request));
    model = open();
  });
  afterAll(() => api.close());

  function respond(answer: Answer, request: TurnRequest = turn(), options = {}) {
    script = () => answer;
    return model.respond(request, { ...OPTIONS, ...options });
  }

  it('streams its text, calls tools in order, and hears their results', async () => {
    const deltas: string[] = [];
    const calls = together(say('One moment.'), use('Get', { path: 'ä' }), use('Get', { path: 'b' }));
    const first = await respond(calls, turn(), { onText: (delta: string) => deltas.push(delta) });
    expect(deltas.slice(-2)).toEqual(['One m', 'oment.']);
    const inputs = [{ input: { path: 'ä' } }, { input: { path: 'b' } }];
    expect(first).toMatchObject({ outcome: 'calls', engine: name, text: 'One moment.', calls: inputs });

    let messages = continued([OPENING], first, 'Error: Gone.');
    messages = continued(messages, await respond(use('Get', {}), turn(messages)), '');
    expect(resultsOf(api.requests.at(-1)!)).toEqual(['Error: Gone.', 'Error: Gone.']);
    expect(await respond(say('Done.'), turn(messages))).toMatchObject({ outcome: 'finished', text: 'Done.' });
  });

  it('takes every tool of the catalogue, and the awkward ones of an outside server', async () => {
    const properties = {
      ids: { type: 'array' },
      code: { anyOf: [{ type: 'string', pattern: '^x' }, { type: 'null' }] },
    };
    const awkward = { name: 'crm__find', description: `${'Finds. '.repeat(200)}END`, inputSchema: { properties } };
    for (const tools of [TOOLS.slice(0, 16), [...TOOLS.slice(16), awkward]]) {
      expect(await respond(say('Done.'), { ...turn(), tools })).toMatchObject({ outcome: 'finished' });
      expect(api.requests.at(-1)!.tools!.map((tool) => tool.name)).toEqual(tools.map((tool) => tool.name));
    }
    expect(sent()).toMatch(/END/);
    expect(sent()).toMatch(/\^x/);
  });

  it('sorts and reads mail in the form that is asked for', async () => {
    const sorting = sortingQuestion({ purposes: [{ id: 'order', description: 'Buys.', examples: [] }], post: POST });
    const sorted = await respond(choose('order'), { tier: 'light', tools: [], ...sorting.request });
    expect(sorting.read((sorted as { text: string }).text)).toMatchObject([{ purpose: 'order' }]);
    expect(sent()).toContain('additionalProperties');

    const type = { schema: { type: 'object', properties: { count: { type: 'integer' } } } };
    const task = { post: POST, extracts: { order: type }, judges: { rude: { ask: 'Is it rude?' } }, prose: [] };
    const { request } = readingQuestion({ ...task, asksVeto: true } as never);
    const before = api.refusals.length;
    expect(await respond(say('{}'), { tier: 'standard', tools: [], ...request })).toMatchObject({ text: '{}' });
    expect(api.refusals.slice(before)).toEqual([]);
  });

  it('is shown a picture, and a PDF or else its text, and says which files it has seen', async () => {
    const attachments = [
      file('photo.png', 'image/png', png()),
      file('letter.pdf', 'application/pdf', await pdf('Invoice 4711')),
      file('scan.pdf', 'application/pdf', await pdf('')),
      file('mixed.pdf', 'application/pdf', await pdf('Page one', '')),
    ];
    const answer = await respond(say('Seen.'), turn([{ ...OPENING, attachments } as Message]));
    const types = api.requests.at(-1)!.messages[0]!.content.flatMap(({ source }) => source?.media_type ?? []);
    expect(types).toEqual(['image/png', ...Array(can.seesPdfs ? 3 : 0).fill('application/pdf')]);
    expect(sent().includes('Invoice 4711')).toBe(!can.seesPdfs);
    expect(answer).toMatchObject({ filesSeen: can.seesPdfs ? [0, 1, 2, 3] : [0, 1] });
    expect(model.notes().join().includes("PDF's text")).toBe(!can.seesPdfs);
  });

  it('goes on without a file that is refused, and still sees the next one', async () => {
    const request = turn([{ ...OPENING, attachments: [file('torn.png', 'image/png', png())] } as Message]);
    script = () => (sent().includes('image/png') ? fail(400, { message: 'Could not process image' }) : say('Done.'));
    expect(await model.respond(request, OPTIONS)).not.toHaveProperty('filesSeen');
    expect(await respond(say('Seen.'), request)).toMatchObject({ filesSeen: [0] });
  });

  it('uses no answer that is refused, cut off or empty', async () => {
    expect(await respond({ ...say('No.'), stopReason: 'refusal' })).toMatchObject({ cause: 'refusal', again: false });
    const long = use('Get', { path: 'x'.repeat(2000) });
    expect(await respond(long, turn(), { maxOutputTokens: 300 })).toMatchObject({ cause: 'cut_off', again: true });
    expect(await respond(say(' '))).toMatchObject({ outcome: 'unusable', cause: 'empty' });
  });

  it('takes the largest output limit, and text that was cut inside a character', async () => {
    const request = turn([{ role: 'user', text: '😀😀'.slice(0, 3) }]);
    const maxOutputTokens = model.quote(request).outputTokens;
    expect(await respond(say('Done.'), request, { maxOutputTokens })).toMatchObject({ outcome: 'finished' });
  });

  it('tells a rate limit, an outage and a refusal apart, after one request each', async () => {
    const cases: [Answer, object][] = [
      [fail(429, { headers: { 'retry-after': '7' } }), { code: 'rate_limited', retryAfterMs: 7000 }],
      [fail(503), { code: 'unavailable' }],
      [
        fail(400, { message: 'Its own words.' }),
        { code: 'invalid_input', message: expect.stringMatching(/own words/) },
      ],
      [{ ...say('Half'), ...fail(529), midStream: true }, { code: 'unavailable' }],
    ];
    for (const [answer, expected] of cases) {
      const before = api.requests.length;
      await expect(respond(answer)).rejects.toMatchObject(expected);
      expect(api.requests.length - before).toBe(1);
    }
  });

  it('counts a call that breaks off, and none that was refused', async () => {
    const billed: Usage[] = [];
    const options = { onBroken: (usage: Usage) => billed.push(usage) };
    await expect(respond(fail(503), turn(), options)).rejects.toThrow();
    const broken = respond({ ...say('Half of it. '.repeat(100)), midStream: true }, turn(), options);
    await expect(broken).rejects.toMatchObject({ code: 'unavailable' });
    expect(billed).toHaveLength(1);
    expect(billed[0]!.inputTokens + billed[0]!.cacheReadTokens).toBeGreaterThan(800);
  });

  it('costs what the service counted, and never more than its quote', async () => {
    const quote = model.quote(turn());
    const { usage } = await respond({ ...say('Done.'), usage: { output_tokens: 77 } });
    expect(usage.outputTokens).toBe(77);
    expect(usage.inputTokens + usage.cacheReadTokens).toBeGreaterThan(900);
    expect(usage.inputTokens + usage.cacheReadTokens).toBeLessThan(1000);
    expect(usage.costUsd).toBeLessThanOrEqual(quote.inputCostUsd + 77 * quote.costPerOutputTokenUsd);
    expect(usage.costUsd === 0).toBe(can.isFree === true);
  });

  it('names the setting for a wrong name or key', async () => {
    const unknown = open({ MESHFLOW_MODEL: `${name}-unknown` }).respond(turn(), OPTIONS);
    script = () => fail(404);
    await expect(unknown).rejects.toMatchObject({ code: 'misconfigured', message: expect.stringContaining(name) });
    if (!can.secret) return;
    const refusal = { code: 'misconfigured', message: expect.stringContaining(can.secret) };
    await expect(open({}, 'wrong').respond(turn(), OPTIONS)).rejects.toMatchObject(refusal);
  });

  it('stops when it is told to, and gives up on a service that says nothing', async () => {
    const controller = new AbortController();
    script = () => new Promise(() => controller.abort(new Error('Cancelled.')));
    await expect(model.respond(turn(), { ...OPTIONS, signal: controller.signal })).rejects.toThrow('Cancelled.');
    await expect(model.respond(turn(), { ...OPTIONS, patienceMs: 30 })).rejects.toMatchObject({ code: 'unavailable' });
  });
});
