import { BSON, type Db, type Document, type IndexDescription } from 'mongodb';

/** Each collection in canonical Extended JSON, which keeps every BSON type. */
export type Dump = Record<string, { indexes: IndexDescription[]; documents: Document[] }>;

const EXACT = { promoteValues: false } as const;

export async function dumpDatabase(db: Db): Promise<Dump> {
  const dump: Dump = {};
  for (const collection of await db.collections()) {
    const documents = await collection.find({}, EXACT).toArray();
    dump[collection.collectionName] = {
      indexes: await collection.indexes(),
      documents: documents.map((document) => BSON.EJSON.serialize(document, { relaxed: false })),
    };
  }
  return dump;
}

/** With its indexes, since a later release may ask for one that clashes with them. */
export async function restoreDatabase(db: Db, dump: Dump): Promise<void> {
  await Promise.all(
    Object.entries(dump).map(async ([name, { indexes, documents }]) => {
      const collection = db.collection(name);
      await collection.createIndexes(indexes);
      if (documents.length === 0) return;
      await collection.insertMany(documents.map((document) => BSON.EJSON.deserialize(document, { relaxed: false })));
    }),
  );
}
