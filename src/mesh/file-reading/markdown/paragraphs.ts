// Undoes the line breaks that only the width of the page has made.
import { BULLET, ITEM_NUMBER, type Line } from './lines.js';

/** In font sizes. Narrower text, such as an address, is broken by hand. */
const MIN_WRAPPED_WIDTH = 14;
const LABEL = /^\p{Lu}[\p{L}.]*(?: [\p{L}.]+){0,2} ?: /u;
const SENTENCE_END = /[.!?:]["'”’)]?$/;
/** After these a hyphen stands for a part that is left out, as in "pre- and post-war". */
const CONJUNCTION = /^(?:and|or|und|oder|bzw|sowie|et|ou)(?!\p{L})/u;

/** The words that a document writes with a hyphen within a line, in lower case. */
export function compoundsIn(lines: Line[]): Set<string> {
  const words = lines.flatMap(({ text }) => text.toLowerCase().split(/[^\p{L}-]+/u));
  return new Set(words.filter((word) => word.includes('-')));
}

/** `lines` stand close together, and in one style. */
export function textOfBlock(lines: Line[], compounds: Set<string>): string {
  const edge = lines.reduce((most, { right }) => Math.max(most, right), -Infinity);
  const pieces: string[] = [];
  let isInList = false;
  lines.forEach((line, place) => {
    const [before, { text }] = [lines[place - 1], line];
    const isWrapped = before !== undefined && wraps(before, line, edge);
    // A sentence can wrap just before a number or a dash.
    const mayBeProse = isWrapped && !isInList && !SENTENCE_END.test(before.text) && /^[-–\d(]/.test(text);
    const isItem = (BULLET.test(text) || ITEM_NUMBER.test(text)) && !mayBeProse;
    if (isWrapped && !isItem) return void pieces.push(beforeBreak(pieces.pop() ?? '', text, compounds), text);
    const isIndented = before && !isItem && SENTENCE_END.test(before.text) && line.left > before.left + line.size / 2;
    if (before) pieces.push(isIndented ? '\n\n' : '\n');
    pieces.push(text.replace(BULLET, '- ').replace(/^(?=#+ |\||```)/, '\\'));
    isInList = isItem;
  });
  return pieces.join('').replaceAll('\u00AD', '');
}

/** With an empty line between them, unless a sentence goes on from one to the next, as in the next column. */
export function joinBlocks(blocks: { text: string; mayGoOn: boolean }[], compounds: Set<string>): string {
  const texts = blocks.map(({ text }, place) => {
    const next = blocks[place + 1];
    if (!next) return text;
    const goesOn = next.mayGoOn && /[\p{L}\d,‐-]$/u.test(text) && /^\p{Ll}/u.test(next.text) && !text.startsWith('#');
    return goesOn ? beforeBreak(text, next.text, compounds) : `${text}\n\n`;
  });
  return texts.join('');
}

/** Whether the first word of `line` had no room on the line before. */
function wraps(before: Line, line: Line, edge: number): boolean {
  if (/\p{L}[-‐\u00AD]$/u.test(before.text)) return true;
  if (LABEL.test(line.text) || before.right - before.left < MIN_WRAPPED_WIDTH * before.size) return false;
  const firstWord = ((line.right - line.left) * (`${line.text} `.indexOf(' ') + 1)) / line.text.length;
  const goesOn = !SENTENCE_END.test(before.text) && /^\p{Ll}/u.test(line.text);
  // Only the width of a word is guessed, so a sentence that goes on is given more room.
  return before.right + firstWord + (goesOn ? 5 : 1) * line.size > edge;
}

/** `text` as it has to end for `next` to follow. */
function beforeBreak(text: string, next: string, compounds: Set<string>): string {
  if (text.endsWith('\u00AD')) return text;
  if (!/[\p{L}\d][-‐]$/u.test(text) || CONJUNCTION.test(next)) return `${text} `;
  const [head, tail] = [/[\p{L}-]*\p{L}$/u.exec(text.slice(-60, -1))?.[0], /^\p{Ll}[\p{L}-]*/u.exec(next)?.[0]];
  const isOneWord = head && tail && !compounds.has(`${head}-${tail}`.toLowerCase());
  return isOneWord ? text.slice(0, -1) : text;
}
