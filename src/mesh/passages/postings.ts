// A passage's terms as the index keeps them: one number for a term and how much it weighs there.
import { hash } from 'node:crypto';
import { languageOfText } from '../../common/language.js';
import type { Cut } from '../passage.js';
import type { PassageDocument } from '../storage/passage-records.js';
import { countTerms, TERM_RANGE } from './terms.js';

/** Those of BM25. The usual length is fixed, so that a passage is weighed without looking at any other. */
const [K1, B, USUAL_LENGTH] = [1.2, 0.75, 60];
const TITLE_WEIGHT = 3;
const RANKS = 16;

/** The index tells only these ranks apart, since each costs a search another look. */
const INDEXED_RANKS = [4, 6, 8, 10];

/**
 * The words of new passages go into one stretch of the index, which stays in MongoDB's cache. Strewn over all of a
 * large index, each would have a page of its own rewritten.
 */
export const PASSAGES_IN_STRETCH = 8_000;
export const STRETCHES = 256;

/** Every passage has this term, at a rank by lot: half have the last, a quarter the one before, and so on. */
const LOT = 0;

/** The rank comes first and the best is 0, so the index lists a term's passages from the best down. */
const postingOf = (term: number, rank: number, isQuotable = false, stretch = 0): number =>
  ((rank * STRETCHES + stretch) * TERM_RANGE + term) * 2 + Number(isQuotable);

export const rankOf = (posting: number): number => Math.floor(posting / 2 / TERM_RANGE / STRETCHES);
export const termOf = (posting: number): number => Math.floor(posting / 2) % TERM_RANGE;

export const isQuotableIn = ([posting = 0]: number[]): boolean => posting % 2 === 1;

/** From 0 to 1. */
export const weightOf = (posting: number): number => 1 - (rankOf(posting) + 0.5) / RANKS;

/** The share of all passages whose lot ranks before this rank. */
export const shareBefore = (rank: number): number => 2 ** (rank - RANKS);

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const kindsFor = (toQuote: boolean): boolean[] => (toQuote ? [true] : [false, true]);

export function postingsOfLots(toQuote: boolean): number[] {
  return upTo(RANKS).flatMap((rank) => kindsFor(toQuote).map((is) => postingOf(LOT, rank, is)));
}

/** All that the index may hold for the terms. */
export function postingsOf(terms: number[], stretches: number, toQuote: boolean): number[] {
  const places = INDEXED_RANKS.flatMap((rank) => upTo(stretches).map((stretch) => postingOf(0, rank, false, stretch)));
  const own = terms.flatMap((term) => kindsFor(toQuote).map((is) => postingOf(term, 0, is)));
  return places.flatMap((place) => own.map((posting) => place + posting));
}

export interface Placed {
  /** Of the source. */
  id: string;
  title: string;
  isQuotable: boolean;
}

/** A passage too short to show its language has that of the one before, or else of the start. */
export function* documentsOf(
  { id, title, isQuotable }: Placed,
  cuts: Cut[],
  stretchNow = (): number => 0,
): Generator<PassageDocument> {
  let language = languageOfText(
    cuts
      .slice(0, 20)
      .map(({ text }) => text)
      .join('\n'),
  );
  for (const [index, { text, heading, page, isScanned }] of cuts.entries()) {
    if (cuts.length > 1) language = languageOfText(text) ?? language;
    const texts = [
      { text, weight: 1 },
      { text: title, weight: TITLE_WEIGHT },
    ];
    const { words, pairs, length } = countTerms(texts, language);
    const rank = (count: number): number =>
      Math.floor((1 - count / (count + K1 * (1 - B + (B * length) / USUAL_LENGTH))) * RANKS);
    const indexed = (count: number): number =>
      INDEXED_RANKS.findLast((one) => one <= rank(count)) ?? Math.min(...INDEXED_RANKS);
    const lot = Math.clz32(Number.parseInt(hash('md5', `${title} ${index} ${text}`).slice(0, 8), 16));
    const postings = [...words].map(([term, count]) => postingOf(term, indexed(count), isQuotable, stretchNow()));
    yield {
      ...{ _id: passageId(id, index), text, heading, page, isScanned },
      postings: [...postings, postingOf(LOT, Math.max(0, RANKS - 1 - lot), isQuotable)],
      terms: Buffer.from(
        Float64Array.from([...words, ...pairs], ([term, count]) => postingOf(term, rank(count))).buffer,
      ),
    };
  }
}

export const passageId = (sourceId: string, index: number): string => `${sourceId}.${String(index).padStart(5, '0')}`;

export function unpack({ buffer, byteOffset, byteLength }: Uint8Array): Float64Array {
  return new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
}
