import { parse } from 'csv-parse/sync';

interface TextType {
  /** Absent where the text's labels are as good as any. */
  mediaType?: string;
  format?: 'message' | 'entity';
  isEncrypted?: boolean;
}

// eslint-disable-next-line no-control-regex -- these are what text lacks
const BINARY = /[\0-\x08\x0e-\x19\x1c-\x1f]|^(%PDF-|\{\\rtf)/;
const TEXT_TYPE = /^(text|message)\/|[/+](json|xml|ics)$/;
const UNSPECIFIC_TYPE = /^(application\/(octet-stream|vnd\.ms-excel)|text\/plain)$/;
/** Reports on other mail quote its headers. */
const QUOTED_HEADERS = /^text\/rfc822-headers$|^message\/(?!rfc822$|global$)/;
const HEADER_BLOCK = /^(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)+/;
const LISTS = Object.entries({ '\t': 'text/tab-separated-values', ';': 'text/csv', ',': 'text/csv' });
const MAX_HEADING_LENGTH = 60;

/**
 * What a file is, if its first bytes are text, which has no signature. `label` is the type that it was sent as, and
 * `named` that of its extension.
 */
export function typeOfText(head: Buffer, { label, named }: { label: string; named?: string }): TextType | undefined {
  const isWide = head[0] === 0xff && head[1] === 0xfe;
  const text = head
    .toString(isWide ? 'utf16le' : 'utf8')
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF/, '')
    .trimStart();
  if (BINARY.test(text)) return undefined;
  if (text.startsWith('-----BEGIN PGP MESSAGE-----')) return { isEncrypted: true };
  if (QUOTED_HEADERS.test(label)) return {};

  const headers = HEADER_BLOCK.exec(text)?.[0] ?? '';
  if (/^from:/im.test(headers) && /^(message-id|mime-version|received|content-type):/im.test(headers))
    return { mediaType: 'message/rfc822', format: 'message' };
  if (label.startsWith('multipart/') && /^content-type:/im.test(headers)) return { format: 'entity' };
  if (named === 'message/rfc822' && headers) return { mediaType: named };
  if (named ? TEXT_TYPE.test(named) : TEXT_TYPE.test(label) && !UNSPECIFIC_TYPE.test(label))
    return { mediaType: TEXT_TYPE.test(label) || UNSPECIFIC_TYPE.test(label) ? undefined : named };
  return { mediaType: (named ? undefined : structuredType(text)) ?? listType(text) };
}

function structuredType(text: string): string | undefined {
  if (/^(\[\s*\{|\{)\s*"/.test(text)) return 'application/json';
  return text.startsWith('<?xml') && !/<(svg|html)\b/i.test(text) ? 'application/xml' : undefined;
}

/** A list has short headings over three columns or more, and rows as wide. */
function listType(text: string): string | undefined {
  return LISTS.find(([delimiter]) => {
    try {
      const [headings = [], ...rows] = parse(text, { delimiter, to: 4, skip_empty_lines: true, relax_quotes: true });
      return rows.length > 0 && headings.length >= 3 && headings.every(({ length }) => length <= MAX_HEADING_LENGTH);
    } catch {
      return false;
    }
  })?.[1];
}
