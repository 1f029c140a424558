// What is particular to Claude, beside the contract.
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Message, Model, Usage } from '../../src/providers/model.js';
import { sortingQuestion } from '../../src/reading/index.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { choose, fail, OUT_OF_MONEY, say, startAnthropic, together, use } from '../support/anthropic.js';
import type { Answer, AnthropicStandIn, ApiRequest } from '../support/anthropic.js';
import { continued, file, gif, modelFrom, OPENING as opening, OPTIONS as options, turn } from './deployments.js';

let api: AnthropicStandIn;
let model: Model;
let script: (request: ApiRequest) => Answer | Promise<Answer>;

beforeAll(async () => {
  api = await startAnthropic((request) => script(request), { apiKey: 'right' });
  model = modelFrom({ ANTHROPIC_API_KEY: 'right', ANTHROPIC_BASE_URL: api.url });
});
afterAll(() => api.close());

function respond(answer: Answer, messages?: Message[]) {
  script = () => answer;
  return model.respond(turn(messages), options);
}

describe('a turn', () => {
  it.each([
    ['end_turn', say('Done.'), { outcome: 'finished', text: 'Done.' }],
    ['stop_sequence', say('Done.'), { outcome: 'finished' }],
    ['end_turn', say(' '), { cause: 'empty', again: true }],
    ['end_turn', use('Get', {}), { cause: 'malformed' }],
    ['tool_use', say('Hm.'), { cause: 'malformed' }],
    ['max_tokens', use('Get', {}), { cause: 'cut_off', again: true }],
    ['model_context_window_exceeded', say('Ha'), { cause: 'context_full', again: false }],
    ['schema_enforcement_failed', use('Get', {}), { cause: 'malformed', again: true }],
    [
      'refusal',
      { stopDetails: { category: 'cyber', explanation: null } },
      { reason: expect.stringContaining('cyber') },
    ],
    ['server_timeout', say('Ha'), { cause: 'unknown', reason: expect.stringContaining('server_timeout') }],
  ])('reads the stop reason %s, and charges for it (%#)', async (stopReason, answer, expected) => {
    const result = await respond({ ...answer, stopReason });
    expect(result).toMatchObject(expected);
    expect(result.usage.costUsd).toBeGreaterThan(0);
  });

  it('continues after a pause with no new user message', async () => {
    const paused = await respond({ ...say('So far'), stopReason: 'pause_turn' });
    expect(paused.outcome).toBe('paused');
    expect((await respond(say('Done.'), continued([opening], paused).slice(0, -1))).outcome).toBe('finished');
  });

  it('hands thinking back whole', async () => {
    const messages = continued([opening], await respond(together(say(''), use('Get', {}))), '');
    expect((await respond(say('Done.'), messages)).outcome).toBe('finished');
    expect(api.requests.at(-1)?.messages[1]?.content.map(({ type }) => type)).toEqual(['thinking', 'tool_use']);
  });

  it('goes on without thinking that the API refuses, and is not refused for it again', async () => {
    let messages: Message[] = [opening];
    for (let index = 0; index < 2; index++) messages = continued(messages, await respond(use('Get', {}), messages));
    const before = api.refusals.length;
    for (let index = 0; index < 3; index++) {
      messages = continued(messages, await model.respond({ ...turn(messages), system: 'Other.' }, options));
    }
    expect(api.refusals.slice(before)).toEqual([expect.stringContaining('different conversation')]);
    const turns = api.requests.at(-1)!.messages.filter(({ role }) => role === 'assistant');
    expect(turns.map(({ content }) => content[0]!.type)).toEqual(['tool_use', 'tool_use', 'thinking', 'thinking']);
  });

  it('reads the prompt from the cache in another conversation, and all of its own even after 30 calls', async () => {
    await respond(say('Done.'));
    const long: Message[] = [{ role: 'user', text: 'Another matter. '.repeat(500) }];
    const first = await respond(together(...Array.from({ length: 30 }, () => use('Get', {}))), long);
    expect(first.usage.cacheReadTokens).toBeGreaterThan(900);
    const second = await respond(say('Done.'), continued(long, first));
    expect(second.usage.cacheReadTokens).toBe(first.usage.cacheReadTokens + first.usage.inputTokens);
  });
});

describe('failures', () => {
  it.each([
    [fail(400), { code: 'invalid_input' }],
    [fail(404), { code: 'misconfigured', message: expect.stringContaining('claude-sonnet-5-6') }],
    [fail(413), { code: 'too_large' }],
    [fail(429, { headers: { 'retry-after': '7' } }), { code: 'rate_limited', retryAfterMs: 7000 }],
    [fail(408), { code: 'unavailable' }],
    [fail(529), { code: 'unavailable', retryAfterMs: undefined }],
    [{ ...fail(529), midStream: true }, { code: 'unavailable' }],
    [{ ...fail(400), midStream: true }, { code: 'invalid_input' }],
    [{ ...say('Half'), midStream: true }, { code: 'unavailable' }],
  ])('maps %j, after one request', async (answer, expected) => {
    const before = api.requests.length;
    await expect(respond(answer)).rejects.toMatchObject(expected);
    expect(api.requests.length - before).toBe(1);
  });

  it.each(Object.entries(OUT_OF_MONEY))('takes %s for an outage named empty credit', async (_kind, answer) => {
    const outage = { code: 'unavailable', outage: 'empty_credit', message: expect.stringMatching(/^Empty credit/) };
    await expect(respond(answer)).rejects.toMatchObject(outage);
  });

  async function billedFor(answer: Answer, asked = model): Promise<Usage[]> {
    const billed: Usage[] = [];
    script = () => answer;
    await expect(asked.respond(turn(), { ...options, onBroken: (usage) => billed.push(usage) })).rejects.toThrow();
    return billed;
  }

  it.each([{}, fail(529)])('counts the input and at least the output of a stream that breaks (%#)', async (how) => {
    const answer = { ...say('Half of it. '.repeat(100)), usage: { input_tokens: 50_000 } };
    const whole = (await respond(answer)).usage;
    const [billed] = await billedFor({ ...answer, ...how, midStream: true });
    expect(billed!.inputTokens).toBe(50_000);
    expect(billed!.outputTokens).toBeGreaterThanOrEqual(whole.outputTokens);
    expect(billed!.costUsd).toBeGreaterThan(0.1);
    expect(billed!.costUsd).toBeLessThan(0.15);
  });

  it('counts the quoted input of a call that was accepted and then dropped', async () => {
    expect(await billedFor({ midStream: true, atOnce: true })).toMatchObject([
      { inputTokens: model.quote(turn()).inputTokens },
    ]);
  });

  it('counts nothing for a call that was refused before it began, or found nobody', async () => {
    for (const answer of [fail(529), fail(429), OUT_OF_MONEY.credit, { ...fail(529), midStream: true, atOnce: true }]) {
      expect(await billedFor(answer)).toEqual([]);
    }
    const away = modelFrom({ ANTHROPIC_BASE_URL: `http://127.0.0.1:${await quietPort()}` });
    expect(await billedFor(say('Unheard.'), away)).toEqual([]);
  });
});

it('sorting costs another mail only its own text', async () => {
  const purposes = ['order', 'Return'].map((id) => ({ id, description: `About an ${id}. `.repeat(80), examples: [] }));
  const sort = (body: string) => {
    script = () => choose('order');
    const post = { thread: [{ path: 'm', direction: 'Inbound' as const, body }], documents: [], pictures: [] };
    return model.respond({ tier: 'light', tools: [], ...sortingQuestion({ purposes, post }).request }, options);
  };
  await sort('Two, please.');
  const { usage } = await sort('Something else.');
  expect(usage.cacheReadTokens).toBeGreaterThan(600);
  expect(usage.inputTokens).toBeLessThan(50);
});

describe('attachments', () => {
  const pdf = (pages: number) =>
    Buffer.from(
      `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n` +
        `2 0 obj<</Type/Pages/Count ${pages}/Kids[${Array.from({ length: pages }, (_, n) => `${n + 3} 0 R`).join(' ')}]>>endobj\n` +
        Array.from(
          { length: pages },
          (_, n) => `${n + 3} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\n`,
        ).join('') +
        'trailer<</Root 1 0 R>>',
    );
  const shownTypes = () => api.requests.at(-1)?.messages[0]?.content.flatMap(({ source }) => source?.media_type ?? []);

  it('shows what the API takes, by its true type, names the rest, and sends the same on the next turn', async () => {
    const attachments = [
      file('photo.png', 'image/png', gif(10)),
      file('letter.PDF', 'application/octet-stream', pdf(2)),
      file('wide.gif', 'image/gif', gif(9000)),
      file('book.pdf', 'application/pdf', pdf(30)),
      file('fake.pdf', 'application/pdf', Buffer.from('not a PDF')),
      file('rows.csv', 'text/csv', Buffer.from('a,b')),
    ];
    const messages = [{ ...opening, attachments }];
    const first = await respond(use('Get', {}), messages);
    expect(shownTypes()).toEqual(['image/gif', 'application/pdf']);
    expect(JSON.stringify(api.requests.at(-1)).match(/is not shown/g)).toHaveLength(4);
    expect(model.quote(turn(messages)).inputTokens).toBeGreaterThan(first.usage.inputTokens + 20_000);
    expect((await respond(say('Done.'), continued(messages, first))).outcome).toBe('finished');
  });

  it('shows 20 files at most', async () => {
    await respond(say('Done.'), [
      { ...opening, attachments: Array.from({ length: 25 }, () => file('a.gif', 'image/gif', gif(1))) },
    ]);
    expect(shownTypes()).toHaveLength(20);
  });

  it('goes on without files that the API refuses, for good', async () => {
    const messages = [{ ...opening, attachments: [file('torn.gif', 'image/gif', gif(1))] }];
    script = () => (shownTypes()?.length ? fail(400, { errorCode: 'media_processing_failed' }) : use('Get', {}));
    const first = await model.respond(turn(messages), options);
    expect((await respond(say('Done.'), continued(messages, first))).outcome).toBe('finished');
    expect(shownTypes()).toEqual([]);
  });
});

describe('a quote', () => {
  it('covers every turn, and comes close once the API has counted the conversation', async () => {
    let messages: Message[] = [{ role: 'user', text: '注文をお願いします。'.repeat(400) }];
    for (let index = 0; index < 4; index++) {
      const quote = model.quote(turn(messages));
      const answer = await respond(use('Get', {}), messages);
      const { inputTokens, cacheReadTokens, outputTokens, costUsd } = answer.usage;
      expect(quote.inputTokens).toBeGreaterThanOrEqual(inputTokens + cacheReadTokens);
      expect(quote.inputTokens).toBeLessThan((inputTokens + cacheReadTokens) * (index === 0 ? 4.5 : 1.1));
      expect(quote.inputCostUsd + outputTokens * quote.costPerOutputTokenUsd).toBeGreaterThanOrEqual(costUsd);
      messages = continued(messages, answer);
    }
  });
});
