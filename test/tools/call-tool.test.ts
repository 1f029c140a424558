import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { MeshflowError } from '../../src/common/errors.js';
import { callTool, offerOf } from '../../src/tools/call-tool.js';
import { createCatalogue } from '../../src/tools/catalogue.js';
import { MESH_TOOLS } from '../../src/tools/mesh-tools.js';
import { importRecordsTool } from '../../src/tools/records/index.js';
import { defineTool, type Tool, type ToolContext } from '../../src/tools/tool.js';

const context = { surface: 'mcp' } as ToolContext;
const echo = defineTool({
  name: 'EchoBack',
  mcpName: 'echo_back',
  title: 'Echo',
  description: 'Returns its arguments.',
  input: z.object({ path: z.string(), limit: z.int().optional(), force: z.boolean().default(false) }),
  effect: 'read',
  run: async (input) => JSON.stringify(input),
});
const throwing = (error: Error): Tool => ({ ...echo, run: () => Promise.reject(error) });

describe('callTool', () => {
  it.each([
    [{ n: 5 }, '{"n":5}'],
    [undefined, ''],
  ])('gives %j, which only JavaScript can return, as text', async (returned, text) => {
    const loose = { ...echo, run: async () => returned } as unknown as Tool;
    expect(await callTool(loose, { path: 'a' }, context)).toMatchObject({ text });
  });

  it.each([
    [
      { path: 'a', limt: 1 },
      "unknown argument 'limt' for tool 'echo_back'. Did you mean 'limit'? Valid arguments: path, limit, force.",
    ],
    [{}, "missing required argument 'path' for tool 'echo_back'."],
    [{ path: null }, "missing required argument 'path' for tool 'echo_back'."],
    [{ path: 'a', limit: 'many' }, "argument 'limit' for tool 'echo_back' expects integer."],
    [{ path: 'a', limit: 1.5 }, "argument 'limit' for tool 'echo_back' expects integer."],
    [{ path: {} }, "argument 'path' for tool 'echo_back' expects string."],
    [['a'], "the arguments for tool 'echo_back' must be a JSON object."],
  ])('refuses %j', async (input, reason) => {
    expect(await callTool(echo, input, context)).toEqual({ text: `Error: ${reason}`, isError: true });
  });

  it('takes quoted numbers and booleans, and null for an argument left out', async () => {
    const read = async (input: object) => JSON.parse((await callTool(echo, input, context)).text);
    expect(await read({ path: '7', limit: '7', force: 'true' })).toEqual({ path: '7', limit: 7, force: true });
    expect(await read({ path: 'a', limit: null, force: null })).toEqual({ path: 'a', force: false });
  });

  it('flags a lack of rights', async () => {
    const result = await callTool(throwing(new MeshflowError('forbidden', 'No.')), { path: 'a' }, context);
    expect(result).toEqual({ text: 'Error: No.', isError: true, refused: true });
  });

  it.each([
    ['an outage', new MeshflowError('unavailable', 'Down.')],
    ['a bug', new TypeError('Oops.')],
  ])('lets %s through', async (_, error) => {
    await expect(callTool(throwing(error), { path: 'a' }, context)).rejects.toBe(error);
  });
});

describe('the catalogue', () => {
  it('answers to both names over MCP, and keeps tools for agents out of it', () => {
    const agentsOnly = { ...echo, name: 'Private', mcpName: undefined };
    const { find } = createCatalogue([echo, agentsOnly]);
    expect([find('echo_back', 'mcp'), find('EchoBack', 'mcp'), find('Private', 'agent')]).toEqual([
      echo,
      echo,
      agentsOnly,
    ]);
    expect([find('Private', 'mcp'), find('echo_back', 'agent')]).toEqual([undefined, undefined]);
  });

  it('refuses two tools of one name', () => {
    expect(() => createCatalogue([echo, { ...echo, name: 'Other' }])).toThrow("Two tools are called 'echo_back'");
  });

  it('offers only flat schemas with standard keywords', () => {
    for (const tool of [...MESH_TOOLS, importRecordsTool({ startAfterImport: async () => {} })]) {
      const { type, properties, required, ...rest } = offerOf(tool).inputSchema;
      expect([type, rest]).toEqual(['object', {}]);
      for (const property of Object.values(properties as object)) {
        expect(['string', 'integer', 'boolean']).toContain(property.type);
        expect(['type', 'description', 'default', 'minimum', 'enum']).toEqual(
          expect.arrayContaining(Object.keys(property)),
        );
      }
    }
  });
});
