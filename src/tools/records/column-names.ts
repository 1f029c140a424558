import { LRUCache } from 'lru-cache';
import { wordsOf } from '../../common/words.js';
import type { Field } from './fields.js';

/** How well a column fits a field, from best to worst. Finer differences are fractions. */
export const FIT = { same: 4, extraWords: 3, compound: 2, fewerWords: 1, valuesOnly: 0.5, none: 0 };

/** The most that a name's place in the schema adds to its fit. */
export const RANK_BONUS = 0.001;

const MAX_NAME_LENGTH = 200;
const MIN_COMPOUND_PART = 5;
const FILLERS = new Set('of the der des die das de du la le les del el l d'.split(' '));
const COMPOUND_END = /^(.{3,})(nummer|nr|number|datum|referenz)$/;
const SYNONYMS = [
  'number no nr n num nro nummer numero',
  'reference ref referenz referencia',
  'date datum fecha dt',
  'description desc descr descripcion beschreibung',
  'amount amt betrag montant importe',
  'quantity qty menge quantite cantidad',
].map((group) => group.split(' ').map(stemOf));

/** Whatever the business, a "VAT amount" is not the amount, nor a "Due date" the date. */
const PART_OF_SUM =
  /^(?:(?:amount|total|montant|importe|betrag)(?: of| de| del)? )?(?:tax|vat|gst|mw ?st|u ?st|tva|iva|discount|rabatt|remise|descuento)\b(?! incl)/;
const OTHER_DAY = /\b(?:due|expir\w*|birth|fallig\w*|ablauf\w*|geburt\w*|echeance|naissance|vencimiento|nacimiento)\b/;
const OTHER_MATTERS: Partial<Record<Field['kind'], RegExp>> = { number: PART_OF_SUM, date: OTHER_DAY };

interface Name {
  /** Its words, with a space between them. */
  phrase: string;
  /** Its words run together, as a name in capitals has them. */
  letters: string;
  /** Its words, with the differences that carry no meaning taken out. */
  terms: string[];
  /** For each term, the spellings that can end a compound. */
  endings: string[][];
}

const parsed = new LRUCache<string, Name>({ max: 10_000, memoMethod: parseName });

function parseName(name: string): Name {
  const spellings = wordsOf(name.replaceAll('#', ' number '))
    .flatMap((word) => COMPOUND_END.exec(word)?.slice(1) ?? word)
    .filter((word) => !FILLERS.has(word))
    .map(stemOf)
    .map((stem) => SYNONYMS.find((group) => group.includes(stem)) ?? [stem]);
  return {
    phrase: wordsOf(name).join(' '),
    letters: wordsOf(name).join(''),
    terms: spellings.map(([first = '']) => first),
    endings: spellings.map((group) => group.filter((spelling) => spelling.length >= MIN_COMPOUND_PART)),
  };
}

/** Without a plural `s`, and without the `e` that stands in for an umlaut. */
function stemOf(word: string): string {
  return word.replace(/(?<=[aou])e/g, '').replace(/(?<=.{3})s$/, '');
}

export function isSameName(one: string, other: string): boolean {
  if (Math.max(one.length, other.length) > MAX_NAME_LENGTH) return false;
  return fitBetween(parsed.memo(one), parsed.memo(other)) === FIT.same;
}

/** Of two names that fit equally well, the one that the schema lists first wins. */
export function nameFit(header: string, { name, names }: Field): number {
  if (header === name) return FIT.same + 0.5;
  if (header.length > MAX_NAME_LENGTH) return FIT.none;
  const column = parsed.memo(header);
  const fits = names.map((other) => fitBetween(column, parsed.memo(other)));
  return Math.max(...fits.map((fit, rank) => fit && fit + RANK_BONUS / (rank + 1)));
}

function fitBetween(column: Name, name: Name): number {
  if (column.terms.length === 0 || name.terms.length === 0) return FIT.none;
  const holdsName = name.terms.every((term) => column.terms.includes(term));
  const liesInName = column.terms.every((term) => name.terms.includes(term));
  const isRunTogether = column.letters === name.letters || column.terms.join('') === name.terms.join('');
  if ((holdsName && liesInName) || isRunTogether) return FIT.same;

  // More words in common count most, then fewer words beside them.
  const closeness = (0.9 * name.terms.length) / (name.terms.length + 1) + 0.05 / column.terms.length;
  if (holdsName) return FIT.extraWords + closeness;
  // In a compound such as `Gesamtbetrag`, the last part says what it is.
  const isPart = (term: string, index: number): boolean =>
    column.terms.some((word) => word === term || name.endings[index]?.some((ending) => word.endsWith(ending)));
  if (name.terms.every(isPart)) return FIT.compound + closeness;
  return liesInName ? FIT.fewerWords : FIT.none;
}

/** Whether the header names another matter, or holds a `notNear` phrase, in which a final `*` allows any ending. */
export function isAboutSomethingElse(header: string, { kind, names, notNear }: Field): boolean {
  const { phrase } = parsed.memo(header.slice(0, MAX_NAME_LENGTH));
  const other = OTHER_MATTERS[kind];
  if (other?.test(phrase) && !names.some((name) => other.test(parsed.memo(name).phrase))) return true;
  const words = ` ${phrase} `;
  return notNear.some((other) => words.includes(` ${parsed.memo(other).phrase}${other.endsWith('*') ? '' : ' '}`));
}
