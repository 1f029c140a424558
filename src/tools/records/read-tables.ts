import { Readable, pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import iconv from 'iconv-lite';
import { encodingOf, textChunks } from '../../common/decode-text.js';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { paced } from '../../common/paced.js';
import type { StoredFile } from '../../mesh/mesh.js';
import { createFileReader, inProportion } from '../../mesh/file-reading/file-reader.js';
import { bytesOf, unreadable } from '../../mesh/file-reading/file-text.js';
import { tablesOfParts, unpackRows, type PackedTable } from '../../mesh/file-reading/packed-table.js';
import { containerOf, tablesOfWorkbook } from '../../mesh/file-reading/workbook/index.js';
import type { SheetCell } from '../../mesh/file-reading/workbook/sheet-cell.js';
import { MAX_NODE_BYTES } from '../../mesh/types/parse-node.js';
import { ShownCell } from './cells.js';
import type { ListFormat, ListJobs } from './list-reader.js';
import type { Row, Table } from './table.js';

const SEPARATORS = [',', ';', '\t', '|'];
const OPENING_BYTES = 16 * 1024;
const MAX_SECONDS = 600;
/** A spreadsheet writes a separator for each column that was ever touched. */
const SPREADSHEET_COLUMNS = 16_384;
const FORMATS = 'Save it as XLSX, or as CSV, TSV, JSON or XML in UTF-8.';

const readList = createFileReader<ListJobs>('list-reader', import.meta.url);

export async function readTables(file: StoredFile, statedEncoding?: string): Promise<Table[]> {
  const bytes = await bytesOf(file);
  if (isWorkbook(file.name, bytes)) {
    const sheets = await tablesOfWorkbook(bytes, MAX_SECONDS).catch((error: unknown) => {
      throw unreadable(file, error);
    });
    return sheets.map((sheet) => ({ ...sheet, isSheet: true, rows: () => paced(sheetRows(sheet)) }));
  }
  const encoding = statedEncoding ?? encodingOf(bytes);
  if (!encoding) throw new MeshflowError('invalid_input', `'${file.name}' is not a list of records. ${FORMATS}`);

  const format = formatOf(file.name, iconv.decode(bytes.subarray(0, OPENING_BYTES), encoding));
  if (format === 'CSV') return SEPARATORS.map((separator) => csvTable(bytes, encoding, separator));
  try {
    const options = { advice: 'Split it, or save it as CSV.', ...inProportion(bytes.length, MAX_SECONDS) };
    const lists = tablesOfParts(await readList('tables', { bytes, format, encoding }, options));
    return lists.map((list) => ({ name: list.name, rows: () => paced(unpackRows(list)) }));
  } catch (error) {
    if (error instanceof MeshflowError) throw error;
    const message = `'${file.name}' cannot be read as ${format}: ${messageOf(error)}. Correct it, or export it again.`;
    throw new MeshflowError('invalid_input', message, { cause: error });
  }
}

/** A list in XML may well have an element called `table`. */
function isWorkbook(fileName: string, bytes: Buffer): boolean {
  const container = containerOf(bytes);
  if (container !== 'markup') return container !== undefined || /\.(xls[xmb]|ods)$/i.test(fileName);
  return /\.(xls|html?)$/i.test(fileName) || bytes.subarray(0, OPENING_BYTES).includes(':office:spreadsheet');
}

function* sheetRows(sheet: PackedTable): Generator<Row> {
  for (const row of unpackRows<SheetCell>(sheet)) {
    yield { ...row, cells: row.cells.map((cell) => (typeof cell === 'object' ? new ShownCell(cell) : cell)) };
  }
}

function formatOf(fileName: string, opening: string): 'CSV' | ListFormat {
  if (/\.(csv|tsv)$/i.test(fileName)) return 'CSV';
  if (/^\s*\{.*\}\s*\n\s*\{/.test(opening)) return 'JSON Lines';
  if (/\.json$/i.test(fileName) || /^\s*[[{]/.test(opening)) return 'JSON';
  return /^\s*</.test(opening) ? 'XML' : 'CSV';
}

function csvTable(bytes: Buffer, encoding: string, delimiter: string): Table {
  async function* rows(): AsyncGenerator<Row> {
    const parser = parse({
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      max_record_size: MAX_NODE_BYTES,
      ignore_last_delimiters: SPREADSHEET_COLUMNS,
    });
    // A failure anywhere in the pipeline reaches the loop below through the parser.
    pipeline(Readable.from(paced(textChunks(bytes, encoding))), parser, () => undefined);
    let number = 0;
    try {
      for await (const cells of parser) yield { number: ++number, cells: cells as string[] };
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      const fault = 'has a quotation mark that is never closed, or is longer than 4 MB';
      const message = `Row ${parser.info.records + 1} ${fault}. Nothing was imported: correct it and send the file again.`;
      throw new MeshflowError('invalid_input', message, { cause: error });
    }
  }
  return { name: '', rows: () => paced(rows()) };
}
