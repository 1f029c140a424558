import { DomHandler, isTag, isText, type ChildNode, type Document } from 'domhandler';
import { compile } from 'html-to-text';
import { DomUtils, Parser } from 'htmlparser2';
import { readRules } from './cascade.js';
import { isLegible, lookOf, PAGE, PROPERTIES, type Look } from './look.js';

// Anyone can send HTML, so the work spent on it is bounded.
const MAX_ELEMENTS = 200_000;
const MAX_DEPTH = 500;
const MAX_TEXT_LENGTH = 2_000_000;
const MAX_SELECTOR_TESTS = 20_000_000;
/** Each level of these puts a prefix before every line within it, so deeper ones are read as plain blocks. */
const MAX_INDENTS = 8;
const INDENTING_TAGS = new Set(['blockquote', 'ul', 'ol']);

const UNSHOWN_TAGS = new Set(['script', 'style', 'title']);

const toText = compile({
  wordwrap: false,
  limits: { maxInputLength: Infinity },
  selectors: [
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },

    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
    { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' ' } })),
  ],
});

/** Splits an HTML body into the text that a reader sees and the passages that are hidden from them. */
export function readHtml(html: string): { visible: string; hidden: string[]; isCut: boolean } {
  const { page, isWhole } = parsePage(html);
  const sheets = DomUtils.getElementsByTagName('style', page).map((style) => ({
    css: DomUtils.textContent(style),
    media: style.attribs.media,
  }));
  const rules = readRules(sheets, PROPERTIES);
  const kept: string[] = [];
  const hidden: string[] = [];
  const left = { characters: MAX_TEXT_LENGTH, tests: MAX_SELECTOR_TESTS };
  const isSpent = (): boolean => left.characters < 0 || left.tests < 0;

  function keep(text: string): string {
    left.characters -= text.length;
    return escaped(left.characters < 0 ? text.slice(0, left.characters) : text);
  }

  function walk(nodes: ChildNode[], around: Look, indents: number): void {
    for (const node of nodes) {
      if (isSpent()) return;
      if (isText(node)) {
        if (isLegible(around) || node.data.trim() === '') kept.push(keep(node.data));
        else hidden.push(node.data);
      } else if (isTag(node) && !UNSHOWN_TAGS.has(node.name)) {
        left.tests -= rules.length;
        const look = lookOf(node, rules, around);
        const depth = indents + Number(INDENTING_TAGS.has(node.name));
        const isTooDeep = depth > MAX_INDENTS && (depth > indents || node.name === 'li');
        const tag = isTooDeep ? 'div' : node.name;
        const href = node.attribs.href && isLegible(look) ? ` href="${keep(node.attribs.href)}"` : '';
        if (!look.isGone) kept.push(`<${tag}${href}>`);
        walk(node.children, look, depth);
        if (!look.isGone && tag !== 'br') kept.push(`</${tag}>`);
      }
    }
  }

  walk(page.children, PAGE, 0);
  return { visible: toText(kept.join('')), hidden, isCut: !isWhole || isSpent() };
}

function parsePage(html: string): { page: Document; isWhole: boolean } {
  const dom = new DomHandler();
  let elements = 0;
  let depth = 0;
  let isWhole = true;
  const parser = new Parser({
    onopentag(tag, attributes) {
      dom.onopentag(tag, attributes);
      isWhole &&= ++elements <= MAX_ELEMENTS && ++depth <= MAX_DEPTH;
      if (!isWhole) parser.pause();
    },
    onclosetag() {
      dom.onclosetag();
      depth -= 1;
    },
    ontext: (text) => dom.ontext(text),
  });
  parser.end(html);
  return { page: dom.root, isWhole };
}

const escaped = (text: string): string => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
