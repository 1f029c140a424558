// Finds the headings, paragraphs and tables of printed pages, by where their words stand and how they look.
import { BULLET, linesOf, type Line, type PageOfRuns } from './lines.js';
import { compoundsIn, joinBlocks, textOfBlock } from './paragraphs.js';
import { withoutRunningLines } from './running-lines.js';
import { markdownTable } from './table.js';

/** Against the size of the text. */
const HEADING_SIZE = 1.14;
const MAX_HEADING = { lines: 3, characters: 160 };
/** From baseline to baseline, in font sizes. */
const LEADING = { least: 1, most: 2.4, inTable: 8 };

/** How most of a document's text is set. */
interface Body {
  size: number;
  isBold: boolean;
  leading: number;
}

/** One text for each page. */
export function markdownOfPages(pages: PageOfRuns[]): string[] {
  const lined = pages.map(({ height, runs }) => ({ height, lines: linesOf(runs) }));
  const all = lined.flatMap(({ lines }) => lines);
  const [body, compounds] = [bodyOf(all), compoundsIn(all)];
  const blocks = withoutRunningLines(lined, body.size * HEADING_SIZE).map((lines) => blocksOf(lines, body));
  const headings = new Set(blocks.flat().filter((block) => isHeading(block, body)));
  const sizes = [...new Set([...headings].map(sizeOf))].sort((one, other) => other - one);

  function markdownOf(block: Line[]): string {
    if (isTable(block)) return markdownTable(rowsOf(block));
    const text = textOfBlock(block, compounds);
    if (!headings.has(block)) return text;
    return `${'#'.repeat(Math.min(sizes.indexOf(sizeOf(block)) + 1, 6))} ${text.replace(/\n+/g, ' ')}`;
  }
  return blocks.map((page) => {
    const startsColumn = (place: number): boolean => (page[place]?.[0]?.y ?? 0) < (page[place - 1]?.at(-1)?.y ?? 0);
    return joinBlocks(
      page.map((block, place) => ({ text: markdownOf(block), mayGoOn: startsColumn(place) })),
      compounds,
    );
  });
}

const sizeOf = ([first]: Line[]): number => Math.round(first?.size ?? 0);
const isTable = (block: Line[]): boolean => block.length > 1 && block.every(({ cells }) => cells.length > 1);

function bodyOf(lines: Line[]): Body {
  const size = commonest(lines.map((line) => [Math.round(line.size * 2) / 2, line.text.length])) ?? 0;
  const isBold = commonest(lines.map((line) => [line.isBold, line.text.length])) ?? false;
  // Where most paragraphs have one line, only a sentence that goes on shows how far apart lines are.
  const leadings = lines.flatMap((line, place): [number, number][] => {
    const leading = Math.round((10 * (line.y - (lines[place - 1]?.y ?? Infinity))) / line.size) / 10;
    return leading >= LEADING.least && leading <= LEADING.most && /^\p{Ll}/u.test(line.text) ? [[leading, 1]] : [];
  });
  return { size, isBold, leading: commonest(leadings) ?? 1.3 };
}

function commonest<Value>(weighted: [value: Value, weight: number][]): Value | undefined {
  const totals = new Map<Value, number>();
  for (const [value, weight] of weighted) totals.set(value, (totals.get(value) ?? 0) + weight);
  return [...totals].sort(([, one], [, other]) => other - one)[0]?.[0];
}

function blocksOf(lines: Line[], body: Body): Line[][] {
  const areRows = (above?: Line, below?: Line): boolean =>
    above !== undefined &&
    below !== undefined &&
    Math.min(above.cells.length, below.cells.length) > 1 &&
    below.y > above.y &&
    below.y - above.y < LEADING.inTable * below.size;
  const isRow = (place: number): boolean =>
    areRows(lines[place - 1], lines[place]) || areRows(lines[place], lines[place + 1]);

  const blocks: Line[][] = [];
  lines.forEach((line, place) => {
    const before = lines[place - 1];
    const goesOn = before && (isRow(place) || isRow(place - 1) ? areRows(before, line) : follows(before, line, body));
    if (goesOn) blocks.at(-1)?.push(line);
    else blocks.push([line]);
  });
  return blocks;
}

function follows(before: Line, line: Line, body: Body): boolean {
  const drop = (line.y - before.y) / line.size;
  const isSameSize = Math.abs(line.size - before.size) < 0.1 * line.size;
  const isInSentence = /^\p{Ll}/u.test(line.text) && /[\p{L},‐-]$/u.test(before.text);
  const isSameStyle = isSameSize && (line.isBold === before.isBold || isInSentence);
  return isSameStyle && drop > 0 && drop < Math.max(body.leading * 1.2, 1.4);
}

function isHeading(block: Line[], body: Body): boolean {
  const [first] = block;
  const text = block.map((line) => line.text).join(' ');
  const isShort = block.length <= MAX_HEADING.lines && text.length <= MAX_HEADING.characters;
  if (!first || !isShort || isTable(block) || !/\p{L}{2}/u.test(text) || BULLET.test(text)) return false;
  if (first.size >= body.size * HEADING_SIZE) return true;
  const standsOut = !body.isBold && block.every(({ isBold, cells }) => isBold && cells.length === 1);
  return standsOut && first.size > body.size * 0.95 && !/[.,;]$/.test(text);
}

/** Cells that overlap from left to right are one column, so that an empty cell does not shift its neighbours. */
function rowsOf(block: Line[]): string[][] {
  const widest = block.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const ends: number[] = [];
  for (const { left, right } of block.flatMap(({ cells }) => cells).sort((one, other) => one.left - other.left)) {
    ends.push(left > (ends.at(-1) ?? -Infinity) ? right : Math.max(right, ends.pop() ?? right));
  }
  // A cell that spans columns has joined them.
  if (ends.length < widest) {
    return block.map(({ cells }) => Array.from({ length: widest }, (_, place) => cells[place]?.text ?? ''));
  }
  return block.map(({ cells }) =>
    ends.map((end, column) =>
      cells
        .filter(({ right }) => right <= end && right > (ends[column - 1] ?? -Infinity))
        .map(({ text }) => text)
        .join(' '),
    ),
  );
}
