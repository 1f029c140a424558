import { lookup } from 'mime-types';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { encodingOf, textChunks } from '../../common/decode-text.js';
import { paced } from '../../common/paced.js';
import type { StoredFile } from '../mesh.js';
import { DOCX, readPdf, textOfDocx } from './documents.js';
import { containerOf, textOfWorkbook } from './workbook/index.js';

export const UNKNOWN = 'application/octet-stream';
const TEXT = /^(text|message)\/|[/+-](json|ndjson|xml|yaml|toml|javascript|sql|sh)$/;
export const NO_TEXT_IN_PDF = '(This PDF holds no text. It may be a scan.)';
export const MAX_FILE_BYTES = 100 * 1024 * 1024;

export const WORKBOOKS = ['xlsx', 'xlsm', 'xlsb', 'ods'].map((extension) => mediaTypeOf(extension));

const EXTRACTORS = new Map<string, (bytes: Buffer) => Promise<string | undefined>>([
  ['application/pdf', textOfPdf],
  [DOCX, textOfDocx],
  ...WORKBOOKS.map((type) => [type, textOfWorkbook] as const),
  // Windows declares CSV files as this too.
  [mediaTypeOf('xls'), (bytes) => (containerOf(bytes) ? textOfWorkbook(bytes) : plainText(bytes))],
]);

export function mediaTypeOf(fileName: string): string {
  return lookup(fileName) || UNKNOWN;
}

export async function bytesOf(file: StoredFile): Promise<Buffer> {
  if (file.size > MAX_FILE_BYTES) {
    throw new MeshflowError('too_large', `'${file.name}' is over the limit of 100 MB for reading a file. Split it.`);
  }
  const bytes = Buffer.alloc(file.size);
  let filled = 0;
  for await (const chunk of file.open() as AsyncIterable<Uint8Array>) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes.subarray(0, filled);
}

/** `undefined` for a file that holds no text. */
export async function textOfFile(file: StoredFile): Promise<string | undefined> {
  // Mail programs declare any media type, so the name counts too.
  const types = [mediaTypeOf(file.name), file.mediaType];
  const extract = types.map((type) => EXTRACTORS.get(type)).find(Boolean);
  if (!extract) {
    const mayBeText = types.some((type) => TEXT.test(type)) || types.every((type) => type === UNKNOWN);
    return mayBeText ? plainText(await bytesOf(file)) : undefined;
  }
  const bytes = await bytesOf(file);
  return extract(bytes).catch((error: unknown) => {
    throw unreadable(file, error);
  });
}

export function unreadable(file: StoredFile, cause: unknown): MeshflowError {
  if (cause instanceof MeshflowError) return cause;
  const advice = 'It may be damaged or protected by a password: ask for another copy.';
  return new MeshflowError('invalid_input', `Cannot read '${file.name}' (${messageOf(cause)}). ${advice}`, { cause });
}

async function textOfPdf(bytes: Buffer): Promise<string> {
  return textOfPages((await readPdf(bytes)).pages);
}

export function textOfPages(pages: string[]): string {
  return pages.join('\n\n').trim() || NO_TEXT_IN_PDF;
}

export async function plainText(bytes: Buffer): Promise<string | undefined> {
  const encoding = encodingOf(bytes);
  if (!encoding) return undefined;
  let text = '';
  for await (const chunk of paced(textChunks(bytes, encoding))) text += chunk;
  return text;
}
