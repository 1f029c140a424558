// The embedded Temporal has no password. These tests use a plain client on it, with no part of Meshflow.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import type { RunRecord } from '../../src/runs/run-record.js';
import type { Run } from '../../src/runs/run-schema.js';
import { resultsOf, say, together, use } from '../support/anthropic.js';
import { historyOf } from '../support/history.js';
import { gate, startScripted, type Scripted } from '../support/scripted.js';
import { until } from '../support/work.js';

let work: Scripted;
let stranger: Client;

beforeAll(async () => {
  work = await startScripted({ env: { MESHFLOW_LOG_LEVEL: 'silent' } });
  stranger = new Client({ connection: await Connection.connect({ address: work.platform.settings.temporal.address }) });
  await work.put('Lab', { name: 'Lab', nodeType: 'Space' });
  const content = { instructions: 'Work.', plugins: ['Mesh'], approve: [{ tool: 'Create' }] };
  await work.put('Lab/Agent/Careful', { name: 'Careful', nodeType: 'Agent', content });
});
afterAll(() => Promise.all([work.stop(), stranger.connection.close()]));

const runs = () => work.platform.connections.db.collection<RunRecord>('runs');
const note = (id: string) => use('Create', { node: { id, namespace: 'Lab', name: id, nodeType: 'Markdown' } });
const exists = async (id: string) => (await work.api(`/api/nodes/Lab/${id}`)).ok;
const task = (cue: string, agentName = 'Worker', wait = 0) =>
  work.start({ task: cue, agentName, contextPath: 'Lab' }, wait);
const start = (type: string, workflowId: string, input: unknown, more: object = {}) =>
  stranger.workflow.start(type, {
    workflowId,
    args: [input],
    taskQueue: work.platform.settings.temporal.taskQueue,
    ...more,
  });
const dueAfter = (done: number) => ({ label: 'Made up', isSlow: true, done });
const closed = (handle: WorkflowHandle) => handle.result().catch(() => undefined);
/** Brings forward the regular look at whether its workflow lives. */
const checkNow = ({ id }: Pick<Run, 'id'>) => runs().updateOne({ _id: id }, { $set: { checkedAt: new Date(0) } });
const replaced = ({ id }: Pick<Run, 'id'>) => runs().findOne({ _id: id, execution: { $gt: 1 } });

describe('a workflow that somebody else starts', () => {
  it('runs no script, with any caller, and does not run one of ours again', async () => {
    const code = "mesh.create({ namespace: 'Lab', id: 'scripted', name: 'Scripted', nodeType: 'Markdown' });";
    await work.put('Lab/Script', { name: 'Script', nodeType: 'Code', content: { code, isExecutable: true } });
    await work.put('Lab/Log', { name: 'Log', nodeType: 'NodeType', content: {} });
    await work.put('Lab/log-1', { name: 'Log', nodeType: 'Lab/Log', content: { status: 'Running' } });
    const script = { path: 'Lab/Script', version: 1 };
    const job = { id: 'made-up', caller: { userId: 'admin' }, script, activityPath: 'Lab/log-1' };
    await expect((await start('runScript', 'script-made-up', job)).result()).rejects.toThrow();
    expect([await exists('scripted'), (await work.node('Lab/log-1')).version]).toEqual([false, 1]);

    const { text } = await work.json('/api/tools/execute_script', { json: { path: 'Lab/Script' } });
    await until(async () => (await work.node(JSON.parse(text).activityPath)).content.status === 'Succeeded');
    const { _id, workflow } = (await work.platform.connections.db.collection('jobs').findOne({ kind: 'runScript' }))!;
    expect(await historyOf(stranger, workflow.workflowId)).not.toMatch(/Lab\/Script|admin/);
    await expect((await start('runScript', randomUUID(), { jobId: _id })).result()).rejects.toThrow();
  });

  it('takes no step of a run that waits, under another id or under ours with our memo', async () => {
    const cue = work.script(note('guarded'), say('Done.'));
    const run = await task(cue, 'Careful', 60);
    const input = { runId: run.id, execution: 1 };
    await closed(await start('processTask', randomUUID(), input));
    await closed(await start('processTask', randomUUID(), { ...input, runId: { $ne: null } }));

    const ours = stranger.workflow.getHandle(run.id);
    const { memo } = await ours.describe();
    await ours.signal('wake', { approved: true });
    await ours.terminate();
    for (const due of [dueAfter(99), dueAfter(0), undefined])
      await closed(await start('processTask', run.id, { ...input, due }, { memo }));
    expect([(await work.run(run.id, 0)).status, work.turnsOf(cue).length]).toEqual(['waiting', 1]);
    expect(await exists('guarded')).toBe(false);

    expect(await work.act(run.id, 'approve')).toMatchObject({ status: 'done', wrote: [{ path: 'Lab/guarded' }] });
  });

  it('cannot bring a queued mail forward, or keep it from its turn by taking its ids', async () => {
    const held = gate(say('First.'));
    const from = 'queued@example.org';
    await work.post({ from, body: work.script(held.line) }, 0);
    await held.reached;
    const cue = work.script(say('Second.'));
    const { id } = await work.post({ from, body: cue }, 0);
    await closed(await start('processEmail', id, { runId: id, execution: 1 }));
    await start('processEmail', `${id}-2`, { runId: id, execution: 2 }, { taskQueue: 'nobody-polls-this' });
    expect(await work.steps(id)).toEqual([]);

    held.open();
    expect((await work.run(id)).summary).toContain('Second.');
    expect(work.turnsOf(cue)).toHaveLength(1);
    await stranger.workflow.getHandle(`${id}-2`).terminate();
  });

  it('neither undoes nor finishes anything for a job', async () => {
    const run = await task(work.script(note('kept'), say('Done.')), 'Worker', 60);
    await work.act(run.id, 'undo');
    const job = (await work.platform.connections.db.collection('jobs').findOne({ runIds: run.id }))!;
    await work.act(run.id, 'retry');
    for (const type of ['recall', 'rehearse']) {
      await expect((await start(type, randomUUID(), { jobId: job._id, count: 1 })).result()).rejects.toThrow();
    }
    expect(await work.run(run.id)).toMatchObject({ status: 'done', wrote: [{ path: 'Lab/kept' }] });
    expect((await work.run(run.id)).undone).toBeUndefined();
    expect((await work.platform.connections.db.collection('jobs').findOne({ runIds: run.id }))?.status).toBe('done');
  });
});

describe('a run', () => {
  async function pendingActivityOf(workflowId: string) {
    const { raw } = await stranger.workflow.getHandle(workflowId).describe();
    return { workflowId, activityId: raw.pendingActivities![0]!.activityId! };
  }

  it.concurrent.each<[string, (id: string) => Promise<unknown>]>([
    ['cancelled', (id) => stranger.workflow.getHandle(id).cancel()],
    [
      'terminated',
      async (id) => {
        await stranger.workflow.getHandle(id).terminate();
        await checkNow({ id });
      },
    ],
    [
      'told that a step has failed for good',
      async (id) =>
        stranger.workflowService.respondActivityTaskFailedById({
          namespace: 'default',
          ...(await pendingActivityOf(id)),
          failure: { message: 'Made up.', applicationFailureInfo: { nonRetryable: true } },
        }),
    ],
    [
      'told that the run has ended',
      async (id) => {
        await stranger.activity.complete(await pendingActivityOf(id), { next: 'ended' });
        await closed(stranger.workflow.getHandle(id));
        await checkNow({ id });
      },
    ],
  ])('whose workflow is %s goes on, with every step and the same budget', async (_how, interfere) => {
    const name = `note-${randomUUID()}`;
    const held = gate(note(name));
    const run = await task(work.script(held.line, say('Done.')));
    await held.reached;
    await interfere(run.id);
    await until(() => replaced(run));
    held.open();
    expect(await work.run(run.id)).toMatchObject({ status: 'done', wrote: [{ path: `Lab/${name}`, version: 1 }] });
    expect((await replaced(run))?.budgets).toMatchObject([{ ledger: `${run.id}/1` }]);
  });

  it.concurrent('whose workflow is told that a step is done skips none', async () => {
    const held = gate(note('unskipped'));
    const run = await task(work.script(held.line, say('Done.')));
    await held.reached;
    await stranger.activity.complete(await pendingActivityOf(run.id), { next: 'step', due: dueAfter(99) });
    held.open();
    expect(await work.run(run.id)).toMatchObject({ status: 'done', wrote: [{ path: 'Lab/unskipped', version: 1 }] });
  });

  it.concurrent.each(['cancel', 'terminate'] as const)("keeps its delegate's work after a %s", async (act) => {
    const held = gate(say('Found.'));
    const delegate = use('delegate_to_agent', { agentName: 'Worker', task: work.script(held.line) });
    const run = await task(
      work.script(delegate, (request) => say(resultsOf(request)[0]!)),
      'Assistant',
    );
    await held.reached;
    const [child] = (await work.json(`/api/runs?parent=${run.id}`)).items;
    await stranger.workflow.getHandle(child.id)[act]();
    await until(() => replaced(child));
    held.open();
    expect(await work.run(run.id)).toMatchObject({ status: 'done', summary: 'Found.' });
  });

  it.concurrent('gets past a signal that its workflow cannot read', async () => {
    const run = await task(work.script(note('signalled'), say('Done.')), 'Careful', 60);
    const workflowExecution = { workflowId: run.id };
    const input = { payloads: [{ metadata: { encoding: Buffer.from('made/up') }, data: Buffer.from('?') }] };
    await stranger.workflowService.signalWorkflowExecution({
      ...{ namespace: 'default', workflowExecution, input },
      signalName: 'wake',
    });
    await work.json(`/api/runs/${run.id}/approve`, { json: {} });
    await until(async () => (await checkNow(run), (await work.run(run.id, 1)).status === 'done'));
    expect(await exists('signalled')).toBe(true);
  });

  it('names no record in its history', async () => {
    await work.put('Lab/jane-doe', { name: 'Jane', nodeType: 'Markdown', content: 'Private.' });
    const reads = together(use('Get', { path: 'Lab/jane-doe' }), use('Get', { path: 'Agent/Worker' }));
    const run = await task(work.script(reads, say('Done.')), 'Worker', 60);
    await closed(stranger.workflow.getHandle(run.id));
    const history = await historyOf(stranger, run.id);
    expect([history.includes('jane-doe'), history.includes('Get Agent/Worker')]).toEqual([false, true]);
    expect(await work.steps(run.id)).toContainEqual(expect.objectContaining({ label: 'Get Lab/jane-doe' }));
  });
});
