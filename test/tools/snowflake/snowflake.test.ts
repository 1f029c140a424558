import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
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
const OBJECTS = ['HELP.DESK.TICKETS', 'HELP.DESK.Reviews', 'HELP.DESK.SALARIES'];
const COLUMNS = ['BODY', 'STATUS', 'EMAIL'];
const cell = (value: string | null): Reply => [200, { data: [[value]] }];
const pending: Reply = [202, { statementHandle: 'h1' }];

let api: Awaited<ReturnType<typeof serve>>;
let replies: Reply[];
let seen: { url: URL; body?: Statement }[];
let onPoll: () => void;

/** Refuses what the SQL API refuses, and otherwise gives the next reply. */
async function answer(request: IncomingMessage): Promise<Reply> {
  const url = new URL(request.url!, api.url);
  if (request.headers.authorization === 'Bearer unfenced')
    return [401, { code: '390432', message: 'Fail : Network policy is required.' }];
  if (request.headers.authorization !== 'Bearer right') return [401, { message: 'Invalid access token.' }];
  if (!request.headers['user-agent']) return [400, { message: 'User-Agent is required.' }];
  const body = url.pathname === '/api/v2/statements' ? ((await json(request)) as Statement) : undefined;
  seen.push({ url, body });
  if (!body) onPoll();
  if (!body && !url.pathname.startsWith('/api/v2/statements/h1')) return [404, {}];
  if (body && !UUID.test(url.searchParams.get('requestId') ?? '')) return [400, { message: 'Invalid requestId.' }];
  const fault = body && faultIn(body);
  return fault ? [422, { message: `SQL compilation error: ${fault}` }] : (replies.shift() ?? pending);
}

/** Each `?` needs a binding that is text. A name must exist, and is read in upper case unless it is quoted. */
function faultIn({ statement, bindings }: Statement): string | undefined {
  const resolved = (name: string) =>
    name.replace(/"([^"]*)"|[^".]+/g, (plain, quoted) => quoted ?? plain.toUpperCase());
  for (const [index, [use]] of [...statement.matchAll(/(?:FROM )?IDENTIFIER\(\?\)|\?/g)].entries()) {
    const value = bindings[index + 1]?.value;
    if (typeof value !== 'string') return 'Bind variable ? not set.';
    if (use.startsWith('FROM') && !OBJECTS.includes(resolved(value)))
      return `Object '${resolved(value)}' does not exist or not authorized.`;
    if (use.startsWith('IDENTIFIER') && !COLUMNS.includes(resolved(value))) return `invalid identifier '${value}'`;
  }
  return undefined;
}

beforeAll(async () => {
  api = await serve(async (request, response) => sendJson(response, ...(await answer(request))));
});
beforeEach(() => {
  seen = [];
  onPoll = () => {};
});
afterAll(() => api.close());

function call(name: string, input: string | object, { env = {}, context = {} } = {}) {
  const settings = readSettings({
    SNOWFLAKE_URL: api.url,
    SNOWFLAKE_TOKEN: 'right',
    SNOWFLAKE_WAREHOUSE: 'WH',
    SNOWFLAKE_TABLES: 'help.desk.tickets.body, HELP.DESK.TICKETS.STATUS, HELP.DESK."Reviews", HELP.DESK.GONE',
    ...env,
  });
  const tool = snowflakeTools(settings.snowflake).find((one) => one.name === name)!;
  return callTool(tool, typeof input === 'string' ? { text: input } : input, {
    surface: 'agent',
    mesh: { caller: { userId: 'ann' } },
    ...context,
  } as ToolContext);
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
  [cell('x'), { SNOWFLAKE_TOKEN: 'unfenced' }, 'SET NETWORK_POLICY'],
  [cell('x'), { SNOWFLAKE_TOKEN: '' }, 'needs SNOWFLAKE_ACCOUNT'],
])('replies with an error for %j %j', async (reply, env, words) => {
  replies = [reply];
  expect(await call('Sentiment', 'Text.', { env })).toMatchObject({
    isError: true,
    text: expect.stringContaining(words),
  });
});

describe('a column', () => {
  const tickets = { table: 'Help.Desk.Tickets', column: 'body' };
  const rows = (...data: (string | null)[][]): Reply => [200, { data }];
  const answerTo = async (...asked: Parameters<typeof call>) => JSON.parse((await call(...asked)).text);

  it('is summarised by one statement, with every name and value bound', async () => {
    replies = [rows(['Printers.', '50', '120'])];
    const equals = "Open' OR 1=1 --";
    const answer = await answerTo('Summarize', { ...tickets, whereColumn: 'status', equals, limit: 50 });
    expect(answer).toEqual({ summary: 'Printers.', rowsUsed: 50, rowsMatching: 120, truncated: true });
    expect(seen).toHaveLength(1);
    const { statement, bindings } = seen[0]!.body!;
    expect(statement).toMatch(/^SELECT AI_SUMMARIZE_AGG.* AND IDENTIFIER\(\?\) = \? LIMIT 50\)$/);
    expect(statement).not.toMatch(/tickets|body|status|Open/i);
    const bound = Object.values(bindings).map(({ value }) => value);
    expect(bound).toEqual(['"BODY"', 'HELP.DESK.TICKETS', '"BODY"', '"STATUS"', equals]);
  });

  it('says so when no row matches', async () => {
    replies = [rows([null, '0', null])];
    expect(await answerTo('Summarize', tickets)).toMatchObject({ summary: 'No row matches.', rowsUsed: 0 });
  });

  it.each([
    [{}, ['negative', 'positive', 'unknown', null]],
    [{ SNOWFLAKE_LEGACY_FUNCTIONS: 'true' }, ['-0.5', '1', null, null]],
  ])('has its sentiments counted with %j', async (env, groups) => {
    replies = [rows(...groups.map((group, index) => [group, String(index + 1), '10']))];
    expect(await answerTo('Sentiment', { table: 'help.desk."Reviews"', column: 'email' }, { env })).toEqual({
      counts: { negative: 1, positive: 2, neutral: 0, mixed: 0, unknown: 7 },
      ...{ rowsUsed: 10, rowsMatching: 10, truncated: false },
    });
  });

  it.each<[object, string]>([
    [{ table: 'HELP.DESK.SALARIES' }, 'Use one of HELP.DESK.TICKETS (BODY, STATUS); HELP.DESK."Reviews" (any column)'],
    [{ table: 'HELP.DESK.REVIEWS' }, 'not listed'],
    [{ table: 'TICKETS' }, 'not listed'],
    [{ column: 'email' }, 'EMAIL is not listed'],
    [{ whereColumn: 'email', equals: 'ada@example.org' }, 'EMAIL is not listed'],
    [{ table: 'HELP.DESK."Reviews"', column: '$1' }, 'one column'],
    [{ table: 'HELP.DESK."Reviews"', column: 'SALARIES.BODY' }, 'one column'],
    [{ whereColumn: 'status' }, 'together'],
    [{ text: 'Also this.' }, 'either'],
    [{ column: undefined }, 'either'],
    [{ limit: '1; DROP TABLE t' }, 'limit'],
  ])('is refused for %j before anything is sent', async (input, words) => {
    const result = await call('Summarize', { ...tickets, ...input });
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining(words) });
    expect(seen).toEqual([]);
  });

  it("is closed to work for a mail's sender, which may still give a text", async () => {
    replies = [cell('Short.')];
    const context = { mesh: { caller: { userId: 'Desk/Mailbox/main', confinement: { sender: 'ada@example.org' } } } };
    for (const name of ['Summarize', 'Sentiment'])
      expect(await call(name, tickets, { context })).toMatchObject({ isError: true, refused: true });
    expect(seen).toEqual([]);
    expect(await call('Summarize', 'Long.', { context })).toEqual({ text: 'Short.' });
  });

  it('passes on what Snowflake says of a listed table that it lacks', async () => {
    expect((await call('Summarize', { ...tickets, table: 'HELP.DESK.GONE' })).text).toContain('does not exist');
  });

  it.each(['TICKETS', 'A.B.C; DROP TABLE t', 'A.B.C, A.B.C.D'])('cannot be listed as %s', (SNOWFLAKE_TABLES) => {
    expect(() => readSettings({ SNOWFLAKE_TABLES })).toThrow(/SNOWFLAKE_TABLES.*must list/);
  });
});
