import type { ThreadMail } from '../../providers/model.js';
import { withinLimits } from '../matcher/text/letters.js';
import { givenNames, isFiller, keyOf, keysIn, markedWords, pairsOf, type Word } from './names.js';
import { addressesIn, codesIn, CONTACT, spansOf, visible } from './shapes.js';
import { isEveryday, isGivenName, isName, isOrdinary, LANGUAGES } from './vocabulary.js';

export interface Known {
  /** The mail that whoever worded the text has seen. */
  mails: ThreadMail[];
  values?: string[];
  /** The rules as they stand. What they say already is the team's own. */
  rules?: string;
}

const NUMBER = /\+?\(?\d(?:[ .,/()-]{0,3}\d)*/g;
const PHONE = /^(?:[+(0]\D*(?:\d\D*){7}|\D*(?:\d\D*){9}|\d{3}-\d{4}$)/;
/** Times, days, sums and lists of small numbers have as many digits as a phone number. */
const FIGURES =
  /^\(?(?:(?:[012]?\d\.[0-5]\d|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|[1-9]\d{0,2}(?:[., ]?000)+|[1-9]\d{0,2}00?)(?: ?- ?|, |\.\.|$)|\d{1,3}(?:, |$)){1,12}$/;
/** A limit, a recent year or the pattern of a code is anybody's. */
const GENERAL = /^(?:\d{0,2}0*|\d\d50*|20[23]\d0*|365)$/;
/** So many digits in a row are a copy, whatever stands around them. */
const COPIED_DIGITS = 7;
const MAX_PIECES = 12;

const digitsOf = (text: string): string => text.replace(/\D/g, '');
const compact = (text: string): string => keyOf(text).replace(/[^\p{L}\p{N}]/gu, '');
const linesOf = (text: string): string[] => text.split(/\n|(?<=\p{L}{5}[.!?] )/u).filter(Boolean);
const textOf = ({ subject, body, attachments = [] }: ThreadMail): string =>
  visible([subject, body, ...attachments.map(({ name }) => name.replace(/\.\w+$/, ''))].join('\n'));
const shapesIn = (text: string): string[] =>
  [...addressesIn(text), ...codesIn(text)].map((span) => text.slice(...span));
const contactsIn = (text: string): string[] => text.match(CONTACT) ?? [];
const contactKey = (contact: string): string =>
  contact.toLowerCase().replace(/^(?:https?:\/\/|mailto:)?(?:www\.)?|\/$/g, '');
const runsOf = (digits: string, length: number): string[] =>
  Array.from({ length: digits.length - length + 1 }, (_, at) => digits.slice(at, at + length));

/** Each number whole, each of its groups, and each longer run of its digits. */
const numbersIn = (text: string): string[] =>
  (text.match(NUMBER) ?? []).flatMap((number) => [
    digitsOf(number),
    digitsOf(number).slice(-4),
    ...number.split(/\D+/),
    ...[5, 6, COPIED_DIGITS].flatMap((length) => runsOf(digitsOf(number), length)),
  ]);

/** All that a text holds, in the forms by which it is looked up. */
const holdings = (text: string): Set<string> =>
  new Set([
    ...keysIn(text),
    ...pairsOf(keysIn(text)),
    ...numbersIn(text),
    ...shapesIn(text).map(compact),
    ...contactsIn(text).map(contactKey),
  ]);

/** The words of a text for a rule, as a model or an agent has worded it, that point to a customer. */
export function personalIn(written: string, { mails, values = [], rules = '' }: Known): string[] {
  const text = visible(written);
  const read = mails.flatMap((mail) => withinLimits([mail]));
  const ours = read
    .filter(({ direction }) => direction === 'Outbound')
    .map(textOf)
    .join('\n');
  // A customer who quotes the team does not make its words theirs.
  const ourLines = new Set(ours.split('\n').map(compact));
  const isOurs = (line: string): boolean => line.startsWith('>') && ourLines.has(compact(line));
  const senders = read
    .map(({ direction, from, to }) => (direction === 'Inbound' ? from : to))
    .filter((address) => typeof address === 'string');
  const theirs = [
    ...read
      .filter(({ direction }) => direction === 'Inbound')
      .flatMap((mail) => textOf(mail).split('\n'))
      .filter((line) => !isOurs(line)),
    ...[...values, ...senders].map(visible),
  ].join('\n');
  const [ruled, said, saidByUs] = [holdings(visible(rules)), holdings(theirs), holdings(ours)];
  const isTeams = (key: string): boolean => ruled.has(key) || (saidByUs.has(key) && !said.has(key));

  const names = givenNames(read, values);
  const [suspects, spelt] = [new Set(names), new Set([...names, ...shapesIn(theirs).map(compact)])];
  for (const words of linesOf(theirs).map((line) => markedWords(line, names)))
    for (const word of words) {
      const before = word.previous;
      if (word.mark && before?.mark && !isFiller(word.key) && !isFiller(before.key))
        spelt.add(keyOf(before.key) + keyOf(word.key));
      if (word.mark && !isFiller(word.key) && isOwnName(word)) suspects.add(keyOf(word.key));
    }
  for (const token of theirs.match(/[\p{L}\d]+/gu) ?? [])
    if (/\p{L}\d/u.test(token) && token.length >= 5) spelt.add(compact(token));

  // The names of variables are no links, but a text in quotes may be.
  const prose = text.replace(/\{[{%][^{}]{0,300}[%}]\}/g, (tag) =>
    tag.replace(/("[^"]*"|'[^']*')|\./g, (_, quoted?: string) => quoted ?? ' '),
  );
  const copied = linesOf(prose)
    .flatMap((line) => markedWords(line, suspects))
    .filter((word) => word.mark && word.key.length > 1 && suspects.has(keyOf(word.key)) && !isPlainlyMeant(word));
  const numbers = (text.match(NUMBER) ?? []).filter((number) => {
    const digits = digitsOf(number);
    if (GENERAL.test(digits) || isTeams(digits)) return false;
    const isCopy = (part: string): boolean =>
      part.length >= 4 && !GENERAL.test(part) && said.has(part) && !ruled.has(part);
    if (PHONE.test(number) && !FIGURES.test(number)) return !runsOf(digits.slice(-9), COPIED_DIGITS).every(isTeams);
    return values.includes(digits) || [digits, ...number.split(/\D+/), ...runsOf(digits, COPIED_DIGITS)].some(isCopy);
  });
  const found = [
    ...contactsIn(prose).filter((contact) => !isTeams(contactKey(contact))),
    ...copied.flatMap((word) => (isTeams(keyOf(word.key)) ? [] : [word.text])),
    ...respelt(prose, (key) => spelt.has(key) && !isTeams(key)),
    ...numbers,
    // A letter that only looks Latin would hide a name from all the above.
    ...(text.match(/\p{L}+/gu) ?? []).filter(
      (word) =>
        /[a-z]/i.test(word) && /[\p{sc=Cyrillic}\p{sc=Greek}]/u.test(word) && word.length > 3 && !isTeams(keyOf(word)),
    ),
  ];
  return [...new Set(found)];
}

/** "High" is not, though the customer lives in High Street. */
const isOwnName = ({ key, language, mark }: Word): boolean =>
  mark === 'name'
    ? isName(key) || !(language === 'en' ? isEveryday(key, language) : isOrdinary(key, language))
    : key.length > 2 && !LANGUAGES.some((any) => isOrdinary(key, any) && (any === 'en' || !isName(key)));

/** A "price" is not Mr Price, and in German a capital proves nothing. */
const isPlainlyMeant = ({ text, key, language }: Word): boolean =>
  isEveryday(key, language) && (language === 'de' ? !isGivenName(key) : text === text.toLowerCase());

/** The runs of words and digits that are a name, an address or a code once they are joined. */
function respelt(text: string, isPersonal: (key: string) => boolean): string[] {
  const spans = spansOf(text, /[\p{L}\p{M}\p{N}]+/gu);
  const pieces = spans.map((span) => compact(text.slice(...span)));
  return spans.flatMap(([start], first) => {
    let key = '';
    return spans.slice(first, first + MAX_PIECES).flatMap(([, end], at) => {
      key += pieces[first + at];
      return (at > 0 || /\d/.test(key)) && key.length >= 5 && isPersonal(key) ? [text.slice(start, end)] : [];
    });
  });
}
