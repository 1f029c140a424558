// Makes the index say what the nodes say. It opens no file, so it is never far behind.
import { isRefusal } from '../../common/errors.js';
import { withClaim } from '../storage/claims.js';
import { PassageWriter, type Indexing } from './indexing.js';
import { dropPassages, prefixAt, sourceOfId, startingWith, type SourceDocument } from '../storage/passage-records.js';
import { readSource, type Source } from './sources.js';

const CHANGES_AT_ONCE = 100;
const KEYS_AT_ONCE = 1_000;

/** False if nothing was due. */
export function followChanges(indexing: Indexing): Promise<boolean> {
  const { due } = indexing.records;
  return withClaim(due, { filter: {}, limit: CHANGES_AT_ONCE }, async (changes) => {
    // A commit stays together, so that a moved file finds its passages at the old path.
    while (changes.length > 0) {
      const [keys, ids] = [new Set<string>(), [] as string[]];
      for (let change; keys.size < KEYS_AT_ONCE && (change = changes.shift()); ids.push(change._id)) {
        for (const key of change.keys) keys.add(key);
      }
      await follow(indexing, [...keys]);
      await due.deleteMany({ _id: { $in: ids } });
    }
  });
}

/** Another process may follow a later change of the same key meanwhile, so it goes on until the key has stood still. */
async function follow(indexing: Indexing, keys: string[]): Promise<void> {
  for (let wanted = await indexing.sourcesAt(keys); keys.length > 0;) {
    await rewrite(indexing, keys, wanted);
    const now = await indexing.sourcesAt(keys);
    const ids = [wanted, now].map((sources) => new Set(sources.map(({ id }) => id)));
    keys = [
      ...new Set([...wanted, ...now].filter(({ id }) => !ids.every((some) => some.has(id))).map(({ key }) => key)),
    ];
    await dropPassages(indexing.records, keys.map(prefixAt));
    wanted = now.filter(({ key }) => keys.includes(key));
  }
}

async function rewrite(indexing: Indexing, keys: string[], wanted: Source[]): Promise<void> {
  const { records } = indexing;
  const here = startingWith(keys.map(prefixAt));
  const stored = new Set(await records.sources.distinct('_id', here));
  const writer = new PassageWriter(indexing);
  await writer.keepVectorsOf([...stored]);
  const added: SourceDocument[] = [];
  for (const source of wanted.filter(({ id }) => !stored.has(id))) added.push(await add(indexing, writer, source));
  await writer.flush();
  const upserts = added.map(({ _id, ...source }) => ({
    updateOne: { filter: { _id }, update: { $setOnInsert: source }, upsert: true },
  }));
  if (upserts.length > 0) await records.sources.bulkWrite(upserts);

  // Passages are looked at too, since a crash may have left some without a source.
  const ids = await records.passages.find(here, { projection: { _id: 1 } }).toArray();
  const gone = new Set([...stored, ...ids.map(({ _id }) => sourceOfId(_id))]);
  for (const { id } of wanted) gone.delete(id);
  await dropPassages(records, [...gone]);
}

async function add(indexing: Indexing, writer: PassageWriter, source: Source): Promise<SourceDocument> {
  const { id: _id, key, title, file } = source;
  const isQuotable = await indexing.isQuotable(source);
  const document = { _id, key, title, isQuotable, ...(file && { file: file.name, content: source.content }) };
  try {
    const read = file ? await indexing.twinOf(source.content) : await readSource(source, indexing.blobs);
    if (!read) return { ...document, waitsFor: 'reading', problem: 'It waits to be read.' };
    await writer.add({ id: _id, title, isQuotable }, read.cuts);
    return { ...document, count: read.cuts.length, embeddedBy: isQuotable ? '' : undefined };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { ...document, problem: error.message };
  }
}
