import { unlessRefused } from '../common/errors.js';
import { markdownOfCsv } from '../mesh/file-reading/markdown/from-csv.js';
import type { Document, Reading } from './reading.js';

const MAX_CHARACTERS = 10_000;

/**
 * A table of one row below its header is a filled-in form and no list. It is given as lines of `Label: value`, so that
 * each value stands alone beside its cue. A workbook's text is a Markdown table already.
 */
export function formOf(text: string): string | undefined {
  if (text.length > MAX_CHARACTERS || /^\s*[<[{]/.test(text)) return undefined;
  const lines = (isSheet(text) ? text : tableOf(text)).split('\n').filter(Boolean);
  const [labels, , values, more] = lines.filter((line) => line.startsWith('|')).map(cellsOf);
  const titles = lines.filter((line) => !line.startsWith('|'));
  // Figures in the first row show that it is no header.
  if (!labels || !values || more || titles.length > 1 || labels.some((label) => /\d\d|^\d/.test(label)))
    return undefined;
  return [...titles, ...labels.flatMap((label, at) => (values[at] ? `${label}: ${values[at]}` : []))].join('\n');
}

export const isSheet = (text: string): boolean => text.startsWith('## ');

function tableOf(csv: string): string {
  try {
    return markdownOfCsv(csv);
  } catch (error) {
    return unlessRefused(error) ?? '';
  }
}

const cellsOf = (line: string): string[] =>
  line
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim().replaceAll('\\|', '|').replaceAll('<br>', '\n'));

/** A form that gave no value may hold another matter, so it has not been read. */
export function filesReadOf(documents: Document[], extractions: Reading['extractions']): string[] {
  const isRead = ({ path, isCut, isForm }: Document): boolean => !isCut && (!isForm || givesValue(extractions, path));
  return documents.filter(isRead).map(({ path }) => path);
}

export function givesValue(extractions: Reading['extractions'], path: string): boolean {
  const sources = Object.values(extractions).flatMap((read) => ('fault' in read ? [] : Object.values(read.sources)));
  return sources.some(({ file }) => file === path);
}
