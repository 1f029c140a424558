import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/tools/tool.js';
import { fail, resultsOf, say, together, use, type Answer } from '../support/anthropic.js';
import { historyOf } from '../support/history.js';
import { PROSE_PAGE, PROSE_PURPOSE } from '../support/prose-purpose.js';
import { gate, startScripted, type Scripted } from '../support/scripted.js';
import { CLAIMS_MAILBOX, rawMail, until } from '../support/work.js';

const HOLDER = 'kayleighd_94@example.com';

let it: Scripted;
let outsideCalls = 0;

const brokenOutsideTool = defineTool({
  name: 'Transfer',
  title: 'Transfer',
  description: 'Reaches another system, and then breaks.',
  input: z.object({}),
  effect: 'outside',
  run() {
    outsideCalls++;
    throw new Error('The connection broke.');
  },
});

const note = (id: string, content: object = { content: 'Text' }) =>
  use('Create', { node: { id, namespace: 'Lab', name: id, nodeType: 'Lab/Note', content } });
const agent = (id: string, content: object) =>
  it.put(`Lab/Agent/${id}`, {
    name: id,
    nodeType: 'Agent',
    content: { plugins: ['Mesh'], instructions: 'Work.', ...content },
  });
const task = (cue: string, agentName = 'Worker', wait?: number) =>
  it.start({ task: cue, agentName, contextPath: 'Lab' }, wait);
const inOrder =
  (...answers: Answer[]) =>
  () =>
    answers.length > 1 ? answers.shift()! : answers[0]!;
const answerIn = async (thread: string) =>
  (await it.node(`${thread}/${(await it.node(thread)).content.messages[1]}`)).content;
const lastMessage = (cue: string) => JSON.stringify(it.turnsOf(cue).at(-1)!.messages.at(-1));

beforeAll(async () => {
  it = await startScripted({
    tools: [brokenOutsideTool],
    env: { MESHFLOW_COMPACT_AT_TOKENS: '20000', MESHFLOW_LOG_LEVEL: 'silent' },
  });
  await it.put('Lab', { name: 'Lab', nodeType: 'Space' });
  await it.put('Lab/Note', { name: 'Note', nodeType: 'NodeType', content: {} });
});
afterAll(async () => {
  await it.stop();
  expect(it.anthropic.refusals).toEqual([]);
});

describe('a run', () => {
  test('records what it read and wrote, its cost, and its answer in the thread', async () => {
    const run = await task(
      it.script(use('Get', { path: '@Insurance/Claims/Instructions' }), note('first'), say('Filed.')),
    );
    expect(run).toMatchObject({ status: 'done', summary: 'Filed.', agent: 'Agent/Worker' });
    expect(run.read).toContainEqual({ path: 'Insurance/Claims/Instructions', version: 1 });
    expect(run.wrote).toEqual([{ path: 'Lab/first', version: 1, operation: 'create' }]);
    expect(run.usage.costUsd).toBeGreaterThan(0);
    expect((await it.json('/api/runs?wrote=Lab/first')).items).toMatchObject([{ id: run.id }]);
    const { content } = await it.node(run.thread!);
    expect(content).toMatchObject({ status: 'Idle', summary: 'Filed.' });
    expect(await answerIn(run.thread!)).toMatchObject({
      toolCalls: [
        { name: 'Get', result: expect.stringContaining('"nodeType":"Instructions"') },
        { name: 'Create', result: 'Created: Lab/first' },
      ],
      updatedNodes: [{ path: 'Lab/first', versionAfter: 1, nodeType: 'Lab/Note', nodeName: 'first' }],
    });
  });

  test('keeps what it read out of a shared thread', async () => {
    const message = it.script(use('Get', { path: 'Insurance/Claims/Instructions' }), say('Read.'));
    const { text } = await it.json('/api/tools/start_thread', { json: { namespacePath: 'Lab', message } });
    const { thread } = await it.run(JSON.parse(text).runId);
    const [call] = (await answerIn(thread!)).toolCalls;
    expect(call).toMatchObject({ name: 'Get', isSuccess: true });
    expect(call).not.toHaveProperty('result');
  });

  test('gets a readable error for a tool that its agent lacks, and the refusal is flagged', async () => {
    const run = await task(
      it.script(note('never'), (request) => say(resultsOf(request)[0]!)),
      'Researcher',
    );
    expect(run).toMatchObject({ refusedCalls: 1, wrote: [], summary: expect.stringContaining("no tool 'Create'") });
  });

  test('keeps to the rules that held when it began', async () => {
    await it.put('Lab/Rule', { name: 'Rule', nodeType: 'Instructions', content: { content: 'The old rule.' } });
    const held = gate(use('Get', { path: 'Lab/Rule' }));
    const { id } = await task(
      it.script(held.line, (request) => say(resultsOf(request)[0]!)),
      'Worker',
      0,
    );
    await held.reached;
    await it.patch('Lab/Rule', { content: { content: 'The new rule.' } });
    held.open();
    expect((await it.run(id)).summary).toContain('The old rule.');
  });

  test('stops at its turn limit, and a retry goes on from there without repeating a write', async () => {
    await agent('Brief', { maxTurns: 2 });
    const run = await task(it.script(note('once'), use('Get', { path: 'Lab' }), say('Finished.')), 'Brief');
    expect(run).toMatchObject({ status: 'failed', summary: expect.stringContaining('limit of 2 model turns') });
    expect(await it.act(run.id, 'retry')).toMatchObject({ status: 'done', wrote: [{ path: 'Lab/once' }] });
  });

  test('is started again if its workflow is lost, and pays for no stored answer twice', async () => {
    const held = gate(say('Finished.'));
    const cue = it.script(note('survivor'), held.line);
    const { id } = await task(cue, 'Worker', 0);
    await held.reached;
    const { temporal, db } = it.platform.connections;
    await temporal.workflow.getHandle(id).terminate();
    await db.collection<{ _id: string }>('runs').updateOne({ _id: id }, { $set: { checkedAt: new Date(0) } });
    await until(() => it.turnsOf(cue).length === 3);
    held.open();
    expect(await it.run(id)).toMatchObject({ status: 'done', wrote: [{ path: 'Lab/survivor', version: 1 }] });
    expect(it.turnsOf(cue).map(({ messages }) => messages.length)).toEqual([1, 3, 3]);
  });

  test('hands an outside call of unknown outcome to a person instead of repeating it', async () => {
    await agent('Payer', { plugins: ['Transfer'] });
    const run = await task(it.script(use('Transfer', {}), say('Paid.')), 'Payer');
    expect(run).toMatchObject({ status: 'escalated', summary: expect.stringContaining('may or may not') });
    expect(outsideCalls).toBe(1);
  });
});

describe("the model's answer", () => {
  test('is waited for through an outage and a rate limit', async () => {
    const flaky = inOrder(fail(529), fail(429, { headers: { 'retry-after-ms': '200' } }), say('At last.'));
    expect(await task(it.script(flaky))).toMatchObject({ status: 'done', summary: 'At last.' });
  });

  test('fails the run at once for a wrong key, and a retry starts afresh', async () => {
    const cue = it.script(inOrder(fail(401), say('Mended.')));
    const run = await task(cue);
    expect(run).toMatchObject({ status: 'failed', summary: expect.stringContaining('ANTHROPIC_API_KEY') });
    expect(await it.act(run.id, 'retry')).toMatchObject({ status: 'done', summary: 'Mended.' });
  });

  test.each([
    ['max_tokens', 'failed', 2],
    ['schema_enforcement_failed', 'escalated', 2],
    ['refusal', 'escalated', 1],
    ['something_new', 'failed', 1],
  ])('with the stop reason %s makes no call, and ends the run as %s', async (stopReason, status, asked) => {
    const cue = it.script({ ...note('cut'), stopReason });
    expect(await task(cue)).toMatchObject({ status, wrote: [] });
    expect(it.turnsOf(cue)).toHaveLength(asked);
  });

  test('may pause, and is then asked for again with no new user turn', async () => {
    const cue = it.script({ ...say('Hm.'), stopReason: 'pause_turn' }, say('Done.'));
    expect((await task(cue)).summary).toBe('Done.');
    expect(it.turnsOf(cue)[1]!.messages.at(-1)!.role).toBe('assistant');
  });

  test('is streamed as server-sent events', async () => {
    const held = gate(say('Word by word.'));
    const { id } = await task(it.script(held.line, say('')), 'Worker', 0);
    const events = await it.api(`/api/runs/${id}/events`);
    held.open();
    const text = await events.text();
    expect(text).toMatch(/event: text\ndata: .*Word/);
    expect(text).toMatch(/event: run\ndata: .*"status":"done"/);
  });
});

describe('a thread', () => {
  test('gives a follow-up the conversation so far', async () => {
    const { thread } = await task(it.script(say('The first answer.')));
    const cue = it.script(say('The second answer.'));
    expect((await it.start({ task: cue, threadPath: thread })).agent).toBe('Agent/Worker');
    expect(lastMessage(cue)).toContain('The first answer.');
  });

  test('passes a message that arrives during a run to that run, even at its last turn', async () => {
    const held = gate(say('Nearly done.'));
    const cue = it.script(held.line, say('Heard you.'));
    const run = await task(cue, 'Worker', 0);
    await held.reached;
    expect((await it.start({ task: 'One more thing.', threadPath: run.thread }, 0)).id).toBe(run.id);
    held.open();
    expect((await it.run(run.id)).summary).toBe('Heard you.');
    expect(lastMessage(cue)).toContain('One more thing.');
  });

  test('is replaced by notes before it outgrows the model', async () => {
    await it.put('Lab/Long', { name: 'Long', nodeType: 'Markdown', content: { content: 'word '.repeat(14_000) } });
    const cue = it.script((request) => {
      if (!request.tools?.length) return say('NOTES: the long page is read.');
      return JSON.stringify(request.messages).includes('NOTES') ? say('Finished.') : use('Get', { path: 'Lab/Long' });
    });
    expect((await task(cue)).summary).toBe('Finished.');
    expect(lastMessage(cue)).not.toContain('word word');
  });
});

describe('an approval', () => {
  beforeAll(() => agent('Careful', { approve: [{ tool: 'Create', when: 'amount:>100' }] }));

  test('is asked only for a call that meets the condition, which then runs exactly once', async () => {
    const run = await task(
      it.script(note('small', { amount: 5 }), note('large', { amount: 500 }), say('Both.')),
      'Careful',
    );
    expect(run).toMatchObject({ status: 'waiting', wrote: [{ path: 'Lab/small' }], pending: { tool: 'Create' } });
    expect((await it.api('/api/nodes/Lab/large')).status).toBe(404);
    expect(await it.act(run.id, 'approve')).toMatchObject({
      status: 'done',
      approvals: [{ by: 'admin', approved: true }],
    });
    expect(await it.node('Lab/large')).toMatchObject({ version: 1, content: { amount: 500 } });
    expect((await it.api(`/api/runs/${run.id}/approve`, { json: {} })).status).toBe(409);
  });

  test('that is refused becomes an error that the model reads', async () => {
    const run = await task(
      it.script(note('huge', { amount: 900 }), (request) => say(resultsOf(request)[0]!)),
      'Careful',
    );
    expect(await it.act(run.id, 'reject', { note: 'Too much.' })).toMatchObject({
      wrote: [],
      summary: expect.stringContaining('Too much.'),
    });
  });

  test('is always asked for a script, whose writes no condition can see', async () => {
    await agent('Coder', { plugins: ['Mesh', 'Lsp'], approve: [{ tool: 'execute_script', when: 'amount:>100' }] });
    const run = await task(it.script(use('execute_script', { path: 'Lab/Script' }), say('Done.')), 'Coder');
    expect(run).toMatchObject({ status: 'waiting', pending: { tool: 'execute_script' } });
    await it.act(run.id, 'reject');
  });

  test('rule that names no tool stops the run before it acts', async () => {
    await agent('Typo', { approve: [{ tool: 'Craete' }] });
    const run = await task(it.script(note('unguarded'), say('Done.')), 'Typo');
    expect(run).toMatchObject({ status: 'failed', wrote: [], summary: expect.stringContaining("'Craete'") });
  });

  test('cannot be avoided by starting another run', async () => {
    const inner = it.script(note('sly', { amount: 900 }), say('Done.'));
    const run = await task(
      it.script(use('StartRun', { task: inner, agentName: 'Worker' }), say('Started.')),
      'Careful',
    );
    const [child] = (await it.json(`/api/runs?parent=${run.id}`)).items;
    expect((await it.run(child.id)).status).toBe('waiting');
  });
});

describe('delegation', () => {
  const delegate = (cue: string, agentName = 'Worker') => use('delegate_to_agent', { agentName, task: cue });
  const children = async (id: string) => (await it.json(`/api/runs?parent=${id}`)).items;

  test('runs several delegates at once, each on its own model, and returns their answers in order', async () => {
    const [one, two] = [gate(say('One.')), gate(say('Two.'))];
    const calls = together(delegate(it.script(one.line), 'Researcher'), delegate(it.script(two.line)));
    const run = await task(
      it.script(calls, (request) => say(resultsOf(request).join(' '))),
      'Assistant',
      0,
    );
    await Promise.all([one.reached, two.reached]);
    two.open();
    one.open();
    expect((await it.run(run.id)).summary).toBe('One. Two.');
    const [worker, researcher] = await children(run.id);
    expect([researcher.engine, worker.engine]).toEqual([
      expect.stringContaining('haiku'),
      expect.stringContaining('sonnet'),
    ]);
    expect(worker.thread.startsWith(`${run.thread}/`)).toBe(true);
    expect((await answerIn(run.thread!)).toolCalls).toContainEqual(
      expect.objectContaining({ delegationPath: worker.thread, result: 'Two.' }),
    );
  });

  test('stops at two levels', async () => {
    const passOn = (cue: string) => it.script(delegate(cue, 'Assistant'), (request) => say(resultsOf(request)[0]!));
    expect((await task(passOn(passOn(passOn('the fourth'))), 'Assistant')).summary).toContain('Do this work yourself');
  });

  test('is cancelled with the run that delegated', async () => {
    const held = gate(note('late'));
    const run = await task(it.script(delegate(it.script(held.line))), 'Assistant', 0);
    await held.reached;
    expect((await it.act(run.id, 'cancel')).status).toBe('cancelled');
    held.open();
    const [child] = await children(run.id);
    await it.platform.connections.temporal.workflow
      .getHandle(child.id)
      .result()
      .catch(() => undefined);
    expect(await it.run(child.id)).toMatchObject({ status: 'cancelled', wrote: [] });
    expect((await it.api('/api/nodes/Lab/late')).status).toBe(404);
  });

  test("to five at once cannot pass the parent's budget", async () => {
    const tokens = 150_000;
    await agent('Thrifty', { budget: { tokens }, delegations: [{ agentPath: 'Agent/Worker' }] });
    const spender = it.script((request) => ({
      ...use('Get', { path: 'Lab' }),
      usage: { output_tokens: Math.min(request.max_tokens, 6_000) },
    }));
    const run = await task(it.script(together(...Array(5).fill(delegate(spender))), say('Done.')), 'Thrifty');
    const family = [run, ...(await children(run.id))];
    const spent = family.reduce(
      (sum, { usage }) => sum + usage.inputTokens + usage.cacheReadTokens + usage.outputTokens,
      0,
    );
    expect(family.slice(1).map(({ summary }) => summary)).toEqual(Array(5).fill(expect.stringContaining('budget')));
    expect(spent).toBeGreaterThan(tokens / 2);
    expect(spent).toBeLessThanOrEqual(tokens);
  });
});

describe('mail', () => {
  test('leaves no text in Temporal, whose steps have readable labels', async () => {
    const secret = 'zebracrossing';
    const cue = it.script(
      use('Search', { query: secret }),
      use('Get', { path: '@NodeType/Claim' }),
      use('Reply', { body: secret }),
      say(secret),
    );
    const run = await it.post({ from: HOLDER, subject: secret, body: `${secret} ${cue}` });
    expect(run).toMatchObject({ status: 'done', purpose: PROSE_PURPOSE, replies: [expect.any(String)] });
    const handle = it.platform.connections.temporal.workflow.getHandle(run.id);
    await handle.result();
    const history = await historyOf(it.platform.connections.temporal, run.id);
    expect(history).toContain('Detect the purpose');
    expect(history).toContain('Get NodeType/Claim');
    expect(history).not.toContain(secret);
  });

  test("of one sender is handled in order, and holds up nobody else's", async () => {
    const held = gate(say('First.'));
    const next = it.script(say('Second.'));
    await it.post({ from: HOLDER, body: it.script(held.line) }, 0);
    await held.reached;
    const second = await it.post({ from: HOLDER, body: next }, 0);
    expect((await it.post({ from: 'other@example.org', body: it.script(say('Other.')) })).status).toBe('done');
    expect(it.turnsOf(next)).toEqual([]);
    held.open();
    expect((await it.run(second.id)).summary).toMatch(/Second\.$/);
  });

  test('that its mailbox could not file is filed on a retry, once the mailbox is corrected', async () => {
    const record = { id: 'first-memo', namespace: 'Insurance', name: 'Memo', nodeType: 'Insurance/Memo' };
    await it.put('Insurance/Memo', { name: 'Memo', nodeType: 'NodeType', content: {} });
    const cue = it.script(use('Create', { node: record }), (request) =>
      resultsOf(request)[0]!.startsWith('Created') ? say('Filed.') : use('Escalate', { reason: 'Refused.' }),
    );
    const run = await it.post({ from: HOLDER, body: cue });
    expect(run.status).toBe('escalated');
    await it.patch(CLAIMS_MAILBOX, { content: { writes: ['Claim', 'Insurance/Memo'] } });
    expect(await it.act(run.id, 'retry')).toMatchObject({ status: 'done', wrote: [{ path: 'Insurance/first-memo' }] });
  });

  test('is handled although another database on the same Temporal has handled it', async () => {
    const raw = rawMail({ from: HOLDER, body: it.script(say('Here too.')) });
    const { id } = await it.postRaw(raw);
    const other = await startScripted();
    try {
      expect(await other.postRaw(raw)).toMatchObject({ id, status: 'done' });
    } finally {
      await other.stop();
    }
  });

  test('whose purpose points nowhere goes to a person, who is told the path', async () => {
    await it.patch(`Insurance/Purpose/${PROSE_PURPOSE}`, { content: { instructions: 'Insurance/Nowhere' } });
    const run = await it.post({ from: HOLDER, body: it.script(say('Found.')) });
    expect(run).toMatchObject({ status: 'escalated', summary: expect.stringContaining('Insurance/Nowhere') });
    await it.patch(`Insurance/Purpose/${PROSE_PURPOSE}`, { content: { instructions: PROSE_PAGE } });
    expect(await it.act(run.id, 'retry')).toMatchObject({ status: 'done', summary: expect.stringMatching(/Found\.$/) });
  });
});
