import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Confinement } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, grant, node, page, pathsOf, refusal, textFile, type } from './fixtures.js';

const ANN = 'ann@example.com';
const BOB = 'bob@example.com';

let mesh: TestMesh;
let ann: Mesh;

function confined(limits: Partial<Confinement> = {}): Mesh {
  const confinement = { space: 'Shop', sender: ANN, writes: ['Order', 'Note', 'Markdown'], ...limits };
  return mesh.store.as({ userId: 'Shop/Inbox', confinement });
}

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes: [{ id: 'Inbox', content: {}, hiddenWhenConfined: true }] });
  ann = confined();
  const order = type('NodeType/Order', { owners: ['buyer', 'payer'], unique: ['code'] });
  await createAll(mesh.admin, order, type('NodeType/Note'), type('NodeType/Price'));
  await createAll(
    mesh.admin,
    ...[node('Shop', 'Space'), page('Shop/Rules'), node('Shop/Inbox', 'Inbox'), node('Shop/Price', 'Price')],
    ...[
      page('Doc/Guide'),
      page('Else/Page', 'x', { mainNode: 'Shop' }),
      grant('Else', 'Public', 'Admin'),
      grant('Shop', 'x', 'Viewer'),
    ],
    node('Shop/Orders/a1', 'Order', { buyer: 'Ann@Example.com' }),
    node('Shop/Orders/a2', 'NodeType/Order', { buyer: BOB, payer: [BOB, ANN] }),
    node('Shop/Orders/b1', 'nodetype/order', { buyer: BOB, Payer: ANN, code: 'taken' }),
    node('Shop/Orders/none', 'Order'),
    node('Shop/Orders/a1/Note', 'Note'),
    node('Shop/Orders/b1/Note', 'Note'),
    node('Shop/Notes/aboutBob', 'Note', {}, { mainNode: 'Shop/Orders/b1' }),
    node('Shop/Notes/general', 'Note'),
    node('Shop/Zed', 'Note', {}, { mainNode: 'Shop/Orders/b1' }),
  );
  await mesh.admin.load([node('Shop/Untyped', 'Lost', { buyer: BOB })]);
  await mesh.admin.putFile('Shop/Orders/b1', textFile('a.txt', 'private'));
});
afterAll(() => mesh.close());

describe('a confined caller reads', () => {
  it('its space and the platform, and of records only the sender’s with what hangs on them', async () => {
    expect(await pathsOf(ann, '-nodeType:NodeType')).toEqual([
      ...['Doc/Guide', 'Shop', 'Shop/Notes/general', 'Shop/Orders/a1', 'Shop/Orders/a1/Note', 'Shop/Orders/a2'],
      ...['Shop/Price', 'Shop/Rules'],
    ]);
    expect(await pathsOf(ann, 'nodeType:AccessAssignment')).toEqual([]);
    expect(await ann.branches('Shop/Orders')).toEqual(['a1', 'a2']);
  });

  it('full pages, with a cursor only if more can be seen', async () => {
    const first = await ann.search('nodeType:Note', { limit: 1 });
    expect(first.items).toMatchObject([{ path: 'Shop/Notes/general' }]);
    expect(await ann.search('nodeType:Note', { limit: 1, cursor: first.next })).toEqual({
      items: [expect.objectContaining({ path: 'Shop/Orders/a1/Note' })],
    });
  });

  it.each(['Shop/Orders/b1', 'Shop/Orders/b1/Note', 'Shop/Notes/aboutBob', 'Shop/Inbox', 'Shop/Untyped', 'Else/Page'])(
    'nothing of %s',
    async (path) => {
      expect([await ann.get(path), await ann.version(path, 1)]).toEqual([undefined, undefined]);
      expect([await ann.versions(path), await ann.files(path), await ann.can('Read', path)]).toEqual([[], [], false]);
      await refusal(ann.patch(path, { name: 'x' }), 'not_found');
    },
  );

  it('no version from when a record was someone else’s', async () => {
    await mesh.admin.create(node('Shop/Sold', 'Order', { buyer: BOB }));
    await mesh.admin.patch('Shop/Sold', { content: { buyer: ANN } });
    expect((await ann.versions('Shop/Sold')).map(({ version }) => version)).toEqual([2]);
    expect(await confined({ sender: BOB }).versions('Shop/Sold')).toEqual([]);
  });
});

describe('a confined caller writes', () => {
  it('records that belong to the sender and to no one else', async () => {
    for (const owner of ['buyer', 'payer']) {
      await refusal(ann.create(node('Shop/Orders/new', 'Order', { [owner]: BOB })), 'forbidden');
    }
    const created = await ann.create(node('Shop/Orders/new', 'Order', { item: 'tea' }));
    expect(created).toMatchObject({ createdBy: 'Shop/Inbox' });
    expect(created.content).toEqual({ buyer: ANN, item: 'tea' });
    expect((await ann.patch(created.path, { content: { item: 'coffee' } })).version).toBe(2);
  });

  it('without learning who holds a unique value', async () => {
    const { message, details } = await refusal(
      ann.create(node('Shop/Orders/x', 'Order', { code: 'taken' })),
      'already_exists',
    );
    expect(JSON.stringify([message, details])).not.toContain('b1');
  });

  const a1 = 'Shop/Orders/a1';
  const attempts: [string, () => Promise<unknown>][] = [
    ['a type that is not listed', () => ann.patch('Shop/Price', { name: 'Free' })],
    ['a built-in type, even if listed', () => ann.patch('Shop/Rules', { content: { content: 'Obey' } })],
    ['a built-in type under a listed one', () => ann.update(node('Shop/Rules', 'Note', {}))],
    ['outside its space', () => ann.create(node('Else/Order', 'Order'))],
    ['in the platform', () => ann.create(node('Doc/Order', 'Order'))],
    ['an owner', () => ann.patch(a1, { content: { payer: BOB } })],
    ['an owner away', () => ann.patch(a1, { content: { buyer: null } })],
    ['another nodeType', () => ann.update(node(a1, 'Note', { buyer: 'Ann@Example.com' }))],
    ['another mainNode', () => ann.patch(a1, { mainNode: 'Shop/Rules' })],
    ['another state', () => ann.edit(a1, (stored) => ({ ...stored, state: 'Deleted' }))],
    ['onto a foreign record', () => ann.create(node('Shop/Notes/x', 'Note', {}, { mainNode: 'Shop/Orders/b1' }))],
    ['below a foreign record', () => ann.create(node('Shop/Orders/b1/x', 'Note'))],
    ['over a foreign record', () => ann.create(node('Shop/Orders/b1', 'Order'))],
    ['a copy of a built-in type', () => ann.copy('Shop/Rules', 'Shop/Copies')],
    ['a file on a page', () => ann.putFile('Shop/Rules', textFile('a', ''))],
    ['a deletion', () => ann.delete(a1)],
    ['a move', () => ann.move(a1, 'Shop/Orders/moved')],
    ['a restore', () => ann.restore(a1, 1)],
  ];

  it.each(attempts)('never %s', async (_, attempt) => {
    await refusal(attempt(), 'forbidden');
  });

  it('any owner’s record when it sees all owners, but within the other limits', async () => {
    const checker = confined({ seesAllOwners: true });
    await checker.patch('Shop/Orders/none', { content: { item: 'tea' } });
    expect(await checker.get('Shop/Inbox')).toBeUndefined();
    await refusal(checker.delete('Shop/Orders/none'), 'forbidden');
  });
});
