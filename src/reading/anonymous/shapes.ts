// What its shape gives away. Every repetition is bounded or starts a word, so that time is linear.
import { flatten, isCommonWord } from '../matcher/text/language.js';

export type Span = [start: number, end: number];
export const spansOf = (text: string, pattern: RegExp): Span[] =>
  [...text.matchAll(pattern)].map(({ index, 0: found }) => [index, index + found.length]);

/** As it is read: without invisible characters, and with full-width or styled letters made plain. */
export const visible = (text: string): string =>
  text
    .replace(/[^\S\n]/g, ' ')
    .replace(/(?!\n)[\p{C}\p{Default_Ignorable_Code_Point}]/gu, '')
    .replace(/(?<=\p{M}{4})\p{M}+/gu, '')
    .replace(/[^…]+/g, (run) => run.normalize('NFKC'))
    .replace(/\p{Pd}/gu, '-')
    .replace(/ {2,}/g, ' ');

const AT = String.raw`(?:@| @ | ?[(\[]at[)\]] ?| at (?=[\w-]{1,40} dot ))`;
const ENDINGS =
  'com|org|net|info|biz|edu|gov|example|test|invalid|app|dev|shop|online|xyz|io|co|uk|ie|eu|de|ch|fr|es|nl|pl|pt|ca|au|nz|mx|ru|cn|ly';
/** An email address or a link. */
export const CONTACT = new RegExp(
  [
    String.raw`(?<![\p{L}\d._%+-])[\p{L}\d._%+'-]{1,64}${AT}[\p{L}\d-]{1,63}(?:(?:\.| dot | ?[(\[]dot[)\]] ?)[\p{L}\d-]{1,63}){1,6}`,
    String.raw`\b(?:[a-z]{2,10}://|www\.|(?:mailto|tel):(?=\S))[^\s<>"]*[^\s<>".,;:!?)\]']`,
    String.raw`(?<![\p{L}\d.-])(?:[\p{L}\d-]{1,63}\.){1,6}(?:[a-z]{2,6}/[^\s<>"]+|(?:${ENDINGS}|(?<=\.[\w-]{1,63}\.)(?!id|to|cc|at|md)[a-z]{2})(?![\p{L}\d]|\.\p{L}))`,
  ].join('|'),
  'giu',
);

/** Codes whose letters identify: an IBAN, postcodes, number plates, a national insurance number, spelt-out digits. */
const CODES = [
  /\b[a-z]{2}\d\d(?: ?[a-z]{4})?(?: ?\d){6,28}(?:[a-z\d]{1,14})?\b/gi,
  /\b(?:[a-z]{1,2}\d[a-z\d]? ?\d(?!st|nd|rd|th|am|pm)[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|[a-z]{2}\d\d ?(?!and|the|was|for|but|has)[a-z]{3})\b/gi,
  /\b(?:[a-z]{2}-\d{3}-[a-z]{2}|[a-z]{1,3}-[a-z]{1,2}[ -]?\d{1,4}[eh]?|[a-z]{2}(?: ?\d\d){3} ?[a-d])\b/gi,
  /\b(?:[A-Z]{2} \d{3} [A-Z]{2}|[A-Z]{2} \d\d [A-Z]{3}|\d{4} ?[A-Z]{2}(?= \p{Lu}\p{Ll})|[A-Z]{1,3} [A-Z]{1,2} \d{1,4}(?! ?\p{Lu}{2}))\b/gu,
  /(?<![\d-])\b\d{4}[ -]?(?!gbp|chf|pln|czk|jpy|hrs|kwh)[b-df-hj-np-tv-z]{3}\b/gi,
  /(?<=\b(?:reg|registration|plate|kennzeichen|immatricul\p{L}{1,5}|plaque|matr[ií]cula|post ?code)(?: (?:number|no\.?|is|ist|lautet|est|es)){0,2}:? )(?:[a-z]{1,3}[ -]?){1,2}\d{1,4}\b/giu,
  /\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|null|eins|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zéro|un|deux|trois|quatre|cinq|sept|huit|neuf|cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve)\b[ ,-]{0,2}){4,30}(?<=\w)/gi,
];
export const codesIn = (text: string): Span[] => CODES.flatMap((pattern) => spansOf(text, pattern));

// In flattened text. The first group is the street's own name, and a second one its house number.
const [WORD, HOUSE] = [String.raw`[a-z][a-z'-]{1,30}`, String.raw`\d{1,4}(?:[a-z]| bis)?`];
const NO_NAME =
  'the|a|an|my|our|your|of|on|in|at|to|is|was|and|for|from|off|by|with|this|that|same|main|more|other|days?|weeks?|months?|years?|hours?|minutes?|miles?';
const NAME = String.raw`(?!(?:${NO_NAME}) )${WORD} `;
const PARTICLES = String.raw`(?:(?:de|du|des|del|la|le|los|las|el) |[dl]'){0,3}`;
const LATIN_NAME = String.raw`${PARTICLES}(${WORD})`;
const ANY_STREET = 'street|st|road|rd|lane|ln|avenue|ave|crescent|terrace|boulevard|blvd|mews';
const MAYBE_STREET =
  'close|drive|dr|way|place|court|gardens|grove|square|row|hill|park|walk|rise|view|green|parade|house|cottages?|farm';
const DWELLING = 'house|cottages?|farm|barn|lodge|villas?|mansions|court|gardens|grove|square';
const LATIN_STREET = String.raw`rue|avenue|av\.|boulevard|bd|impasse|allee|chemin|quai|calle|avenida|avda\.?|paseo|carrer`;
/** With a number, each is an address. Without, those marked `false` need a capital. */
const STREETS: [RegExp, boolean][] = (
  [
    [`${HOUSE},? ((?:${NAME}){1,3})(?:${ANY_STREET}|${MAYBE_STREET})`, true],
    [`(?<!\\b(?:the|a|my|our) )(${NAME})(?:${ANY_STREET})`, true],
    [`(${NAME})(?:${ANY_STREET}|${MAYBE_STREET})`, false],
    // With no article it is the building's name, in whatever case it is written.
    [`(?<=(?:^|, |\\b(?:at|in|to|from|of|is) ))((?:${NAME}){1,2})(?:${DWELLING})`, true],
    [`(?:flat|apartment|apt|unit|suite) (${HOUSE}|[b-hj-z]|a(?=,))`, true],
    [
      `(${WORD}(?:strasse|strase|str\\.?|gasse|allee|weg|platz|damm|ufer|ring(?= \\d+[a-z]?(?:,|$| in )))|${WORD}er (?:stras?se|str\\.?|weg|platz|allee)) ?${HOUSE}`,
      true,
    ],
    [`(${WORD}(?:stras?se|gasse|allee)|(?!der )${WORD}er stras?se)`, true],
    [`(?:am|im|an der|auf dem|zum) (?:${WORD} )?(${WORD}) ${HOUSE}(?=,? \\d{5}|[,.](?!\\d)|$| in )`, false],
    [`${HOUSE},? (?:${LATIN_STREET}|place|route|cours) ${LATIN_NAME}`, true],
    [
      `(?:${LATIN_STREET}|plaza|camino|c/) ?${LATIN_NAME}(?: ${WORD}){0,3},? (?:n[o°.]{1,2} ?)?${HOUSE}(?![\\d/])`,
      true,
    ],
    [`(?:${LATIN_STREET}) (?=(?:de|du|des|del) )${LATIN_NAME}`, true],
    [`(?:${LATIN_STREET}|plaza) ${LATIN_NAME}`, false],
  ] as const
).map(([source, inAnyCase]) => [new RegExp(`(?<![a-z\\d'-])${source}(?![a-z])`, 'gdm'), inAnyCase]);
/** What follows a street: a postcode and a town, in either order. */
const TOWN = /^(?:,? (?:in |[aà] |en )?\d{4,5}|,| in| à| en) (\p{L}[\p{L}'-]{2,30})/iu;
const POSTCODE_AND_TOWN = /(?<![\d-])\b\d{5} (?!EUR|USD|GBP|CHF|Euro|Dollar|Pound|Kilo|Fran[ck])\p{Lu}\p{Ll}{2,30}/gu;

export function addressesIn(text: string): Span[] {
  const flat = flatten(text);
  const streets = STREETS.flatMap(([pattern, inAnyCase]) =>
    [...flat.matchAll(pattern)].flatMap(({ index, 0: found, indices }): Span[] => {
      const end = index + found.length;
      const isCapitalised = [
        text.slice(indices?.[1]?.[0], end),
        text
          .slice(index, end)
          .replace(/[ \d]+$/, '')
          .split(/[ ']/)
          .at(-1),
      ].every((part = '') => /^\p{Lu}\p{Ll}/u.test(part));
      const [town = '', name = ''] = TOWN.exec(text.slice(end, end + 50)) ?? [];
      const hasTown = name && !isCommonWord(flatten(name));
      return inAnyCase || isCapitalised ? [[index, end + (hasTown ? town.length : 0)]] : [];
    }),
  );
  return [...streets, ...spansOf(text, POSTCODE_AND_TOWN)];
}

/** 1 for each character of an address, a code or a link. */
export function coveredIn(text: string): Uint8Array {
  const covered = new Uint8Array(text.length);
  for (const span of [...addressesIn(text), ...codesIn(text), ...spansOf(text, CONTACT)]) covered.fill(1, ...span);
  return covered;
}
