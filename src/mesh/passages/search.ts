// Finds passages for one caller. The index only proposes: each is held against its node as the caller reads it now.
import { MeshflowError } from '../../common/errors.js';
import { isWrittenByMail } from '../access/senders.js';
import type { MeshNode } from '../node.js';
import { pathKey, samePath } from '../paths.js';
import { CUT_ONLY, type Indexing } from './indexing.js';
import { nearestTo } from './meaning.js';
import {
  DEFAULT_PASSAGES,
  MAX_PASSAGES,
  MAX_QUERY_CHARACTERS,
  type Cut,
  type FoundPassage,
  type Passage,
} from '../passage.js';
import { isQuotableIn, passageId } from './postings.js';
import { indexOfId, keyOfId, sourceOfId } from '../storage/passage-records.js';
import { asideOf, scopeOf, standing, type AsidePassage, type Searching } from './scope.js';
import type { Source } from './sources.js';
import { WordSearch, type Ranked } from './words.js';

const DEPTH = 300;
const DEEPER = 8;
/** What a passage counts for if a better one is of the same text, so that the first ten do not all tell one story. */
const SAME_TEXT = 0.8;
/** Of reciprocal rank fusion. */
const FUSION = 60;

export interface Held<Item> {
  item: Item;
  node: MeshNode;
}

export async function searchPassages(searching: Searching, query: string): Promise<Held<FoundPassage>[]> {
  const { indexing, options } = searching;
  const limit = Math.max(1, Math.min(options.limit ?? DEFAULT_PASSAGES, MAX_PASSAGES));
  if (query.length > MAX_QUERY_CHARACTERS) {
    throw new MeshflowError('too_large', 'A search for passages takes up to 20,000 characters. Shorten it.');
  }
  const scope = await scopeOf(searching);
  const [words, near] = await Promise.all([
    WordSearch.open(indexing, scope, query),
    query === '' ? [] : nearestTo(query, indexing, scope),
  ]);
  const sources = new StandingSources(searching);
  // Whose a record is can be told only by looking at it, so the search goes deeper while too few are the caller's.
  for (let depth = DEPTH; ; depth *= DEEPER) {
    const { scores, isCut }: Ranked =
      query === '' ? { scores: words.all().map((id) => [id, 0]), isCut: false } : await words.rank(depth);
    const seen = await sources.first(varied(scores), near.length > 0 ? MAX_PASSAGES : limit);
    if (isCut && seen.length < limit) continue;
    const meant = await sources.first(
      near.map((id) => [id, 0]),
      MAX_PASSAGES,
    );
    const best = (meant.length > 0 ? fused(seen, meant) : seen).slice(0, limit);
    const texts = await textsOf(
      indexing,
      scope.aside,
      best.map(([id]) => id),
    );
    return best.flatMap(([id, score]) => {
      const held = heldOf(id, sources.of(id), texts.get(id));
      return held ? { ...held, item: { ...held.item, score: Number(score.toPrecision(4)) } } : [];
    });
  }
}

export async function passageAt(
  searching: Searching,
  { path, file, index }: Pick<Passage, 'path' | 'file' | 'index'>,
): Promise<Held<Passage>[]> {
  const { indexing } = searching;
  const all = await standing(searching, [pathKey(path)]);
  const source = all.find((one) => samePath(one.file?.name ?? '', file ?? ''));
  if (!source) return [];
  const id = passageId(source.id, index);
  const held = heldOf(id, source, (await textsOf(indexing, await asideOf(indexing, [source]), [id])).get(id));
  return held ? [held] : [];
}

/** The texts that the caller may read and that are still as they were indexed. */
class StandingSources {
  private readonly asked = new Set<string>();
  private readonly found = new Map<string, Source>();

  constructor(private readonly searching: Searching) {}

  of(id: string): Source | undefined {
    return this.found.get(sourceOfId(id));
  }

  async first(scores: Ranked['scores'], count: number): Promise<Ranked['scores']> {
    const kept: Ranked['scores'] = [];
    for (let [start, step] = [0, count]; start < scores.length && kept.length < count; step = MAX_PASSAGES) {
      const some = scores.slice(start, (start += step));
      const keys = [...new Set(some.map(([id]) => keyOfId(id)))].filter((key) => !this.asked.has(key));
      for (const key of keys) this.asked.add(key);
      for (const source of await standing(this.searching, keys)) {
        if (isListed(source.node)) this.found.set(source.id, source);
      }
      kept.push(...some.filter(([id]) => this.of(id)));
    }
    return kept.slice(0, count);
  }
}

export function isListed({ state = 'Active', excludeFromContext = [] }: MeshNode): boolean {
  return state === 'Active' && !excludeFromContext.some((context) => context.toLowerCase() === 'search');
}

function varied(scores: Ranked['scores']): Ranked['scores'] {
  const texts = new Set<string>();
  const isFirst = (id: string): boolean => texts.size < texts.add(sourceOfId(id)).size;
  return byScore(scores.map(([id, score]) => [id, isFirst(id) ? score : score * SAME_TEXT]));
}

function fused(...lists: Ranked['scores'][]): Ranked['scores'] {
  const scores = new Map<string, number>();
  for (const list of lists) {
    for (const [rank, [id]] of list.entries()) scores.set(id, (scores.get(id) ?? 0) + 1 / (FUSION + rank + 1));
  }
  return byScore([...scores]);
}

const byScore = (scores: Ranked['scores']): Ranked['scores'] => scores.sort((one, other) => other[1] - one[1]);

type Text = Cut & { isQuotable: boolean };

async function textsOf({ records }: Indexing, aside: AsidePassage[], ids: string[]): Promise<Map<string, Text>> {
  const projection = { ...CUT_ONLY, postings: { $slice: 1 } };
  const stored = ids.length > 0 ? await records.passages.find({ _id: { $in: ids } }, { projection }).toArray() : [];
  const all = [...aside, ...stored.map((one) => ({ ...one, isQuotable: isQuotableIn(one.postings) }))];
  return new Map(all.map((passage) => [passage._id, passage]));
}

function heldOf(id: string, source?: Source, cut?: Text): Held<Passage> | undefined {
  if (!source || !cut) return undefined;
  const { node, file } = source;
  const { page, heading, text, isScanned } = cut;
  const isFromMail = (file ? !cut.isQuotable : isWrittenByMail(node)) || undefined;
  const place = { path: node.path, version: node.version, name: node.name, file: file?.name, page, heading };
  const item = JSON.parse(JSON.stringify({ ...place, index: indexOfId(id), text, isFromMail, isScanned })) as Passage;
  return { item, node };
}
