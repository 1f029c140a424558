import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ADMIN } from '../../src/mesh/caller.js';
import { compare } from '../../src/hindsight/compare.js';
import { fieldsOf } from '../../src/hindsight/fields.js';
import type { Run } from '../../src/runs/run-schema.js';
import { MOST, openShop } from '../review/shop.js';
import { fail, resultsOf, say, use } from '../support/anthropic.js';
import { MOTOR_RULES, motorRulesFor, reportOf } from '../support/claims.js';
import { startTestPlatform } from '../support/platform.js';
import { spawnMeshflow } from '../support/process.js';
import { REPORT } from '../support/prose-purpose.js';
import { gate, startScripted } from '../support/scripted.js';
import { describeShared, sharedPath } from '../support/shared.js';
import { workAt } from '../support/work.js';

async function startInstance() {
  const running = await startTestPlatform();
  const work = workAt(running.api);
  const rehearse = (...edits: object[]) => work.json('/api/rehearsals?wait=100', { json: { edits } });
  const versionCount = () => running.platform.connections.db.collection('versions').countDocuments();
  return { ...running, ...work, rehearse, versionCount };
}
type Instance = Awaited<ReturnType<typeof startInstance>>;

const LINES = ['Motor', 'Property', 'Motor', 'Liability'];
const claimOf = (run: Run) => run.wrote[0]!.path;

describe('with the built-in engine', () => {
  let it: Instance;
  let runs: Run[];

  beforeAll(async () => {
    it = await startInstance();
    runs = await Promise.all(LINES.map(async (line, number) => it.post(await reportOf(it, number, line))));
  });
  afterAll(() => it.stop());

  test('an edit reports the runs that read the rule, field by field, and changes nothing', async () => {
    const before = await it.versionCount();
    const report = await it.rehearse(await motorRulesFor(it, 'Fleet'));
    expect(report).toMatchObject({
      status: 'done',
      rehearsed: 2,
      notComparable: [],
      note: expect.stringContaining('alone'),
    });
    for (const run of [runs[0]!, runs[2]!]) {
      expect(report.changed.find(({ runId }) => runId === run.id).differences).toEqual([
        { path: claimOf(run), field: 'department', before: 'Motor', after: 'Fleet' },
        {
          path: run.replies[0],
          field: 'reply',
          before: expect.stringContaining('Motor'),
          after: expect.stringContaining('Fleet'),
        },
      ]);
    }
    expect(await it.versionCount()).toBe(before);
    expect((await it.json('/api/runs')).items).toHaveLength(LINES.length);
  });

  test('a change to the prose alone reports no difference, even after a policy has changed', async () => {
    await it.patch('Insurance/Policies/POL-2026-9000', { content: { end: '2026-02-01', lineOfBusiness: 'Property' } });
    const report = await it.rehearse({ path: MOTOR_RULES, fields: { content: { content: 'Be kind.' } } });
    expect(report).toMatchObject({ rehearsed: 2, changed: [], notComparable: [] });
  });

  test('a changed purpose reaches every run of the space', async () => {
    const report = await it.rehearse({
      path: 'Insurance/Purpose/claim',
      fields: { content: { instructions: 'Insurance/Nowhere' } },
    });
    expect(report.changed).toHaveLength(LINES.length);
    expect(report.changed[0].differences).toContainEqual(
      expect.objectContaining({ field: 'status', before: 'done', after: 'escalated' }),
    );
  });

  test('a broken draft is refused at once', async () => {
    const edits = [{ path: MOTOR_RULES, fields: { content: { steps: [{ jump: 1 }] } } }];
    const response = await it.api('/api/rehearsals', { json: { edits } });
    expect(response.ok).toBe(false);
    expect((await response.json()).detail).toContain('jump');
  });

  test('`meshflow rehearse --fail-on-change` checks a folder of rules', async () => {
    const dir = await mkdtemp(join(tmpdir(), 'meshflow-rules-'));
    const cli = (...args: string[]) =>
      spawnMeshflow(args, { env: { MESHFLOW_URL: it.url, MESHFLOW_TOKEN: it.token } }).exited;
    await cli('export', 'Insurance', dir, '--rules');
    expect(await readdir(join(dir, 'Insurance/Claims'))).toEqual([
      'Assessment.md',
      'Instructions.md',
      'Reminder.md',
      'Skill',
    ]);
    await cli('export', claimOf(runs[1]!), dir);
    await it.patch(claimOf(runs[1]!), { description: 'Changed since the export' });
    expect(await cli('rehearse', dir, '--fail-on-change')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('No rule'),
    });
    await it.patch(claimOf(runs[1]!), { description: null });
    await writeFile(join(dir, 'Broken.json'), '{');
    expect(await cli('rehearse', dir, '--fail-on-change')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Broken.json'),
    });
    await rm(join(dir, 'Broken.json'));
    const file = join(dir, `${MOTOR_RULES}.md`);
    await writeFile(file, (await readFile(file, 'utf8')).replace('department: Motor', 'department: Fleet'));
    expect(await cli('rehearse', dir, '--fail-on-change')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('department: "Motor" -> "Fleet"'),
    });
    expect(await cli('rehearse', join(dir, 'Insurance/Departments'), '--fail-on-change', '--estimate')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('name the folder above'),
    });
    await writeFile(file, (await readFile(file, 'utf8')).replace('nodeType: Instructions', 'nodeType: Instruction'));
    expect(await cli('rehearse', dir, '--fail-on-change')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("'Instruction' is unknown"),
    });
    await rm(dir, { recursive: true });
  });

  test('what it predicts is what a fresh instance does with the edit in place', async () => {
    const step = fc.oneof(
      fc.record({
        set: fc.record({ department: fc.constantFrom('Fleet', 'Glass'), amount: fc.integer({ min: 1, max: 999 }) }),
      }),
      fc.record({ set: fc.record({ assignee: fc.constantFrom('Desk A', '{{ policy.holderName }}') }) }),
      fc.record({
        when: fc.constantFrom('policyNumber:*9000', 'policyNumber:*9002'),
        escalate: fc.constant('Look at this.'),
      }),
    );
    const edit = fc.record({ line: fc.constantFrom(...LINES), steps: fc.array(step, { minLength: 1, maxLength: 3 }) });
    const comparable = (fields: Map<string, unknown>) =>
      Object.fromEntries(
        [...fields].filter(([name, value]) => value !== null && !['claimReference', 'threadPath'].includes(name)),
      );

    await fc.assert(
      fc.asyncProperty(edit, async ({ line, steps }) => {
        const draft = { path: `Insurance/Departments/${line}/Instructions`, fields: { content: { steps } } };
        const { changed } = await it.rehearse(draft);
        const fresh = await startInstance();
        try {
          await fresh.patch(draft.path, draft.fields);
          const actuals = await Promise.all(
            LINES.map(async (line, number) => fresh.post(await reportOf(fresh, number, line))),
          );
          for (const [number, run] of runs.entries()) {
            const actual = actuals[number]!;
            const differences = changed.find(({ runId }) => runId === run.id)?.differences ?? [];
            const predicted = fieldsOf(await it.node(claimOf(run)));
            for (const { path, field, after } of differences) if (path === claimOf(run)) predicted.set(field, after);
            expect(actual.status).toBe(
              differences.find(({ field, path }) => field === 'status' && path === run.email)?.after ?? run.status,
            );
            expect(comparable(fieldsOf(actual.wrote[0] && (await fresh.node(claimOf(actual)))))).toEqual(
              comparable(predicted),
            );
          }
        } finally {
          await fresh.stop();
        }
      }),
      { seed: 7, numRuns: 3, endOnFailure: true },
    );
  });

  test('a field that was added since counts, and an edit since is not blamed on the draft', async () => {
    const { path, fields } = await motorRulesFor(it, 'Fleet');
    await it.patch('NodeType/Claim', {
      content: { schema: { properties: { lane: { type: 'string', readOnly: true } } } },
    });
    await it.patch(path, fields);
    const report = await it.rehearse({
      path,
      fields: { content: { steps: [...fields.content.steps, { set: { lane: 'Fast' } }] } },
    });
    expect(report.changed.map(({ differences }) => differences)).toEqual(
      Array(2).fill([expect.objectContaining({ field: 'lane', after: 'Fast' })]),
    );
  });

  test('a recall finds the runs from before a rule was moved', async () => {
    const [sourcePath, path] = ['Insurance/Departments/Liability/Instructions', 'Insurance/Departments/Casualty'];
    await it.json('/api/tools/move', { json: { sourcePath, targetPath: path } });
    const recall = await it.json('/api/recalls', { json: { path, version: 1 } });
    expect(recall.runs.map(({ runId }) => runId)).toContain(runs[3]!.id);
  });
});

test('another assigned number is no difference, even where it begins a longer one', () => {
  const outcome = (number: string) => ({
    status: 'done',
    escalations: [],
    records: [{ path: `Desk/${number}`, created: true, number }],
    replies: [{ body: `Your ticket is ${number}. It follows T-10.` }],
  });
  expect(compare('Desk/_Email/one', outcome('T-2'), outcome('T-1'))).toEqual([]);
});

describe('with Claude', () => {
  test('an edit to a limit reuses the stored readings, and one to the prose asks again', async () => {
    const shop = await openShop();
    try {
      const runs = [await shop.customer().write('I order 5 bolts.'), await shop.customer().write('I order 50 nails.')];
      const path = 'Shop/Rules/order';
      const rehearse = (content: object) =>
        shop.json('/api/rehearsals?wait=100', { json: { edits: [{ path, fields: { content } }] } });
      const steps = JSON.parse(JSON.stringify((await shop.node(path)).content.steps).replace(`>${MOST}`, '>10'));
      const asked = shop.anthropic.requests.length;
      expect(await rehearse({ steps })).toMatchObject({
        changed: [{ runId: runs[1]!.id }],
        notComparable: [],
        costUsd: 0,
      });
      expect(shop.anthropic.requests).toHaveLength(asked);
      expect(await rehearse({ content: 'An insult goes to a person.' })).toMatchObject({ rehearsed: 2, changed: [] });
      expect(shop.anthropic.requests).toHaveLength(asked + 2);
    } finally {
      await shop.stop();
    }
  });

  test('recorded answers are reused up to the first request that differs, within a budget', async () => {
    const it = await startScripted();
    try {
      const TEAMS = 'Insurance/Reports/Teams';
      await it.put(TEAMS, { name: 'Teams', nodeType: 'Instructions', content: { content: 'Call it Motor.' } });
      const cue = it.script(
        use('Get', { path: TEAMS }),
        (request) => {
          const department = resultsOf(request)[0]!.includes('Call it Fleet') ? 'Fleet' : 'Motor';
          const content = { description: 'A branch', department };
          return use('Create', { node: { namespace: 'Insurance/Reports', name: 'Branch', nodeType: REPORT, content } });
        },
        (request) => use('Get', { path: resultsOf(request)[0]!.replace('Created: ', '') }),
        use('Reply', { body: 'Registered.' }),
      );
      const runs = await Promise.all(
        [0, 1].map(async (number) => it.post({ ...(await reportOf(it, number)), body: cue })),
      );
      const rehearse = (content: object, more = {}) =>
        it.json('/api/rehearsals?wait=100', { json: { edits: [{ path: TEAMS, fields: { content } }], ...more } });
      const asked = it.anthropic.requests.length;

      expect(await rehearse({})).toMatchObject({ rehearsed: 2, changed: [], notComparable: [], costUsd: 0 });
      const estimate = await rehearse({ content: 'Call it Fleet.' }, { estimateOnly: true });
      expect(estimate.estimatedCostUsd).toBeCloseTo(runs[0]!.usage.costUsd + runs[1]!.usage.costUsd);
      expect((await rehearse({ content: 'Call it Fleet.' }, { budgetUsd: 0.00001 })).notComparable).toHaveLength(2);
      expect(it.anthropic.requests).toHaveLength(asked);

      const { changed } = await rehearse({ content: 'Call it Fleet.' });
      expect(changed.map(({ differences }) => differences)).toEqual(
        Array(2).fill([expect.objectContaining({ field: 'department', after: 'Fleet' })]),
      );
      expect(it.anthropic.requests).toHaveLength(asked + 2 * 3);
      expect(it.anthropic.refusals).toEqual([]);

      expect((await it.start({ task: it.script(fail(401)) })).status).toBe('failed');
      const firstTurn = gate(use('Get', { path: MOTOR_RULES }));
      const chat = await it.json('/api/runs', { json: { task: it.script(firstTurn.line, say('Heard both.')) } });
      await firstTurn.reached;
      await it.platform.runs.start(ADMIN, { task: 'And one more thing.', threadPath: chat.thread });
      firstTurn.open();
      await it.idle();
      const unedited = await it.json('/api/rehearsals?wait=100', { json: { edits: [] } });
      expect(unedited).toMatchObject({ rehearsed: 3, changed: [], notComparable: [], costUsd: 0 });
    } finally {
      await it.stop();
    }
  });
});

describeShared('after a whole inbox', () => {
  test('an edit to the Motor instructions reports exactly the Motor claims', async () => {
    const it = await startInstance();
    try {
      for (const file of (await readdir(sharedPath('mail/inbox'))).filter((name) => name.endsWith('.eml')).sort()) {
        await it.postRaw(await readFile(sharedPath('mail/inbox', file)), 0);
      }
      await it.idle();
      const before = await it.versionCount();
      const report = await it.rehearse(await motorRulesFor(it, 'Fleet'));
      const differences = report.changed.flatMap((run) => run.differences).filter(({ field }) => field !== 'reply');
      const motorClaims = await it.search('nodeType:Claim department:Motor');
      expect(motorClaims.length).toBeGreaterThan(5);
      expect(differences.sort((a, b) => a.path.localeCompare(b.path))).toEqual(
        motorClaims
          .map(({ path }) => ({ path, field: 'department', before: 'Motor', after: 'Fleet' }))
          .sort((a, b) => a.path.localeCompare(b.path)),
      );
      expect(report.notComparable).toEqual([]);
      expect(await it.versionCount()).toBe(before);
    } finally {
      await it.stop();
    }
  });
});
