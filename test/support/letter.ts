import { randomUUID } from 'node:crypto';
import { sha256 } from '../../src/common/hash.js';

/** A raw message. `body` is its text, every other field a header, and `undefined` leaves a header out. */
export function letter({ body = 'Hello.', ...fields }: Record<string, string | undefined> = {}): Buffer {
  const headers = {
    From: 'Ada Example <ada@example.org>',
    To: 'desk@example.com',
    Subject: 'A question',
    Date: 'Tue, 10 Mar 2026 09:30:00 +0100',
    'Message-ID': `<${randomUUID()}@example.org>`,
    'Content-Type': 'text/plain; charset=utf-8',
    ...fields,
  };
  const lines = Object.entries(headers).flatMap(([name, value]) => (value === undefined ? [] : [`${name}: ${value}`]));
  return Buffer.from([...lines, '', body, ''].join('\r\n'));
}

/** The fields of a `letter` made of parts, each given with its own headers. */
export function multipart(kind: string, ...parts: (string | Buffer)[]): Record<string, string> {
  const boundary = `=_${sha256(parts.join()).slice(0, 12)}`;
  return {
    'Content-Type': `multipart/${kind}; boundary="${boundary}"`,
    body: `${parts.map((part) => `--${boundary}\r\n${part.toString()}\r\n`).join('')}--${boundary}--`,
  };
}

export const part = (type: string, content: string | Buffer, ...headers: string[]) =>
  [`Content-Type: ${type}`, ...headers, '', content.toString()].join('\r\n');

/** A message of about this size, most of it one attachment. */
export function bulkyLetter(megabytes: number, fields: Record<string, string> = {}): Buffer {
  const line = `${Buffer.alloc(57, 'scan').toString('base64')}\r\n`;
  const data = line.repeat(Math.ceil((megabytes * 1024 * 1024) / line.length));
  const file = part('application/octet-stream; name=scan.bin', data, 'Content-Transfer-Encoding: base64');
  return letter({ ...multipart('mixed', part('text/plain', 'The scan is attached.'), file), ...fields });
}
