// The text of a file, with what OCR reads in its scans.
import { unlessRefused } from '../../common/errors.js';
import type { StoredFile } from '../mesh.js';
import { readPdf } from './documents.js';
import { kindOf } from './file-kind.js';
import { bytesOf, MAX_FILE_BYTES, textOfFile, textOfPages, unreadable } from './file-text.js';
import { canReadScans, readScans, scansOfPdf, scansOfPicture, withStamp, type ScanLimits } from './scans/index.js';

export const READ_FROM_SCAN = '(Read from a scan by OCR, which can misread letters and digits.)';

export interface ScannedText {
  /** As `textOfFile` gives it, unless `isScanned`. */
  text?: string;
  /** Some of the text was read by OCR. */
  isScanned?: boolean;
  /** The pages that are pictures, and that OCR did not get to or failed on. */
  unread: number[];
  /** How many pages OCR has read. */
  pagesRead: number;
}

/** A scan that cannot be read counts as one without text. The `seconds` include opening the file. */
export async function textWithScans(file: StoredFile, { maxPages, seconds }: ScanLimits): Promise<ScannedText> {
  const [kind, began] = [kindOf(file), performance.now()];
  const mayBeScan = (kind === 'pdf' || kind === 'picture') && file.size <= MAX_FILE_BYTES;
  if (!mayBeScan || !(await canReadScans())) return { text: await textOfFile(file), unread: [], pagesRead: 0 };

  const refuse = (error: unknown): never => {
    throw unreadable(file, error);
  };
  const bytes = await bytesOf(file);
  const own = kind === 'pdf' ? (await readPdf(bytes).catch(refuse)).pages : undefined;
  const plain = { text: own && textOfPages(own), unread: [], pagesRead: 0 };

  async function scanned(): Promise<ScannedText> {
    const scans = await (own ? scansOfPdf(bytes, own) : scansOfPicture(bytes));
    const read = await readScans(scans, { maxPages, seconds: seconds - (performance.now() - began) / 1000 });
    const progress = { unread: scans.pages.filter((page) => !read.has(page)), pagesRead: read.size };
    if (![...read.values()].some(Boolean)) return { ...plain, ...progress };
    const pages = (own ?? scans.pages).map((_, place) => withStamp(read.get(place + 1), own?.[place]));
    return { text: textOfPages(pages), isScanned: true, ...progress };
  }
  return (await scanned().catch(refuse).catch(unlessRefused)) ?? plain;
}

/** The text as `Get` gives it, which says what is from a scan and what is missing. */
export function markedText({ text, isScanned, unread }: ScannedText): string | undefined {
  if (text === undefined) return undefined;
  const pages = `${unread.slice(0, 10).join(', ')}${unread.length > 10 ? ` and ${unread.length - 10} more` : ''}`;
  const missing = unread.length > 0 && `(Scanned pages that were not read: ${pages}. Asking again may give more.)`;
  return (isScanned ? [READ_FROM_SCAN, missing, text] : [text, missing]).filter(Boolean).join('\n\n');
}
