import { extname } from 'node:path';
import { detectExtension } from 'nodemailer/lib/mime-funcs';
import { freeName } from '../../mesh/files.js';
import { RAW_FILE, type EmailContent, type EmailFile } from '../email.js';
import { cut, type Message, type Part } from '../parsing/message.js';

export const MAX_PARTS = 200;
const MAX_BODY_LENGTH = 200_000;
const MAX_STEM_LENGTH = 100;
const BODY_FILE = 'body.txt';
const MAX_LOGO_BYTES = 50_000;
/** Keys, visiting cards, and further forms of the text. */
const TRIMMINGS = /\/(x-)?(pgp-keys|vcard|applefile|amp-html|watch-html|enriched)$/;

export type NamedFile = Required<Pick<Part, 'name' | 'mediaType' | 'data'>>;

/** What goes into an Email's content, and what into its files. */
export interface Layout {
  content: Pick<EmailContent, 'body' | 'attachments' | 'parts'>;
  files: NamedFile[];
}

export function layOut(emailPath: string, message: Message, raw: Buffer): Layout {
  const files: NamedFile[] = [];
  const taken = new Set<string>();
  const add = (part: Part): EmailFile => {
    const { name, mediaType, data, unreadable } = part;
    const fileName = freeName(safeName(name ?? `part.${detectExtension(mediaType)}`), taken);
    files.push({ name: fileName, mediaType, data });
    const file = { name: name ?? fileName, mediaType, size: data.length, path: `${emailPath}/content/${fileName}` };
    return { ...file, ...(unreadable && { unreadable }), ...(isIncidental(part) && { incidental: true }) };
  };

  add({ name: RAW_FILE, mediaType: 'message/rfc822', data: raw });
  const kept = message.parts.slice(0, MAX_PARTS);
  const attachments = kept.filter(({ name }) => name).map(add);
  const parts = kept.filter(({ name }) => !name).map(add);
  let { body } = message;
  if (body.length > MAX_BODY_LENGTH) {
    const whole = add({ name: BODY_FILE, mediaType: 'text/plain', data: Buffer.from(body) });
    body = `${cut(body, MAX_BODY_LENGTH)}\n\n[The text is cut here. All of it is in ${whole.path}]`;
  }
  return { content: { body, attachments, ...(parts.length > 0 && { parts }) }, files };
}

/** Whether nothing is missed if nobody opens it. */
export function isIncidental({ mediaType, data, isEmbedded, isUnpacked, unreadable }: Part): boolean {
  const isLogo = isEmbedded === true && mediaType.startsWith('image/') && data.length <= MAX_LOGO_BYTES;
  return !unreadable && (isUnpacked === true || isLogo || TRIMMINGS.test(mediaType));
}

/** A sender's file name as one harmless path segment. */
function safeName(wanted: string): string {
  const safe = wanted
    .normalize('NFC')
    .replace(/[\p{C}/\\:*?"'`<>|#%@]/gu, '_')
    .replace(/^[. ]+|\.{2,}/g, '_');
  const extension = cut(extname(safe), 16);
  const stem = cut(safe.slice(0, safe.length - extension.length), MAX_STEM_LENGTH).trim();
  return `${stem}${extension}`.trim();
}
