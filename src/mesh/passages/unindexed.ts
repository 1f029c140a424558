// The texts that a search does not find whole, and why.
import { samePath } from '../paths.js';
import type { Unindexed } from '../passage.js';
import { startingWith } from '../storage/passage-records.js';
import { readablePrefixes, standing, topOf, type Searching } from './scope.js';
import { isListed, type Held } from './search.js';

const AT_ONCE = 200;

/** The team's own come before those that mail brought. */
export async function listUnindexed(searching: Searching): Promise<Held<Unindexed>[]> {
  const { context, indexing } = searching;
  const { basePath = '', limit = AT_ONCE, toQuote } = searching.options;
  const { top, file } = topOf(basePath);
  const prefixes = readablePrefixes(context, top);
  if (prefixes.length === 0) return [];
  const filter = {
    ...startingWith(prefixes),
    problem: { $exists: true },
    isQuotable: { $in: toQuote ? [true] : [true, false] },
  };
  const cursor = indexing.records.sources.find(filter, { hint: 'problems', batchSize: AT_ONCE });
  const listed: Held<Unindexed>[] = [];
  try {
    while (listed.length < limit && (await cursor.hasNext())) {
      const stored = cursor.readBufferedDocuments();
      const keys = [...new Set(stored.map(({ key }) => key))];
      const sources = new Map((await standing(searching, keys)).map((source) => [source.id, source]));
      for (const { _id, file: name, waitsFor, count, problem: reason = '' } of stored) {
        const node = sources.get(_id)?.node;
        if (!node || !isListed(node) || (file && !samePath(name ?? '', file))) continue;
        const status = waitsFor ? 'waiting' : count ? 'partly' : 'failed';
        listed.push({ node, item: { path: node.path, version: node.version, file: name, status, reason } });
      }
    }
  } finally {
    await cursor.close();
  }
  return listed.slice(0, limit);
}
