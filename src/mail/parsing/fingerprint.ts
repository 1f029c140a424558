import { createHash } from 'node:crypto';
import type { Email } from 'postal-mime';
import { sha256 } from '../../common/hash.js';

const HASH_CHUNK = 1024 * 1024;
const LINE_ENDS = Buffer.from('\r\n');

/**
 * Leaves out line endings, which servers rewrite, and the headers that they add on the way. Stored and erased mail is
 * known by this alone, so the same bytes must give the same value in every release.
 */
export function fingerprintOf(email: Email): string {
  const fields = [
    email.messageId,
    email.from?.address?.toLowerCase(),
    email.date,
    email.subject,
    email.text,
    email.html,
  ];
  const files = email.attachments.map(({ filename, content }) => [
    filename,
    hashIgnoringLineEnds(Buffer.from(content as ArrayBuffer)),
  ]);
  return sha256(JSON.stringify([fields.map((text = '') => text.replaceAll('\r', '').trim()), files]));
}

function hashIgnoringLineEnds(data: Buffer): string {
  const hash = createHash('sha256');
  const end = data.findLastIndex((byte) => !LINE_ENDS.includes(byte)) + 1;
  for (let start = 0; start < end; start += HASH_CHUNK) {
    hash.update(data.toString('latin1', start, Math.min(end, start + HASH_CHUNK)).replaceAll('\r', ''), 'latin1');
  }
  return hash.digest('hex');
}
