import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Worker } from '@temporalio/worker';
import { VERSION } from '../../src/common/version.js';
import type { Run } from '../../src/runs/run-schema.js';
import { connectMongoDb } from '../../src/runtime/connect.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { readSettings } from '../../src/runtime/settings.js';
import * as workflows from '../../src/workflows/index.js';
import { apiAt } from '../support/api-client.js';
import { startScripted, type Scripted } from '../support/scripted.js';
import { isolatedEnv } from '../support/services.js';
import { until } from '../support/work.js';
import { ask } from './answers.js';
import { breaksOf } from './breaks.js';
import { restoreDatabase } from './dump.js';
import { historyOf, type SavedHistory } from './histories.js';
import { readRelease, recordedVersions } from './release.js';
import { readSurface, SETTINGS_FOR_ALL_TOOLS } from './surface.js';

/** By release: the workflows whose open executions a migration hands to new ones. */
const REPLACED: Record<string, string[]> = { '0.1.0': ['processEmail', 'processTask', 'rehearse'] };

/** By release: the workflows that have been added since. The next release has to record them. */
const ADDED: Record<string, string[]> = {};

it('this version is recorded, with every type of workflow and every way for one to stand', () => {
  const { histories } = readRelease(VERSION);
  const distinct = (field: 'type' | 'status') => [...new Set(histories.map((saved) => saved[field]))].sort();
  expect([...distinct('type'), ...(ADDED[VERSION] ?? [])].sort()).toEqual(Object.keys(workflows).sort());
  expect(distinct('status')).toEqual(expect.arrayContaining(['CANCELLED', 'COMPLETED', 'FAILED', 'RUNNING']));
});

describe.each(recordedVersions())('after release %s', (version) => {
  const { surface, database, histories, answers, landmarks } = readRelease(version);
  const { filed, waiting, desk } = landmarks;
  let work: Scripted;

  beforeAll(async () => {
    const env = { ...(await isolatedEnv()), ...SETTINGS_FOR_ALL_TOOLS };
    const { mongo, db } = await connectMongoDb(readSettings(env));
    await restoreDatabase(db, database);
    await mongo.close();
    work = await startScripted({ env, seeds: false });
  });
  afterAll(() => work.stop());

  it('no export, route, tool, command or setting is gone, and no argument is newly required', () => {
    expect(breaksOf(surface, readSurface(work.platform.catalogue.all()))).toEqual([]);
  });

  it.each([
    ['nodes', /^\/api\/nodes/],
    ['versions', /^\/api\/versions/],
    ['files', /^\/api\/content/],
    ['runs', /^\/api\/runs(?!.*steps$)/],
    ['steps', /\/steps$/],
    ['search results', /^\/api\/search/],
    ['answers to why', /^\/api\/why/],
    ...(desk ? [['cases, proposals and passages', /^\/api\/(cases|proposals|passages)/] as const] : []),
  ])('its %s read as they did', async (_kind, pattern) => {
    const recorded = Object.entries(answers).filter(([address]) => pattern.test(address));
    expect(recorded).not.toHaveLength(0);
    const addresses = recorded.map(([address]) => address);
    expect(await ask(work.api, addresses)).toMatchObject(Object.fromEntries(recorded));
  });

  it('its tokens still sign in', async () => {
    expect((await apiAt(work.url, landmarks.token)('/api/me')).status).toBe(200);
  });

  it('its mail is not handled a second time', async () => {
    expect((await work.postRaw(filed.mail)).id).toBe(filed.runId);
  });

  it('its runs can be undone', async () => {
    expect((await work.act(filed.runId, 'undo')).undone).toMatchObject({ reverted: [filed.claim], leftAlone: [] });
    expect((await work.api(`/api/nodes/${filed.claim}`)).status).toBe(404);
  });

  it('its run that waits for approval goes on from its stored conversation', async () => {
    const wrote = [waiting.wrote, waiting.wouldWrite].map((path) => ({ path, version: 1 }));
    expect(await work.act(waiting.runId, 'approve')).toMatchObject({ status: 'done', wrote });
    expect(work.anthropic.refusals).toEqual([]);
  });

  if (desk) {
    it('its open review can be confirmed, which starts the clock of its case', async () => {
      const { runId, path } = desk.unreviewed;
      expect((await work.node(path)).unchecked).toBe(true);
      expect(await work.act(runId, 'review', { verdict: 'confirm' })).toMatchObject({ review: 'confirmed' });
      await until(async () => (await work.json(`/api/cases/${path}`)).waits[0].dueAt);
      expect((await work.node(path)).unchecked).toBeUndefined();
    });

    it('its running wait leads to a chase at the deadline', async () => {
      const { waitId, path } = desk.waiting;
      await work.json(`/api/waits/${waitId}/move`, { json: { dueAt: new Date().toISOString() } });
      const isChase = (run: Run) => run.case === path && !run.email;
      const { id } = await until(async () => (await work.json('/api/runs')).items.find(isChase));
      expect(await work.run(id)).toMatchObject({ status: 'done', mails: { length: 1 } });
    });

    it('its proposal can be accepted', async () => {
      const { path } = await work.json(`/api/proposals/${desk.proposal}/accept`, { json: {} });
      expect((await work.node(path)).content.examples).toContainEqual(expect.stringContaining('silence'));
    });
  }

  it('its workflows replay, but for those that a migration replaces', async () => {
    const isReplaced = ({ type }: SavedHistory) => REPLACED[version]?.includes(type) ?? false;
    // A timer that has not rung has nothing to replay, and the replayer would wait for it.
    const kept = histories.filter((saved) => !isReplaced(saved) && historyOf(saved).events.length > 1);
    const recall = kept.find(({ type }) => type === 'recall')!;
    const history = JSON.parse(JSON.stringify(recall.history).replaceAll('"recall"', '"processEmail"'));
    expect(await failedReplays([...kept, { ...recall, workflowId: 'altered', history }])).toEqual([
      expect.stringMatching(/^altered: DeterminismViolationError/),
    ]);
  });
});

async function failedReplays(histories: SavedHistory[]): Promise<string[]> {
  const results = Worker.runReplayHistories(
    { workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') } },
    histories.map((saved) => ({ workflowId: saved.workflowId, history: historyOf(saved) })),
  );
  const failures = [];
  for await (const { workflowId, error } of results) if (error) failures.push(`${workflowId}: ${error}`);
  return failures;
}
