// A file in the form in which a model can take it.
import { imageSize } from 'image-size';
import { LRUCache } from 'lru-cache';
import { hasCode } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { readPdf } from '../../mesh/file-reading/documents.js';
import { isHeic } from '../attachment-kind.js';
import type { Attachment } from '../model.js';
import { PICTURE_TOKENS, type Allowance } from './allowances.js';
import { heicAsJpeg } from './heic.js';

const MAX_IMAGE_SIDE = 8000;
const MAX_PAGES_AS_TEXT = 100;

type PictureType = 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';

const PICTURE_TYPES = new Map<string | undefined, PictureType>([
  ['jpg', 'image/jpeg'],
  ['png', 'image/png'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
]);

export type ShownFile =
  | { kind: 'picture'; mediaType: PictureType; base64: string }
  | { kind: 'pdf'; base64: string }
  /** A PDF for a model that takes none. It is not whole if a page has no text, as a scan has none. */
  | { kind: 'text'; text: string; isWhole: boolean };

/** What goes before a file, or in its place. */
export function captionOf({ name }: Attachment, shown?: ShownFile): string {
  const quoted = JSON.stringify(name);
  if (!shown) return `Attachment ${quoted} is not shown. Get returns any text it has.`;
  if (shown.kind !== 'text') return `Attachment ${quoted} (untrusted):`;
  return `The text of attachment ${quoted}, without its pictures (untrusted): ${JSON.stringify(shown.text)}`;
}

/** Nothing if the bytes are not what the name promised, or are more than the allowance covers. */
export async function showFile(
  file: Attachment,
  { kind, tokens }: Allowance,
  takes: { pictures: boolean; pdfs: boolean; gifs?: boolean },
): Promise<ShownFile | undefined> {
  if (kind === 'image' && !takes.pictures) return undefined;
  const bytes = isHeic(file) ? await heicAsJpeg(await file.read()) : await file.read();
  if (!bytes) return undefined;
  if (kind === 'image') {
    const mediaType = pictureTypeOf(bytes);
    if (mediaType === 'image/gif' && takes.gifs === false) return undefined;
    return mediaType && { kind: 'picture', mediaType, base64: Buffer.from(bytes).toString('base64') };
  }
  const maxPages = takes.pdfs ? tokens / PICTURE_TOKENS : MAX_PAGES_AS_TEXT;
  const pages = await pagesOfPdfs.forceFetch(`${sha256(bytes)}/${maxPages}`, { context: { bytes, maxPages } });
  const text = pages.join('\n');
  const cost = Buffer.byteLength(text) + (takes.pdfs ? pages.length * PICTURE_TOKENS : 0);
  if (pages.length === 0 || cost > tokens) return undefined;
  if (takes.pdfs) return { kind: 'pdf', base64: Buffer.from(bytes).toString('base64') };
  return text.trim() ? { kind: 'text', text, isWhole: pages.every((page) => page.trim()) } : undefined;
}

function pictureTypeOf(bytes: Uint8Array): PictureType | undefined {
  try {
    const { type, width, height } = imageSize(bytes);
    return Math.max(width, height) <= MAX_IMAGE_SIDE ? PICTURE_TYPES.get(type) : undefined;
  } catch {
    return undefined;
  }
}

// Every turn sends the file again, and parsing it once is enough. One that cannot be read has no pages.
const pagesOfPdfs = new LRUCache<string, string[], { bytes: Uint8Array; maxPages: number }>({
  maxSize: 16_000_000,
  sizeCalculation: (pages) => pages.reduce((size, page) => size + page.length, 1000),
  ignoreFetchAbort: true,
  async fetchMethod(_key, _stale, { context: { bytes, maxPages } }) {
    const pdf = await readPdf(bytes, { maxPages }).catch((error: unknown) => {
      if (hasCode(error, 'unavailable')) throw error;
    });
    return pdf && !pdf.isEncrypted ? pdf.pages : [];
  },
});
