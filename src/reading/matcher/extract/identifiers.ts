import { findPattern, type PatternMatch } from '../../../common/patterns.js';
import { fold } from '../../../common/words.js';
import { isCommonWord } from '../text/language.js';
import type { Field } from './fields.js';
import { counted, matchesIn, wordCount, type Mention, type Passage } from './mention.js';
import { Tie, tieOf } from './ties.js';

const ADDRESS = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+/g;

/** The values that fit the pattern which these fields share, unless they may just as well be prose. */
export function findIdentifiers(pattern: string, fields: Field[], passage: Passage): Mention<string>[] {
  return counted(findPattern(passage.text, pattern)).flatMap((match) => {
    const mention = { passage, value: match.value, start: match.index, end: match.index + match.text.length };
    const isCued = fields.some((field) => tieOf(field, mention) >= Tie.direct);
    const isWholeAnswer = /\d/.test(match.text) && wordCount(passage.text) <= wordCount(match.text) + 3;
    const isMeant = isCued || isWholeAnswer || standsOut(match, pattern);
    return isMeant && !isFragment(mention) && !isProse(match) ? [mention] : [];
  });
}

export const findAddresses = (passage: Passage): Mention<string>[] =>
  matchesIn(passage, ADDRESS, passage.text).map((found) => ({ ...found, value: found.match[0] }));

/** Part of a longer code, number or telephone number. */
export function isFragment({ passage: { text }, start, end, value = '' }: Mention<string>): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 5)];
  if (/^[-/.,]\d/.test(after) || /^\d[-/.,]$|^[A-Z]-$/.test(before)) return true;
  return /^\d+$/.test(value) && (/\d $|[+\p{Sc}] ?$/u.test(before) || /^ (?:\d{3}|\p{Sc})/u.test(after));
}

/** "in 2026" is no misspelling of IN-2026, nor "the" of a code of three letters. */
function isProse({ text, changes }: PatternMatch): boolean {
  const [first = '', ...rest] = text.split(/\s+/);
  const isWord = first !== first.toUpperCase() && /^\p{L}{2}|^a$/u.test(first) && isCommonWord(fold(first));
  const startsWithWord = isWord && rest.length > 0 && !/\d{5}/.test(text);
  return changes > 0 && (startsWithWord || !/\d/.test(text));
}

function standsOut({ text, value, changes }: PatternMatch, pattern: string): boolean {
  if (!/\d/.test(value)) return false;
  if (!/\p{L}/u.test(value)) return changes === 0 && value.length >= 5;
  const hasFixedLetters = /\p{L}/u.test(pattern.replace(/\\.|\[[^\]]*\]/g, ''));
  return hasFixedLetters || text === text.toUpperCase() || /\p{L}[-/]?\d/u.test(text);
}
