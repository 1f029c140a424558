import { MongoClient, type Db } from 'mongodb';
import { sharedMongoDb, uniqueName } from './services.js';

/** A fresh database on the MongoDB that all tests share. */
export async function testDb(): Promise<{ db: Db; close(): Promise<void> }> {
  const client = await MongoClient.connect((await sharedMongoDb()).uri, { ignoreUndefined: true });
  const db = client.db(uniqueName());
  return {
    db,
    async close() {
      await db.dropDatabase();
      await client.close();
    },
  };
}
