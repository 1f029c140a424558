// Finds the examples that share rare words with a text. Nothing is trained, so it also serves where a model sorts.
import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../common/hash.js';
import type { SortingTask } from '../../reading.js';
import { stemsOf } from './features.js';

type Purposes = SortingTask['purposes'];

/** In characters. A longer example tells no more. */
export const MAX_EXAMPLE_LENGTH = 300;
const MAX_KEPT_STEMS = 1_000_000;

/** `place` is its index among its purpose's examples, or -1 for the description. `order` is that among all. */
export type Example = { purpose: string; text: string; place: number; order: number; stems: number };
/** The examples that hold each stem. */
export type ExampleIndex = { count: number; holders: Map<string, Example[]> };

const stems = new LRUCache<string, Set<string>>({
  maxSize: MAX_KEPT_STEMS,
  sizeCalculation: ({ size }) => size + 5,
  memoMethod: stemsOf,
});
const indexes = new LRUCache<string, ExampleIndex>({ max: 8 });

/** Its start, ending with a whole word where there is one. */
export function shortened(text: string): string {
  if (text.length <= MAX_EXAMPLE_LENGTH) return text;
  const end = text.lastIndexOf(' ', MAX_EXAMPLE_LENGTH);
  return text.slice(0, end > MAX_EXAMPLE_LENGTH / 2 ? end : MAX_EXAMPLE_LENGTH).replace(/\p{Surrogate}$/u, '');
}

/** So that no outcome depends on the order in which the purposes were found. */
export const byId = (purposes: Purposes): Purposes =>
  purposes.toSorted((one, other) => Number(one.id > other.id) - Number(one.id < other.id));

export function indexOf(purposes: Purposes): ExampleIndex {
  const key = sha256(JSON.stringify(purposes));
  const known = indexes.get(key);
  if (known) return known;
  const index: ExampleIndex = { count: 0, holders: new Map() };
  for (const { id, description, examples } of byId(purposes)) {
    for (const [at, text] of [`${id} ${description}`, ...examples].map(shortened).entries()) {
      const own = stems.memo(text);
      const example = { purpose: id, text, place: at - 1, order: index.count++, stems: own.size };
      for (const stem of own) {
        if (!index.holders.get(stem)?.push(example)) index.holders.set(stem, [example]);
      }
    }
  }
  indexes.set(key, index);
  return index;
}

const rarityOf = ({ count, holders }: ExampleIndex, stem: string): number =>
  Math.log(1 + count / (holders.get(stem)?.length ?? 1));

/** How much of an example a text holds. Only the order of such numbers means anything. */
export function likeness(index: ExampleIndex, example: string, text: Set<string>): number {
  const own = [...stems.memo(example)];
  return own.reduce((total, stem) => total + (text.has(stem) ? rarityOf(index, stem) / Math.sqrt(own.length) : 0), 0);
}

/** All that share a stem with the text, the likest first. */
export function examplesLike(index: ExampleIndex, text: string): Example[] {
  const scores = new Map<Example, number>();
  for (const stem of stemsOf(text)) {
    const rarity = rarityOf(index, stem);
    for (const example of index.holders.get(stem) ?? [])
      scores.set(example, (scores.get(example) ?? 0) + rarity / Math.sqrt(example.stems));
  }
  return [...scores].sort(([one, a], [other, b]) => b - a || other.order - one.order).map(([example]) => example);
}
