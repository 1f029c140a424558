import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ADMIN } from '../../src/mesh/caller.js';
import { fileOf } from '../../src/mesh/folder/file-form.js';
import type { Mesh, MeshStore, SessionOptions } from '../../src/mesh/mesh.js';
import type { MeshNode, NodeRead } from '../../src/mesh/node.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { matchesNode, parseQuery, project } from '../../src/mesh/query/index.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, node, pathsOf, refusal, times, type } from './fixtures.js';

const builtInTypes = [{ id: 'Habit', content: {}, isResident: true }];

let mesh: TestMesh;
let store: MeshStore;
let admin: Mesh;

const run = (uncheckedBy: string, options: SessionOptions = {}) => store.as(ADMIN, { uncheckedBy, ...options });
const note = (path: string, content: object = {}, more: object = {}) => node(path, 'Note', content, more);
const get = async (path: string) => (await admin.get(path)) as MeshNode;

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes });
  ({ store, admin } = mesh);
  await createAll(admin, type('NodeType/Note'));
});
afterAll(() => mesh.close());

describe('the mark of a run that awaits review', () => {
  it('stays through any write until every run is cleared, and is in no version', async () => {
    expect((await run('one').create(note('A/a'))).unchecked).toBe(true);
    await run('two').patch('A/a', { name: 'second' });
    const { before, after } = await admin.patch('A/a', { name: 'by a person' });
    expect([before?.unchecked, after?.unchecked, (await admin.restore('A/a', 1)).unchecked]).toEqual([
      true,
      true,
      true,
    ]);
    expect(await store.uncheckedBy(['a/A', 'A/none'])).toEqual(['one', 'two']);

    await store.clearUnchecked('one');
    const marked = await get('A/a');
    expect(marked.unchecked).toBe(true);
    await store.clearUnchecked('two');
    await store.clearUnchecked('two');
    expect(await get('A/a')).toEqual({ ...marked, unchecked: undefined });
    expect((await admin.versions('A/a')).map((version) => 'unchecked' in version.node)).toEqual(times(4, () => false));
  });

  it('is searched and selected apart from a content field of its name', async () => {
    await run('search').create(note('B/marked', { unchecked: false }));
    await admin.create(note('B/plain', { unchecked: true }));
    const nodes = [await get('B/marked'), await get('B/plain')];
    for (const [term, path] of [
      ['unchecked:true', 'B/marked'],
      ['-unchecked:true', 'B/plain'],
      ['unchecked:false', 'B/plain'],
      ['content.unchecked:true', 'B/plain'],
      ['unchecked:true nodeType:Note marked sort:name', 'B/marked'],
    ] as const) {
      expect(await pathsOf(admin, `namespace:B ${term}`)).toEqual([path]);
      expect(nodes.filter((one) => matchesNode(one, term))).toMatchObject([{ path }]);
    }
    const [found] = (await admin.search('namespace:B unchecked:true')).items;
    expect(project(found!, parseQuery('select:unchecked'))).toEqual({ path: 'B/marked', unchecked: true });
    expect((await refusal(admin.search('unchecked:maybe'), 'invalid_query')).message).toContain('content.unchecked');
  });

  it('is neither set nor removed by input, and is not exported', async () => {
    await run('input').create(note('C/marked'));
    const fetched = await get('C/marked');
    expect((await admin.update({ ...fetched, name: 'edited' })).after?.unchecked).toBe(true);
    expect((await admin.update(note('C/marked', { n: 1 }, { unchecked: false }))).after?.unchecked).toBe(true);
    await admin.load([note('C/marked', { n: 2 }), note('C/loaded', {}, { unchecked: true })]);
    await admin.create(note('C/created', {}, { unchecked: true }));
    await refusal(admin.patch('C/marked', { unchecked: null }), 'invalid_input');
    expect(await pathsOf(admin, 'namespace:C unchecked:true')).toEqual(['C/marked']);
    expect(fileOf(fetched).text).not.toContain('unchecked');
  });

  it('goes with a move, a copy and a return from deletion, and is cleared wherever it went', async () => {
    await createAll(run('travel'), note('D/a'), note('D/gone'), note('D/back'));
    await admin.move('D/a', 'D/moved');
    await admin.copy('D/moved', 'D/copies');
    await admin.delete('D/gone');
    await admin.delete('D/back');
    await admin.restore('D/back', 1);
    await admin.create(note('D/a'));
    const marked = () => pathsOf(admin, 'path:D scope:subtree unchecked:true');
    expect(await marked()).toEqual(['D/back', 'D/copies/moved', 'D/moved']);
    await store.clearUnchecked('travel');
    await admin.restore('D/gone', 1);
    expect(await marked()).toEqual([]);
  });

  it('is told to a session that reads or writes the node, also when it repeats or changes nothing', async () => {
    await run('told').create(note('E/a'));
    const reads: NodeRead[] = [];
    const session = () => store.as(ADMIN, { operationKey: 'told', onRead: (read) => reads.push(read) });
    const first = await session().patch('E/a', { name: 'new' });
    expect(first.before?.unchecked).toBe(true);
    expect(await session().patch('E/a', { name: 'new' })).toEqual(first);
    await session().get('E/a');
    await session().search('namespace:E');
    const same = await store.as(ADMIN, { onRead: (read) => reads.push(read) }).patch('E/a', { name: 'new' });
    expect(same.before?.unchecked).toBe(true);
    expect(reads.filter(({ path }) => path === 'E/a')).toEqual(
      times(3, () => ({ path: 'E/a', version: 2, unchecked: true })),
    );
  });

  it('is not made in a view', async () => {
    const view = run('view', { view: { id: 'view', asOf: store.now() } });
    expect((await view.create(note('F/a'))).unchecked).toBeUndefined();
    expect(await pathsOf(view, 'namespace:F -unchecked:true')).toEqual(['F/a']);
  });

  it('can be added afterwards, also to what another process keeps in memory', async () => {
    await admin.create(node('G/habit', 'Habit'));
    const other = (await openMesh({ db: mesh.db, builtInTypes })).as(ADMIN);
    const marked = () => pathsOf(other, 'nodeType:Habit unchecked:true');
    expect(await marked()).toEqual([]);
    await store.markUnchecked('late', ['g/Habit', 'G/none']);
    expect([await marked(), (await get('G/habit')).version]).toEqual([['G/habit'], 1]);
    await store.clearUnchecked('late');
    expect(await marked()).toEqual([]);
  });

  it('is cleared from more nodes than one batch holds', async () => {
    await run('many').load(times(1100, (index) => note(`H/n${index}`)));
    expect(await store.uncheckedBy(times(1100, (index) => `H/n${index}`))).toEqual(['many']);
    await store.clearUnchecked('many');
    expect(await pathsOf(admin, 'namespace:H unchecked:true')).toEqual([]);
  });
});

describe('a write that was planned before the marks changed', () => {
  /** Does `work` once, after the session's first write is planned and before it is stored. */
  function interruptedBy(work: () => Promise<void>): Mesh {
    let done: Promise<void> | undefined;
    return store.as(ADMIN, { alongside: () => (done ??= work()) });
  }

  const writes: [string, (session: Mesh, top: string) => Promise<unknown>, string][] = [
    ['patch', (session, top) => session.patch(`${top}/a`, { name: 'new' }), 'a'],
    ['load', (session, top) => session.load([note(`${top}/a`, { n: 1 }), note(`${top}/other`)]), 'a'],
    ['move', (session, top) => session.move(`${top}/a`, `${top}/b`), 'b'],
    ['copy', (session, top) => session.copy(`${top}/a`, `${top}/to`), 'to/a'],
    ['restore', (session, top) => admin.delete(`${top}/a`).then(() => session.restore(`${top}/a`, 1)), 'a'],
  ];

  it.each(writes)('brings no cleared mark back: %s', async (name, write, result) => {
    const top = `Cleared/${name}`;
    await run(top).create(note(`${top}/a`));
    await store.markUnchecked('stays', [`${top}/a`]);
    await write(
      interruptedBy(() => store.clearUnchecked(top)),
      top,
    );
    expect(await store.uncheckedBy([`${top}/${result}`])).toEqual(['stays']);
  });

  it.each(writes.slice(0, 3))('loses no new mark: %s', async (name, write, result) => {
    const top = `Marked/${name}`;
    await admin.create(note(`${top}/a`));
    await write(
      interruptedBy(() => store.markUnchecked(top, [`${top}/a`])),
      top,
    );
    expect(await store.uncheckedBy([`${top}/${result}`])).toEqual([top]);
  });
});
