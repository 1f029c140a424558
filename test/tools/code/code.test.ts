import { fileURLToPath } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import { callTool } from '../../../src/tools/call-tool.js';
import type { ActivityLog } from '../../../src/tools/code/activity-log.js';
import { codeTools, runScript, type ScriptJob } from '../../../src/tools/code/index.js';
import { SCRIPT_LIMITS } from '../../../src/tools/code/sandbox.js';
import type { CallingRun } from '../../../src/tools/tool.js';
import { grant, meshWith, nodeAt } from '../../agents/fixtures.js';

const code = (path: string, text: string, more = {}) =>
  nodeAt(path, 'Code', { code: text, language: 'typescript', ...more });

const mesh = meshWith([
  ...['eve', 'vic'].map((user) => nodeAt(user, 'User')),
  ...['Shop', 'Secret'].map((space) => nodeAt(space, 'Space')),
  grant('Shop', 'eve', 'Editor'),
  grant('Shop', 'vic', 'Viewer'),
  nodeAt('Shop/Order', 'NodeType'),
  nodeAt('Shop/First', 'Shop/Order', { count: 0 }),
  code('Shop/Order/Source/rate.ts', 'export const rate = 2;'),
  code('Shop/Order/Source/total', "import { rate } from './rate';\nexport const total: string = rate;"),
  code('Shop/Order/Source/Legacy', 'public class Legacy {}', { language: 'csharp', isExecutable: true }),
]);

const jobs: ScriptJob[] = [];
let accept = async (job: ScriptJob): Promise<void> => void jobs.push(job);

async function call(name: string, input: object, userId = 'eve', run?: Partial<CallingRun>) {
  const tool = codeTools({ store: mesh.store, startScript: (job) => accept(job) }).find((one) => one.mcpName === name)!;
  const context = { mesh: mesh.store.as({ userId }), surface: 'mcp' as const, baseUrl: '', run: run as CallingRun };
  return JSON.parse((await callTool(tool, input, context)).text);
}

describe('checking a type', () => {
  const fault = { id: 'TS2322', severity: 'Error', sourcePath: 'Shop/Order/Source/total', line: 1, character: 13 };

  it('finds a fault across sources, with its place, and leaves C# alone', async () => {
    const reply = await call('lsp_diagnostics_for_node', { nodeTypePath: '@Shop/Order' });
    expect(reply).toMatchObject({ ok: false, diagnostics: [fault] });
  });

  it('checks proposed code in place of the stored, knows the mesh client, and sees no file', async () => {
    const onDisk = fileURLToPath(new URL('../../../src/common/json.ts', import.meta.url));
    const proposedCode = `console.log(mesh.get('a')?.path);\nimport { isObject } from '${onDisk}';`;
    const reply = await call('lsp_check_node', {
      nodeTypePath: 'Shop/Order',
      sourcePath: fault.sourcePath,
      proposedCode,
    });
    expect(reply.diagnostics).toMatchObject([{ id: 'TS2307', line: 1 }]);
    expect((await mesh.admin.get(fault.sourcePath))?.version).toBe(1);
  });

  it('is Unknown until compiled, compiles once at a time, and records the result', async () => {
    const recorded = () => call('get_diagnostics', { path: 'Shop/First' }, 'vic');
    expect(await recorded()).toMatchObject({ status: 'Unknown', nodeTypePath: 'Shop/Order' });

    const replies = await Promise.all([1, 2].map(() => call('compile', { path: 'Shop/Order' })));
    for (const reply of replies)
      expect(reply).toMatchObject({ status: 'Error', error: expect.stringContaining('TS2322') });
    expect(await mesh.admin.versions(replies[0].activityPath)).toHaveLength(2);

    await mesh.admin.delete('Shop/Order/Source');
    expect(await recorded()).toMatchObject({ status: 'Error', message: expect.stringContaining('changed since') });
    expect((await call('compile', { path: 'Shop/Order' })).status).toBe('Ok');
    expect((await recorded()).status).toBe('Ok');
  });

  it('reports a broken schema that was imported', async () => {
    await mesh.admin.load([nodeAt('Shop/Torn', 'NodeType', { schema: { type: 'thing' } })]);
    expect(await call('compile', { path: 'Shop/Torn' })).toMatchObject({ error: expect.stringContaining('schema') });
  });

  it("reads an agent's path against its context", async () => {
    const tool = codeTools({ store: mesh.store, startScript: accept }).find(({ name }) => name === 'GetDiagnostics')!;
    const context = { mesh: mesh.admin, surface: 'agent' as const, baseUrl: '', contextPath: 'Shop' };
    expect(JSON.parse((await callTool(tool, { path: '@First' }, context)).text).nodeTypePath).toBe('Shop/Order');
  });

  it('needs the Compile permission', async () => {
    expect((await call('compile', { path: 'Shop/Order' }, 'vic')).message).toContain('Compile permission');
  });
});

describe('a script', () => {
  let scripts = 0;
  const limits = { ...SCRIPT_LIMITS, meshCalls: 20 };
  const logOf = async ({ activityPath }: ScriptJob) => (await mesh.admin.get<ActivityLog>(activityPath))!.content!;

  async function dispatch(text: string, { userId = 'eve', language = 'javascript' } = {}): Promise<ScriptJob> {
    const { path } = await mesh.admin.create(
      code(`Shop/Scripts/s${++scripts}`, text, { language, isExecutable: true }),
    );
    expect((await call('execute_script', { path }, userId)).status).toBe('Dispatched');
    return jobs.at(-1)!;
  }

  async function outcome(text: string, options = {}, tighter = {}) {
    const job = await dispatch(text, options);
    await runScript(mesh.store, job, undefined, { ...limits, ...tighter });
    return logOf(job);
  }

  it('may be TypeScript, and reads and writes as its caller', async () => {
    const text = `const orders: { path: string }[] = await mesh.search('nodeType:Shop/Order');
      mesh.create({ id: 'Report', namespace: 'Shop', name: 'Report', nodeType: 'Markdown' });
      console.log(orders.map(({ path }) => path), mesh.get('Secret'));`;
    expect(await outcome(text, { language: 'typescript' })).toEqual({
      status: 'Succeeded',
      messages: ['["Shop/First"] null'],
    });
    expect((await mesh.admin.get('Shop/Report'))?.createdBy).toBe('eve');
  });

  it('can do no more than its caller, who alone sees its log', async () => {
    const log = await outcome("try { mesh.delete('Shop/First') } catch (error) { return error.code }", {
      userId: 'vic',
    });
    expect(log.messages).toEqual(['forbidden']);
    const seenBy = (userId: string) => mesh.store.as({ userId }).get(jobs.at(-1)!.activityPath);
    expect([Boolean(await seenBy('vic')), Boolean(await seenBy('eve'))]).toEqual([true, false]);
  });

  it('has no way out', async () => {
    const text =
      "return [typeof process, typeof require, typeof fetch, mesh.get.constructor('return typeof process')()]";
    expect((await outcome(text)).messages).toEqual([JSON.stringify(Array(4).fill('undefined'))]);
  });

  it.each([
    ["/(a+)+$/.test('a'.repeat(64) + 'b')", 'time limit', { computeSeconds: 0.2 }],
    ["const all = []; for (;;) all.push('x'.repeat(1e6) + all.length, new ArrayBuffer(1e6));", 'out of memory', {}],
    ['let list; for (;;) list = { list };', 'out of memory', {}],
    ['(function again() { again(); })()', 'stack', {}],
    ["for (;;) try { mesh.get('Shop') } catch {}", '20 mesh calls', {}],
    ['await new Promise(() => {})', 'nothing can settle', {}],
    ["await import('node:fs')", 'node:fs', {}],
    ['mesh.patch(1)', 'do not fit', {}],
    ['let let', 'SyntaxError in line 1', {}],
  ])('fails cleanly on %s', async (text, words, tighter) => {
    expect(await outcome(text, {}, tighter)).toEqual({ status: 'Failed', messages: [expect.stringContaining(words)] });
  });

  it('has its log capped', async () => {
    const { messages } = await outcome('for (let line = 0; line < 5000; line++) console.log(line)');
    expect([messages.length, messages.at(-1)]).toEqual([1000, expect.stringContaining('full')]);
  });

  it('repeats no write when it is run again after a crash', async () => {
    const job = await dispatch(`
      if (!mesh.get('Shop/Once')) mesh.create({ id: 'Once', namespace: 'Shop', name: 'Once', nodeType: 'Markdown' });
      mesh.patch('Shop/First', { content: { count: mesh.get('Shop/First').content.count + 1 } });`);
    await runScript(mesh.store, job);
    await mesh.admin.patch(job.activityPath, { content: { status: 'Running' } });
    await runScript(mesh.store, job);
    expect((await logOf(job)).status).toBe('Succeeded');
    expect((await mesh.admin.get('Shop/First'))?.content).toEqual({ count: 1 });
  });

  it("is one job however often a run's call is repeated", async () => {
    const again = () => call('execute_script', { path: 'Shop/Scripts/s1' }, 'eve', { id: 'run', callKey: 'run/1' });
    expect(await again()).toEqual(await again());
    expect(jobs.at(-1)).toEqual(jobs.at(-2));
  });

  it.each([
    [{}, 'isExecutable'],
    [{ language: 'csharp', isExecutable: true }, 'TypeScript or JavaScript'],
  ])('is refused with %j', async (content, words) => {
    const { path } = await mesh.admin.create(code(`Shop/Scripts/s${++scripts}`, '1', content));
    expect(await call('execute_script', { path })).toEqual({
      status: 'Error',
      message: expect.stringContaining(words),
    });
  });

  it('is given up when it is not accepted in time', async () => {
    accept = (job) => new Promise(() => jobs.push(job));
    const reply = await call('execute_script', { path: 'Shop/Scripts/s1', timeoutSeconds: 1 });
    expect([reply.status, (await logOf(jobs.at(-1)!)).status]).toEqual(['Error', 'Failed']);
  });
});
