import type { Db } from 'mongodb';

export async function collectionsWith(db: Db, words: RegExp): Promise<string[]> {
  const found: string[] = [];
  for (const collection of await db.collections()) {
    const texts = (await collection.find().toArray()).map((stored) => JSON.stringify(stored));
    const hit = texts.find((text) => words.test(text));
    if (hit) found.push(`${collection.collectionName}: ${new RegExp(`.{0,80}(${words.source})`, 'i').exec(hit)![0]}`);
  }
  return found;
}
