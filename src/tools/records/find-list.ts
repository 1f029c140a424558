import { isRefusal, MeshflowError } from '../../common/errors.js';
import { textOf } from './cells.js';
import { matchColumns, namesColumn, type Column, type Target } from './columns.js';
import { MAX_COLUMNS, type Row, type Table } from './table.js';

const HEADER_WITHIN_ROWS = 30;
const SAMPLE_ROWS = 100;
const TOTAL =
  /^(?:(?:grand |sub-?)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt|total g[eé]n[eé]ral|totaux|suma)(?:\W+(?:net|gross|netto|brutto|ht|ttc|neto|bruto|amount))?\W*$/i;

/** The records of a file: the rows below the header that fits the type best. */
export interface RecordList {
  headers: string[];
  columns: Column[];
  rows(): AsyncIterable<Row>;
}

interface Candidate {
  table: Table;
  headerRow: number;
  headers: string[];
  columns: Column[];
  score: number;
  hasRows: boolean;
}

export async function findList(tables: Table[], target: Target): Promise<RecordList> {
  const candidates: Candidate[] = [];
  const faults: MeshflowError[] = [];
  for (const table of tables) {
    try {
      candidates.push(...headerCandidates(table, await firstRows(table), target));
    } catch (error) {
      // Under the wrong separator, a sound file can look broken.
      if (!isRefusal(error)) throw error;
      faults.push(error);
    }
  }
  const [best, ...others] = candidates.sort(
    (one, other) => other.score - one.score || Number(other.hasRows) - Number(one.hasRows),
  );
  if (!best) throw faults[0] ?? refusal('The file holds no records.');
  const problem = columnProblem(best, target);
  if (faults[0] && (problem || best.headers.length === 1)) throw faults[0];
  if (problem) throw refusal(problem);
  checkAlone(best, others);
  return { headers: best.headers, columns: best.columns, rows: () => recordRows(best) };
}

async function firstRows(table: Table): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const row of table.rows()) {
    const width = row.cells.findLastIndex((cell) => textOf(cell) !== '') + 1;
    if (width > MAX_COLUMNS) {
      throw new MeshflowError('too_large', `A list may have at most ${MAX_COLUMNS} columns. Remove those not needed.`);
    }
    if (width > 0) rows.push(row);
    if (rows.length === SAMPLE_ROWS) break;
  }
  return rows;
}

function headerCandidates(table: Table, rows: Row[], target: Target): Candidate[] {
  const isRecordList = rows[0]?.number === 0;
  return rows.slice(0, isRecordList ? 1 : HEADER_WITHIN_ROWS).map(({ number, cells }, index) => {
    const headers = cells.slice(0, MAX_COLUMNS).map(textOf);
    const sample = rows.slice(index + 1);
    const columns = matchColumns(headers, sample, target);
    const fit = columns.reduce((sum, column) => sum + Math.floor(column.fit), 0);
    // Among headers that fit equally badly, the widest is the one to quote in the refusal.
    const score = fit === 0 ? -1 / headers.filter(Boolean).length : fit;
    return { table, headerRow: number, headers, columns, score, hasRows: sample.length > 0 };
  });
}

function columnProblem({ headers, columns }: Candidate, { fields, mapping }: Target): string | undefined {
  const found = `Its columns: ${headers.filter(Boolean).join(', ').slice(0, 2000)}.`;
  const absent = [...mapping.keys()].find((name) => !headers.some((header) => namesColumn(name, header, headers)));
  if (absent !== undefined) return `The file has no column '${absent}', which the mapping names. ${found}`;

  const unmatched = fields.filter((field) => !columns.some((column) => column.field.name === field.name));
  const missing = columns.length === 0 ? unmatched : unmatched.filter(({ required }) => required);
  if (missing.length === 0 && columns.length > 0) return undefined;
  const names = missing.map(({ name }) => name).join(', ') || 'any field';
  return `No column of the file clearly holds ${names}. ${found} Rename the columns, or pass a mapping.`;
}

/** Importing one of two like sheets would lose the other without a word. */
function checkAlone(best: Candidate, others: Candidate[]): void {
  const twin = others.find(
    ({ table, headers, hasRows }) =>
      hasRows && table.name !== best.table.name && best.columns.every(({ header }) => headers.includes(header)),
  );
  if (!twin) return;
  const names = `'${best.table.name}' and '${twin.table.name}'`;
  throw refusal(`The file holds more than one list of these records: ${names}. Join them, or send one per file.`);
}

async function* recordRows({ table, headerRow, headers }: Candidate): AsyncGenerator<Row> {
  for await (const row of table.rows()) {
    if (row.number > headerRow && !isLayout(row.cells.map(textOf), headers)) yield row;
  }
}

/** An empty row, a rule, the header once more, or a row of totals. */
function isLayout(texts: string[], headers: string[]): boolean {
  const [first = '', ...rest] = texts.filter((text) => /[^\s\-=_\p{Cc}]/u.test(text));
  if (first === '' || headers.every((header, index) => header === (texts[index] ?? ''))) return true;
  return (
    TOTAL.test(first) &&
    rest.length < headers.length - 1 &&
    !rest.some((text) => /\p{L}{4}|\d[./-]\d+[./-]\d/u.test(text))
  );
}

function refusal(message: string): MeshflowError {
  return new MeshflowError('invalid_input', message);
}
