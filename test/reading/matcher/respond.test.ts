import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { MeshNode } from '../../../src/mesh/node.js';
import { createBuiltinModel } from '../../../src/execution/builtin/index.js';
import type { Message, ToolCall, Turn } from '../../../src/providers/model.js';
import { callTool } from '../../../src/tools/call-tool.js';
import { MESH_TOOLS } from '../../../src/tools/mesh-tools.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';
import { inbound } from './threads.js';

let mesh: TestMesh;

beforeAll(async () => {
  mesh = await openTestMesh();
  const schema = {
    type: 'object',
    properties: { ref: { type: 'string' }, size: { type: 'number' }, email: { type: 'string' } },
  };
  const page = (id: string, content: object) => ({ id, namespace: 'S', name: id, nodeType: 'Page', content });
  await mesh.admin.load([
    { id: 'S', name: 'S', nodeType: 'Space' },
    { id: 'Page', namespace: 'NodeType', name: 'Page', nodeType: 'NodeType', content: {} },
    { id: 'Note', namespace: 'NodeType', name: 'Note', nodeType: 'NodeType', content: { schema } },
    {
      id: 'Job',
      namespace: 'NodeType',
      name: 'Job',
      nodeType: 'NodeType',
      content: { schema, numbering: { field: 'ref', pattern: 'J-{number}' } },
    },
    {
      id: 'Case',
      namespace: 'S',
      name: 'Case',
      nodeType: 'NodeType',
      content: { schema, numbering: { field: 'ref', pattern: 'C/{number}' } },
    },
    page('Prose', { content: 'Be kind.' }),
    page('Loop', { steps: [{ load: '{{ "S/Loop" }}' }] }),
    page('Deep', { colour: 'red', steps: [{ set: { size: '{{ 2 | plus: 3 }} ' } }] }),
  ]);
});
afterAll(() => mesh.close());

/** Drives the engine as a run does, with the real mesh tools. */
async function follow(steps: object[] | undefined, { body = 'Hello', tools = ['Reply'] } = {}) {
  const procedure = steps && ({ path: 'S/Start', content: { steps } } as unknown as MeshNode);
  const thread = [inbound(body)];
  const offers = tools.map((name) => ({ name, description: '', inputSchema: {} }));
  const messages: Message[] = [{ role: 'user', text: 'Go' }];
  const turns: ToolCall[][] = [];
  for (;;) {
    const briefing = { procedure, facts: { email: thread[0] }, thread };
    const request = { kind: 'turn' as const, tier: 'light' as const, system: '', tools: offers, messages, briefing };
    const { calls, text, outcome } = (await createBuiltinModel().respond(request, { maxOutputTokens: 0 })) as Turn;
    if (outcome === 'finished') return { text, turns: turns.map((turn) => turn.map(({ name }) => name).join('+')) };
    turns.push(calls);
    messages.push({ role: 'assistant', text, calls }, { role: 'user', results: await Promise.all(calls.map(answer)) });
  }
}

async function answer({ id, name, input }: ToolCall) {
  const tool = MESH_TOOLS.find((one) => one.name === name);
  const result = tool && (await callTool(tool, input, { mesh: mesh.admin, surface: 'agent', baseUrl: '' }));
  const blocks = [result?.text ?? 'Done', ...(result?.after ?? []).map((block) => ('text' in block ? block.text : ''))];
  return { callId: id, text: blocks.join('\n\n'), isError: result?.isError ?? false };
}

describe('following steps', () => {
  it('gets a node once, and knows a new number from its path', async () => {
    const create = { create: { nodeType: 'Job', namespace: 'S' } };
    const reply = { reply: '{{ created.ref }} {{ created.size }}' };
    const { text, turns } = await follow([{ extract: 'Job' }, { load: 'S/Deep' }, { load: 'S/Deep' }, create, reply]);
    expect(turns).toEqual(['Get', 'Get', 'Create', 'Reply']);
    const { content } = (await mesh.admin.search<{ ref: string }>('nodeType:Job')).items[0]!;
    expect(content).toEqual({ ref: expect.any(String), size: 5 });
    expect(text).toBe(`${content?.ref} 5`);
  });

  it('reads back a number that is no slug, and does not reuse one that the mail cites', async () => {
    const steps = [
      { extract: 'S/Case' },
      { create: { nodeType: 'S/Case', namespace: 'S' } },
      { reply: '{{ ref }} {{ created.ref }}' },
    ];
    expect((await follow(steps, { body: 'Like C/77 again' })).text).toMatch(/^C\/77 C\/0*1$/);
  });

  it('makes an id for a type without numbering', async () => {
    const { text } = await follow([
      { set: { ref: 7 } },
      { create: { nodeType: 'Note', namespace: 'S' } },
      { reply: '{{ created.path }}' },
    ]);
    expect((await mesh.admin.get(text))?.content).toEqual({ ref: '7' });
  });

  it('searches together unless one query needs another', async () => {
    const find = { first: 'nodeType:Page', none: 'colour:blue', same: 'nodeType:Page colour:{{ first.colour }}' };
    const result = await follow([{ find }, { when: 'none:', reply: '{{ same.path }}' }]);
    expect(result).toEqual({ text: 'S/Deep', turns: ['Search+Search', 'Search', 'Reply'] });
  });

  it.each([
    [[], 'S/Start has no steps'],
    [[{ set: { a: 1 } }], 'ended without a reply'],
    [[{ load: 'S/Gone' }], 'S/Start, step 1: there is no node at S/Gone'],
    [[{ load: 'S/Prose' }], 'S/Prose has no steps'],
    [[{ load: 'S/Loop' }], 'S/Loop → S/Loop'],
    [[{ extract: 'Gone' }], 'there is no type Gone'],
    [[{ call: { tool: 'Patch', arguments: { path: 'S/Gone', fields: { name: 'x' } } } }], 'Patch failed'],
  ])('escalates %j', async (steps, reason) => {
    const { text, turns } = await follow(steps);
    expect(turns.at(-1)).toBe('Escalate');
    expect(text).toContain(reason);
  });
});

describe('without a Reply tool', () => {
  it('a reply is the final answer', async () => {
    const steps = [
      { call: { tool: 'Get', arguments: { path: 'S/Deep' }, as: 'node' } },
      { reply: '{{ node.content.colour }}' },
    ];
    expect(await follow(steps, { tools: [] })).toEqual({ text: 'red', turns: ['Get'] });
  });

  it('steps that just end are done', async () => {
    expect((await follow([{ set: { a: 1 } }], { tools: [] })).turns).toEqual([]);
  });

  it('a chat is told what works without a model', async () => {
    expect((await follow(undefined, { tools: [] })).text).toContain('ANTHROPIC_API_KEY');
  });
});
