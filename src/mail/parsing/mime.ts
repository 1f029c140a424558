import { Splitter, type MimeNode, type SplitterChunk } from '@zone-eu/mailsplit';
import PostalMime, { type Attachment, type Email } from 'postal-mime';
import { fingerprintOf } from './fingerprint.js';
import { readHeaders, type Envelope } from './headers.js';
import type { Enclosure, Letter, Text } from './letter.js';
import { tidy } from './tidy.js';

const MAIL_HEADERS = new Set(['from', 'sender', 'to', 'subject', 'message-id', 'received', 'return-path']);
const MAX_PARTS = 10_000;
const MAX_HEADER_BYTES = 2 * 1024 * 1024;

/** What editors put before the first header of a saved message: a byte order mark, or empty lines. */
const LEAD_IN = /^(\xEF\xBB\xBF)?[\r\n]*/;

export async function parseMail(raw: Buffer): Promise<{ envelope: Envelope; letter: Letter; fingerprint: string }> {
  const { email, letter } = await parseMime(raw);
  if (!email.headers.some(({ key }) => MAIL_HEADERS.has(key))) throw new Error('it has no From, To or Subject header');
  return { envelope: readHeaders(email), letter, fingerprint: fingerprintOf(email) };
}

/** A message, or the part of one that was signed. Attached messages come back as files. */
export async function parseMime(raw: Buffer): Promise<{ email: Email; letter: Letter }> {
  const start = LEAD_IN.exec(raw.toString('latin1', 0, 64))?.[0].length;
  // Without a single line feed, lines end in a bare carriage return, which parsers read as one long header.
  const lines = raw.includes('\n') ? raw : Buffer.from(raw.map((byte) => (byte === 0x0d ? 0x0a : byte)));
  const { bytes, inlineNames } = await attachTextFiles(lines.subarray(start));
  const limits = { maxPartCount: MAX_PARTS, maxHeadersSize: MAX_HEADER_BYTES };
  const email = await PostalMime.parse(bytes, { forceRfc822Attachments: true, ...limits });
  const files = email.attachments.map(toEnclosure);
  const own = { plain: tidy(email.text ?? ''), html: email.html };
  return { email, letter: { ...(own.plain || own.html ? own : namedBody(files, inlineNames)), files } };
}

/** Marks each text part that has a file name as an attachment, since parsers merge all others into the body. */
async function attachTextFiles(raw: Buffer): Promise<{ bytes: Buffer; inlineNames: string[] }> {
  if (!/name/i.test(raw.toString('latin1'))) return { bytes: raw, inlineNames: [] };
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: MAX_PARTS, maxHeadSize: MAX_HEADER_BYTES });
  const pieces: Buffer[] = [];
  const inlineNames: string[] = [];
  for await (const chunk of splitter.end(raw) as AsyncIterable<SplitterChunk>) {
    if (chunk.type !== 'node') pieces.push(chunk.value);
    else if (!isInlineTextFile(chunk)) pieces.push(chunk.getHeaders());
    else {
      inlineNames.push(chunk.filename || '');
      pieces.push(asAttachment(chunk.getHeaders()));
    }
  }
  return { bytes: inlineNames.length > 0 ? Buffer.concat(pieces) : raw, inlineNames };
}

function isInlineTextFile({ filename, disposition, contentType, headers }: MimeNode): boolean {
  const isText = /^text\/(plain|html)$/.test(contentType || '') || (headers && !headers.hasHeader('content-type'));
  return Boolean(filename && isText) && disposition !== 'attachment';
}

/** On the bytes, so that the file name keeps its encoding. */
function asAttachment(headers: Buffer): Buffer {
  const text = headers.toString('latin1');
  const marked = text.replace(/^content-disposition:(?:[^;\r\n]|\r?\n[ \t])*/im, 'Content-Disposition: attachment');
  return Buffer.from(marked === text ? `Content-Disposition: attachment\r\n${text}` : marked, 'latin1');
}

function toEnclosure({ filename, mimeType, content, contentId }: Attachment): Enclosure {
  const data = Buffer.from(content as ArrayBuffer);
  return { name: filename ?? undefined, mediaType: mimeType, data, isEmbedded: Boolean(contentId) };
}

/** Some programs give even the body a file name. */
function namedBody([first]: Enclosure[], inlineNames: string[]): Text {
  if (!first?.name || !inlineNames.includes(first.name)) return {};
  return first.mediaType === 'text/html' ? { html: first.data.toString() } : { plain: tidy(first.data.toString()) };
}
