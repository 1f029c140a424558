import { compile } from 'html-to-text';
import { Parser } from 'htmlparser2';
import { RAW_FILE } from '../email.js';
import { isLegible, lookOf, PAGE, readStyleSheet } from './styles.js';

// Anyone can send HTML, so the work spent on it is bounded.
const MAX_PIECES = 100_000;
const MAX_DEPTH = 500;
const MAX_TEXT_LENGTH = 2_000_000;

const UNSHOWN_TAGS = new Set(['script', 'style', 'title', 'template']);

const toText = compile({
  wordwrap: false,
  selectors: [
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },

    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
    { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' ' } })),
  ],
});

/** Splits an HTML body into the text that a reader sees and the passages that are hidden from them. */
export function readHtml(html: string): { visible: string; hidden: string[] } {
  const sheet = readStyleSheet(html);
  const open = [{ tag: '', look: PAGE }];
  const kept: string[] = [];
  const hidden: string[] = [];
  let length = 0;
  let isCut = false;

  function keep(piece: string): void {
    kept.push(piece.slice(0, Math.max(0, MAX_TEXT_LENGTH - length)));
    length += piece.length;
    isCut ||= kept.length > MAX_PIECES || open.length > MAX_DEPTH || length > MAX_TEXT_LENGTH;
    if (isCut) parser.pause();
  }

  const parser = new Parser({
    onopentag(tag, attributes) {
      const look = lookOf(tag, attributes, sheet, open.at(-1)?.look ?? PAGE);
      open.push({ tag, look: tag === 'template' ? { ...look, isGone: true } : look });
      const href = attributes.href && isLegible(look) ? ` href="${escaped(attributes.href)}"` : '';
      keep(look.isGone ? '' : `<${tag}${href}>`);
    },
    onclosetag(tag) {
      const isGone = open.pop()?.look.isGone;
      keep(isGone || tag === 'br' ? '' : `</${tag}>`);
    },
    ontext(text) {
      const { tag = '', look = PAGE } = open.at(-1) ?? {};
      if (UNSHOWN_TAGS.has(tag)) return;
      const isShown = isLegible(look) || text.trim() === '';
      if (!isShown) hidden.push(text);
      keep(isShown ? escaped(text) : '');
    },
  });
  parser.end(html);
  const note = isCut
    ? `\n\n[The HTML is too long or too deeply nested to read further. All of it is in ${RAW_FILE}.]`
    : '';
  return { visible: toText(kept.join('')) + note, hidden };
}

const escaped = (text: string): string => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
