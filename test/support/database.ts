import { BSON, MongoClient, type Db } from 'mongodb';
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

/** As `collection/id`, every document whose stored bytes hold this lower-case text, in any letter case. */
export async function documentsWith(db: Db, text: string): Promise<string[]> {
  const places = [];
  for (const collection of await db.collections()) {
    for await (const document of collection.find()) {
      const bytes = Buffer.from(BSON.serialize(document));
      if (bytes.toString().toLowerCase().includes(text)) places.push(`${collection.collectionName}/${document._id}`);
    }
  }
  return places.sort();
}
