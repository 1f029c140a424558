import { CsvError, parse } from 'csv-parse/sync';
import { MeshflowError } from '../../../common/errors.js';
import { markdownTable, tidyRows } from './table.js';

/** Of two that fit equally the first wins: a comma is the likeliest to be part of a value. */
const SEPARATORS = ['\t', ';', '|', ','];
const SAMPLE_ROWS = 50;
const EXCELS_HINT = /^"?sep=.\W*?[\r\n]+/;

/** A table, below any title that stands above its header. */
export function markdownOfCsv(whole: string): string {
  const text = whole.replace(EXCELS_HINT, '');
  const scores = SEPARATORS.map((separator) => fitOf(text, separator));
  const rows = rowsOf(text, SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ',');
  const widths = rows.slice(0, SAMPLE_ROWS).map((cells) => cells.filter(Boolean).length);
  const widest = Math.max(...widths);
  const header = Math.max(
    0,
    widths.findIndex((width) => width > widest / 2),
  );
  const titles = rows.slice(0, header).map((cells) => cells.filter(Boolean).join(' '));
  return [...titles, markdownTable(tidyRows(rows.slice(header)))].filter(Boolean).join('\n\n');
}

/** How many of the first rows it splits into the same number of cells. */
function fitOf(text: string, separator: string): number {
  try {
    const widths = rowsOf(text, separator, SAMPLE_ROWS).map(({ length }) => length);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width && width > 1).length));
  } catch {
    return 0;
  }
}

function rowsOf(text: string, delimiter: string, to?: number): string[][] {
  const lenient = { relax_column_count: true, relax_quotes: true, ltrim: true, skip_empty_lines: true };
  try {
    const rows = parse(text, { ...lenient, delimiter, record_delimiter: ['\r\n', '\n', '\r'], to });
    return rows.map((cells) => cells.map((cell) => cell.trim()));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const fault = `Row ${Number(error.records) + 1} has a quotation mark that is never closed.`;
    throw new MeshflowError('invalid_input', `${fault} Correct it, or export the list again.`);
  }
}
