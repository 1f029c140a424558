// Tells the headers, footers and page numbers of a document from its text.
import type { Line } from './lines.js';

/** The share of a page's height, at its top and its bottom, in which they stand. */
const MARGIN = 0.18;
const MAX_LINES = 3;
/** In font sizes, between them and the text. */
const SET_APART = 1.9;
const ENOUGH_PAGES = 3;
const PAGE_NUMBER =
  /^[-–—\s]*(?:(?:[Pp]age|PAGE|Seite|[Pp]ágina|[pS]\.)\s*)?(?:\d{1,3}|[ivx]{1,5})(?:\s*(?:\/|of|von|sur|de)\s*\d{1,4})?[-–—\s]*$/;

export function withoutRunningLines(pages: { height: number; lines: Line[] }[], headingSize: number): Line[][] {
  const outer = pages.map(({ lines, height }) => outerLines(lines, height).filter(({ size }) => size < headingSize));
  const counts = new Map<string, number>();
  outer.forEach((lines, page) => {
    for (const key of new Set(lines.flatMap((line) => keysOf(line, page)))) counts.set(key, (counts.get(key) ?? 0) + 1);
  });
  const enough = Math.max(2, Math.min(ENOUGH_PAGES, pages.filter(({ lines }) => lines.length > 0).length));
  return pages.map(({ lines }, page) => {
    const running = outer[page]?.filter(
      (line) => PAGE_NUMBER.test(line.text) || keysOf(line, page).some((key) => (counts.get(key) ?? 0) >= enough),
    );
    return lines.filter((line) => !running?.includes(line));
  });
}

function outerLines(lines: Line[], height: number): Line[] {
  const downwards = lines.toSorted((one, other) => one.y - other.y);
  const top = setApart(downwards, ({ y }) => y < MARGIN * height);
  const bottom = setApart(downwards.toReversed(), ({ y }) => y > (1 - MARGIN) * height);
  // The header of a table that goes on over several pages is repeated too, and so may be a page's only line.
  const isTableHeader = (line: Line): boolean =>
    line.cells.length > 1 && downwards[downwards.indexOf(line) + 1]?.cells.length === line.cells.length;
  const all = [...top.filter((line) => !isTableHeader(line)), ...bottom];
  return all.length < lines.length ? all : all.filter(({ text }) => PAGE_NUMBER.test(text));
}

/** The lines before the first wide gap, if they are few and in the margin. */
function setApart(inwards: Line[], isInMargin: (line: Line) => boolean): Line[] {
  const last = inwards
    .slice(0, MAX_LINES)
    .findIndex(({ y, size }, place) => Math.abs((inwards[place + 1]?.y ?? Infinity) - y) > SET_APART * size);
  return inwards.slice(0, last + 1).filter(isInMargin);
}

/** Two lines share a key if they are the same but for the page number, or have it at an end and stand equally high. */
function keysOf({ text, y, cells }: Line, page: number): string[] {
  const counted = [...text.matchAll(/(?<![\p{L}\d])\d{1,3}(?![\p{L}\d])/gu)].flatMap(({ 0: digits, index }) => {
    const [before, offset, after] = [text.slice(0, index), Number(digits) - page, text.slice(index + digits.length)];
    const isAtEnd = cells.length > 1 && [cells[0]?.text, cells.at(-1)?.text].includes(digits);
    return [`${before}\0${offset}\0${after}`, ...(isAtEnd ? [`\0${offset}\0${Math.round(y)}`] : [])];
  });
  return [text, ...counted];
}
