import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { readSettings } from '../../src/runtime/settings.js';
import { startServerOnly, type Serving } from '../../src/runtime/start.js';
import type { Stoppable } from '../../src/runtime/teardown.js';
import { startWorker } from '../../src/runtime/worker.js';
import { apiAt } from '../support/api-client.js';
import { MOTOR_RULES, motorRulesFor, reportOf } from '../support/claims.js';
import { envWithExamples } from '../support/examples.js';
import { spawnMeshflow } from '../support/process.js';
import { until, workAt } from '../support/work.js';

let env: Record<string, string>;
let server: Serving;
let worker: Stoppable;
let api: ReturnType<typeof apiAt>;
let it: ReturnType<typeof workAt>;

beforeAll(async () => {
  env = await envWithExamples();
  server = await startServerOnly({ settings: readSettings(env), logger: pino({ level: 'error' }) });
  api = apiAt(server.url);
  worker = await startWorker(server.platform);
  it = workAt(api);
});
afterAll(() => worker.stop().finally(() => server.stop()));

test('why names the mail, the run and the versions of the rules, and who changed the record since', async () => {
  const run = await it.post(await reportOf(it, 100));
  const claim = run.wrote[0]!.path;
  await it.patch(claim, { content: { assignee: 'Desk' } });
  const { text, versions } = await it.json(`/api/why/${claim}`);
  expect(versions).toMatchObject([
    {
      run: { id: run.id, email: run.email, purpose: 'claim' },
      rules: expect.arrayContaining([{ path: MOTOR_RULES, version: 1 }]),
    },
    { by: 'admin', fields: ['assignee'] },
  ]);
  expect(text).toContain(`${MOTOR_RULES} (version 1)`);
  expect(text).not.toContain('Purpose/inquiry');
});

test('why gives the words that each value came from, and who corrected it', async () => {
  const run = await it.post(await reportOf(it, 110));
  const { path } = run.wrote[0]!;
  await it.act(run.id, 'review', {
    verdict: 'confirm',
    corrections: [{ path, fields: { content: { lossDate: '2026-06-04' } } }],
  });
  const { text, versions } = await it.json(`/api/why/${path}`);
  expect(versions[0].sources).toContainEqual(
    expect.objectContaining({ field: 'lossDate', kind: 'mail', words: '3 June 2026' }),
  );
  expect(versions.at(-1).review).toMatchObject({ state: 'corrected', by: 'admin' });
  expect(text).toContain('lossDate is "2026-06-04", corrected by admin.');
});

test('undo deletes what a run created, keeps its history and withdraws the draft', async () => {
  const run = await it.post(await reportOf(it, 101));
  const claim = run.wrote[0]!.path;
  expect((await it.act(run.id, 'undo')).undone).toMatchObject({
    by: 'admin',
    reverted: [claim],
    deleted: [claim],
    withdrawn: run.replies,
    sent: [],
  });
  expect((await api(`/api/nodes/${claim}`)).status).toBe(404);
  const { versions, text } = await it.json(`/api/why/${claim}`);
  expect(versions).toMatchObject([
    { operation: 'create', run: { undone: { by: 'admin' } } },
    { operation: 'delete', undoOf: run.id },
  ]);
  expect(text).toContain(`admin undid run ${run.id}`);
  const [latest] = (await it.json(`/api/versions/${claim}`)).items;
  expect([latest.undoOf, latest.runId]).toEqual([run.id, undefined]);
});

test('why follows a record through its moves, and undo leaves it alone', async () => {
  const run = await it.post(await reportOf(it, 104));
  const paths = [run.wrote[0]!.path, 'Insurance/Claims/aside', 'Insurance/Claims/filed'];
  for (const step of [0, 1])
    await it.json('/api/tools/move', { json: { sourcePath: paths[step], targetPath: paths[step + 1] } });
  const { versions, text } = await it.json(`/api/why/${paths[2]}`);
  expect(versions).toMatchObject([
    { path: paths[0], run: { id: run.id } },
    { path: paths[1], moved: true },
    { moved: true },
  ]);
  expect(text).toContain(`admin moved it to ${paths[2]}`);
  expect(await it.act(run.id, 'undo')).toMatchObject({
    undone: { deleted: [], leftAlone: [{ reason: 'admin has moved it since.' }] },
  });
  expect((await it.json('/api/runs?needsPerson=true')).items).toMatchObject([{ id: run.id }]);
});

test('a recall does not bring back a record that a person has deleted', async () => {
  const { version } = await it.patch(MOTOR_RULES, { description: 'Soon recalled' });
  const run = await it.post(await reportOf(it, 105));
  await it.json('/api/tools/delete', { json: { paths: [run.wrote[0]!.path] } });
  const { runs } = await it.json('/api/recalls', { json: { path: MOTOR_RULES, version, handleAgain: true } });
  expect(runs).toMatchObject([{ handledAgain: false, leftAlone: [{ reason: 'admin has deleted it since.' }] }]);
});

test('a recall checks again a record that was imported in a chat', async () => {
  const { version } = await it.patch(MOTOR_RULES, { description: 'Recalled after an import' });
  const body = 'Ref,Policy,Date,Details\nR1,POL-2026-7002,2026-11-03,Dented';
  const upload = await api('/api/content/Insurance/Claims/content/r.csv', { method: 'PUT', body });
  expect(upload.ok).toBe(true);
  await it.start({ task: '/import Insurance/Claims/content/r.csv', contextPath: 'Insurance/Claims' });
  const request = { path: MOTOR_RULES, version, handleAgain: true };
  const { runs } = await until(async () => {
    const preview = await it.json('/api/recalls', { json: request });
    return preview.runs.length > 0 && preview;
  });
  expect(runs).toMatchObject([{ reverted: ['Insurance/Claims/R1'], handledAgain: true }]);
});

test('an undone run is retried only once the record that was left alone is gone', async () => {
  const run = await it.post(await reportOf(it, 106));
  const claim = run.wrote[0]!.path;
  await it.patch(claim, { content: { assignee: 'Desk' } });
  await it.act(run.id, 'undo');
  expect((await api(`/api/runs/${run.id}/retry`, { json: {} })).status).toBe(409);
  await it.json('/api/tools/delete', { json: { paths: [claim] } });
  expect(await it.act(run.id, 'retry')).toMatchObject({ status: 'done', wrote: [{ operation: 'create' }] });
});

test('undo restores what a run changed, as a new version', async () => {
  const claim = (await it.post(await reportOf(it, 102))).wrote[0]!.path;
  const run = await it.start({ task: '/assign', contextPath: claim });
  expect((await it.node(claim)).content.assignee).toBeDefined();
  await it.act(run.id, 'undo');
  const restored = await it.node(claim);
  expect(restored.version).toBe(3);
  expect(restored.content.assignee).toBeUndefined();
});

test('a recall that is killed halfway puts 19 claims right, and names the one that a person has edited', async () => {
  const { version } = await it.patch(MOTOR_RULES, (await motorRulesFor(it, 'Wrong')).fields);
  const runs = await Promise.all(Array.from({ length: 20 }, async (_, number) => it.post(await reportOf(it, number))));
  const edited = runs[7]!.wrote[0]!.path;
  await it.patch(edited, { content: { assignee: 'Desk' } });
  await it.patch(MOTOR_RULES, (await motorRulesFor(it, 'Right')).fields);
  const request = { path: MOTOR_RULES, version, handleAgain: true };
  const leftAlone = (report) => report.runs.flatMap((run) => run.leftAlone.map(({ path }) => path));

  const preview = await it.json('/api/recalls', { json: request });
  expect(preview).toMatchObject({ status: 'preview', planned: 20 });
  expect(leftAlone(preview)).toEqual([edited]);
  expect(preview.runs.flatMap(({ deleted }) => deleted)).toHaveLength(19);
  expect(await it.search('nodeType:Claim department:Wrong')).toHaveLength(20);

  await worker.stop();
  const { id } = await it.json('/api/recalls', { json: { ...request, confirm: true } });
  const doomed = spawnMeshflow(['worker'], { env });
  await until(async () => (await it.json(`/api/recalls/${id}`)).runs.length >= 5).finally(() => doomed.stop('SIGKILL'));
  expect((await it.json(`/api/recalls/${id}`)).status).toBe('running');
  worker = await startWorker(server.platform);

  const report = await it.json(`/api/recalls/${id}?wait=100`);
  expect(report.status).toBe('done');
  expect(leftAlone(report)).toEqual([edited]);
  expect(await it.search('nodeType:Claim department:Wrong')).toMatchObject([{ path: edited }]);
  expect(await it.search('nodeType:Claim department:Right')).toHaveLength(19);
  expect((await it.json(`/api/why/${runs[0]!.wrote[0]!.path}`)).text).toContain(`admin undid run ${runs[0]!.id}`);
});

test('an undo whose workflow was terminated is finished by another', async () => {
  const run = await it.post(await reportOf(it, 103));
  await worker.stop();
  await it.json(`/api/runs/${run.id}/undo`, { json: {} });
  const { db, temporal } = server.platform.connections;
  const jobs = db.collection('jobs');
  const { _id, createdAt } = (await jobs.findOne({ runIds: run.id }))!;
  await temporal.workflow.getHandle(`recall-${_id}-${createdAt.getTime()}`).terminate();
  await jobs.updateOne({ _id }, { $set: { checkedAt: new Date(0) } });
  await until(async () => (await jobs.findOne({ _id }))!.replacements === 1);
  worker = await startWorker(server.platform);
  expect((await it.act(run.id, 'undo')).undone).toMatchObject({ deleted: [run.wrote[0]!.path] });
});
