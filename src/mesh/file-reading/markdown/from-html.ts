import { isTag, type Element } from 'domhandler';
import { compile, type FormatCallback } from 'html-to-text';
import { DomUtils } from 'htmlparser2';
import { markdownTable, tidyRows } from './table.js';

const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];
const UNSHOWN = ['title', 'script', 'style', 'noscript', 'template', 'svg', 'img', 'nav', '[hidden]'];
const MAX_COLUMN_SPAN = 100;

/** What the element holds, on one line. Adds nothing to the output. */
function lineOf(...[element, walk, builder]: Parameters<FormatCallback>): string {
  let line = '';
  builder.openBlock();
  walk(element.children, builder);
  builder.closeBlock({
    blockTransform(text) {
      line = text.replace(/\s+/g, ' ').trim();
      return '';
    },
  });
  return line;
}

function addBlock(builder: Parameters<FormatCallback>[2], markdown: string): void {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addLiteral(markdown);
  builder.closeBlock({ trailingLineBreaks: 2 });
}

const heading: FormatCallback = (element, walk, builder, options) => {
  const text = lineOf(element, walk, builder, options);
  if (text) addBlock(builder, `${'#'.repeat(HEADINGS.indexOf(element.name ?? '') + 1)} ${text}`);
};

const table: FormatCallback = (element, walk, builder, options) => {
  const { children } = element as unknown as Element;
  const rows = DomUtils.getElementsByTagName('tr', children).map((row) => row.children.filter(isTag));
  // A table also serves to lay a page out.
  const holdsPage = DomUtils.existsOne(({ name }) => name === 'table' || HEADINGS.includes(name), children);
  if (holdsPage || rows.every(({ length }) => length < 2)) return walk(element.children, builder);

  const textOf = (cell: Element): string => lineOf(cell as unknown as typeof element, walk, builder, options);
  const grid = rows.map((): string[] => []);
  rows.forEach((cells, top) => {
    let left = 0;
    for (const cell of cells) {
      while (grid[top]?.[left] !== undefined) left += 1;
      const text = textOf(cell);
      const width = Math.min(spanOf(cell.attribs.colspan), MAX_COLUMN_SPAN);
      for (const row of grid.slice(top, top + spanOf(cell.attribs.rowspan))) {
        for (let place = 0; place < width; place += 1) row[left + place] = place === 0 ? text : '';
      }
    }
  });
  for (const caption of DomUtils.getElementsByTagName('caption', children)) addBlock(builder, textOf(caption));
  addBlock(builder, markdownTable(tidyRows(grid)));
};

const spanOf = (attribute = ''): number => Math.max(1, parseInt(attribute) || 1);

const convert = compile({
  wordwrap: false,
  limits: { maxInputLength: Infinity },
  formatters: { heading, table },
  selectors: [
    ...HEADINGS.map((selector) => ({ selector, format: 'heading' })),
    ...UNSHOWN.map((selector) => ({ selector, format: 'skip' })),
    ...['td', 'th', 'dt', 'dd'].map((selector) => ({ selector, format: 'block' })),
    { selector: 'table', format: 'table' },
    { selector: 'a', format: 'inline' },
    { selector: 'hr', format: 'block' },
    { selector: 'ul', options: { itemPrefix: '- ' } },
  ],
});

export function markdownOfHtml(html: string): string {
  return convert(html)
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
