import { MeshflowError } from '../../../common/errors.js';
import { languageOfText } from '../../../common/language.js';
import { everyWord, flatten } from '../text/language.js';

/** A stretch of text by one writer on one day. */
export interface Passage {
  text: string;
  flat: string;
  day?: string;
  language?: string;
  file?: string;
}

export type Span = { start: number; end: number };

/** A place where a text may state a field's value. */
export interface Mention<Value = unknown> extends Span {
  passage: Passage;
  /** Absent if the text speaks of a value but leaves open which. */
  value?: Value;
}

export type Match = Mention<never> & { match: RegExpExecArray };

/** The flattened words on either side of a mention. */
export type Context = { before: string; after: string };

const MAX_VALUES = 400;
const REACH = 200;
const SENTENCE_END =
  /[!?\n]|(?<!\b(?:no|nr|ref|ca|approx|mrs?|ms|dr|st|num|incl|inkl|vers|[a-z]|\d\d?))\.(?:\s|$)|(?<=\d)\.\s(?=\D)/;
export const CLAUSE_END =
  /[;,]\s|\s[-–—]\s|\s(?:and|but|while|when|so|und|aber|als|et|mais|quand|y|pero|cuando|mientras)\s/;
const LINKING_WORDS =
  everyWord(`is|was|of|on|the|at|for|about|around|approx|number|no|nr|n|ist|war|sich|am|vom|den|der|lautet|betragt|ca|von
   est|le|du|de|numero|es|fue|el|del|dia|unos|environ`);

/** The language of the text itself, if it shows one, beats that of its source. */
export function passageOf(text: string, { day, language, file }: Omit<Passage, 'text' | 'flat'>): Passage {
  return { text, flat: flatten(text), day, language: languageOfText(text) ?? language, file };
}

/** Values are weighed against each other, so a text that is mostly figures is given up, never read in part. */
export function counted<Found>(matches: Found[]): Found[] {
  if (matches.length <= MAX_VALUES) return matches;
  throw new MeshflowError('too_large', 'The mail holds too many figures to read without a language model.');
}

export function matchesIn(passage: Passage, pattern: RegExp, text = passage.flat): Match[] {
  const matches = counted([...text.matchAll(pattern)]);
  return matches.map((match) => ({ passage, start: match.index, end: match.index + match[0].length, match }));
}

export const wordsIn = ({ passage, start, end }: Mention): string => passage.flat.slice(start, end);

export const textBefore = ({ passage, start }: Mention, length: number): string =>
  passage.flat.slice(Math.max(0, start - length), start);

export const overlap = (one: Span, other: Span): boolean => one.start < other.end && other.start < one.end;

export function sentenceOf({ passage: { flat }, start, end }: Mention): Context {
  // A value on a line of its own belongs to the label above it.
  const before = flat.slice(Math.max(0, start - REACH), start).replace(/:\s*\n\s*$/, ': ');
  return {
    before: before.split(SENTENCE_END).at(-1) ?? '',
    after: flat.slice(end, end + REACH).split(SENTENCE_END, 1)[0] ?? '',
  };
}

export function clauseOf(mention: Mention): Context {
  const sentence = sentenceOf(mention);
  const before = sentence.before.split(CLAUSE_END).at(-1) ?? '';
  const [after = '', next = ''] = sentence.after.split(CLAUSE_END);
  const isSetOff =
    before === sentence.before
      ? sentence.after.startsWith(',') && next.length > 12
      : sentence.before.endsWith(`, ${before}`);
  if (wordCount(before + after) > 2 || !isSetOff) return { before, after };
  // In "On Monday, we …" and "we …, on Monday" the mention belongs to the neighbouring clause.
  return before === sentence.before
    ? { before, after: `${after} ${next}` }
    : { before: sentence.before.split(CLAUSE_END).slice(-2).join(' '), after };
}

export const wordCount = (text: string): number => text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;

/** The text between a mention and the last match before it. */
export function gapBefore(pattern: RegExp, { before }: Context): string | undefined {
  const last = [...before.matchAll(pattern)].at(-1);
  return last && before.slice(last.index + last[0].length);
}

/** In words, to the nearest match of a global pattern. One before the mention counts as nearer than one after it. */
export function distanceTo(pattern: RegExp, context: Context): number {
  const gap = gapBefore(pattern, context);
  const next = context.after.search(pattern);
  return Math.min(
    gap === undefined ? Infinity : wordCount(gap.replace(LINKING_WORDS, '')),
    next < 0 ? Infinity : wordCount(context.after.slice(0, next)) + 0.5,
  );
}
