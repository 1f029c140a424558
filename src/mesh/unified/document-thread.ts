import { parentPort, workerData } from 'node:worker_threads';
import type { DocumentJob, Pdf, Sheet } from './documents.js';

/** Every row is as wide as the widest, so one stray cell can make billions. */
const MAX_CELLS = 10_000_000;

async function pdfOf(buffer: Buffer, maxPages = Infinity): Promise<Pdf | undefined> {
  const { extractText, getDocumentProxy, getMeta } = await import('unpdf');
  const pdf = await getDocumentProxy(new Uint8Array(buffer), { verbosity: 0 });
  if (pdf.numPages > maxPages) return undefined;
  return { pages: (await extractText(pdf)).text, isEncrypted: Boolean((await getMeta(pdf)).info.EncryptFilterName) };
}

async function textOf(buffer: Buffer): Promise<string> {
  const { default: mammoth } = await import('mammoth');
  return (await mammoth.extractRawText({ buffer })).value.trim();
}

async function sheetsOf(buffer: Buffer): Promise<Sheet[] | undefined> {
  const { default: readWorkbook } = await import('read-excel-file/node');
  const sheets = await readWorkbook(buffer);
  const cellCount = sheets.reduce((sum, { data }) => sum + data.length * (data[0]?.length ?? 0), 0);
  if (cellCount > MAX_CELLS) return undefined;
  return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((cells) => cells.map(plainCell)) }));
}

function plainCell(cell: unknown): string | number | boolean {
  if (cell instanceof Date) return cell.toISOString().replace('T00:00:00.000Z', '');
  return (cell as string | number | boolean | null) ?? '';
}

const { kind, bytes, maxPages } = workerData as DocumentJob;
/** Each gives undefined for a file that is too large. */
const read = { pdf: pdfOf, document: textOf, workbook: sheetsOf }[kind];
// A rejection ends the thread, and reaches its parent as the thread's error.
void read(Buffer.from(bytes), maxPages).then((result) => parentPort?.postMessage(result));
