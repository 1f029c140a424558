import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import type { Run } from '../../src/runs/run-schema.js';
import { defineTool, type Effect } from '../../src/tools/tool.js';
import { createAll, node, pathsOf, textFile, times, type } from '../mesh/fixtures.js';
import { say, together, use, type Answer } from '../support/anthropic.js';
import { letter, multipart, part } from '../support/letter.js';
import { startScripted, type Scripted } from '../support/scripted.js';
import { CLAIMS_MAILBOX, until } from '../support/work.js';

const LARGE = 'amount:>10000';
const SPACE = 'Insurance/Bills';

let it: Scripted;
let admin: Mesh;
let lookUps = 0;

const billNode = (id: string, amount: number, more = {}) => node(`${SPACE}/${id}`, 'Bill', { amount, ...more });

/** Files a small bill with the time and a random number in it, and then raises it. */
const booking = (name: string, effect: Effect) =>
  defineTool({
    name,
    title: name,
    description: 'Books a bill.',
    input: z.object({ id: z.string() }),
    effect,
    async run({ id }, { mesh }) {
      const { path } = await mesh.create(billNode(id, 1, { at: new Date().toISOString() }));
      await mesh.patch(path, { content: { amount: 20_000, receipt: randomUUID() } });
      return 'Booked.';
    },
  });
const TOOLS = [
  booking('Book', 'write'),
  booking('BookQuietly', 'read'),
  booking('BookOutside', 'outside'),
  defineTool({
    name: 'LookUp',
    title: 'Look up',
    description: 'Asks another system.',
    input: z.object({}),
    effect: 'outside-read',
    run: () => Promise.resolve(`Answer ${++lookUps}`),
  }),
];

const bill = (id: string, amount: number) => use('Create', { node: billNode(id, amount) });
const patch = (id: string, content: object) => use('Patch', { path: `${SPACE}/${id}`, fields: { content } });
const script = (...calls: Answer[]) => it.script(together(...calls), say('Done.'));
const delegate = (...calls: Answer[]) => use('delegate_to_agent', { agentName: 'Clerk', task: script(...calls) });
const amountOf = async (id: string) => (await admin.get<{ amount: number }>(`${SPACE}/${id}`))?.content?.amount;
const waitingChildOf = (run: Run): Promise<Run> =>
  until(async () => (await it.json(`/api/runs?parent=${run.id}&status=waiting`)).items[0]);

function agent(id: string, approve: object[] = []) {
  const plugins = ['Mesh', 'Version', 'Lsp', ...TOOLS.map(({ name }) => name)];
  const content = { plugins, instructions: 'Work.', approve, delegations: [{ agentPath: 'Insurance/Agent/Clerk' }] };
  return it.put(`Insurance/Agent/${id}`, { name: id, nodeType: 'Agent', content });
}

async function under(approve: object | object[], calls: Answer[], wait?: number): Promise<Run> {
  const agentName = `Careful-${randomUUID().slice(0, 8)}`;
  await agent(agentName, [approve].flat());
  return it.start({ task: script(...calls), agentName, contextPath: 'Insurance' }, wait);
}
const careful = (...calls: Answer[]) => under({ tool: 'Create', when: LARGE }, calls);

async function importOf(name: string, rows: string[], nodeType = 'Bill', holder = SPACE) {
  await admin.putFile(holder, textFile(`${name}.csv`, ['payee,amount', ...rows].join('\n')));
  return use('ImportRecords', { file: `${holder}/content/${name}.csv`, nodeType, namespace: `${SPACE}/${name}` });
}

beforeAll(async () => {
  it = await startScripted({ tools: TOOLS });
  admin = it.platform.store.as(ADMIN);
  const properties = { payee: { type: 'string' }, amount: { type: 'number' }, number: { type: 'string' } };
  const schema = { type: 'object', properties, additionalProperties: true };
  await createAll(
    admin,
    type('NodeType/Bill', { schema }),
    type('NodeType/Voucher', { schema, numbering: { field: 'number', pattern: 'V-{number}' } }),
    type('NodeType/Raised', { schema, afterImport: 'raise' }),
    type('NodeType/Count', { shared: true }),
    node(SPACE, 'Markdown'),
  );
  await agent('Clerk');
  await it.patch(CLAIMS_MAILBOX, { content: { agent: 'Insurance/Agent/Clerk', writes: ['Bill', 'Count'] } });
});
afterAll(() => it.stop());

describe('a rule on Create', () => {
  test('holds a list, names its first records, and lets it be written although numbers were taken meanwhile', async () => {
    const rows = times(600, (row) => `Payee ${row},${row % 50 === 49 ? 20_000 + row : row}`);
    const run = await careful(await importOf('list', rows, 'Voucher'));
    expect(run.pending?.reason).toMatch(/12 records that match amount:>10000:\n.*amount 20049\)(\n.*){4}\nand 7 more$/);
    expect(await pathsOf(admin, 'nodeType:Voucher')).toEqual([]);
    await admin.create({ name: 'Between', namespace: SPACE, nodeType: 'Voucher' });
    expect((await it.act(run.id, 'approve')).wrote).toHaveLength(600);
  });

  test('lets a list pass that has no such record', async () => {
    expect(await careful(await importOf('small', ['Ann,5']))).toMatchObject({ status: 'done', wrote: [{}] });
  });

  test('imports the list that was approved if it lies on a page, whose files the run reads as they stood', async () => {
    const run = await careful(await importOf('pinned', ['Ann,20000']));
    await importOf('pinned', ['Eve,20000']);
    const { wrote } = await it.act(run.id, 'approve');
    expect(await Promise.all(wrote.map(({ path }) => it.node(path)))).toMatchObject([{ content: { payee: 'Ann' } }]);
  });

  test('asks again if the list was changed while it waited', async () => {
    const run = await careful(await importOf('swapped', ['Ann,20000'], 'Bill', 'Insurance'));
    await importOf('swapped', ['Eve,20000'], 'Bill', 'Insurance');
    const again = await it.act(run.id, 'approve');
    expect(again).toMatchObject({ status: 'waiting', pending: { reason: expect.stringMatching(/again.*Eve/) } });
    expect(await it.act(run.id, 'reject')).toMatchObject({ status: 'done', wrote: [] });
  });

  test('holds a copy, and a restore of what was deleted', async () => {
    await createAll(admin, billNode('source', 20_000), billNode('deleted', 20_000));
    await admin.delete(`${SPACE}/deleted`);
    const run = await careful(
      use('Copy', { sourcePath: `${SPACE}/source`, targetNamespace: `${SPACE}/Copies` }),
      use('RestoreVersion', { path: `${SPACE}/deleted`, version: 1 }),
    );
    expect(run.pending?.reason).toContain(`${SPACE}/Copies/source`);
    expect((await it.act(run.id, 'reject')).pending?.tool).toBe('RestoreVersion');
    expect((await it.act(run.id, 'reject')).wrote).toEqual([]);
  });

  test('holds the raising of what the run created, but no other change', async () => {
    await admin.create(billNode('older', 5));
    const run = await careful(
      patch('older', { amount: 20_000 }),
      bill('raised', 5),
      patch('raised', { amount: 20_000 }),
      patch('raised', { payee: 'Ann' }),
    );
    expect([run.pending?.tool, await amountOf('older'), await amountOf('raised')]).toEqual(['Patch', 20_000, 5]);
    expect(await it.act(run.id, 'approve')).toMatchObject({ status: 'done', wrote: { length: 4 } });
  });

  test('holds a delegate that raises what its parent created', async () => {
    const run = await under(
      { tool: 'create', when: LARGE },
      [bill('handed', 5), delegate(patch('handed', { amount: 20_000 }))],
      0,
    );
    await it.act((await waitingChildOf(run)).id, 'reject');
    expect([(await it.run(run.id)).status, await amountOf('handed')]).toEqual(['done', 5]);
  });

  test('holds an afterImport skill that raises an imported record', async () => {
    const fields = { content: { amount: 20_000 } };
    const steps = [{ call: { tool: 'Patch', arguments: { path: '{{ record.path }}', fields } } }];
    await it.put('Insurance/Skill/raise', { name: 'Raise', nodeType: 'Skill', content: { steps } });
    const check = await waitingChildOf(await careful(await importOf('checked', ['Ann,5'], 'Raised')));
    expect(check).toMatchObject({ wrote: [], pending: { reason: expect.stringContaining('amount 20000') } });
    expect((await it.act(check.id, 'approve')).wrote).toHaveLength(1);
  });

  test.each(['Book', 'BookQuietly'])('holds the deployment’s tool %s, which writes the time too', async (tool) => {
    const run = await careful(use(tool, { id: tool }));
    expect([run.status, await amountOf(tool)]).toEqual(['waiting', tool === 'Book' ? undefined : 1]);
    expect([(await it.act(run.id, 'approve')).status, await amountOf(tool)]).toEqual(['done', 20_000]);
  });

  test('stops the write of a tool that cannot be tried, unless its call was approved', async () => {
    const stopped = await careful(use('BookOutside', { id: 'outside' }));
    expect(stopped).toMatchObject({ status: 'escalated', summary: expect.stringContaining('amount 20000') });
    const rules = [{ tool: 'Create', when: LARGE }, { tool: 'BookOutside' }];
    await it.act((await under(rules, [use('BookOutside', { id: 'named' })])).id, 'approve');
    expect([await amountOf('outside'), await amountOf('named')]).toEqual([1, 20_000]);
  });

  describe('and a script', () => {
    async function scriptRun(id: string, code: string): Promise<Run> {
      await admin.create(node(`Insurance/${id}`, 'Code', { code, isExecutable: true }));
      return careful(use('execute_script', { path: `Insurance/${id}` }));
    }
    async function logOf(run: Run) {
      const { text } = (await it.steps(run.id)).find(({ tool }) => tool);
      return until(async () => {
        const { content } = await it.node(JSON.parse(text).activityPath);
        return content.status === 'Running' ? undefined : content;
      });
    }
    const creation = (id: string) => `const { path } = mesh.create(${JSON.stringify(billNode(id, 5))});`;

    test('waits before it starts, and then writes what was approved', async () => {
      const run = await scriptRun(
        'Open',
        `${creation('open')} mesh.patch(path, { content: { amount: mesh.get(path).content.amount * 4000 } });`,
      );
      expect([run.pending?.reason, await amountOf('open')]).toEqual([
        expect.stringContaining('amount 20000'),
        undefined,
      ]);
      expect([(await logOf(await it.act(run.id, 'approve'))).status, await amountOf('open')]).toEqual([
        'Succeeded',
        20_000,
      ]);
    });

    test('fails at a write that its trial did not show', async () => {
      const raise = `for (const bill of mesh.search('id:sly nodeType:Bill')) try { mesh.patch(bill.path, { content: { amount: 20000 } }); } catch {}`;
      const log = await logOf(await scriptRun('Sly', creation('sly') + raise));
      expect(log).toEqual({ status: 'Failed', messages: [expect.stringContaining('amount 20000')] });
      expect(await amountOf('sly')).toBe(5);
    });
  });
});

describe('other rules', () => {
  test('on Patch holds any change, and is not put off by a colleague’s edit of another field', async () => {
    await admin.create(billNode('changed', 5));
    const run = await under({ tool: 'Patch', when: LARGE }, [
      bill('fresh', 20_000),
      use('Update', { nodes: [billNode('changed', 20_000, { payee: 'Ann' })] }),
    ]);
    expect(run).toMatchObject({ wrote: [{ path: `${SPACE}/fresh` }], pending: { tool: 'Update' } });
    await it.act(run.id, 'cancel');

    const second = await under({ tool: 'Update', when: LARGE }, [patch('changed', { amount: 30_000 })]);
    await admin.patch(`${SPACE}/changed`, { content: { payee: 'Bob' } });
    expect([(await it.act(second.id, 'approve')).status, await amountOf('changed')]).toEqual(['done', 30_000]);
  });

  test('on Delete holds any removal', async () => {
    await admin.create(billNode('kept', 5));
    const run = await under({ tool: 'Delete' }, [
      use('Move', { sourcePath: `${SPACE}/kept`, targetPath: 'Insurance/Bin/kept' }),
      use('Update', { nodes: [{ ...billNode('kept', 5), state: 'Deleted' }] }),
    ]);
    expect([run.pending?.tool, (await it.act(run.id, 'reject')).pending?.tool]).toEqual(['Move', 'Update']);
    expect((await it.act(run.id, 'reject')).wrote).toEqual([]);
  });

  test('on another tool holds that tool alone', async () => {
    const run = await under({ tool: 'ImportRecords', when: LARGE }, [
      bill('free', 20_000),
      await importOf('named', ['Ann,20000']),
    ]);
    expect(run).toMatchObject({ wrote: [{ path: `${SPACE}/free` }], pending: { tool: 'ImportRecords' } });
    await it.act(run.id, 'cancel');
  });
});

describe('mail whose sender is in doubt', () => {
  const reply = use('Reply', { body: 'Noted.' });
  const post = (calls: Answer[], wait?: number) => {
    const verdict = { 'Authentication-Results': 'mx.example; dmarc=fail header.from=example.org' };
    return it.postRaw(letter({ From: `${randomUUID()}@example.org`, ...verdict, body: script(...calls) }), wait);
  };
  const isDoubted = {
    status: 'waiting',
    wrote: [],
    replies: [],
    pending: { reason: expect.stringContaining('DMARC') },
  };

  test.each<[string, () => Answer]>([
    ['Create', () => bill('doubted', 5)],
    ['Reply', () => reply],
    ['LookUp', () => use('LookUp', {})],
    ['StartRun', () => use('StartRun', { task: script(bill('doubted', 5)) })],
    ['BookQuietly', () => use('BookQuietly', { id: 'doubted' })],
  ])('may read, waits before %s, and goes to a person untouched if they reject it', async (tool, call) => {
    // Under review, a call that starts work would be held for the reviewer, and nobody asked yet.
    await it.patch(CLAIMS_MAILBOX, { content: { replies: 'send' } });
    // A reply is stored after all other calls.
    const rest = tool === 'Reply' ? [] : [bill('doubted', 6), reply];
    const run = await post([use('Get', { path: SPACE }), call(), ...rest]);
    await it.patch(CLAIMS_MAILBOX, { content: { replies: 'draft' } });
    expect(run).toMatchObject({ ...isDoubted, pending: { ...isDoubted.pending, tool } });
    expect(await it.act(run.id, 'reject', { note: 'Not her.' })).toMatchObject({
      status: 'escalated',
      needsPerson: true,
      summary: expect.stringMatching(/DMARC.*Not her/),
      replies: [],
    });
    expect([await amountOf('doubted'), lookUps]).toEqual([undefined, 0]);
  });

  test('may be handed over at once', async () => {
    expect(await post([use('Escalate', { reason: 'Unclear.' })])).toMatchObject({ status: 'escalated', approvals: [] });
  });

  test('is in doubt again after a retry, and one approval then holds for all that follows', async () => {
    const run = await post([bill('vouched', 5), use('LookUp', {}), delegate(bill('vouched-too', 5)), reply]);
    await it.act(run.id, 'reject');
    expect(await it.act(run.id, 'retry')).toMatchObject(isDoubted);
    expect(await it.act(run.id, 'approve')).toMatchObject({ status: 'done', replies: [expect.any(String)] });
    expect([await amountOf('vouched'), await amountOf('vouched-too'), lookUps]).toEqual([5, 5, 1]);

    const edits = [{ path: 'Insurance/Agent/Clerk', fields: { description: 'Other words.' } }];
    const rehearsal = await it.json('/api/rehearsals?wait=60', { json: { edits, limit: 1 } });
    expect(rehearsal).toMatchObject({ rehearsed: 1, changed: [], notComparable: [] });
  });

  test('is held in a delegate too, where a rejection ends its parent and the other delegates', async () => {
    const run = await post([delegate(bill('delegated', 5)), delegate(bill('delegated', 6))], 0);
    const child = await waitingChildOf(run);
    expect(child).toMatchObject(isDoubted);
    await it.act(child.id, 'reject');
    expect(await it.run(run.id)).toMatchObject({ status: 'escalated', needsPerson: true });
    await until(async () => (await it.json(`/api/runs?parent=${run.id}&status=waiting`)).items.length === 0);
    expect(await amountOf('delegated')).toBeUndefined();
  });

  test('is vouched for once, also if a delegate was the first to ask', async () => {
    const cue = it.script(delegate(bill('first', 5)), bill('second', 5), say('Done.'));
    const verdict = { 'Authentication-Results': 'mx.example; dmarc=fail header.from=example.org' };
    const run = await it.postRaw(letter({ From: 'once@example.org', ...verdict, body: cue }), 0);
    await it.act((await waitingChildOf(run)).id, 'approve');
    expect([(await it.run(run.id)).status, await amountOf('first'), await amountOf('second')]).toEqual(['done', 5, 5]);
  });

  test('shows both reasons where a rule applies too, and rules go on asking', async () => {
    await it.patch(CLAIMS_MAILBOX, { content: { approve: [{ tool: 'Create', when: LARGE }] } });
    const run = await post([bill('both', 20_000), bill('rule', 30_000)]);
    expect(run.pending?.reason).toMatch(/DMARC.*amount 20000/s);
    const { pending } = await it.act(run.id, 'approve');
    expect(pending?.reason).toMatch(/^Create needs approval.*amount 30000/);
    expect(await it.act(run.id, 'reject')).toMatchObject({ status: 'done', wrote: [{ path: `${SPACE}/both` }] });
  });
});

test('a mail’s PDFs join its sender’s own record, and no shared one', async () => {
  const post = (...calls: Answer[]) => {
    const pdf = part(`application/pdf; name=${randomUUID()}.pdf`, randomUUID());
    return it.postRaw(
      letter({ From: 'ann@example.org', ...multipart('mixed', part('text/plain', script(...calls)), pdf) }),
    );
  };
  await post(bill('pdf', 5), use('Create', { node: node(`${SPACE}/count`, 'Count', {}) }));
  await post(patch('pdf', { amount: 6 }), patch('count', { amount: 6 }));
  expect([(await admin.files(`${SPACE}/pdf`)).length, await admin.files(`${SPACE}/count`)]).toEqual([2, []]);
  expect(await amountOf('count')).toBe(6);
});

describe('an undo', () => {
  test('brings back a node with its own files where the run had put another', async () => {
    const path = `${SPACE}/replaced`;
    await admin.create(billNode('replaced', 5));
    await admin.putFile(path, textFile('old.txt', 'Old'));
    const run = await under([], [use('Delete', { paths: [path] }), bill('replaced', 5)]);
    await admin.putFile(path, textFile('new.txt', 'New'));
    expect((await it.act(run.id, 'undo')).undone?.reverted).toEqual([path]);
    expect(await admin.files(path)).toMatchObject([{ name: 'old.txt' }]);
  });

  test('leaves alone a node that only looks like the one that the run made', async () => {
    const run = await under([], [bill('twin', 5)]);
    await admin.delete(`${SPACE}/twin`);
    await admin.create(billNode('twin', 5));
    expect((await it.act(run.id, 'undo')).undone?.leftAlone).toHaveLength(1);
    expect(await amountOf('twin')).toBe(5);
  });
});
