// The text of a file with its headings and pages, for those who cut it into passages.
import type { StoredFile } from '../mesh.js';
import { markdownOfCsv, markdownOfDocx, markdownOfHtml, markdownOfPdf } from './documents.js';
import { kindOf, type FileKind } from './file-kind.js';
import { bytesOf, plainText, unreadable } from './file-text.js';
import { readScans, scansOfPdf, scansOfPicture, withStamp, type ScanLimits, type Scans } from './scans/index.js';
import { containerOf, textOfWorkbook } from './workbook/index.js';

export { canReadScans } from './scans/index.js';

const SCAN_LIMITS = { maxPages: 200, seconds: 30 * 60 };

export interface PartsOptions {
  readsScans: boolean;
  scanLimits?: ScanLimits;
}

export interface FileParts {
  /** Markdown, with `#` headings, `|` tables and an empty line between paragraphs. A file with pages has one for each. */
  parts: { markdown: string; page?: number; isScanned?: true }[];
  /** Its pages, from 1, that are pictures and were not read. A photo is one page. */
  unreadScans: number[];
}

/** `undefined` for a kind of file that holds no text. Throws a refusal that names the cause if it cannot be read. */
export async function partsOfFile(file: StoredFile, options: PartsOptions): Promise<FileParts | undefined> {
  const kind = kindOf(file);
  if (!kind) return undefined;
  return partsOf(kind, await bytesOf(file), options).catch((error: unknown) => {
    throw unreadable(file, error);
  });
}

async function partsOf(kind: FileKind, bytes: Buffer, options: PartsOptions): Promise<FileParts | undefined> {
  if (kind === 'pdf') {
    const texts = await markdownOfPdf(bytes);
    return withScans(texts, await scansOfPdf(bytes, texts), options);
  }
  if (kind === 'picture') {
    const scans = await scansOfPicture(bytes);
    return withScans(
      scans.pages.map(() => ''),
      scans,
      options,
    );
  }
  if (kind === 'docx') return whole(await markdownOfDocx(bytes));
  if (kind === 'workbook' || (kind === 'xls' && containerOf(bytes)))
    return whole(await textOfWorkbook(bytes, { asShown: true }));

  const text = await plainText(bytes);
  if (text === undefined) return undefined;
  if (kind === 'html') return whole(await markdownOfHtml(text));
  if (kind !== 'text') return whole(await markdownOfCsv(text));
  const unix = text.replace(/\r\n?/g, '\n');
  return unix.includes('\f') ? { parts: paged(unix.replace(/\f\s*$/, '').split('\f')), unreadScans: [] } : whole(unix);
}

const whole = (markdown: string): FileParts => ({ parts: [{ markdown }], unreadScans: [] });
const paged = (texts: string[]): FileParts['parts'] => texts.map((markdown, place) => ({ markdown, page: place + 1 }));

async function withScans(
  texts: string[],
  scans: Scans,
  { readsScans, scanLimits = SCAN_LIMITS }: PartsOptions,
): Promise<FileParts> {
  const read = readsScans ? await readScans(scans, scanLimits) : new Map<number, string>();
  return {
    parts: paged(texts.map((own, place) => withStamp(read.get(place + 1), own))).map((part, place) =>
      read.get(place + 1) ? { ...part, isScanned: true } : part,
    ),
    unreadScans: scans.pages.filter((page) => !read.has(page)),
  };
}
