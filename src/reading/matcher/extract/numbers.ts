import { readNumber } from '../../../common/numbers.js';
import { everyWord, COUNT, countOf } from '../text/language.js';
import type { Field } from './fields.js';
import { clauseOf, distanceTo, matchesIn, overlap, wordCount, type Mention, type Passage } from './mention.js';
import { isMoney, isPartOfCount, isQuantity, needsWorkingOut, SCALE, sharesSentence } from './number-doubts.js';
import { choose, cueDistance, share, Tie, tieOf, type Candidate, type IsKnown, type Readings } from './ties.js';

/** `currency` is the ISO code, or the sign as typed if it stands for several currencies. */
export type NumberMention = Mention<number> & { currency?: string };

const CODES = Intl.supportedValuesOf('currency');
/** "$" and "dollar" are those of many countries. */
const SIGNS = { EUR: /€|^euro/, GBP: /£|^pound|^quid/, USD: /^us ?[$d]/, CHF: /^franken/ };
const CURRENCY = String.raw`(?:US|(?:${CODES.join('|')}) ?)?\$|\p{Sc}|${CODES.join('|')}|eur|gbp|usd|chf|[Ee]uros?|EUROS?|[Pp]ounds?|quid|(?:US )?[Dd]ollars?|Franken`;
const DIGITS = String.raw`-?(?:\d{1,3}(?:[ '’\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d\d?)?|\d+(?:[.,]\d+)*)`;
/** Any word between a figure and its currency may be one of scale, as in "3 mila euro". */
const BETWEEN = String.raw` ?\p{L}{1,12}\.?(?: de| d['’]| di| of)?(?= ?(?:${CURRENCY})(?! ?\d))`;
const NUMBER = new RegExp(
  String.raw`(?<![\p{L}\p{N}]|\d[.,:/]|\p{L}-)(?:(${CURRENCY}) ?)?(${DIGITS})( ?[kK](?![\p{L}\d]))?(?:[.,]-+)?(?:(${BETWEEN})??\s?(${CURRENCY})(?![\p{L}\d]))?(?![:/]\d|\d)`,
  'gu',
);
const SUM_IN_WORDS = everyWord(String.raw`(?<!\d ?)\w*(?:${SCALE}) (?:de |d')?(?:euros?|pounds|dollars|franken)`);
const NUMBER_WORD = everyWord(`(?!\\d|un |once )(?:${COUNT})`);
const BEFORE_TIME = /\b(?:at|by|until|about|around|um|gegen|a|vers|las) $/;
const DOLLARS = /\$|\bdollars?\b|\b(?:usd|cad|aud|nzd|sgd|hkd)\b/;
const TOTAL = everyWord('total|altogether|in all|gross|gesamt\\w*|insgesamt|brutto|ttc');

export function findNumbers(passage: Passage, taken: Mention[]): NumberMention[] {
  const inDigits = matchesIn(passage, NUMBER, passage.text).map(({ match, ...place }): NumberMention => {
    const [, signBefore, digits = '', thousands, between = '', signAfter] = match;
    const currency = currencyOf([signBefore, signAfter].flatMap((sign) => sign?.toLowerCase() ?? []));
    // Money has no third decimal place, so there 1.200 and 1,200 are both twelve hundred.
    const asMoney = digits.includes('.') ? ',' : '.';
    const byLanguage = passage.language === 'en' ? '.' : passage.language ? ',' : undefined;
    const value = between ? undefined : readNumber(digits, currency ? asMoney : byLanguage);
    return { ...place, value: value && thousands ? Math.round(value * 1e6) / 1e3 : value, currency };
  });
  const inWords = matchesIn(passage, NUMBER_WORD).map((word) => ({ ...word, value: countOf(word.match[0]) }));
  const sumsInWords = matchesIn(passage, SUM_IN_WORDS).map((sum) => ({ ...sum, currency: '?' }));
  return [...inDigits, ...inWords, ...sumsInWords].filter(
    (mention) => !taken.some((span) => overlap(mention, span)) && isQuantity(mention),
  );
}

export const isCurrencyCode = (code: string): boolean => CODES.includes(code);

function currencyOf(signs: string[]): string | undefined {
  const [known] = Object.entries(SIGNS).find(([, name]) => signs.some((sign) => name.test(sign))) ?? [];
  return known ?? signs.map((sign) => sign.replace(/ ?\$/, '').toUpperCase()).find(isCurrencyCode) ?? signs[0];
}

/** A sum of money needs no cue to go to a field for money. Any other number needs one right beside it. */
export function readNumbers(fields: Field[], all: NumberMention[], isKnown: IsKnown, hasCurrency: boolean): Readings {
  const sums = all.filter(({ currency }) => currency);
  const plain = all.filter(({ currency }) => !currency);
  const sumsOf = share(fields.filter(isMoney), sums, isKnown);
  const plainOf = share(fields, plain, isKnown);
  const countsOf = (field: Field): NumberMention[] =>
    (plainOf.get(field) ?? []).filter((mention) => isQuantityOf(field, mention));

  return new Map(
    fields.map((field) => {
      const ownSums =
        sumsOf.get(field) ?? sums.filter((mention) => tieOf(field, mention) >= Tie.direct && sumsOf.size === 0);
      const own = ownSums.length > 0 ? ownSums : countsOf(field);
      const taken = fields.filter((other) => other !== field).flatMap(countsOf);
      const loose = plain.filter((mention) => !taken.includes(mention));
      const candidates = own.map((mention) => {
        // Many countries have a dollar. Where the type has a field for the currency, that one is missing instead.
        const isAnyDollar = /^(?:\$|dollar)/.test(mention.currency ?? '') && !hasCurrency && !DOLLARS.test(field.about);
        const isPart = !isMoney(field) && isPartOfCount(mention, loose, taken);
        const value =
          isAnyDollar || isPart || needsWorkingOut(field, mention, all) ? undefined : fits(field, mention.value);
        return { mention, value, tie: tieOf(field, mention) };
      });
      const takesTotal = sumsOf.size === 1 && sumsOf.has(field) && !/\bnet/.test(field.about);
      return [field, ownSums.length > 0 ? chooseSum(candidates, takesTotal) : choose(candidates)];
    }),
  );
}

/** A cue beside one of two sums does not make it the whole. Only a label or a word for the total does. */
function chooseSum(all: (Candidate & { mention: Mention })[], takesTotal: boolean): Candidate | undefined {
  const sums = all.filter(({ tie }) => tie > Tie.aside);
  const totals = sums.filter(({ mention }) => takesTotal && distanceTo(TOTAL, clauseOf(mention)) < 4);
  const chosen = choose(totals.length > 0 ? totals : sums);
  const mentions = sums.map(({ mention }) => mention);
  const isAlone = sums.every(({ value, mention }) => value === chosen?.value && !sharesSentence(mention, mentions));
  return !chosen || isAlone || totals.length > 0 || chosen.tie === Tie.labelled ? chosen : { tie: chosen.tie };
}

function isQuantityOf(field: Field, mention: NumberMention): boolean {
  const { passage, start, end } = mention;
  const isDigits = /\d/.test(passage.text.slice(start, end));
  if (field.isRequired && isDigits && wordCount(passage.text) <= 3 && passage.text.match(/\d[\d.,]*/g)?.length === 1)
    return true;
  const isCuedAfter = distanceTo(field.cues, { before: '', after: clauseOf(mention).after }) < 2;
  if (!isMoney(field)) return cueDistance(field, mention) < 1 || isCuedAfter;
  const hasCents = /[.,]\d\d$/.test(passage.text.slice(start, end)) && !BEFORE_TIME.test(clauseOf(mention).before);
  if (field.isRequired && hasCents) return true;
  return isDigits && distanceTo(field.cues, { ...clauseOf(mention), after: '' }) < 1;
}

function fits({ type, schema }: Field, value: number | undefined): number | undefined {
  if (value === undefined || (type === 'integer' && !Number.isInteger(value))) return undefined;
  return value < Number(schema.minimum) || value > Number(schema.maximum) ? undefined : value;
}
