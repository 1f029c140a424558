import { Readable, pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import iconv from 'iconv-lite';
import { encodingOf } from '../../common/decode-text.js';
import { MeshflowError, messageOf } from '../../common/errors.js';
import type { StoredFile } from '../../mesh/mesh.js';
import { bytesOf, unreadable } from '../../mesh/unified/file-text.js';
import { readSheets } from '../../mesh/unified/office.js';
import { MAX_NODE_BYTES } from '../../mesh/writes/parse-node.js';
import { jsonItems, listTables } from './list-tables.js';
import type { Row, Table } from './table.js';
import { xmlItems } from './xml.js';

const SEPARATORS = [',', ';', '\t', '|'];
const CHUNK_BYTES = 16 * 1024;
const FORMATS = 'Save it as CSV, TSV, JSON, XML or XLSX.';

export async function readTables(file: StoredFile): Promise<Table[]> {
  const bytes = await bytesOf(file);
  if (/\.xls[xm]$/i.test(file.name)) {
    const sheets = await readSheets(bytes).catch((error: unknown) => Promise.reject(unreadable(file, error)));
    return sheets.map(({ name, rows }) => ({
      name,
      rows: () => rows.map((cells, index) => ({ number: index + 1, cells })),
    }));
  }
  const encoding = encodingOf(bytes);
  if (!encoding) throw new MeshflowError('invalid_input', `'${file.name}' is not a list of records. ${FORMATS}`);

  const format = formatOf(file.name, iconv.decode(bytes.subarray(0, CHUNK_BYTES), encoding));
  if (format === 'CSV') return SEPARATORS.map((separator) => csvTable(bytes, encoding, separator));
  try {
    if (format === 'XML') return listTables(() => xmlItems(textChunks(bytes, encoding)));
    const text = iconv.decode(bytes, encoding);
    const value: unknown =
      format === 'JSON' ? JSON.parse(text) : text.match(/\S.*/g)?.map((line): unknown => JSON.parse(line));
    return listTables(() => jsonItems(value));
  } catch (error) {
    const message = `'${file.name}' cannot be read as ${format}: ${messageOf(error)}. Correct it, or export it again.`;
    throw new MeshflowError('invalid_input', message, { cause: error });
  }
}

function formatOf(fileName: string, opening: string): 'CSV' | 'JSON' | 'JSON Lines' | 'XML' {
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
    });
    // A failure anywhere in the pipeline reaches the loop below through the parser.
    pipeline(Readable.from(textChunks(bytes, encoding)), parser, () => undefined);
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
  return { name: '', rows };
}

function* textChunks(bytes: Buffer, encoding: string): Generator<string> {
  const decoder = iconv.getDecoder(encoding);
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield decoder.write(bytes.subarray(start, start + CHUNK_BYTES));
  }
  yield decoder.end() ?? '';
}
