import { readNumber } from '../../../common/numbers.js';
import { anyWord, COUNT, countOf } from '../text/language.js';
import type { Field } from './fields.js';
import {
  choose,
  clauseOf,
  cueDistance,
  distanceTo,
  firmest,
  matchesIn,
  overlap,
  share,
  spanOf,
  Tie,
  tieOf,
  wordCount,
  type Candidate,
  type Mention,
  type Passage,
  type Span,
} from './mention.js';
import { isLegalNotice, needsWorkingOut } from './number-doubts.js';

export interface NumberMention extends Mention<number> {
  /** The ISO code, or the sign as typed if it stands for several currencies. */
  currency?: string;
}

const CURRENCIES: Record<string, string> = {
  '€': 'EUR',
  euro: 'EUR',
  '£': 'GBP',
  pound: 'GBP',
  quid: 'GBP',
  $: 'USD',
  dollar: 'USD',
  franken: 'CHF',
};
const CODES = Intl.supportedValuesOf('currency');
const CURRENCY = String.raw`\p{Sc}|${CODES.join('|')}|eur|gbp|usd|chf|[Ee]uros?|EUROS?|[Pp]ounds?|quid|[Dd]ollars?|Franken`;
const NUMBER = new RegExp(
  String.raw`(?<![\p{L}\p{N}]|\d[.,:/]|\p{L}-)(?:(${CURRENCY}) ?)?(-?(?:\d{1,3}(?:[ '’\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d\d?)?|\d+(?:[.,]\d+)*))(k\b)?(?:[.,]-+)?(?:\s?(${CURRENCY})(?![\p{L}\d]))?(?![:/]\d|\d)`,
  'gu',
);
const NUMBER_WORD = anyWord(`(?!\\d|un |once )(?:${COUNT})`, 'g');
const NOT_A_QUANTITY = /^(?:st|nd|rd|th|\s?(?:am|pm|uhr|h\d+|o'clock))\b/;
const BEFORE_TIME = /\b(?:at|by|until|about|around|um|gegen|a|vers|las) $/;
const MONEY = anyWord(
  'amount|price|cost|total|sum|value|fee|budget|money|salary|\\w*betrag|preis|kosten|\\w*summe|montant|prix|importe|precio|eur|euros?|gbp|usd|chf',
);
const TOTAL = anyWord('total|altogether|in all|gross|gesamt\\w*|insgesamt|brutto|ttc', 'g');

export function findNumbers(passage: Passage, taken: Span[]): NumberMention[] {
  const inDigits = matchesIn(passage.text, NUMBER).map((match): NumberMention => {
    const [, signBefore, digits = '', thousands, signAfter] = match;
    const code =
      signBefore === '$' ? /\b([A-Z]{3}) ?$/.exec(passage.text.slice(0, match.index).slice(-5))?.[1] : undefined;
    const sign = (code && CODES.includes(code) ? code : (signBefore ?? signAfter))
      ?.toLowerCase()
      .replace(/(?<=....)s$/, '');
    // Money has no third decimal place, so there 1.200 and 1,200 are both twelve hundred.
    const asMoney = digits.includes('.') ? ',' : '.';
    const byLanguage = passage.language && (passage.language === 'en' ? '.' : ',');
    const value = readNumber(digits, sign ? asMoney : byLanguage);
    return {
      passage,
      ...spanOf(match),
      value: value && value * (thousands ? 1000 : 1),
      currency: sign && (CURRENCIES[sign] ?? sign.toUpperCase()),
    };
  });
  const inWords = matchesIn(passage.flat, NUMBER_WORD).map((match) => ({
    passage,
    ...spanOf(match),
    value: countOf(match[0]),
  }));
  return [...inDigits, ...inWords].filter(
    (mention) =>
      !taken.some((span) => overlap(mention, span)) &&
      !isLegalNotice(mention) &&
      !NOT_A_QUANTITY.test(passage.flat.slice(mention.end, mention.end + 9)),
  );
}

/** A sum of money needs no cue to go to a field for money. Any other number needs one right beside it. */
export function readNumbers(
  fields: Field[],
  mentions: NumberMention[],
  isKnown: (field: Field) => boolean,
): Map<Field, Candidate | undefined> {
  const sums = mentions.filter(({ currency }) => currency);
  const plain = mentions.filter(({ currency }) => !currency);
  const sumsOf = share(fields.filter(isMoney), sums, isKnown);
  const plainOf = share(fields, plain, isKnown);

  return new Map(
    fields.map((field) => {
      const ownSums =
        sumsOf.get(field) ?? sums.filter((mention) => tieOf(field, mention) >= Tie.direct && sumsOf.size === 0);
      const own =
        ownSums.length > 0 ? ownSums : (plainOf.get(field) ?? []).filter((mention) => isQuantityOf(field, mention));
      const candidates = own.map((mention) => ({
        mention,
        value: needsWorkingOut(
          field,
          mention,
          mentions.filter((other) => other !== mention),
        )
          ? undefined
          : fits(field, mention.value),
        tie: tieOf(field, mention),
      }));
      const totals = candidates.filter(
        ({ mention, tie }) => tie > Tie.aside && distanceTo(TOTAL, clauseOf(mention)) < 4,
      );
      const takesTotal = totals.length > 0 && sumsOf.size === 1 && sumsOf.has(field) && !/\bnet/.test(field.about);
      return [field, choose(takesTotal ? firmest(totals) : candidates)];
    }),
  );
}

function isMoney(field: Field): boolean {
  return MONEY.test(field.about);
}

function isQuantityOf(field: Field, mention: NumberMention): boolean {
  const { passage, start, end } = mention;
  const isDigits = /\d/.test(passage.text.slice(start, end));
  if (field.isRequired && isDigits && wordCount(passage.text) <= 3 && passage.text.match(/\d[\d.,]*/g)?.length === 1)
    return true;
  if (!isMoney(field))
    return (
      cueDistance(field, mention) < 1 || distanceTo(field.cues, { before: '', after: clauseOf(mention).after }) < 2
    );
  const hasCents = /[.,]\d\d$/.test(passage.text.slice(start, end)) && !BEFORE_TIME.test(clauseOf(mention).before);
  if (field.isRequired && hasCents) return true;
  return isDigits && distanceTo(field.cues, { ...clauseOf(mention), after: '' }) < 1;
}

function fits({ type, schema }: Field, value: number | undefined): number | undefined {
  if (value === undefined || (type === 'integer' && !Number.isInteger(value))) return undefined;
  return value < Number(schema.minimum) || value > Number(schema.maximum) ? undefined : value;
}
