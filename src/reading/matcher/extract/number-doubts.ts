// Figures that are not the value as they stand. The sender is asked, rather than a wrong number stored.
import { anyWord } from '../text/language.js';
import type { Field } from './fields.js';
import { overlap, sentenceOf, textBefore, type Mention } from './mention.js';
import { isDenied } from './ties.js';

export const SCALE = String.raw`mil(?!es\b|k|li[lmg])\w*|mio|mn|ml[nd]|mrd|billi\w+|bn|grand|thousands?|tausend|tsd|duizend|tus[ei]nd?|tys\w*|lakhs?|crores?|[tkm]eur|hundred|hundert|dozen|dutzend`;
const TENS = String.raw`twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|dix|vingts?|trente|quarante|cinquante|soixante|(?:treinta|cuarenta|cincuenta) y|hundred(?: and)?`;

const UNFINISHED_BEFORE = new RegExp(
  String.raw`\b(?:${TENS})[ -]$|(?<![a-z])(?:${SCALE})(?: and| und| y)? $|\d(?:[-–]| (?:to|bis|or|oder|ou|o) )$|\d ?[x*] ?$|\b(?:between|zwischen|entre) (?:\S+ ){1,2}(?:and|und|et|y) $`,
);
const UNFINISHED_AFTER = new RegExp(
  String.raw`^ ?(?:${SCALE})\b|^[万千億]|^(?:[-–]| (?:to|bis|or|oder|ou|o) )\p{Sc}?\d|^-vingt|^ \d/\d|^ ?[x*] ?\d|^ and a half\b`,
  'u',
);
const OPENS_RANGE = { before: /\b(?:between|zwischen|entre) $/, after: /^(?: \w+)? (?:and|und|et|y) \W?\d/ };
/** More is to be added, as in "£380 plus tax" and "£380, parts another 290". */
const ADDITION = /\+|\b(?:plus|zzgl|zuzuglich)\b|\b(?:another|further|extra|weitere|noch|encore|otros|mas) \W?\d/;
const PEOPLE =
  String.raw`people|persons?|adults?|child(?:ren)?|kids?|bab(?:y|ies)|infants?|toddlers?|teen\w*|friends?|wife|husband|partner|me|myself
  personen|erwachsene\w?|\w*kind(?:ern?)?|babys|frau|mann|personnes?|adultes?|enfants?|bebes?|femme|mari|moi|personas?|adultos?|nin[oa]s?|hij[oa]s?|mujer|marido`.replace(
    /\s+/g,
    '|',
  );
const AND = String.raw`,? ?(?:\+|&|\b(?:plus|and|as well as|und|sowie|zzgl\.?|et|ainsi que|y|mas)\b) ?`;
/** What stands between the figures of "4 crates and another 3". */
const JOINS_COUNTS = new RegExp(
  String.raw`^(?:(?: [a-z]+){1,2}${AND}| ?(?:\+|plus) ?)(?:(?:another|weitere|noch|encore|otr[oa]s) )?$`,
);
const JOINS_PEOPLE = new RegExp(String.raw`^(?: [a-z]+){1,2}${AND}(?:[a-z]+ ){0,2}(?:${PEOPLE})\b`);
const COUNTS_PEOPLE = new RegExp(String.raw`^ (?:(?:small|young|little|more|kleinen?|petits) )?(?:${PEOPLE})\b`);
const AMONG_THEM = anyWord(
  'including|incl|of (?:whom|which|them)|davon|darunter|inkl\\w*|dont|compris|inclu\\w+|de ellos',
);
const PER_PIECE = {
  before: /\b(?:a|je|jeweils) $/,
  after: /^(?: ?\w+)? (?:per|each|apiece|pro|je|par|por|chacune?|cada)\b/,
};
const MONEY = anyWord(`amount|price|cost|total|sum|value|fee|budget|money|salary|eur|euros?|gbp|usd|chf
  \\w*betrag|preis|kosten|\\w*summe|montant|prix|importe|precio`);
/** What the law makes companies put below every mail. */
const LEGAL_NOTICE = /\b(?:au capital|capital social|share capital|(?:stamm|grund)kapital)(?: de| of| von)?:? $/;
const TIME_OR_RANK = /^(?:st|nd|rd|th|\s?(?:am|pm|uhr|h\d+|o'clock))\b/;
const IS_RATE = anyWord('per|each|unit|rate|pro|\\w+ly');
/** The spellings of each unit. */
const UNITS = `kgs?|kilos?|kilogramm?e?s? t|to|tons?|tonnes?|tonnen|toneladas? g|gr|gramm?e?s?|gramos? lbs?
  km|kilometres?|kilometers? m|metres?|meters?|metros? cm mm miles? ft|feet inch(?:es)?
  minutes?|minuten|minutos?|mins? hours?|hrs?|stunden?|heures?|horas? days?|tagen?|jours?|dias?
  weeks?|wochen?|semaines?|semanas? months?|monaten?|mois|meses`
  .split(/\s+/)
  .map((unit) => ({
    // As words of a description, "to" and single letters are no units.
    named: anyWord(unit.replace(/^t\|to\||^[gm]\|/, '')),
    follows: new RegExp(`^ ?(?:${unit})(?![a-z0-9])(?<!\\bto(?! ?[.,]| ?$))`),
  }));

export const isQuantity = (mention: Mention): boolean =>
  !LEGAL_NOTICE.test(textBefore(mention, 30)) && !TIME_OR_RANK.test(sentenceOf(mention).after);

export const isMoney = ({ about }: Field): boolean => MONEY.test(about);

export function needsWorkingOut(field: Field, mention: Mention, all: Mention[]): boolean {
  const { before, after } = sentenceOf(mention);
  const isPerPiece = PER_PIECE.after.test(after) || (PER_PIECE.before.test(before) && /\d \w+ \w+ $/.test(before));
  return (
    UNFINISHED_BEFORE.test(before) ||
    UNFINISHED_AFTER.test(after) ||
    (isMoney(field) && /^ ?(?:mm?|b|k\d+)(?![\w'])/.test(after)) ||
    (OPENS_RANGE.before.test(before) && OPENS_RANGE.after.test(after)) ||
    (isPerPiece && !IS_RATE.test(field.about) && sharesSentence(mention, all)) ||
    (isMoney(field) && (ADDITION.test(after) || isDenied(mention))) ||
    isInAnotherUnit(field, after)
  );
}

/**
 * Whether a count is one part of the whole, as in "4 people plus 3 children". `loose` are the numbers that no other
 * field takes, and `taken` those that one does.
 */
export function isPartOfCount(mention: Mention<number>, loose: Mention<number>[], taken: Mention[]): boolean {
  const { passage, start, end, value } = mention;
  const { after } = sentenceOf(mention);
  const others = loose.filter((other) => other !== mention && other.passage === passage);
  const isJoined = (other: Mention): boolean =>
    JOINS_COUNTS.test(
      other.start > start ? passage.flat.slice(end, other.start) : passage.flat.slice(other.end, start),
    ) && !UNITS.some(({ follows }) => follows.test(after) !== follows.test(sentenceOf(other).after));
  if (others.some(isJoined)) return true;
  if (!COUNTS_PEOPLE.test(after)) return false;

  const uncounted = { start: end, end: end + (JOINS_PEOPLE.exec(after)?.[0].length ?? 0) };
  if (uncounted.end > end && !taken.some((other) => other.passage === passage && overlap(other, uncounted)))
    return true;
  const more = others.filter((other) => {
    const sentence = sentenceOf(other);
    return other.value !== value && COUNTS_PEOPLE.test(sentence.after) && !AMONG_THEM.test(sentence.before);
  });
  return more.length > 0 && more.reduce((sum, other) => sum + (other.value ?? 0), 0) !== value;
}

export function sharesSentence(mention: Mention, all: Mention[]): boolean {
  const { before, after } = sentenceOf(mention);
  const sentence = { start: mention.start - before.length, end: mention.end + after.length };
  return all.some((other) => other !== mention && other.passage === mention.passage && overlap(other, sentence));
}

function isInAnotherUnit({ about }: Field, after: string): boolean {
  const named = UNITS.filter((unit) => unit.named.test(about));
  return named.length > 0 && UNITS.some((unit) => unit.follows.test(after) && !named.includes(unit));
}
