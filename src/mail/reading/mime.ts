import PostalMime, { type Attachment, type Email } from 'postal-mime';

interface MimeNode {
  contentType: { parsed: { value: string; params: { name?: string } } };
  contentDisposition: { parsed: { value?: string; params: { filename?: string } } };
}

class Parser extends PostalMime {
  /** Overrides the library's choice, which merges a named text file into the body when it is marked inline. */
  isInlineTextNode({ contentType: { parsed: type }, contentDisposition: { parsed: disposition } }: MimeNode): boolean {
    const isFile = disposition.value === 'attachment' || Boolean(disposition.params.filename ?? type.params.name);
    return !isFile && (type.value === 'text/plain' || type.value === 'text/html');
  }
}

/** What editors put before the first header of a saved message: a byte order mark, or empty lines. */
const LEAD_IN = /^(\xEF\xBB\xBF)?[\r\n]*/;

/** Attached messages come back as attachments. */
export function parseMime(raw: Buffer): Promise<Email> {
  const start = LEAD_IN.exec(raw.toString('latin1', 0, 64))?.[0].length;
  // Without a single line feed, lines end in a bare carriage return, which the parser would read as one long header.
  const lines = raw.includes('\n') ? raw : Buffer.from(raw.toString('latin1').replaceAll('\r', '\n'), 'latin1');
  return new Parser({ forceRfc822Attachments: true }).parse(lines.subarray(start));
}

export const bytesOf = (content: Attachment['content']): Buffer => Buffer.from(content as ArrayBuffer);
