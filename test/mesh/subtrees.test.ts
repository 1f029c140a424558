import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ADMIN, SYSTEM } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { BATCH_SIZE } from '../../src/mesh/storage/storage.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, fileText, grant, node, page, policy, refusal, textFile, times, type } from './fixtures.js';

let mesh: TestMesh;
let admin: Mesh;

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes: [{ id: 'Log', content: {}, platformOnly: 'No.' }] });
  admin = mesh.admin;
});
afterAll(() => mesh.close());

const countBelow = (top: string) =>
  mesh.db.collection('nodes').countDocuments({ _id: { $regex: `^${top}(/|$)` } as never });

async function plant(top: string): Promise<void> {
  await createAll(admin, page(top), page(`${top}/Bare/Leaf`), page(`${top}/_Notes/1`), page(`${top}-sibling`));
  await admin.putFile(`${top}/Bare/Leaf`, textFile('a.txt', 'leaf'));
}

describe('delete', () => {
  it('takes the subtree with its files, which a restore brings back', async () => {
    await plant('d/Top');
    await admin.delete('D/top');
    expect([await countBelow('d/top'), await countBelow('d')]).toEqual([0, 1]);
    await admin.restore('d/Top/Bare/Leaf', 1);
    expect(await fileText(admin, 'd/Top/Bare/Leaf', 'a.txt')).toBe('leaf');
  });

  it('takes a bare namespace, and leaves no file to a new node at the same path', async () => {
    await plant('e/Top');
    await admin.delete('e/Top/Bare');
    await admin.create(page('e/Top/Bare/Leaf'));
    expect(await admin.files('e/Top/Bare/Leaf')).toEqual([]);
  });

  it('refuses an empty path, a missing one and the admin user', async () => {
    await refusal(admin.delete(''), 'invalid_input');
    await refusal(admin.delete('nothing/here'), 'not_found');
    await refusal(admin.delete('Admin'), 'forbidden');
  });
});

describe('move', () => {
  it('takes satellites, files and the instances of a moved type along', async () => {
    await plant('m/Top');
    await admin.create(type('m/Top/Kind'));
    await admin.create(node('m/Top/One', 'm/Top/Kind', {}, { mainNode: 'm/Top/Bare/Leaf' }));
    const { createdDate } = (await admin.get('m/Top'))!;
    await admin.move('m/top', 'm/Else/New');
    expect(await countBelow('m/top')).toBe(0);
    expect(await admin.get('m/Else/New')).toMatchObject({ id: 'New', namespace: 'm/Else', createdDate });
    expect((await admin.get('m/Else/New/_Notes/1'))?.mainNode).toBe('m/Else/New');
    expect(await admin.get('m/Else/New/One')).toMatchObject({
      nodeType: 'm/Else/New/Kind',
      mainNode: 'm/Else/New/Bare/Leaf',
    });
    expect(await fileText(admin, 'm/Else/New/Bare/Leaf', 'a.txt')).toBe('leaf');
  });

  it('refuses a target that exists, is the source, lies inside it or is malformed', async () => {
    await plant('n/Top');
    await refusal(admin.move('n/Top', 'n/Top-sibling'), 'already_exists');
    for (const target of ['N/top', 'n/Top/In', 'n/a b', '', 'api'])
      await refusal(admin.move('n/Top', target), 'invalid_input');
    expect(await countBelow('n/top')).toBe(3);
  });
});

describe('copy', () => {
  it('keeps ids and files, skips what is there unless forced, and leaves the platform’s nodes behind', async () => {
    await plant('c/Top');
    await mesh.store.as(SYSTEM).create(node('c/Top/_Log/1', 'Log'));
    expect(await admin.copy('c/top', 'c/To')).toBe(3);
    expect((await admin.get('c/To/Top'))?.id).toBe('Top');
    expect(await fileText(admin, 'c/To/Top/Bare/Leaf', 'a.txt')).toBe('leaf');
    await admin.patch('c/To/Top', { name: 'Edited' });
    expect(await admin.copy('c/Top', 'c/To')).toBe(0);
    expect(await admin.copy('c/Top', 'c/To', { force: true })).toBe(3);
    expect(await admin.get('c/To/Top')).toMatchObject({ name: 'Top', version: 3 });
  });

  it('can go into the subtree itself', async () => {
    await plant('i/Top');
    expect(await admin.copy('i/Top', 'i/Top')).toBe(3);
  });
});

describe('a subtree too large for one commit', () => {
  const SIZE = BATCH_SIZE + 21;
  const crashing = (operationKey?: string) =>
    mesh.store.as(ADMIN, {
      operationKey,
      onWrite() {
        throw new Error('crash after the first commit');
      },
    });

  beforeAll(async () => {
    await admin.load(times(SIZE - 1, (n) => node(`big/One/n${String(n).padStart(4, '0')}`, 'Space')));
    await createAll(admin, policy('big/One', { breaksInheritance: true }), grant('big', 'vera', 'Viewer'));
  });

  it('is moved to the end by repair in another process, and stays closed meanwhile', async () => {
    await expect(crashing().move('big/One', 'big/Two')).rejects.toThrow('crash');
    expect(await countBelow('big/one')).toBeGreaterThan(1);
    expect((await mesh.store.as({ userId: 'vera' }).search('path:big scope:subtree')).items).toEqual([]);
    await Promise.all([(await openMesh({ db: mesh.db })).repair(), mesh.store.repair()]);
    expect([await countBelow('big/one'), await countBelow('big/two')]).toEqual([0, SIZE]);
  });

  it('is copied to the end by a repetition, which counts all of it', async () => {
    await expect(crashing('copy').copy('big/Two', 'big/In')).rejects.toThrow('crash');
    expect(await mesh.store.as(ADMIN, { operationKey: 'copy' }).copy('big/Two', 'big/In')).toBe(SIZE);
    expect(await countBelow('big/in')).toBe(SIZE);
  });

  it('is deleted to the end by repair', async () => {
    await expect(crashing().delete('big/In')).rejects.toThrow('crash');
    await mesh.store.repair();
    expect(await countBelow('big/in')).toBe(0);
    expect(await mesh.db.collection('subtreeJobs').countDocuments()).toBe(0);
  });

  it('is left whole if its last node is refused', async () => {
    await admin.create(node(`big/Three/n${SIZE - 2}`, 'Space'));
    await refusal(admin.move('big/Two', 'big/Three'), 'already_exists');
    expect(await countBelow('big/two')).toBe(SIZE);
  });
});
