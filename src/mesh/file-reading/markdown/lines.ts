// Puts the words of a page together into lines, and the cells of a table's row into one line.

/** Text on a page. `y` is its baseline and grows downwards. All measures are in one unit. */
export interface Run {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
  isBold: boolean;
}

/** Its runs are in the order in which they are read. */
export interface PageOfRuns {
  height: number;
  runs: Run[];
}

/** It has the size of its longest run, and is bold if all of it is. */
export interface Line extends Run {
  /** Several, where wide gaps divide it. */
  cells: Run[];
}

// In font sizes.
const WORD_GAP = 0.15;
const CELL_GAP = 0.9;
const WIDEST_SPACE = 4;
const SAME_LINE = 0.55;
const WRAPPED = 1.6;
const MAX_CELL_LINES = 6;

export const BULLET = /^(?:[•◦▪▫■□●○‣⁃·➢►✓\uE000-\uF8FF]\s*|[-–*]\s+)/u;
export const ITEM_NUMBER = /^\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)](?:\s|$)/;
const ONLY_MARKER = /^(?:[^\p{L}\p{N}]|\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+)$/u;

export function linesOf(runs: Run[]): Line[] {
  const rows: Run[][] = [];
  let before: Run | undefined;
  for (const run of phrasesOf(runs)) {
    const row = rows.at(-1) ?? [];
    const drop = before ? (run.y - before.y) / run.size : Infinity;
    const isBeside = before !== undefined && run.left > before.right;
    if (isBeside && Math.abs(drop) < SAME_LINE) row.push(run);
    else if (isBeside && drop < 0 && drop > -MAX_CELL_LINES * WRAPPED && foldFirstCell(rows, run))
      rows.at(-1)?.push(run);
    else if (drop > 0 && drop < WRAPPED && run.left > (row.at(-2)?.right ?? Infinity))
      row.push(stacked(row.pop(), run));
    else rows.push([run]);
    before = run;
  }
  return rows.map((cells) => ({ ...joined(cells, ' '), cells }));
}

/** Joins the runs that no wide gap divides. */
function phrasesOf(runs: Run[]): Run[] {
  return printedLines(runs).flatMap((line) => {
    const gaps = line.map((run, place) => {
      const before = line[place - 1] ?? run;
      return Math.max(run.left - before.right, before.left - run.right) / Math.max(run.size, before.size);
    });
    const isProse = isJustified(line, gaps);
    const phrases: Run[][] = [];
    line.forEach((run, place) => {
      const gap = gaps[place] ?? 0;
      const followsMarker = place === 1 && gap < WIDEST_SPACE && ONLY_MARKER.test(line[0]?.text.trim() ?? '');
      if (place === 0 || (gap > CELL_GAP && !followsMarker && !isProse)) phrases.push([run]);
      else phrases.at(-1)?.push(gap > WORD_GAP ? { ...run, text: ` ${run.text}` } : run);
    });
    return phrases.map((phrase) => joined(phrase, ''));
  });
}

function printedLines(runs: Run[]): Run[][] {
  const lines: Run[][] = [];
  runs.forEach((run, place) => {
    const before = runs[place - 1];
    const size = Math.max(run.size, before?.size ?? 0);
    if (before && Math.abs(run.y - before.y) <= SAME_LINE * size) lines.at(-1)?.push(run);
    else lines.push([run]);
  });
  return lines;
}

/** In a narrow column, the spaces of a sentence are stretched as wide as those between cells, but all alike. */
function isJustified(line: Run[], gaps: number[]): boolean {
  const spaces = gaps.filter((gap) => gap > WORD_GAP).sort((one, other) => one - other);
  const [narrowest = 0, widest = 0] = [spaces[0], spaces.at(-1)];
  const inLowerCase = line.filter(({ text }) => /^\s*\p{Ll}/u.test(text)).length;
  return spaces.length >= 3 && widest < Math.min(WIDEST_SPACE, 1.7 * narrowest) && inLowerCase >= line.length / 2;
}

/** A first cell that wraps looks like a paragraph until the next begins higher up. False if it is a column of text. */
function foldFirstCell(rows: Run[][], next: Run): boolean {
  if (rows.at(-1)?.length !== 1) return true;
  const lines: Run[] = [];
  for (const [line, ...more] of rows.slice(-MAX_CELL_LINES - 1).reverse()) {
    const gap = line && (lines[0]?.y ?? line.y) - line.y;
    if (!line || more.length > 0 || line.right > next.left || Number(gap) > WRAPPED * line.size) break;
    lines.unshift(line);
  }
  if (lines.length > MAX_CELL_LINES) return false;
  rows.splice(-lines.length, lines.length, [lines.reduce(stacked)]);
  return true;
}

function stacked(above: Run | undefined, below: Run): Run {
  if (!above) return below;
  const isSplit = /\p{Ll}[-‐]$/u.test(above.text) && /^\p{Ll}/u.test(below.text);
  return isSplit ? joined([{ ...above, text: above.text.slice(0, -1) }, below], '') : joined([above, below], ' ');
}

function joined(runs: Run[], separator: string): Run {
  const longest = runs.reduce((best, run) => (run.text.length > best.text.length ? run : best));
  return {
    text: runs
      .map(({ text }) => text)
      .join(separator)
      .replace(/\s+/g, ' ')
      .trim(),
    left: runs.reduce((least, { left }) => Math.min(least, left), Infinity),
    right: runs.reduce((most, { right }) => Math.max(most, right), -Infinity),
    y: longest.y,
    size: longest.size,
    isBold: runs.every(({ isBold }) => isBold),
  };
}
