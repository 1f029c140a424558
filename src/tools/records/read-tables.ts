import { Readable, pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import iconv from 'iconv-lite';
import { encodingOf } from '../../common/decode-text.js';
import { MeshflowError, messageOf } from '../../common/errors.js';
import type { StoredFile } from '../../mesh/mesh.js';
import { bytesOf, unreadable } from '../../mesh/unified/file-text.js';
import { readSheets } from '../../mesh/unified/documents.js';
import { MAX_NODE_BYTES } from '../../mesh/writes/parse-node.js';
import { jsonItems, listTables } from './list-tables.js';
import { paced } from './paced.js';
import type { Row, Table } from './table.js';
import { xmlItems } from './xml.js';

const SEPARATORS = [',', ';', '\t', '|'];
const CHUNK_BYTES = 16 * 1024;
const WORKBOOK_SECONDS = 600;
const FORMATS = 'Save it as XLSX, or as CSV, TSV, JSON or XML in UTF-8.';

export async function readTables(file: StoredFile): Promise<Table[]> {
  const bytes = await bytesOf(file);
  if (/\.xls[xm]$/i.test(file.name)) {
    const sheets = await readSheets(bytes, WORKBOOK_SECONDS).catch((error: unknown) =>
      Promise.reject(unreadable(file, error)),
    );
    return sheets.map(({ name, rows }) => ({
      name,
      rows: () => paced(rows.map((cells, index) => ({ number: index + 1, cells }))),
    }));
  }
  const encoding = encodingOf(bytes);
  if (!encoding) throw new MeshflowError('invalid_input', `'${file.name}' is not a list of records. ${FORMATS}`);

  const opening = iconv.decode(bytes.subarray(0, CHUNK_BYTES), encoding);
  const format = formatOf(file.name, opening);
  if (format === 'CSV') return SEPARATORS.map((separator) => csvTable(bytes, encoding, separator));
  try {
    if (format === 'XML')
      return await listTables(() => xmlItems(textChunks(bytes, declaredEncoding(opening, encoding))));
    const text = iconv.decode(bytes, encoding);
    const value: unknown =
      format === 'JSON' ? JSON.parse(text) : text.match(/\S.*/g)?.map((line): unknown => JSON.parse(line));
    return await listTables(() => jsonItems(value));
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

/** Bytes cannot tell one code page from another, but an XML declaration can. About Unicode it is often wrong. */
function declaredEncoding(opening: string, detected: string): string {
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)/.exec(opening)?.[1] ?? '';
  // As in browsers, ISO-8859-1 stands for Windows-1252, which is what gets written under that name.
  const isBetter = /1252/.test(detected) && !/^utf|ascii|8859-1$/i.test(declared) && iconv.encodingExists(declared);
  return isBetter ? declared : detected;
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
  return { name: '', rows: () => paced(rows()) };
}

function* textChunks(bytes: Buffer, encoding: string): Generator<string> {
  const decoder = iconv.getDecoder(encoding);
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield decoder.write(bytes.subarray(start, start + CHUNK_BYTES));
  }
  yield decoder.end() ?? '';
}
