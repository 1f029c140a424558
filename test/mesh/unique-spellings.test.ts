import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { stableId } from '../../src/common/hash.js';
import { searchKeys } from '../../src/runtime/migrations/search-keys.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';

let mesh: TestMesh;
const TAKEN = { code: 'already_exists' };
const part = (id: string, code: string) => ({ id, namespace: 'Shop', name: id, nodeType: 'Part', content: { code } });

beforeAll(async () => {
  mesh = await openTestMesh();
  await mesh.admin.create({ id: 'Shop', name: 'Shop', nodeType: 'Space' });
  const content = { unique: ['code'] };
  await mesh.admin.create({ id: 'Part', namespace: 'NodeType', name: 'Part', nodeType: 'NodeType', content });
});
afterAll(() => mesh.close());

describe('a unique value', () => {
  it.each([
    ['another Unicode form', 'Mu\u0308-1', 'Mü-1'],
    ['a trailing space', 'B-2 ', 'B-2'],
    ['a leading space', 'B-3', ' B-3'],
    ['a no-break space', 'B\u00a04', 'B 4'],
    ['full-width and invisible characters', 'Ｂ-5', 'B-\u200b5'],
  ])('is the same with %s', async (id, first, second) => {
    const name = id.replace(/\W/g, '');
    await mesh.admin.create(part(name, first));
    await expect(mesh.admin.create(part(`${name}2`, second))).rejects.toMatchObject(TAKEN);
    await mesh.admin.create(part(`${name}3`, name));
    await expect(mesh.admin.update(part(`${name}3`, second))).rejects.toMatchObject(TAKEN);
    expect((await mesh.admin.get(`Shop/${name}`))?.content).toEqual({ code: first });
  });
});

describe('values that 0.1.0 stored', () => {
  /** It had a key and a claim for the value as it was spelled, and no others. */
  async function storeAsReleased(id: string, code: string): Promise<void> {
    await mesh.admin.create(part(id, `stand-in-${id}`));
    const nodes = mesh.db.collection<{ _id: string; json: string; keys: string[]; claims: string[] }>('nodes');
    const { _id, json, keys } = (await nodes.findOne({ _id: `shop/${id}` }))!;
    const respell = (text: string) => text.replace(`stand-in-${id}`, code);
    const claims = [stableId('nodetype/part', 'code', code)];
    await nodes.updateOne({ _id }, { $set: { json: respell(json), keys: keys.map(respell), claims } });
  }

  it('are taken in every spelling, and two that have come to clash can both be edited', async () => {
    await storeAsReleased('lone', 'x-1 ');
    await storeAsReleased('one', 'x-2');
    await storeAsReleased('other', 'x-2 ');
    const context = { ...mesh, logger: pino({ enabled: false }) };
    await searchKeys.run(context);
    await searchKeys.run(context);

    await expect(mesh.admin.create(part('new', 'X-1'))).rejects.toMatchObject(TAKEN);
    await mesh.admin.update({ ...part('other', 'x-2 '), name: 'Edited' });
    await mesh.admin.update({ ...part('one', 'x-2'), name: 'Edited' });
    expect((await mesh.admin.search('namespace:Shop name:Edited')).items).toHaveLength(2);
    await mesh.admin.delete('Shop/one');
    await expect(mesh.admin.create(part('new', 'x-2'))).rejects.toMatchObject(TAKEN);
  });
});
