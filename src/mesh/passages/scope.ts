// The part of the index that one search looks at, and what it must look at besides.
import type { Filter } from 'mongodb';
import { LRUCache } from 'lru-cache';
import { unlessRefused } from '../../common/errors.js';
import { paced } from '../../common/paced.js';
import { anchorOf, edgesOfReading } from '../access/readable.js';
import type { Context } from '../context.js';
import type { MeshNode } from '../node.js';
import { isWithin, pathKey, samePath } from '../paths.js';
import { parseFilePath } from '../addresses/unified-path.js';
import type { Indexing } from './indexing.js';
import type { PassageOptions } from '../passage.js';
import { documentsOf } from './postings.js';
import {
  keyOfId,
  prefixWithin,
  sourceOfId,
  type PassageDocument,
  type SourceDocument,
} from '../storage/passage-records.js';
import { readSource, sourcesOf, type Source } from './sources.js';

export type AsidePassage = PassageDocument & { isQuotable: boolean };

export interface Scope {
  /** The ids in the index that start so. The caller may read most of them, and the guard has the last word. */
  prefixes: string[];
  toQuote: boolean;
  /** The passages of edits and of earlier states, which the index does not hold. */
  aside: AsidePassage[];
  /** False for a passage in the index that is known not to stand for this caller. */
  admits(id: string): boolean;
}

/** A rehearsal reads the same edit for each of its runs. */
const readAside = new LRUCache<string, PassageDocument[]>({
  maxSize: 30_000,
  sizeCalculation: (passages) => passages.length + 1,
  ttl: 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

export function topOf(basePath: string): { top: string; file?: string } {
  const { address = basePath.replace(/\/$/, ''), name } = parseFilePath(basePath) ?? {};
  return { top: pathKey(address), file: name || undefined };
}

export interface Searching {
  context: Context;
  indexing: Indexing;
  options: PassageOptions;
  /** The keys of nodes that this caller must not find. */
  hidden: ReadonlySet<string>;
}

/** The texts at these keys, as the caller finds them. */
export async function standing({ context, indexing, options, hidden }: Searching, wanted: string[]): Promise<Source[]> {
  const keys = wanted.filter((key) => !hidden.has(key));
  if (keys.length === 0) return [];
  const { live } = indexing;
  const [stored, files] = await Promise.all([context.reader.get(keys), context.reader.files(keys)]);
  const nodes = await context.guard.visible([...stored.values()].map(({ node }) => node));
  // Grants do not bind work for a mail, and a stranger must not be told what is kept from some of the staff.
  const rules = options.toQuote ? await (await live.snapshot()).access() : undefined;
  const isOpen = (node: MeshNode): boolean => !rules?.narrowsBetween(topOf(options.basePath ?? '').top, anchorOf(node));
  return sourcesOf(nodes.filter(isOpen), files, live.database.builtIns);
}

export async function scopeOf(searching: Searching): Promise<Scope> {
  const { context, indexing, options } = searching;
  const { basePath = '', toQuote = false } = options;
  const { top, file } = topOf(basePath);
  const keys = file ? [top] : await context.reader.departures?.(top);
  const isMeant = (source: Source): boolean => !file || samePath(source.file?.name ?? '', file);
  const sources = (await standing(searching, keys ?? [])).filter(isMeant);
  const [departed, ids] = [new Set(keys), new Set(sources.map(({ id }) => id))];
  const aside = await asideOf(indexing, sources);
  return {
    prefixes: file ? [...ids] : readablePrefixes(context, top),
    toQuote,
    aside: aside.filter(({ isQuotable }) => isQuotable || !toQuote),
    admits(id) {
      const key = keyOfId(id);
      return departed.has(key) ? ids.has(sourceOfId(id)) : true;
    },
  };
}

export function readablePrefixes({ guard: { rights } }: Context, top: string): string[] {
  const isOpen = rights.at(top).has('Read');
  return (isOpen ? [top] : edgesOfReading(rights).filter((edge) => isWithin(edge, top))).map(prefixWithin);
}

/** The passages of those sources that the index knows nothing of. */
export async function asideOf(indexing: Indexing, sources: Source[]): Promise<AsidePassage[]> {
  if (sources.length === 0) return [];
  const known: Filter<SourceDocument> = { _id: { $in: sources.map(({ id }) => id) } };
  const indexed = new Set(await indexing.records.sources.distinct('_id', known));
  const aside: AsidePassage[] = [];
  for (const source of sources.filter(({ id }) => !indexed.has(id))) {
    const isQuotable = await indexing.isQuotable(source);
    let passages = readAside.get(source.id);
    if (!passages) {
      const read =
        (source.file && (await indexing.twinOf(source.content))) ??
        (await readSource(source, indexing.blobs, { readsScans: isQuotable }).catch(unlessRefused));
      passages = [];
      for await (const passage of paced(documentsOf({ ...source, isQuotable }, read?.cuts ?? [])))
        passages.push(passage);
      readAside.set(source.id, passages);
    }
    for (const passage of passages) aside.push({ ...passage, isQuotable });
  }
  return aside;
}
