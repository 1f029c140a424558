// Ranks passages by how close their vectors lie to the query's.
import { LRUCache } from 'lru-cache';
import { sha256 } from '../../common/hash.js';
import { RELEASED, withClaim } from '../storage/claims.js';
import type { Embedder } from './embedder.js';
import type { Indexing } from './indexing.js';
import { startingWith } from '../storage/passage-records.js';
import type { Scope } from './scope.js';

const SOURCES_AT_ONCE = 50;
const TEXTS_AT_ONCE = 96;
const MAX_QUERY_CHARACTERS = 2_000;
const PATIENCE_MS = 20_000;

/** Those of queries and edits, which a rehearsal asks for again with every run. */
const passing = new LRUCache<string, Int8Array>({ max: 5_000 });

/** A byte for each dimension. Only the direction matters. */
function packed(vector: number[]): Int8Array {
  const scale = 127 / (vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1);
  return Int8Array.from(vector, (value) => Math.round(value * scale));
}

function cosine(one: Int8Array, other: Int8Array): number {
  let [product, ones, others] = [0, 0, 0];
  for (let at = 0; at < one.length; at++) {
    const [a, b] = [one[at] ?? 0, other[at] ?? 0];
    product += a * b;
    ones += a * a;
    others += b * b;
  }
  return product / (Math.sqrt(ones * others) || 1);
}

/** Gives vectors to passages that have none of this model. False if there were none. */
export async function embedNext({ records: { sources, passages }, embedder }: Indexing): Promise<boolean> {
  if (!embedder) return false;
  const { name } = embedder;
  const filter = { embeddedBy: { $exists: true, $ne: name } };
  return withClaim(sources, { filter, limit: SOURCES_AT_ONCE }, async (claimed) => {
    const ids = claimed.map(({ _id }) => _id);
    const lacking = { ...startingWith(ids), embeddedBy: { $ne: name } };
    const all = await passages.find(lacking, { projection: { text: 1 } }).toArray();
    for (let batch; (batch = all.splice(0, TEXTS_AT_ONCE)).length > 0;) {
      const vectors = await embedder.embed(batch.map(({ text }) => text));
      await passages.bulkWrite(
        batch.map(({ _id }, at) => {
          const $set = { embeddedBy: name, vector: Buffer.from(packed(vectors[at] ?? []).buffer) };
          return { updateOne: { filter: { _id }, update: { $set } } };
        }),
      );
    }
    await sources.updateMany(
      { _id: { $in: ids }, claim: claimed[0]?.claim },
      { $set: { embeddedBy: name }, $unset: RELEASED },
    );
  });
}

async function vectorsOf(embedder: Embedder, texts: string[]): Promise<Int8Array[]> {
  const keyOf = (text: string): string => `${embedder.name} ${sha256(text)}`;
  const known = new Map(texts.map((text) => [text, passing.get(keyOf(text))]));
  const missing = [...known].flatMap(([text, vector]) => (vector ? [] : text));
  const made = missing.length > 0 ? await embedder.embed(missing, AbortSignal.timeout(PATIENCE_MS)) : [];
  for (const [at, text] of missing.entries()) {
    known.set(text, packed(made[at] ?? []));
    passing.set(keyOf(text), known.get(text));
  }
  return texts.map((text) => known.get(text) ?? new Int8Array());
}

/** The ids of all passages in the scope that lean towards the query, the nearest first. */
export async function nearestTo(
  query: string,
  { records, embedder, logger }: Indexing,
  scope: Scope,
): Promise<string[]> {
  if (!embedder || scope.prefixes.length === 0) return [];
  const aside = scope.aside.filter(({ isQuotable }) => isQuotable);
  const texts = [query.slice(0, MAX_QUERY_CHARACTERS), ...aside.map(({ text }) => text)];
  const [wanted, ...vectors] = await vectorsOf(embedder, texts).catch((error: unknown) => {
    logger?.warn({ err: error }, 'Passages were ranked by their words alone');
    return [];
  });
  if (!wanted) return [];
  const near = aside.map(({ _id }, at): [string, number] => [_id, cosine(wanted, vectors[at] ?? new Int8Array())]);
  const filter = { ...startingWith(scope.prefixes), embeddedBy: embedder.name };
  for await (const { _id, vector } of records.passages.find(filter, { projection: { vector: 1 }, hint: 'vectors' })) {
    if (!vector || !scope.admits(_id)) continue;
    near.push([_id, cosine(wanted, new Int8Array(vector.buffer, vector.byteOffset, vector.byteLength))]);
  }
  return near
    .filter(([, cos]) => cos > 0)
    .sort((one, other) => other[1] - one[1])
    .map(([id]) => id);
}
