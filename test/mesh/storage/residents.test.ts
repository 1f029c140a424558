import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ADMIN } from '../../../src/mesh/caller.js';
import type { Mesh } from '../../../src/mesh/mesh.js';
import { openMesh } from '../../../src/mesh/open-mesh.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';

const builtInTypes = [{ id: 'Rule', content: {}, isRule: true, isResident: true }];

let here: TestMesh;
let elsewhere: Mesh;

beforeAll(async () => {
  here = await openTestMesh({ builtInTypes });
  elsewhere = (await openMesh({ db: here.db, builtInTypes })).as(ADMIN);
});
afterAll(() => here.close());

const rule = (namespace: string, id: string) => ({ id, namespace, name: id, nodeType: 'Rule' });
const namesIn = async (namespace: string, mesh = here.admin) =>
  (await mesh.search(`namespace:${namespace} nodeType:Rule`)).items.map(({ name }) => name);

test('a search for resident nodes sees every write of another process at once', async () => {
  expect(await namesIn('Seen')).toEqual([]);
  await elsewhere.create(rule('Seen', 'first'));
  expect(await namesIn('Seen')).toEqual(['first']);
  await elsewhere.patch('Seen/first', { name: 'renamed' });
  expect(await namesIn('Seen')).toEqual(['renamed']);
  await elsewhere.delete('Seen/first');
  expect(await namesIn('Seen')).toEqual([]);
});

test('an erased resident is not found', async () => {
  await elsewhere.create(rule('Erased', 'first'));
  expect(await namesIn('Erased')).toEqual(['first']);
  await here.store.erase(['Erased/first']);
  expect(await namesIn('Erased', elsewhere)).toEqual([]);
});

test('a run keeps the residents that it began with', async () => {
  await elsewhere.create(rule('Pinned', 'first'));
  const run = here.store.as(ADMIN, { rulesAsOf: here.store.now() });
  expect(await namesIn('Pinned', run)).toEqual(['first']);
  await elsewhere.patch('Pinned/first', { name: 'renamed' });
  expect(await namesIn('Pinned', run)).toEqual(['first']);
});

test('a view shows the residents of its moment, with its drafts on top', async () => {
  await elsewhere.create(rule('Viewed', 'first'));
  const [plain, drafted] = [
    { id: 'plain', asOf: here.store.now() },
    { id: 'drafted', asOf: here.store.now() },
  ];
  await here.store.openView(drafted, [{ path: 'Viewed/first', fields: { name: 'drafted' } }], ADMIN);
  expect(await namesIn('Viewed', here.store.as(ADMIN, { view: drafted }))).toEqual(['drafted']);
  await elsewhere.patch('Viewed/first', { name: 'renamed' });
  expect(await namesIn('Viewed', here.store.as(ADMIN, { view: plain }))).toEqual(['first']);
});

test('changing a result changes no later one', async () => {
  await elsewhere.create(rule('Copied', 'first'));
  (await here.admin.search('namespace:Copied nodeType:Rule')).items[0]!.name = 'changed';
  expect(await namesIn('Copied')).toEqual(['first']);
});

test('more residents than are kept in memory are all found', async () => {
  await elsewhere.createMany(Array.from({ length: 510 }, (_, index) => rule('Many', `r${1000 + index}`)));
  expect((await here.admin.search('namespace:Many nodeType:Rule name:r1509')).items).toHaveLength(1);
});
