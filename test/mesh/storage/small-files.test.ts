import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { ADMIN } from '../../../src/mesh/caller.js';
import { SMALL_FILE_BYTES } from '../../../src/mesh/storage/blobs.js';
import { documentsWith } from '../../support/database.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';
import { fileText, page, textFile, times } from '../fixtures.js';

let mesh: TestMesh;
beforeAll(async () => {
  mesh = await openTestMesh();
});
afterAll(() => mesh.close());

const inGridFs = () => mesh.db.collection('blobs.files').countDocuments();
const letters = (length: number) => randomBytes(length).toString('base64').slice(0, length);

it.each([
  [SMALL_FILE_BYTES - 1, 0],
  [SMALL_FILE_BYTES, 1],
  [SMALL_FILE_BYTES * 2, 1],
])('a stream of %i bytes comes back whole, and makes %i files in GridFS', async (size, added) => {
  const [path, text, before] = [`A/s${size}`, letters(size), await inGridFs()];
  await mesh.admin.create(page(path));
  const data = Readable.from(text.match(/.{1,50000}/g)!.map((piece) => Buffer.from(piece)));
  expect(await mesh.admin.putFile(path, { ...textFile('a', ''), data })).toMatchObject({ size });
  expect((await fileText(mesh.admin, path, 'a')) === text).toBe(true);
  expect(await inGridFs()).toBe(before + added);
  expect(await mesh.db.collection('looseBlobs').countDocuments()).toBe(0);
});

it('one commit carries a few megabytes of small files, and the rest go to GridFS', async () => {
  const [text, before] = [letters(1_000_000), await inGridFs()];
  const files = times(6, (n) => ({ path: 'A/Many', ...textFile(`f${n}`, text) }));
  await mesh.admin.createMany([page('A/Many')], { files });
  expect(await inGridFs()).toBe(before + 2);
  for (const { name } of files) expect((await fileText(mesh.admin, 'A/Many', name)) === text).toBe(true);
});

it('a small file is stored once, outlives its first node in copies and views, and goes with an erasure', async () => {
  const { admin, store, db } = mesh;
  await admin.create(page('A/First'));
  await admin.putFile('A/First', textFile('a', 'quokka'));
  await admin.copy('A/First', 'B');
  const view = store.as(ADMIN, { view: { id: 'then', asOf: store.now() } });
  await admin.putFile('A/First', textFile('a', 'replaced'));
  await admin.delete('A/First');
  await view.putFile('A/First', textFile('b', 'aside'));

  expect(await fileText(admin, 'B/First', 'a')).toBe('quokka');
  expect([await fileText(view, 'A/First', 'a'), await fileText(view, 'A/First', 'b')]).toEqual(['quokka', 'aside']);
  expect(await documentsWith(db, 'quokka')).toHaveLength(1);
  await store.erase(['A/First']);
  expect(await documentsWith(db, 'quokka')).toEqual([]);
  expect(await admin.files('B/First')).toEqual([]);
});
