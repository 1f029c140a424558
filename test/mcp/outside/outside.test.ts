import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { createOutsideServers, type OutsideServers } from '../../../src/mcp/outside/index.js';
import { callTool, offerOf } from '../../../src/tools/call-tool.js';
import { createAll, meshWith, nodeAt } from '../../agents/fixtures.js';
import { sendJson, serve } from '../../support/http-server.js';
import { EVERYTHING } from './everything.js';

const mesh = meshWith([]);
const server = (path: string, content: Record<string, unknown>) => nodeAt(path, 'McpServer', content);
let outside: OutsideServers;

beforeAll(() => {
  outside = createOutsideServers({
    store: mesh.store,
    env: { MESHFLOW_SECRET_RIGHT: 's3cret', MESHFLOW_SECRET_WRONG: 'wr0ng' },
    commands: { everything: { command: process.execPath, args: [EVERYTHING, 'stdio'] } },
    logger: pino({ level: 'silent' }),
  });
});
afterAll(() => outside.close());

const namesIn = async (space: string) => (await outside.tools({ space })).tools.map(({ name }) => name);

function call(space: string, name: string, input = {}) {
  const tool = outside.tool({ space }, { name, description: '', inputSchema: {} });
  return callTool(tool, input, { mesh: mesh.admin, surface: 'agent', baseUrl: '' });
}

describe('server-everything over stdio', () => {
  beforeAll(() => mesh.admin.create(server('Lab/McpServer/demo', { command: 'everything' })));

  it('offers its tools in that space alone, as calls that are never repeated', async () => {
    const { tools } = await outside.tools({ space: 'Lab' });
    expect(tools.find(({ name }) => name === 'demo__echo')).toMatchObject({ effect: 'outside' });
    expect(await namesIn('Other')).toEqual([]);
  });

  it("returns results, and the server's own complaints as plain errors", async () => {
    expect(await call('Lab', 'demo__get-sum', { a: 2, b: 3 })).toEqual({ text: expect.stringContaining('5') });
    expect((await call('Lab', 'demo__get-tiny-image')).text).toContain('image/png is not shown');
    expect(await call('Lab', 'demo__get-sum', { a: 'x' })).toEqual({
      isError: true,
      text: expect.stringMatching(/^Error/),
    });
  });

  it('hands a call that passes its time limit to a person', async () => {
    await mesh.admin.patch('Lab/McpServer/demo', { content: { timeoutSeconds: 0.2 } });
    const result = await call('Lab', 'demo__trigger-long-running-operation', { duration: 1, steps: 1 });
    expect(result).toMatchObject({ isError: true, isUnknown: true, handOver: expect.any(String) });
  });

  it('holds the allow-list even for an offer that was frozen before it', async () => {
    await mesh.admin.patch('Lab/McpServer/demo', { content: { tools: ['echo'] } });
    expect(await namesIn('Lab')).toEqual(['demo__echo']);
    expect((await call('Lab', 'demo__get-sum', { a: 2, b: 3 })).text).toContain('was not called');
  });

  it('starts no command that the deployment does not name', async () => {
    await mesh.admin.create(server('Lab/McpServer/other', { command: 'unlisted' }));
    const { tools, warnings } = await outside.tools({ space: 'Lab' });
    expect(tools).toHaveLength(1);
    expect(warnings).toEqual([expect.stringContaining("names no 'unlisted'")]);
  });

  it('is hidden by a disabled server of the same id in a more specific tier', async () => {
    await mesh.admin.create(server('bob/McpServer/DEMO', { enabled: false }));
    expect((await outside.tools({ user: 'bob', space: 'Lab' })).tools).toEqual([]);
  });
});

describe('an unruly server', () => {
  const object = { type: 'object' };
  const draft7 = {
    ...object,
    $schema: 'http://json-schema.org/draft-07/schema#',
    'x-internal': true,
    properties: { pair: { $ref: '#/definitions/Pair' } },
    definitions: { Pair: { type: 'array', items: [{ type: 'string', nullable: true }] } },
  };
  const pages = [
    [
      { name: 'a.b', inputSchema: object },
      { name: 'a_b', inputSchema: object },
      { name: 'old', inputSchema: draft7 },
    ],
    [
      { name: 'n'.repeat(100), inputSchema: object },
      { name: 'union', inputSchema: { ...object, anyOf: [object] } },
      { name: 'dollar', inputSchema: { ...object, properties: { $type: {} } } },
      { name: 'invalid', inputSchema: { ...object, required: 'x' } },
      { name: 'bare' },
      42,
    ],
  ];
  let http: Awaited<ReturnType<typeof serve>>;
  let handshakes = 0;
  let calls = 0;

  beforeAll(async () => {
    http = await serve(async (request, response) => {
      const { authorization } = request.headers;
      if (authorization !== 'Bearer s3cret') return sendJson(response, 401, { refused: authorization });
      if (request.method !== 'POST') return sendJson(response, 405, {});
      type Params = { cursor?: string; name?: string; protocolVersion?: string; arguments?: { status?: number } };
      const { id, method, params = {} } = (await json(request)) as { id?: number; method: string; params?: Params };
      const reply = (result: object) => sendJson(response, 200, { jsonrpc: '2.0', id, result });
      if (method === 'initialize') {
        handshakes++;
        const serverInfo = { name: 'unruly', version: '1' };
        return reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
      }
      if (method === 'tools/list')
        return reply(params.cursor ? { tools: pages[1] } : { tools: pages[0], nextCursor: '2' });
      if (method !== 'tools/call') return id === undefined ? sendJson(response, 202, {}) : reply({});
      calls++;
      const status = params.arguments?.status;
      return status ? sendJson(response, status, {}) : reply({ content: [{ type: 'text', text: params.name }] });
    });
    const at = (secret: string) => ({
      url: http.url,
      headers: { Authorization: `Bearer \${MESHFLOW_SECRET_${secret}}` },
    });
    await createAll(mesh.admin, [
      server('Odd/McpServer/x', at('RIGHT')),
      server('Keys/McpServer/wrong', at('WRONG')),
      server('Keys/McpServer/unset', at('UNSET')),
    ]);
  });
  afterAll(() => http.close());

  it('has all its pages read, its bad tools dropped, and the others given safe names that lead back to them', async () => {
    const { tools, warnings } = await outside.tools({ space: 'Odd' });
    expect(warnings).toHaveLength(5);
    for (const { name } of tools) expect(name).toMatch(/^x__[\w-]{1,61}$/);
    const reached = await Promise.all(tools.map(async ({ name }) => (await call('Odd', name)).text));
    expect(reached).toEqual(['a.b', 'a_b', 'n'.repeat(100), 'old']);
    expect(offerOf(tools.at(-1)!).inputSchema).toEqual({
      ...object,
      properties: { pair: { $ref: '#/$defs/Pair' } },
      $defs: { Pair: { type: 'array', prefixItems: [{ type: 'string' }] } },
    });
  });

  it('is connected to once, until its node is recycled', async () => {
    await Promise.all([namesIn('Odd'), namesIn('Odd'), call('Odd', 'x__old')]);
    expect(handshakes).toBe(1);
    await mesh.admin.recycle('Odd/McpServer/x');
    await Promise.all([namesIn('Odd'), namesIn('Odd')]);
    expect(handshakes).toBe(2);
  });

  it.each([
    [429, false],
    [502, true],
  ])('gets a call once when it answers %i; the run then goes to a person: %s', async (status, handsOver) => {
    calls = 0;
    const result = await call('Odd', 'x__old', { status });
    expect([result.isError, result.handOver !== undefined, calls]).toEqual([true, handsOver, 1]);
  });

  it('has its secrets named in warnings, and never shown', async () => {
    const { warnings } = await outside.tools({ space: 'Keys' });
    expect(warnings).toEqual([
      expect.stringContaining('MESHFLOW_SECRET_UNSET is not set'),
      expect.stringMatching(/HTTP 401.*Bearer MESHFLOW_SECRET_WRONG/),
    ]);
  });
});
