import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ADMIN, type Caller } from '../../src/mesh/caller.js';
import type { Mesh, View } from '../../src/mesh/mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, fileText, node, page, pathsOf, refusal, textFile, type } from './fixtures.js';

const SENDER: Caller = { userId: 'S/Inbox', confinement: { space: 'S', sender: 'a@example.com', writes: ['Item'] } };

let mesh: TestMesh;
let moments: Pick<View, 'asOf' | 'rulesAsOf'>;

const inView = (id: string, caller = ADMIN): Mesh => mesh.store.as(caller, { view: { id, ...moments } });
const textOf = async (from: Mesh, path: string) => (await from.get<{ content: string }>(path))?.content?.content;
const withFields = (...names: string[]) => ({
  schema: { properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) },
});

beforeAll(async () => {
  mesh = await openTestMesh({
    builtInTypes: [
      { id: 'Habit', content: {}, isRule: true, isResident: true },
      { id: 'Server', content: {}, isResident: true },
    ],
  });
  const { admin, store } = mesh;
  const write = async (content: string, ...paths: string[]): Promise<void> => {
    for (const path of paths) await admin.patch(path, { content: { content } });
    for (const path of ['S/Kept', 'S/item']) await admin.putFile(path, textFile('a', content));
  };
  await createAll(admin, type('NodeType/Item', withFields('content')));
  await createAll(admin, ...['Kept', 'Changed', 'Gone', 'Replaced', 'GoneLater'].map((id) => page(`S/${id}`, 'then')));
  await createAll(admin, node('S/item', 'Item'), node('R/habit', 'Habit'), node('R/server', 'Server'));
  await write('then', 'S/item', 'R/habit', 'R/server');
  const asOf = store.now();

  await write('today', 'S/Changed', 'S/item', 'R/habit', 'R/server');
  await admin.patch('NodeType/Item', { content: withFields('added') });
  for (const path of ['S/Gone', 'S/Replaced']) await admin.delete(path);
  await createAll(admin, page('S/New', 'today'), node('S/Replaced', 'Item'), node('S/young', 'Item'));
  moments = { asOf, rulesAsOf: store.now() };

  await write('later', 'S/Changed', 'S/New', 'S/item');
  await admin.patch('NodeType/Item', { content: withFields('later') });
  await admin.delete('S/GoneLater');
  await admin.create(page('S/Later', 'later'));
});
afterAll(() => mesh.close());

describe('a view with rules of another moment', () => {
  it.each([ADMIN, SENDER])('shows $userId old records and newer rules, by every kind of read', async (caller) => {
    const view = inView('reads', caller);
    const texts = { Changed: 'today', GoneLater: 'then', item: 'then', Kept: 'then', New: 'today' };
    for (const [id, text] of Object.entries(texts)) expect([id, await textOf(view, `S/${id}`)]).toEqual([id, text]);
    for (const id of ['Gone', 'Replaced', 'young', 'Later']) expect(await view.get(`S/${id}`)).toBeUndefined();
    expect(await view.branches('S')).toEqual(Object.keys(texts));
    expect(await pathsOf(view, 'namespace:S content.content:today')).toEqual(['S/Changed', 'S/New']);
    expect((await view.search('namespace:S')).items).toHaveLength(5);
  });

  it('ends history and files at the moment of their node', async () => {
    const view = inView('history');
    expect((await view.versions('S/Changed')).map(({ version }) => version)).toEqual([2, 1]);
    expect((await view.versions('S/item')).map(({ version }) => version)).toEqual([2, 1]);
    expect([await fileText(view, 'S/Kept', 'a'), await fileText(view, 'S/item', 'a')]).toEqual(['today', 'then']);
    expect((await view.create(page('S/Gone'))).version).toBe(3);
  });

  it('tells rules from other nodes that are kept in memory', async () => {
    const view = inView('residents');
    expect(await pathsOf(view, 'nodeType:Habit content.content:today')).toEqual(['R/habit']);
    expect(await pathsOf(view, 'nodeType:Server content.content:then')).toEqual(['R/server']);
  });

  it('can have older rules than records', async () => {
    const view = mesh.store.as(ADMIN, { view: { id: 'older', asOf: mesh.store.now(), rulesAsOf: moments.asOf } });
    expect([await textOf(view, 'S/Gone'), await textOf(view, 'S/item')]).toEqual(['then', 'later']);
    expect(await pathsOf(view, 'nodeType:Habit content.content:then')).toEqual(['R/habit']);
  });

  it('holds writes to the types of that moment', async () => {
    const view = inView('types');
    const { after } = await view.patch('S/item', { content: { added: 'x' } });
    expect(after?.content).toEqual({ content: 'then', added: 'x' });
    await refusal(view.patch('S/item', { content: { later: 'x' } }), 'schema_mismatch');
  });

  it('lays drafts on those rules', async () => {
    const edits = ['S/Changed', 'S/New'].map((path) => ({ path, fields: { name: 'Draft' } }));
    await mesh.store.openView({ id: 'drafts', ...moments }, edits, ADMIN);
    expect(await pathsOf(inView('drafts'), 'name:Draft content.content:today')).toEqual(['S/Changed', 'S/New']);
  });
});
