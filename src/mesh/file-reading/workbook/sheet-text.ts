import { markdownTable } from '../markdown/table.js';
import type { Sheet } from './read-sheets.js';
import { plainValue } from './sheet-cell.js';

/** What the sheet shows as a table, and how much it hides. */
export function sheetAsMarkdown({ name, rows, hiddenColumns }: Sheet, textOf = plainValue): string {
  const hidden = new Set(hiddenColumns);
  const visible = rows.filter(({ isHidden }) => !isHidden);
  const table = markdownTable(visible.map(({ cells }) => cells.filter((_, place) => !hidden.has(place)).map(textOf)));
  const counts = Object.entries({ rows: rows.length - visible.length, columns: hidden.size });
  const notes = counts.flatMap(([what, count]) => (count > 0 ? `(Hidden ${what} left out: ${count}.)` : []));
  return [`## ${name}`, table, ...notes].filter(Boolean).join('\n\n');
}
