import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { readSettings } from '../../../src/runtime/settings.js';
import { callTool } from '../../../src/tools/call-tool.js';
import { snowflakeTools } from '../../../src/tools/snowflake/index.js';
import type { ToolContext } from '../../../src/tools/tool.js';
import { sendJson, serve } from '../../support/http-server.js';

type Reply = [status: number, body: object];
interface Statement {
  statement: string;
  bindings: Record<string, { type: string; value: unknown }>;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const cell = (value: string | null): Reply => [200, { data: [[value]] }];
const pending: Reply = [202, { statementHandle: 'h1' }];

let api: Awaited<ReturnType<typeof serve>>;
let replies: Reply[];
let seen: { url: URL; body?: Statement }[];
let onPoll: () => void;

/** Refuses what the SQL API refuses, and otherwise gives the next reply. */
async function answer(request: IncomingMessage): Promise<Reply> {
  const url = new URL(request.url!, api.url);
  if (request.headers.authorization !== 'Bearer right') return [401, { message: 'Invalid access token.' }];
  if (!request.headers['user-agent']) return [400, { message: 'User-Agent is required.' }];
  const body = url.pathname === '/api/v2/statements' ? ((await json(request)) as Statement) : undefined;
  seen.push({ url, body });
  if (!body) onPoll();
  if (!body && !url.pathname.startsWith('/api/v2/statements/h1')) return [404, {}];
  if (body && !UUID.test(url.searchParams.get('requestId') ?? '')) return [400, { message: 'Invalid requestId.' }];
  if (body && typeof body.bindings[1]?.value !== 'string') return [422, { message: 'Bind variable ? not set.' }];
  return replies.shift() ?? pending;
}

beforeAll(async () => {
  api = await serve(async (request, response) => sendJson(response, ...(await answer(request))));
});
beforeEach(() => {
  seen = [];
  onPoll = () => {};
});
afterAll(() => api.close());

function call(name: string, text: string, { env = {}, context = {} } = {}) {
  const settings = readSettings({
    SNOWFLAKE_URL: api.url,
    SNOWFLAKE_TOKEN: 'right',
    SNOWFLAKE_WAREHOUSE: 'WH',
    ...env,
  });
  const tool = snowflakeTools(settings.snowflake).find((one) => one.name === name)!;
  return callTool(tool, { text }, { surface: 'agent', ...context } as ToolContext);
}

it('binds the text, so that it never becomes SQL', async () => {
  replies = [cell('Short.')];
  const value = "It's long'); DROP TABLE t; --";
  expect(await call('Summarize', value)).toEqual({ text: 'Short.' });
  const bindings = { 1: { type: 'TEXT', value } };
  expect(seen[0]?.body).toMatchObject({ statement: 'SELECT AI_SUMMARIZE(?)', bindings, warehouse: 'WH' });
});

it('polls a statement that is still running', async () => {
  replies = [pending, cell('{"categories":[{"name":"overall","sentiment":"mixed"}]}')];
  expect((await call('Sentiment', 'So so.')).text).toBe('{"sentiment":"mixed"}');
});

it('calls the legacy functions if told to', async () => {
  replies = [cell('-0.8')];
  const { text } = await call('Sentiment', 'Bad.', { env: { SNOWFLAKE_LEGACY_FUNCTIONS: 'true' } });
  expect(JSON.parse(text)).toEqual({ sentiment: 'negative', score: -0.8 });
  expect(seen[0]?.body?.statement).toBe('SELECT SNOWFLAKE.CORTEX.SENTIMENT(?)');
});

it('leaves an outage to the retry, which sends the same request id', async () => {
  replies = [[503, {}], [429, {}], cell('Short.')];
  const attempt = () => call('Summarize', 'Long.', { context: { run: { callKey: 'run/1' } } });
  await expect(attempt()).rejects.toMatchObject({ code: 'unavailable' });
  await expect(attempt()).rejects.toMatchObject({ code: 'rate_limited' });
  await attempt();
  expect(new Set(seen.map(({ url }) => url.search)).size).toBe(1);
});

it('cancels the statement when the run is cancelled', async () => {
  replies = [];
  const controller = new AbortController();
  onPoll = () => controller.abort(new Error('Cancelled.'));
  await expect(call('Summarize', 'Long.', { context: { signal: controller.signal } })).rejects.toThrow('Cancelled.');
  expect(seen.at(-1)?.url.pathname).toBe('/api/v2/statements/h1/cancel');
});

it.each<[Reply, object, string]>([
  [cell(null), {}, 'could not process'],
  [[422, { message: 'Unknown function AI_SENTIMENT.' }], {}, 'Unknown function'],
  [cell('x'), { SNOWFLAKE_TOKEN: 'wrong' }, 'Check SNOWFLAKE_TOKEN'],
  [cell('x'), { SNOWFLAKE_TOKEN: '' }, 'needs SNOWFLAKE_ACCOUNT'],
])('replies with an error for %j %j', async (reply, env, words) => {
  replies = [reply];
  expect(await call('Sentiment', 'Text.', { env })).toMatchObject({
    isError: true,
    text: expect.stringContaining(words),
  });
});
