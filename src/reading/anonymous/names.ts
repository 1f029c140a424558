// Tells which words of a text name somebody or somewhere, by the word itself, its capitals and its neighbours.
import { fold } from '../../common/words.js';
import type { ThreadMail } from '../../providers/model.js';
import { isCommonWord, MONTHS } from '../matcher/text/language.js';
import { coveredIn, spansOf, visible } from './shapes.js';
import {
  isEveryday,
  isGivenName,
  isNearlyEnglish,
  isName,
  isOrdinary,
  isPublic,
  isWellKnown,
  languageOf,
  looksGerman,
  type Language,
} from './vocabulary.js';

const oneOf = (words: string): RegExp => new RegExp(`^(?:${words.trim().replace(/\s+/g, '|')})$`);
const TITLE = oneOf('mr mrs ms mx dr prof mme mlle sr sra srta herrn hr');
/** These are nouns or verbs too. */
const ROLE = oneOf(`miss sir herr frau familie firma monsieur madame maitre senora? dona? dear hi hello named called
  name heisse appelle llamo soy (?:grand|step)?(?:son|daughter|child|mother|father|dad|m[uo]m|ma|pa) wife husband spouse
  partner fiancee? brother sister (?:boy|girl)?friend aunt(?:ie)? uncle niece nephew cousin neighbou?r colleague boss
  manager landl(?:ord|ady) tenant lodger (?:flat|house|room)mate carer driver engineer client customer employee`);
/** After these, a noun would have an article, so a word that is also a given name is that name. */
const TO_SOMEBODY = /\b(?:by|with|from|ask for|(?:sp(?:oke|eak)|talk|wr[io]te|sent?|g[ai]ve)\w{0,3}(?: it)? to) $/i;
/** A clause that says where somebody lives. Its words may all be ordinary: "the old rectory, church end". */
const WHEREABOUTS =
  /(?<=\b(?:liv(?:es?|ed|ing) (?:at|in|on)|(?:mov(?:ed|ing)|relocated) to|address(?: is|:)) ).{1,80}?(?= (?:and|but|so|since|because|which|with|can|do|is|i|we)\b|[.!?;]|$)/gim;
const DETERMINERS = {
  en: oneOf('the an? my our your their any no each every'),
  de: oneOf('d(?:er|ie|as|e[nms]) (?:k?ein|mein|sein|ihr|unser|dies|jed)(?:e[mnrs]?)? [ai]m zu[mr] vom beim ins'),
  fr: oneOf('l[ae]s? une? du des mon ma mes [nv]otre'),
  es: oneOf('el l[ao]s? un[ao]?s? del mis? sus?'),
};
const isDeterminer = (word?: Word): boolean => !!word && DETERMINERS[word.language].test(word.key);
const PLACING = oneOf('in near from at aus bei nach von laut sagt en chez desde');
const LEGAL_FORM = oneOf('ltd limited plc llp llc inc corp gmbh ag kg ohg gbr sarl sas sl sons');
const PARTICLE = oneOf('van von der den de del la le du di da bin al');
const VERB = oneOf('\\w+(?:ed|ing|s) saw told broke hit took sent left gave again');
/** A longer value is a description. */
const MAX_NAME_WORDS = 6;
const BIRTH = oneOf('born birth birthday dob geboren geb geburts(?:datum|tag) nee? naissance naci(?:d[oa]|miento)?');
/** An apostrophe parts words, so that "Smith's" and "d'Alain" show their names. */
const WORD = /(?<![\p{L}\p{M}\p{N}])(?:\p{L}+n['’]t\b|[\p{L}\p{M}]+)(?![\p{L}\p{M}\p{N}])/giu;
const CLIPPED = oneOf(
  "[a-z] ll ve re qu im ive youre \\w+n['’]t (?:do|does|did|is|was|are|were|has|have|had|ca|wo|[cw]ould|should)n['’]?t (?:th|wh)ats pls plz thx",
);

export interface Word {
  text: string;
  key: string;
  start: number;
  end: number;
  /** The key of the word before, which may end in a full stop, as a title does. */
  cue: string;
  /** Its neighbours, if no punctuation parts them. */
  previous?: Word;
  next?: Word;
  isCapital: boolean;
  /** It has a capital that no start of a sentence explains. */
  standsOut: boolean;
  isAcronym: boolean;
  language: Language;
  /** `unknown` is a word that only might be a name. */
  mark?: 'name' | 'address' | 'unknown';
}

/** The same for Müller, Mueller and MULLER. */
export const keyOf = (text: string): string =>
  fold(text)
    .replace(/(?<=[aou])e/g, '')
    .replaceAll('ø', 'o')
    .replaceAll('ł', 'l');
export const isFiller = (key: string): boolean => isCommonWord(key) || CLIPPED.test(key);
export const keysIn = (text: string): string[] => (text.match(/[\p{L}\p{M}]+/gu) ?? []).map(keyOf);
export const pairsOf = (keys: string[]): string[] =>
  keys.slice(1).flatMap((key, at) => [`${keys[at]}${key}`, `${key}${keys[at]}`]);

/** Marks a pair of everyday words, which is a name in "Green Energy" and none in "green energy". */
const TITLED = '^';

/** The keys of the names that headers and values give: of each word, and of neighbours joined. */
export function givenNames(mails: ThreadMail[], values: string[]): Set<string> {
  const headers = mails.flatMap(({ direction, from, fromName, to, cc }) =>
    direction === 'Inbound' ? [from, fromName, cc] : [to],
  );
  const namesIn = (text: string, isHeader: boolean): string[] => {
    const words =
      visible(text.slice(0, 2000))
        .replace(/\.\w+(?=>|,|$)(?<=@\S{1,99})/g, '')
        .match(/[\p{L}\p{M}]+/gu) ?? [];
    if (!isHeader && words.length > MAX_NAME_WORDS) return [];
    const { language } = languageOf(words.map(fold));
    const isOdd = (key: string): boolean => isName(key) || !(isOrdinary(key, language) || isPublic(key));
    const own = words.filter(
      (word) => word.length > 1 && isOdd(fold(word)) && (isHeader || words.length < 3 || /^\p{Lu}/u.test(word)),
    );
    const pairs = pairsOf(words.filter((word) => !/^(?:the|of|and|for)$/i.test(word)).map(keyOf));
    // All of a person's name counts, though a part be a word such as Wood.
    const person = (text.includes('@') ? (text.split('@')[0]?.match(/\p{L}+/gu) ?? []) : words).map(fold);
    const isPerson =
      person.length <= 3 && person.some((key) => isGivenName(key) || (isHeader && /^(?:.|mrs?|ms)$/.test(key)));
    if (isPerson && (isHeader || words.every((word) => /^\p{Lu}/u.test(word))))
      own.push(...person.filter((key) => key.length > 2));
    if (own.length > 0 || (isHeader && !text.includes('@'))) return [...own.map(keyOf), ...pairs];
    return words.every((word) => /^\p{Lu}/u.test(word)) ? pairs.map((pair) => TITLED + pair) : [];
  };
  return new Set([
    ...headers.flatMap((text) => (typeof text === 'string' ? namesIn(text, true) : [])),
    ...values.flatMap((value) => namesIn(value, false)),
  ]);
}

interface Setting {
  known: Set<string>;
  language: Language;
  isSure: boolean;
  /** Capitals say nothing in a text that has no small letters, or no others, or that starts nearly every word with one. */
  hasCapitals: boolean;
}

/** The words of a visible text, with those marked that point to somebody. `known` are keys of names. */
export function markedWords(text: string, known: Set<string>, likely?: Language): Word[] {
  const covered = coveredIn(text);
  const found = [...text.matchAll(WORD)];
  const prose = found.filter(({ index, 0: word }) => word.length > 1 && !covered[index]);
  const { language, isSure } = languageOf(
    prose.slice(0, 200).map(([word]) => fold(word)),
    likely,
  );
  const small = found.filter(([word]) => /^\p{Ll}/u.test(word)).length;
  const setting = { known, language, isSure, hasCapitals: small * 5 >= found.length && /\p{Lu}\p{Ll}/u.test(text) };
  const words: Word[] = [];
  for (const { index: start, 0: word } of found) {
    const [before, end] = [words.at(-1), start + word.length];
    const gap = text.slice(before?.end ?? 0, start);
    const isCapital = setting.hasCapitals && /^\p{Lu}\p{M}*(?:\p{Lu}?\p{Ll}|$)/u.test(word);
    const isPrefix = /^\p{Lu}{2,4}[-/]\d{3}/u.test(text.slice(start, end + 4));
    const isAcronym = isPrefix || (isSure && small > 0 && /^\p{Lu}{2,4}s?$/u.test(word));
    const previous = /^(?:[ '’-]| & )$/.test(gap) ? before : undefined;
    const standsOut = isCapital && !!before && !/[.!?:\n"“(*•…]|- /.test(gap);
    const cue = /^\.? $/.test(gap) ? (before?.key ?? '') : '';
    words.push({ text: word, key: fold(word), start, end, language, cue, previous, isCapital, isAcronym, standsOut });
    if (previous) previous.next = words.at(-1);
  }

  const homes = wordsOfHomes(text, words);
  const isAddressee = ({ start, key, next }: Word): boolean =>
    isGivenName(key) &&
    TO_SOMEBODY.test(text.slice(Math.max(0, start - 20), start)) &&
    (!(isFiller(key) || isPublic(key)) || (!!next && !isFrame(next) && isName(next.key)));
  let birth = -Infinity;
  for (const [at, word] of words.entries()) {
    if (BIRTH.test(word.key)) birth = at;
    if (covered[word.start] || (MONTHS.has(word.key) && at - birth < 7)) word.mark = 'address';
    else if (isAddressee(word) || isFullName(word.previous, setting) || isFullName(word, setting)) word.mark = 'name';
    else word.mark = markOf(word, setting) ?? (homes.has(word) ? 'address' : undefined);
  }
  // A name takes in its other parts, on either side.
  for (const word of words) if (!word.mark && endsName(word, setting)) word.mark = 'name';
  for (const [at, word] of [...words.entries()].reverse()) {
    const after = words[at + 1];
    const isInitial = /^[^dljmst]['’]$|^\p{L}\. ?$/u.test(text.slice(word.start, after?.start));
    const isOdd = setting.hasCapitals ? word.isCapital && language !== 'de' : !isOrdinary(word.key, language);
    const isPart = word.next && isOdd && !isFrame(word);
    if (
      after?.mark &&
      (isInitial || isPart || (PARTICLE.test(word.key) && word.previous?.mark === 'name' && word.next))
    )
      word.mark ??= 'name';
  }
  return words;
}

/** A country alone is nobody's home. */
function wordsOfHomes(text: string, words: Word[]): Set<Word> {
  const clauses: Word[][] = [];
  let at = 0;
  for (const [start, end] of spansOf(text, WHEREABOUTS)) {
    const clause: Word[] = [];
    for (; words[at] && words[at]!.start < end; at++) if (words[at]!.start >= start) clause.push(words[at]!);
    clauses.push(clause.filter(({ key }) => key.length > 2 && !isFiller(key)));
  }
  return new Set(
    clauses.filter((clause) => clause.some(({ key, isAcronym }) => !isAcronym && !isPublic(key, true))).flat(),
  );
}

/** It stands beside names and is none. */
const isFrame = ({ key }: Word): boolean => isFiller(key) || TITLE.test(key) || ROLE.test(key) || isPublic(key);

/** Whether it makes a name with the next word, however ordinary each is. */
function isFullName(first: Word | undefined, { known, language, hasCapitals }: Setting): boolean {
  const last = first?.next;
  if (!first || !last) return false;
  const pair = keyOf(first.key) + keyOf(last.key);
  if (known.has(pair) || (known.has(TITLED + pair) && (last.isCapital || !hasCapitals))) return true;
  if (LEGAL_FORM.test(last.key) && (last.isCapital || !isOrdinary(last.key, language))) return !isFiller(first.key);
  const isRun = language !== 'de' && [first, last, last.next].every((word) => word?.isCapital && !isFrame(word));
  if (isRun && first.standsOut) return true;
  if (!isGivenName(first.key) || !isName(last.key)) return false;
  return (
    (first.isCapital && last.isCapital && language !== 'de') ||
    (ROLE.test(first.previous?.key ?? '') && !isFrame(last)) ||
    !(isFrame(first) || isFiller(last.key) || isDeterminer(first.previous))
  );
}

function markOf(word: Word, { known, language, isSure, hasCapitals }: Setting): Word['mark'] {
  const { key, cue, next, isCapital } = word;
  const [isOwn, isGerman, isPlain] = [known.has(keyOf(key)), language === 'de', isOrdinary(key, language)];
  const [isNoun, isPlaced] = [isDeterminer(word.previous), PLACING.test(cue)];
  const [isProper, isSmall] = [word.standsOut && !isGerman, hasCapitals && /^\p{Ll}/u.test(word.text)];
  const nameIf = (isSo: boolean): Word['mark'] => (isSo ? 'name' : undefined);

  if (TITLE.test(key) || (ROLE.test(key) && !isOwn)) return undefined;
  if (TITLE.test(cue) && (isCapital || !isFiller(key) || key.length === 1)) return 'name';
  if (isFiller(key))
    return nameIf(
      key.length > 2 &&
        (isProper ? isOwn || (isGivenName(key) && !isPublic(key)) : isOwn && (next?.key === 'here' || ROLE.test(cue))),
    );
  if (ROLE.test(word.previous?.key ?? '') && (isName(key) || (word.standsOut && !isPublic(key)))) return 'name';
  if (isPublic(key, isPlaced || cue === 'to')) return nameIf(isOwn && !isPlaced);
  if (isOwn) return nameIf(isProper || !(isNoun && isPlain));
  if (isName(key)) {
    const isAddressed = isCapital && isGivenName(key) && !isNoun && !isDeterminer(next);
    return nameIf(
      isProper || isAddressed || !(isPlain && (isNoun || isEveryday(key, language) || (isSmall && language !== 'en'))),
    );
  }
  if (!/^\p{sc=Latin}/u.test(key)) return 'name';
  if (isProper) {
    const isCommon = language === 'en' ? isEveryday(key, language) || isWellKnown(key) : isPlain && isNoun;
    return nameIf(!isSure || !isCommon || (isPlaced && !next?.isCapital));
  }
  if (isPlain || word.isAcronym) return undefined;
  if (language === 'en' && isWellKnown(key) && !isPlaced) return undefined;
  return isSure && !ROLE.test(cue) && isRareWord(word, isNoun, isSmall) ? undefined : 'unknown';
}

/** Whether a word that is in no list is still no name. */
function isRareWord(
  { key, cue, language, isCapital, previous, next }: Word,
  isNoun: boolean,
  isSmall: boolean,
): boolean {
  if (language === 'en')
    return !isCapital && !PLACING.test(cue) && (isNearlyEnglish(key) || (isNoun && key.length < 7));
  if (isNoun || isSmall) return true;
  if (language !== 'de') return false;
  const hasAdjective =
    /^\p{Ll}{3,}e[mnrs]?$/u.test(previous?.text ?? '') && isDeterminer(previous?.previous) && isCapital;
  return (
    hasAdjective ||
    (looksGerman(key) && (cue === 'bei' || !PLACING.test(cue)) && !previous?.standsOut && !next?.standsOut)
  );
}

/** Whether it goes on with the name before it, as a surname does. */
function endsName(word: Word, { language, hasCapitals }: Setting): boolean {
  const { key, previous, next } = word;
  if (!previous?.mark) return false;
  if (PARTICLE.test(key))
    return (
      previous.mark === 'name' &&
      [next, PARTICLE.test(next?.key ?? '') ? next?.next : undefined].some(
        (part) => part?.standsOut && language !== 'de',
      )
    );
  const isSurnameDue =
    !hasCapitals && language === 'en' && isGivenName(previous.key) && !previous.previous?.mark && !VERB.test(key);
  if (isFrame(word) && !(isSurnameDue && isPublic(key) && !isFiller(key))) return false;
  if (word.isCapital)
    return language !== 'de' || (previous.mark !== 'address' && (isName(key) || !isEveryday(key, language)));
  if (previous.mark !== 'name' || previous.isCapital) return false;
  return isSurnameDue || isName(key) || !isOrdinary(key, language);
}
