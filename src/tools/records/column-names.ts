import { LRUCache } from 'lru-cache';
import { wordsOf } from '../../common/words.js';
import type { Field } from './fields.js';

/** How well a column's name fits a field, from best to worst. Finer differences are fractions. */
export const FIT = { same: 4, extraWords: 3, compound: 2, fewerWords: 1, none: 0 };

const MAX_NAME_LENGTH = 200;
const FILLERS = new Set('of the der des die das de du la le les del el l d'.split(' '));
const COMPOUND_END = /^(.{3,})(nummer|nr|number|datum|referenz)$/;
const SYNONYMS = new Map(
  [
    'number no nr n num nro nummer numero',
    'reference ref referenz referencia',
    'date datum fecha dt',
    'description desc descr descripcion beschreibung',
    'amount amt betrag montant importe',
    'quantity qty menge quantite cantidad',
  ].flatMap((line) => line.split(' ').map((word, _, [first = word]): [string, string] => [word, first])),
);

const terms = new LRUCache<string, string[]>({ max: 10_000, memoMethod: termsOf });

/** The words of a name, with the differences that carry no meaning taken out. */
function termsOf(name: string): string[] {
  const words = wordsOf(name.replaceAll('#', ' number '))
    .flatMap((word) => COMPOUND_END.exec(word)?.slice(1) ?? word)
    .filter((word) => !FILLERS.has(word));
  const stem = (word: string): string => word.replace(/(?<=[aou])e/g, '').replace(/(?<=.{3})s$/, '');
  return words.map((word) => stem(SYNONYMS.get(word) ?? SYNONYMS.get(word.replace(/s$/, '')) ?? word));
}

export function isSameName(one: string, other: string): boolean {
  return fitOfTerms(terms.memo(one), terms.memo(other)) === FIT.same;
}

/** Of two names that fit equally well, the one that the schema lists first wins. */
export function nameFit(header: string, { names, notNear }: Field): number {
  if (header.length > MAX_NAME_LENGTH) return FIT.none;
  const column = terms.memo(header);
  const fits = names.map((name, rank) => {
    const fit = name === header ? FIT.same + (rank === 0 ? 0.5 : 0) : fitOfTerms(column, terms.memo(name));
    return fit === FIT.none ? fit : fit + 0.001 / (rank + 1);
  });
  const best = Math.max(...fits);
  return best >= FIT.same || !notNear.some((word) => mentions(header, word)) ? best : FIT.none;
}

function fitOfTerms(column: string[], name: string[]): number {
  if (column.length === 0 || name.length === 0) return FIT.none;
  const holdsName = name.every((term) => column.includes(term));
  const liesInName = column.every((term) => name.includes(term));
  if ((holdsName && liesInName) || column.join('') === name.join('')) return FIT.same;
  if (holdsName) return FIT.extraWords + (1 - 1 / (name.length + 1)) * 0.9 + 0.01 / column.length;
  // In a compound such as `Gesamtbetrag` or `duedate`, the last part says what it is.
  const endsWith = (term: string): boolean => column.some((word) => word === term || isCompoundOf(word, term));
  if (name.every(endsWith)) return FIT.compound + (1 - 1 / (name.length + 1)) * 0.9;
  return liesInName ? FIT.fewerWords : FIT.none;
}

function isCompoundOf(word: string, term: string): boolean {
  const spellings = [term, ...[...SYNONYMS].filter(([, meaning]) => meaning === term).map(([synonym]) => synonym)];
  return spellings.some((spelling) => spelling.length >= 5 && word.endsWith(spelling));
}

/** A `*` at the end of the phrase allows any ending. */
function mentions(header: string, phrase: string): boolean {
  const start = ` ${wordsOf(phrase).join(' ')}`;
  return ` ${wordsOf(header).join(' ')} `.includes(phrase.endsWith('*') ? start : `${start} `);
}
