import { unzipSync } from 'fflate';
import { MeshflowError } from '../../common/errors.js';

export const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
export const XLSX = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;

export interface Sheet {
  name: string;
  /** An empty cell is `''`, and a date is ISO 8601 text. */
  rows: (string | number | boolean)[][];
}

export async function textOfDocx(bytes: Buffer): Promise<string> {
  checkUnpackedSize(bytes);
  const { extractRawText } = await import('mammoth');
  return (await extractRawText({ buffer: bytes })).value.trim();
}

export async function readSheets(bytes: Buffer): Promise<Sheet[]> {
  checkUnpackedSize(bytes);
  const { default: readWorkbook } = await import('read-excel-file/node');
  const sheets = await readWorkbook(bytes);
  return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((cells) => cells.map(plainCell)) }));
}

function plainCell(cell: unknown): string | number | boolean {
  if (cell instanceof Date) return cell.toISOString().replace('T00:00:00.000Z', '');
  return (cell as string | number | boolean | null) ?? '';
}

function checkUnpackedSize(bytes: Buffer): void {
  let total = 0;
  unzipSync(bytes, {
    filter({ originalSize }) {
      total += originalSize;
      return false;
    },
  });
  if (total > MAX_UNPACKED_BYTES) {
    throw new MeshflowError('too_large', 'The file unpacks to more than 100 MB. Split it, or save it as text or CSV.');
  }
}
