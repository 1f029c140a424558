import { wordsOf } from '../../common/words.js';
import type { ThreadMail } from '../../providers/model.js';
import { lettersOf, ownAndForwarded, withoutCourtesies } from '../matcher/text/letters.js';
import { anyWord, flatten } from '../matcher/text/language.js';
import { givenNames, isFiller, keyOf, markedWords } from './names.js';
import { CONTACT, coveredIn, visible } from './shapes.js';
import { isEveryday, languageOf, type Language } from './vocabulary.js';

const MAX = { sentences: 12, characters: 300, read: 60 };
const BLANK = '…';
/** What could act in a rule: Liquid, references, mentions, markup. */
const ACTIVE =
  /\{\{[^{}]{0,300}\}\}|\{%[^{}]{0,300}%\}|@+"[^"\n]{0,300}"|(?<!\S)[^\s@]*@\S*|<\/?[a-z][^<>\n]{0,300}>/gi;
const SENTENCE_END =
  /\n|(?<=[!?。] |(?<!(?<![\p{L}\d'’])(?:\p{L}|mrs?|ms|dr|prof|mme|sra?|hr|fr|st|n[or]|ca|av|avda|geb|bzw|approx|ref|vers)|str|\b\d\d?)\. )/iu;
const COURTESY = new RegExp(
  anyWord(`dear|hello|hi|hey|good (?:morning|afternoon|evening)|^morning|sirs?|madam|team|(?:many )?thanks?|cheers|(?:kind |best )?regards|yours \\w+|fyi|see below
  sehr geehrter?|damen|herren|hallo|guten \\w+|bonjour|madame|monsieur|hola|buen[oa]s \\w+|estimad[oa]s?|mrs?|ms|herr|frau`),
  'g',
);
const SMALL_PRINT =
  /\b(?:e-?mail|message|nachricht|courriel|mensaje|correo)\b.{0,80}\b(?:confidential|vertraulich|confidentiel|confidencial)|intended (?:only|solely) for the|not the intended recipient|received (?:it|this \S+) in error|registered (?:in england|office)/;
const UNIT = /^\d+(?:st|nd|rd|th|[ap]m|h\d*|[kpsx]|k[gm]|[cm]m|[gm]b|er|eme|min|hrs?|days?|eur|gbp|usd|euros?)$/i;

interface Setting {
  /** The keys of names. */
  known: Set<string>;
  likely: Language;
  isForeign: boolean;
}

/**
 * What the last mail of the thread says, as sentences that may stand in a rule, in the mail's order. `values` are those
 * that a run read from the mail or found for its sender.
 */
export function anonymousSentences(thread: ThreadMail[], values: string[] = []): string[] {
  const letter = lettersOf(thread).at(-1);
  if (!letter) return [];
  const known = givenNames(thread, values);
  const [own = '', ...enclosed] = ownAndForwarded(letter).map(visible);
  // A name that shows as one anywhere, as in the signature, is one where it shows less.
  const parts = [own, ...enclosed].flatMap(partsOf);
  const likely = languageOf(wordsOf(parts.join(' ').slice(0, 2000))).language;
  for (const { mark, key, language } of parts.flatMap((part) => markedWords(part, known, likely)))
    if (mark === 'name' && !isFiller(key) && !isEveryday(key, language)) known.add(keyOf(key));

  const setting = { known, likely, isForeign: !!letter.language && letter.language !== likely };
  const sentencesOf = (text: string): string[] =>
    partsOf(withoutSignature(text, known)).flatMap((part) => anonymous(part, setting));
  const note = sentencesOf(own);
  const said = tellingWords(note.join(' ')).length < 4 ? [...note, ...enclosed.flatMap(sentencesOf)] : note;
  const body = [...new Set(said)].slice(0, MAX.sentences);
  const told = new Set(tellingWords(body.join(' ')));
  const subject = anonymous(visible(letter.subject), setting).filter((text) =>
    tellingWords(text).some((word) => !told.has(word)),
  );
  return [...body.slice(0, MAX.sentences - subject.length), ...subject];
}

const partsOf = (text: string): string[] =>
  text
    .split(SENTENCE_END)
    .map((part) => part.trim())
    .filter(Boolean)
    .slice(0, MAX.read);

const tellingWords = (text: string): string[] =>
  (
    flatten(text)
      .replace(COURTESY, '')
      .match(/(?<![\p{L}\d])\p{L}{2,}(?![\p{L}\d]|-0)/gu) ?? []
  ).filter((word) => !isFiller(word));

/** A signature may come without a sign-off. It then starts at a line that is only the sender's name. */
function withoutSignature(text: string, known: Set<string>): string {
  const lines = withoutCourtesies(text).split('\n');
  const isName = (line: string): boolean =>
    /^[\p{L} .'’-]{2,40}(?:$|[|(])/u.test(line) &&
    (line.split(/[|(]/)[0]?.match(/\p{L}{2,}/gu) ?? ['']).every((word) => known.has(keyOf(word)));
  const end = lines.findIndex(
    (line, at) => at > 0 && isName(line) && lines.slice(at, at + 9).every((below) => below.split(' ').length < 9),
  );
  return (end < 0 ? lines : lines.slice(0, end)).join('\n');
}

function anonymous(sentence: string, { known, likely, isForeign }: Setting): string[] {
  if (SMALL_PRINT.test(flatten(sentence.slice(0, MAX.characters)))) return [];
  const text = sentence
    .replace(CONTACT, BLANK)
    .replace(ACTIVE, BLANK)
    .replace(/[{}<>[\]`\\|]/g, ' ');
  const words = markedWords(text, known, likely);
  const hidden = coveredIn(text);
  for (const { mark, start, end } of words) if (mark) hidden.fill(1, start, end);
  const whole = text
    .replace(/[^]/g, (character, at: number) => (hidden[at] ? BLANK : character))
    .replace(/[\p{L}\p{M}\p{N}]+(?:[-/_][\p{L}\p{M}\p{N}]+)*/gu, (token) => withoutDigits(token, known))
    .replace(/ +/g, ' ')
    .replace(/…(?:[ .,&'’_-]{0,3}…)+/g, BLANK)
    .trim();
  const cut =
    whole.length > MAX.characters ? whole.slice(0, Math.max(0, whole.lastIndexOf(' ', MAX.characters))) : whole;
  // Where most words are strange, the rest only look like words of a language that we know.
  const isStrange =
    words.filter(({ mark }) => mark === 'unknown' || (mark && isForeign)).length * (isForeign ? 3 : 2) > words.length;
  const isPlainQuestion = cut.includes('?') && words.length >= 3 && !cut.includes(BLANK);
  return !isStrange && (tellingWords(cut).length > 0 || isPlainQuestion) ? [cut] : [];
}

/** Zeros for digits. Letters stay as a unit, as a word, or as the prefix that all codes of a kind share. */
function withoutDigits(token: string, known: Set<string>): string {
  if (!/\p{N}/u.test(token)) return token;
  const zeroed = token.replace(/\p{N}/gu, '0');
  if (!/\p{L}/u.test(token) || UNIT.test(token) || /^\d{1,3}(?:-\p{Ll}{3,})+$/u.test(token))
    return zeroed.replace(/0(?:st|nd|rd)$/i, '0th');
  const [, prefix] = /^([a-z]{1,4})(?:[-/]0{3}|0{5})[0/-]*$/i.exec(zeroed) ?? [];
  return prefix && !known.has(keyOf(prefix)) ? zeroed : BLANK;
}
