// Ranks passages by BM25, at a cost that does not grow with their number.
//
// A sample of the scope says how common each term is. A scope no larger than the sample has then been read whole. In a
// larger one, the index gives each word's best passages, and the best of all those are scored in full.
import type { Indexing } from './indexing.js';
import { postingsOf, postingsOfLots, rankOf, shareBefore, termOf, unpack, weightOf } from './postings.js';
import { startingWith, type PassageDocument } from '../storage/passage-records.js';
import type { Scope } from './scope.js';
import { termsOfQuery, type QueryTerm } from './terms.js';

const SAMPLE = 1_000;
/** Of the words that the sample holds, and as many of the others. */
const WORDS_LOOKED_UP = 40;
const PAIR_WEIGHT = 0.6;
/** How slowly a term that the query repeats stops gaining. */
const K3 = 8;

type Packed = Pick<PassageDocument, '_id' | 'terms'>;
/** The query's terms that a passage has, and what each weighs there. */
type Matches = Map<QueryTerm, number>;

export interface Ranked {
  /** The best first. */
  scores: [id: string, score: number][];
  /** A greater depth could find more. */
  isCut: boolean;
}

export class WordSearch {
  private readonly terms: QueryTerm[];
  private readonly byForm: Map<number, QueryTerm>;
  private readonly matches = new Map<string, Matches>();
  /** In how many passages of the scope each term stands. */
  private readonly spread = new Map<QueryTerm, number>();
  private size = 0;
  private isWhole = true;

  private constructor(
    private readonly indexing: Indexing,
    private readonly scope: Scope,
    query: string,
  ) {
    this.terms = termsOfQuery(query);
    this.byForm = new Map(this.terms.flatMap((term) => term.forms.map((form) => [form, term])));
  }

  static async open(indexing: Indexing, scope: Scope, query: string): Promise<WordSearch> {
    const search = new WordSearch(indexing, scope, query);
    await search.sample();
    return search;
  }

  /** Those that were sampled, in the order of their texts. */
  all(): string[] {
    return [...this.matches.keys()].sort();
  }

  /** `depth` is how many passages are looked at for each word. */
  async rank(depth: number): Promise<Ranked> {
    const isCut = !this.isWhole && (await this.lookUp(depth));
    const weights = new Map(this.terms.map((term) => [term, this.weightOf(term)]));
    const scores = [...this.matches].flatMap(([id, matches]): Ranked['scores'] => {
      let score = 0;
      for (const [term, weight] of matches) score += weight * (weights.get(term) ?? 0);
      return score > 0 ? [[id, score]] : [];
    });
    return { scores: scores.sort((one, other) => other[1] - one[1] || (one[0] < other[0] ? -1 : 1)), isCut };
  }

  private async sample(): Promise<void> {
    const drawn = await this.postings(postingsOfLots(this.scope.toQuote), SAMPLE);
    this.isWhole = drawn.length < SAMPLE;
    // The last rank is drawn only in part.
    const lastRank = this.isWhole ? Infinity : rankOf(drawn.at(-1)?.postings ?? 0);
    const sample = drawn.filter(({ _id, postings }) => rankOf(postings) < lastRank && this.scope.admits(_id));
    this.count(await this.fetch(sample.map(({ _id }) => _id)), this.isWhole ? 1 : 1 / shareBefore(lastRank));
    this.count(this.scope.aside, 1);
  }

  /** Each passage stands for so many. */
  private count(passages: Packed[], many: number): void {
    for (const passage of passages) {
      this.size += many;
      for (const term of this.match(passage).keys()) this.spread.set(term, (this.spread.get(term) ?? 0) + many);
    }
  }

  /** True if it has left some out. */
  private async lookUp(depth: number): Promise<boolean> {
    const words = this.terms
      .filter(({ isPair }) => !isPair)
      .sort((one, other) => this.weightOf(other) - this.weightOf(one));
    const chosen = [true, false].flatMap((isSeen) =>
      words.filter((word) => this.spread.has(word) === isSeen).slice(0, WORDS_LOOKED_UP),
    );
    const stretches = await this.indexing.stretches();
    const lists = await Promise.all(
      chosen.map(({ forms }) => this.postings(postingsOf(forms, stretches, this.scope.toQuote), depth)),
    );
    const rough = new Map<string, number>();
    for (const [at, word] of chosen.entries()) {
      const list = lists[at] ?? [];
      this.spread.set(word, list.length < depth ? list.length : Math.max(depth, this.spread.get(word) ?? 0));
      const weight = this.weightOf(word);
      for (const { _id, postings } of list) rough.set(_id, (rough.get(_id) ?? 0) + weight * weightOf(postings));
    }
    const best = [...rough].filter(([id]) => this.scope.admits(id)).sort((one, other) => other[1] - one[1]);
    const ids = best.slice(0, depth).map(([id]) => id);
    for (const passage of await this.fetch(ids.filter((id) => !this.matches.has(id)))) this.match(passage);
    return best.length > depth || lists.some(({ length }) => length === depth);
  }

  private weightOf(term: QueryTerm): number {
    const { size } = this;
    // A pair that the sample lacks is no rarer than the sample can show.
    const spread = Math.min(size, this.spread.get(term) ?? size / SAMPLE);
    const rarity = Math.log(1 + (size - spread + 0.5) / (spread + 0.5));
    return (rarity * (term.isPair ? PAIR_WEIGHT : 1) * term.count * (K3 + 1)) / (term.count + K3);
  }

  private match({ _id, terms }: Packed): Matches {
    const matches: Matches = new Map();
    for (const posting of unpack(terms)) {
      const term = this.byForm.get(termOf(posting));
      if (term) matches.set(term, Math.max(matches.get(term) ?? 0, weightOf(posting)));
    }
    this.matches.set(_id, matches);
    return matches;
  }

  /** From the index alone, the best first. */
  private async postings(wanted: number[], limit: number): Promise<{ _id: string; postings: number }[]> {
    const { prefixes } = this.scope;
    if (prefixes.length === 0) return [];
    const filter = { postings: { $in: wanted }, ...startingWith(prefixes) };
    const options = { hint: 'postings', returnKey: true, projection: { _id: 1 }, limit, batchSize: limit + 1 };
    return this.indexing.records.passages.find<{ _id: string; postings: number }>(filter, options).toArray();
  }

  private async fetch(ids: string[]): Promise<Packed[]> {
    const passages: Packed[] = [];
    for (let start = 0; start < ids.length; start += SAMPLE) {
      const some = { _id: { $in: ids.slice(start, start + SAMPLE) } };
      passages.push(
        ...(await this.indexing.records.passages
          .find(some, { projection: { terms: 1 }, batchSize: SAMPLE + 1 })
          .toArray()),
      );
    }
    return passages;
  }
}
