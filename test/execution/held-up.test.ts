import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { NO_USAGE } from '../../src/providers/model.js';
import { HeldUpRuns } from '../../src/runs/held-up.js';
import { Journal } from '../../src/runs/journal.js';
import { newRecord, openRunCollection, type RunRecord } from '../../src/runs/run-record.js';
import type { Run } from '../../src/runs/run-schema.js';
import { BROKEN, EntryLog } from '../../src/runs/entry-log.js';
import { createLogger } from '../../src/runtime/logger.js';
import { OUT_OF_MONEY, say, use } from '../support/anthropic.js';
import { spawnMeshflow } from '../support/process.js';
import { gate, startScripted, type Scripted } from '../support/scripted.js';
import { until } from '../support/work.js';

let work: Scripted;

beforeAll(async () => {
  work = await startScripted({ env: { MESHFLOW_HELD_UP_MINUTES: '0.03', MESHFLOW_LOG_LEVEL: 'silent' } });
});
afterAll(() => work.stop());

it('a run that stands still is listed with its cause, and leaves the list once it goes on', async () => {
  let answer = OUT_OF_MONEY.credit;
  const last = gate(say('Done.'));
  const { id } = await work.start({ task: work.script(() => answer, last.line), agentName: 'Worker' }, 0);
  const listed = async (): Promise<Run[]> => (await work.json('/api/runs?needsPerson=true')).items;
  const run = await until(async () => (await listed()).find(({ summary }) => summary?.includes('Empty credit')));
  expect(run).toMatchObject({ id, status: 'running', summary: expect.stringMatching(/^Held up for over/) });
  expect(await (await work.api('/metrics')).text()).toMatch(/needing_person 1\n[^]*meshflow_held_up_runs 1\n/);
  const env = { MESHFLOW_URL: work.url, MESHFLOW_TOKEN: work.token };
  expect((await spawnMeshflow(['runs', 'show', id], { env }).exited).stdout).toMatch(/held up\][^]*Empty credit/);

  answer = use('Get', { path: 'Agent/Worker' });
  await last.reached;
  expect(await work.run(id, 0)).toMatchObject({ status: 'running', needsPerson: false });
  last.open();
  expect(await work.run(id)).toMatchObject({ status: 'done', needsPerson: false, summary: 'Done.' });
});

describe('after 15 minutes', () => {
  const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000);

  /** Runs on a collection that no platform works on, all stored 20 minutes ago. */
  async function desk() {
    const { store, connections } = work.platform;
    const db = connections.mongo.db(`${connections.db.databaseName}_still`);
    const [runs, entries] = await Promise.all([openRunCollection(db), EntryLog.open(db, () => store.now())]);
    await runs.deleteMany({});
    const log: string[] = [];
    const logger = createLogger('warn', { write: (line) => void log.push(line) });
    return {
      log,
      async step(run: RunRecord, key: string) {
        const journal = new Journal(entries, run, () => store.now());
        journal.add({ key, data: null, usage: NO_USAGE });
        await journal.save();
      },
      async add(fields: Partial<RunRecord> = {}) {
        const [_id, createdAt] = [randomUUID(), minutesAgo(20)];
        const given = { kind: 'task' as const, title: 'Work', home: 'Lab', caller: { userId: 'admin' }, engine: 'any' };
        const run = newRecord({ ...given, _id, createdAt, order: +createdAt * 1000, launched: true, ...fields });
        await runs.insertOne(run);
        return run;
      },
      /** What a person is told of each. */
      async told(about: RunRecord[], services = { temporal: true, worker: true }) {
        await new HeldUpRuns({
          runs,
          entries,
          store,
          logger,
          minutes: 15,
          checkTemporal: async () => services,
        }).sweep();
        const now = await Promise.all(about.map(({ _id }) => runs.findOne({ _id, needsPerson: true })));
        return now.map((run) => (run ? run.heldUp?.replace(/^.*?by itself\. /, '') : 'nothing'));
      },
    };
  }

  it('the cause is Temporal, the workers or the last fault, and is logged once without what a server said', async () => {
    const { add, told, log } = await desk();
    const failure = 'SMTP is down: 451 <someone@example.org> try later';
    const [failing, silent] = [await add({ failure }), await add()];
    expect(await told([failing, silent])).toEqual([failure, expect.stringContaining('has not finished')]);
    expect(await told([failing], { temporal: true, worker: false })).toEqual([expect.stringMatching(/^No worker/)]);
    expect(await told([failing], { temporal: false, worker: false })).toEqual([expect.stringMatching(/^Temporal/)]);
    expect(log.filter((line) => line.includes(failing._id)).map((line) => JSON.parse(line))).toMatchObject([
      { msg: 'A run is held up', cause: 'SMTP is down' },
    ]);
  });

  it('a step, a write, a decision or its turn is progress, and a broken call is not', async () => {
    const { add, told, step } = await desk();
    const approval = { step: 'a', tool: 'Create', approved: true, by: 'admin', at: minutesAgo(1).toISOString() };
    const [stepping, writing, breaking] = [await add(), await add(), await add()];
    const others = [await add({ approvals: [approval] }), await add({ movedAt: minutesAgo(14) })];
    await step(stepping, 'turn-9');
    await step(breaking, `turn-9${BROKEN}1`);
    const mesh = work.platform.store.as({ userId: 'admin' }, { runId: writing._id });
    await mesh.create({ namespace: 'Doc', id: 'row', name: 'Row', nodeType: 'Markdown' });
    expect(await told([stepping, writing, ...others])).toEqual(Array(4).fill('nothing'));
    expect(await told([breaking])).toEqual([expect.stringContaining('has not finished')]);
  });

  it('a run stands or moves with its delegate', async () => {
    const { add, told, step } = await desk();
    const [parent, asking] = [await add(), await add()];
    const child = await add({ ancestors: [parent._id], delegationDepth: 1, failure: 'The model is away.' });
    await add({ ancestors: [asking._id], delegationDepth: 1, status: 'waiting' });
    expect(await told([parent, child, asking])).toEqual(['The model is away.', 'nothing', 'nothing']);
    await step(child, 'turn-1');
    expect(await told([parent])).toEqual(['nothing']);
  });

  it('a queued run is held up only if what is ahead of it stands still', async () => {
    const { add, told } = await desk();
    const queued = (lane: string, thread?: string) => add({ lane, thread, launched: false });
    await add({ lane: 'stuck', holds: 'stuck', failure: 'The model is away.' });
    await add({ lane: 'moving', holds: 'moving', movedAt: minutesAgo(1) });
    await add({ lane: 'asking', thread: 'Lab/thread', status: 'waiting' });
    expect(await told([await queued('stuck'), await queued('moving'), await queued('asking', 'Lab/thread')])).toEqual([
      'The model is away.',
      'nothing',
      expect.stringContaining('waits for a person'),
    ]);
  });
});
