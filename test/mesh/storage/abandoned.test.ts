import { expect, it } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { ADMIN } from '../../../src/mesh/caller.js';
import { openMesh } from '../../../src/mesh/open-mesh.js';
import { sharedMongoDb, uniqueName } from '../../support/services.js';
import { node } from '../fixtures.js';

it("a write ends a silent transaction of ours that blocks it, and leaves another program's alone", async () => {
  const { uri } = await sharedMongoDb();
  const name = uniqueName();
  const [ours, theirs] = [new MongoClient(uri, { appName: name }), new MongoClient(uri, { appName: 'another' })];
  const store = await openMesh({ db: ours.db(name) });
  async function leaveOpen(client: MongoClient, _id: string) {
    const session = client.startSession();
    session.startTransaction();
    await client.db(name).collection<{ _id: string }>('operations').insertOne({ _id }, { session });
    return session;
  }
  const foreign = await leaveOpen(theirs, 'unrelated');
  const abandoned = await leaveOpen(ours, 'key#1');

  expect(await store.as(ADMIN, { operationKey: 'key' }).create(node('A', 'Space'))).toMatchObject({ version: 1 });
  await expect(abandoned.commitTransaction()).rejects.toMatchObject({ codeName: 'NoSuchTransaction' });
  // It is the older of the two, so MongoDB's own time limit would have ended it too.
  await foreign.commitTransaction();
  await ours.db(name).dropDatabase();
  await Promise.all([ours.close(), theirs.close()]);
});
