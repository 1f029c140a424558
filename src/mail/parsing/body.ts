import { fold } from '../../common/words.js';
import type { Text } from './letter.js';
import { tidy } from './tidy.js';
import { readHtml } from './visible-text.js';

const MAX_COMPARISONS = 10_000_000;
const MAX_POINTER_WORDS = 80;

/** What mail programs write for links and pictures, each in its own way. */
const MARKUP = /\b(https?:\/\/|mailto:|tel:|cid:)[^\s<>[\]]*|\[image:[^\]\n]{0,200}\]/gi;
const UNSPACED_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/gu;

/**
 * One text from all the versions that a sender's program wrote of it, without hidden text. Their plain forms are
 * already tidy. `isCut` says that some HTML was not read to its end.
 */
export function readableText(versions: Text[]): { text: string; isCut: boolean } {
  const pages = versions.map(({ html }) => (html ? readHtml(html) : undefined));
  const hidden = pages.flatMap((page) => page?.hidden ?? []);
  const texts = versions.map(({ plain = '' }, index) =>
    betterForm(repeatsAny(plain, hidden) ? '' : plain, tidy(pages[index]?.visible ?? '')),
  );
  return { text: texts.reduce(together, ''), isCut: pages.some((page) => page?.isCut) };
}

/** The plain form, unless it lacks something that a reader sees of the HTML. */
function betterForm(plain: string, visible: string): string {
  if (!plain || !visible) return plain || visible;
  if (saysAllOf(plain, visible)) return plain;
  const rest = linesBeyond(plain, visible);
  return !rest || onlyPoints(rest, visible) ? visible : `${visible}\n\n${rest}`;
}

/** A note that sends the reader to the HTML is short and has no figures, and the HTML has more to say. */
function onlyPoints(note: string, visible: string): boolean {
  const [words, shown] = [wordsOf(note), wordsOf(visible)];
  if (words.length > MAX_POINTER_WORDS || words.some(isFigure)) return false;
  return shown.length > words.length || shown.some(isFigure);
}

function together(first: string, second: string): string {
  if (!first || !second) return first || second;
  if (saysAllOf(first, second)) return first;
  return saysAllOf(second, first) ? second : `${first}\n\n${second}`;
}

function saysAllOf(text: string, other: string): boolean {
  const known = new Set(wordsOf(text));
  return wordsOf(other).every((word) => known.has(word));
}

/** The lines of `text` that have a figure, or half of their words, that `other` lacks. */
function linesBeyond(text: string, other: string): string {
  const known = new Set(wordsOf(other));
  const lines = text.split('\n').filter((line) => {
    const words = wordsOf(line);
    const unknown = words.filter((word) => !known.has(word));
    return unknown.some(isFigure) || unknown.length >= Math.max(1, words.length / 2);
  });
  return lines.join('\n');
}

function wordsOf(text: string): string[] {
  return fold(text.replace(MARKUP, ' ').replace(UNSPACED_SCRIPTS, ' $& ')).match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** A number or a reference, but not "HTML5". */
const isFigure = (word: string): boolean => /^\p{N}|\p{N}{2}/u.test(word);

/** The plain part may be made from the HTML, by the sender's program or by the parser, hidden text and all. */
function repeatsAny(plain: string, hidden: string[]): boolean {
  const passages = hidden.map((text) => squeeze(text).slice(0, 100)).filter(Boolean);
  if (passages.length === 0) return false;
  if (passages.length * plain.length > MAX_COMPARISONS) return true;
  const words = squeeze(plain);
  return passages.some((passage) => words.includes(passage));
}

const squeeze = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, '');
