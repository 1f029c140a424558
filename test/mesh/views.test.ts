import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { isRefusal } from '../../src/common/errors.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Change, Mesh, View } from '../../src/mesh/mesh.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, fileText, grant, node, page, pathsOf, refusal, textFile, times, type } from './fixtures.js';

let mesh: TestMesh;
let admin: Mesh;
let views = 0;

const viewOfNow = (): View => ({ id: `view-${++views}`, asOf: mesh.store.now() });
const inView = (view: View) => mesh.store.as(ADMIN, { view });
const ticket = (content: object = {}) => ({ namespace: 'V/Tickets', name: 't', nodeType: 'Ticket', content });
const textOf = async (from: Mesh, path: string) => (await from.get<{ content: string }>(path))?.content?.content;

async function liveState(): Promise<unknown> {
  const names = ['nodes', 'versions', 'counters', 'operations', 'files', 'meta'];
  return Promise.all(names.map((name) => mesh.db.collection(name).find().toArray()));
}

beforeAll(async () => {
  mesh = await openTestMesh();
  admin = mesh.admin;
  const numbering = { field: 'ref', pattern: 'T-{number}' };
  await createAll(admin, type('NodeType/Ticket', { numbering, unique: ['ref', 'code'] }), type('NodeType/Record'));
});
afterAll(() => mesh.close());

describe('a view', () => {
  it('shows nodes, history and files as they stood', async () => {
    await createAll(admin, page('S/Kept', 'old'), page('S/Changed', 'old'), page('S/Deleted', 'old'));
    await admin.putFile('S/Deleted', textFile('a', 'old'));
    const view = inView(viewOfNow());
    await admin.patch('S/Changed', { content: { content: 'new' } });
    await admin.putFile('S/Deleted', textFile('a', 'new'));
    await admin.delete('S/Deleted');
    await admin.create(page('S/Created', 'old'));

    expect(await pathsOf(view, 'namespace:S content.content:old')).toEqual(['S/Changed', 'S/Deleted', 'S/Kept']);
    expect(await view.branches('S')).toEqual(['Changed', 'Deleted', 'Kept']);
    expect([await textOf(view, 'S/Changed'), await view.get('S/Created')]).toEqual(['old', undefined]);
    expect(await view.versions('S/Changed')).toHaveLength(1);
    expect(await fileText(view, 'S/Deleted', 'a')).toBe('old');
  });

  it('keeps writes aside where another process finds them, until it is dropped', async () => {
    await createAll(admin, page('W/Page', 'live'), page('W/Old'));
    await admin.putFile('W/Old', textFile('a', 'moved'));
    const view = viewOfNow();
    const before = await liveState();
    const work = async (session: Mesh) => [
      await session.patch('W/Page', { content: { content: 'aside' } }),
      await session.create(ticket()),
      await session.move('W/Old', 'W/New'),
      await session.putFile('W/New', textFile('b', 'added')),
    ];
    const first = await work(mesh.store.as(ADMIN, { view, operationKey: 'step' }));

    const elsewhere = await openMesh({ db: mesh.db });
    expect(await work(elsewhere.as(ADMIN, { view, operationKey: 'step' }))).toEqual(first);
    const there = elsewhere.as(ADMIN, { view });
    expect(await pathsOf(there, 'namespace:W')).toEqual(['W/New', 'W/Page']);
    expect([await fileText(there, 'W/New', 'a'), await fileText(there, 'W/New', 'b')]).toEqual(['moved', 'added']);
    expect(await liveState()).toEqual(before);
    await mesh.store.dropView(view.id);
    expect(await textOf(there, 'W/Page')).toBe('live');
  });

  it('numbers and keeps values unique by its own state, and can repeat a run’s numbers', async () => {
    await admin.create(ticket({ code: 'early' }));
    const view = viewOfNow();
    await admin.create(ticket());
    const original = await mesh.store.as(ADMIN, { runId: 'run' }).create(ticket({ code: 'late' }));
    const again = inView({ ...view, repeats: 'run' });
    await refusal(again.create(ticket({ code: 'EARLY' })), 'already_exists');
    expect((await again.create(ticket({ code: 'late' }))).path).toBe(original.path);
    await refusal(again.create(ticket({ code: 'late' })), 'already_exists');
    const more = await Promise.all(times(5, () => again.create(ticket())));
    expect(new Set([original, ...more].map(({ id }) => id)).size).toBe(6);
  });

  it('lays drafts once: patches, whole nodes, types and nodes younger than itself', async () => {
    await admin.create(page('D/Rule', 'old'));
    const view = viewOfNow();
    await admin.create(page('D/Young', 'today'));
    const edits = [
      { path: 'D/Rule', fields: { content: { content: 'draft' } } },
      { path: 'D/new_one', fields: { name: 'New', nodeType: 'D/Kind', content: { size: 1 } } },
      {
        path: 'D/Kind',
        fields: { name: 'Kind', nodeType: 'NodeType', content: { schema: { properties: { size: {} } } } },
      },
      { path: 'D/Young', fields: { name: 'Drafted' } },
    ];
    await mesh.store.openView(view, edits, ADMIN);
    await inView(view).patch('D/Rule', { content: { content: 'worked on' } });
    await mesh.store.openView(view, edits, ADMIN);

    expect(await inView(view).get('D/Rule')).toMatchObject({ version: 3, content: { content: 'worked on' } });
    expect(await inView(view).get('D/Young')).toMatchObject({ name: 'Drafted', content: { content: 'today' } });
    await refusal(inView(view).patch('D/new_one', { content: { sise: 2 } }), 'schema_mismatch');
    await refusal(
      mesh.store.openView(viewOfNow(), [{ path: 'D/Rule', fields: { content: { x: 1 } } }], ADMIN),
      'schema_mismatch',
    );
    await refusal(mesh.store.openView(viewOfNow(), edits, { userId: 'nobody' }), 'forbidden');
  });

  it('has the types of then and the rights of today', async () => {
    await createAll(admin, type('G/Kind'), grant('G', 'gil', 'Editor'));
    const gil = mesh.store.as({ userId: 'gil' }, { view: viewOfNow() });
    await admin.patch('G/Kind', { content: { schema: { required: ['a'] } } });
    await gil.create(node('G/One', 'G/Kind'));
    await admin.delete('G/_Access');
    expect(await gil.get('G/One')).toBeUndefined();
  });

  it('gives, page by page, what the live mesh gave at its moment', async () => {
    const path = fc.constantFrom('a', 'a/b', 'a/b/c', 'a-b', 'd').map((rest) => `F/${rest}`);
    const step = fc.tuple(fc.constantFrom('load', 'load', 'delete', 'move'), path, path, fc.nat(3));
    const read = async (from: Mesh) => {
      const first = await from.search('path:F scope:subtree sort:size', { limit: 2 });
      const rest = first.next && (await from.search('path:F scope:subtree sort:size', { cursor: first.next }));
      return [
        first,
        rest,
        await from.search('path:F scope:nextLevel'),
        await from.branches('F'),
        await from.get('F/a/b'),
      ];
    };
    const moments: [View, unknown][] = [];
    for (const [action, one, other, size] of fc.sample(step, { seed: 7, numRuns: 30 })) {
      const work =
        action === 'load'
          ? admin.load([node(one, 'Record', { size })])
          : action === 'move'
            ? admin.move(one, other)
            : admin.delete(one);
      await work.catch((error: unknown) => expect(isRefusal(error)).toBe(true));
      moments.push([viewOfNow(), await read(admin)]);
    }
    for (const [view, expected] of moments) expect(await read(inView(view))).toEqual(expected);
  });
});

describe('rules as of a moment', () => {
  it('hold types and pages still while records and rights move on', async () => {
    await createAll(
      admin,
      type('R/Kind'),
      page('R/Edited', 'old'),
      page('R/Removed'),
      node('R/Data', 'Record', { n: 1 }),
    );
    const run = mesh.store.as({ userId: 'ray' }, { rulesAsOf: mesh.store.now(), runId: 'pinned' });
    await createAll(admin, page('R/Added'), grant('R', 'ray', 'Editor'));
    await admin.patch('R/Kind', { content: { schema: { required: ['a'] } } });
    await admin.patch('R/Edited', { content: { content: 'new' } });
    await admin.patch('R/Data', { content: { n: 2 } });
    await admin.delete('R/Removed');

    expect(await pathsOf(run, 'namespace:R nodeType:Markdown')).toEqual(['R/Edited', 'R/Removed']);
    expect([await textOf(run, 'R/Edited'), await run.get('R/Added')]).toEqual(['old', undefined]);
    expect((await run.get('R/Data'))?.content).toEqual({ n: 2 });
    await run.create(node('R/One', 'R/Kind'));
    await run.patch('R/Edited', { name: 'By the run' });
    expect(await run.get('R/Edited')).toMatchObject({ name: 'By the run', content: { content: 'new' } });
  });
});

describe('a dry run', () => {
  it('checks and reports writes, and stores nothing', async () => {
    await createAll(admin, page('Y/Page'), page('Y/Page/Child'));
    const before = await liveState();
    const heard: Change[] = [];
    const dry = mesh.store.as(ADMIN, { dryRun: true, operationKey: 'dry', onWrite: (change) => heard.push(change) });
    await dry.create(ticket());
    await dry.patch('Y/Page', { name: 'New' });
    await dry.delete('Y/Page');
    expect(await dry.putFile('Y/Page', textFile('a', 'abc'))).toMatchObject({ size: 3 });
    await refusal(dry.create(page('Y/Page')), 'already_exists');
    expect(heard.map(({ operation }) => operation)).toEqual(['create', 'update', 'delete', 'delete']);
    expect(await liveState()).toEqual(before);
  });
});
