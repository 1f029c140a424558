import type { Email } from 'postal-mime';
import { bytesOf } from './mime.js';
import { readHtml } from './visible-text.js';

const MAX_COMPARISONS = 10_000_000;

/** The plain part or, where that is blank or holds hidden text, what a reader sees of the HTML. */
export function readableText(email: Email): string {
  const plain = tidy(email.text ?? '');
  if (!email.html) return plain || tidy(namedBody(email));
  const { visible, hidden } = readHtml(email.html);
  return plain && !repeatsAny(plain, hidden) ? plain : tidy(visible);
}

/** The plain part may be made from the HTML, by the sender's program or by the parser, hidden text and all. */
function repeatsAny(plain: string, hidden: string[]): boolean {
  const passages = hidden.map((text) => squeeze(text).slice(0, 100)).filter(Boolean);
  if (passages.length === 0) return false;
  if (passages.length * plain.length > MAX_COMPARISONS) return true;
  const words = squeeze(plain);
  return passages.some((passage) => words.includes(passage));
}

/** Some programs give even the body a file name. */
function namedBody({ attachments: [first] }: Email): string {
  const isBody = first?.mimeType === 'text/plain' && first.disposition !== 'attachment';
  return isBody ? bytesOf(first.content).toString() : '';
}

/** NUL, and the tag characters that spell text which no mail program shows. */
const UNSEEN = /[\0\u{E0000}-\u{E007F}]/gu;

const tidy = (text: string): string => text.replace(UNSEEN, '').replace(/\r\n?/g, '\n').trim();

const squeeze = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, '');
