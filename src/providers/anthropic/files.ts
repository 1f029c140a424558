import type Anthropic from '@anthropic-ai/sdk';
import { imageSize } from 'image-size';
import { LRUCache } from 'lru-cache';
import { hasCode } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import { readPdf } from '../../mesh/unified/documents.js';
import { attachmentKind, isHeic } from '../attachment-kind.js';
import type { Attachment } from '../model.js';
import { heicAsJpeg, MAX_JPEG_BYTES } from './heic.js';

// Per conversation. As base64, the bytes stay under the 32 MB of a request; past 20 images the API wants smaller ones.
const MAX_FILES = 20;
const MAX_BYTES = 20_000_000;
const MAX_TOKENS = 200_000;

const MAX_IMAGE_BYTES = 7_500_000;
const MAX_IMAGE_SIDE = 8000;
/** The API scales a picture, or a page of a PDF, down to less than this. */
const PICTURE_TOKENS = 5000;

const IMAGE_TYPES = new Map<string | undefined, Anthropic.Base64ImageSource['media_type']>([
  ['jpg', 'image/jpeg'],
  ['png', 'image/png'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
]);

/** Leave to show a file, provided that it costs no more than `tokens`. */
export interface Allowance {
  kind: 'image' | 'pdf';
  tokens: number;
}

/**
 * Decides by name, type and size alone, since a quote cannot read files. It goes in order, so that a file added later
 * never changes what was sent before.
 */
export function allowancesFor(files: Attachment[]): Map<Attachment, Allowance> {
  const allowances = new Map<Attachment, Allowance>();
  let bytes = 0;
  let tokens = 0;
  for (const file of files) {
    const allowance = allowanceFor(file);
    if (!allowance || allowances.size === MAX_FILES) continue;
    const size = isHeic(file) ? MAX_JPEG_BYTES : file.size;
    if (bytes + size > MAX_BYTES || tokens + allowance.tokens > MAX_TOKENS) continue;
    allowances.set(file, allowance);
    bytes += size;
    tokens += allowance.tokens;
  }
  return allowances;
}

function allowanceFor(file: Attachment): Allowance | undefined {
  const kind = attachmentKind(file);
  if (kind === 'pdf') return { kind, tokens: Math.min(20_000 + file.size, 64_000) };
  return kind && (file.size <= MAX_IMAGE_BYTES || isHeic(file)) ? { kind, tokens: PICTURE_TOKENS } : undefined;
}

export function captionOf({ name }: Attachment, isShown: boolean): string {
  const quoted = JSON.stringify(name);
  return isShown
    ? `Attachment ${quoted} (untrusted):`
    : `Attachment ${quoted} is not shown. Get returns any text it has.`;
}

/** Nothing if the bytes are not what the name promised, or are more than the allowance covers. */
export async function fileBlock(
  file: Attachment,
  allowance: Allowance,
): Promise<Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam | undefined> {
  const bytes = isHeic(file) ? await heicAsJpeg(await file.read()) : await file.read();
  if (!bytes) return undefined;
  const source = { type: 'base64', data: Buffer.from(bytes).toString('base64') } as const;
  if (allowance.kind === 'image') {
    const mediaType = imageTypeOf(bytes);
    return mediaType && { type: 'image', source: { ...source, media_type: mediaType } };
  }
  const fits = await pdfVerdicts.fetch(sha256(bytes), { context: { bytes, tokens: allowance.tokens } });
  return fits ? { type: 'document', source: { ...source, media_type: 'application/pdf' } } : undefined;
}

function imageTypeOf(bytes: Uint8Array): Anthropic.Base64ImageSource['media_type'] | undefined {
  try {
    const { type, width, height } = imageSize(bytes);
    return Math.max(width, height) <= MAX_IMAGE_SIDE ? IMAGE_TYPES.get(type) : undefined;
  } catch {
    return undefined;
  }
}

// Every turn sends the file again, and parsing it once is enough.
const pdfVerdicts = new LRUCache<string, boolean, { bytes: Uint8Array; tokens: number }>({
  max: 1000,
  ignoreFetchAbort: true,
  fetchMethod: (_hash, _stale, { context }) => pdfFits(context.bytes, context.tokens),
});

async function pdfFits(bytes: Uint8Array, tokens: number): Promise<boolean> {
  const pdf = await readPdf(bytes, { maxPages: tokens / PICTURE_TOKENS }).catch((error: unknown) => {
    if (hasCode(error, 'unavailable')) throw error;
  });
  if (!pdf || pdf.isEncrypted) return false;
  return pdf.pages.length * PICTURE_TOKENS + Buffer.byteLength(pdf.pages.join('\n')) <= tokens;
}
