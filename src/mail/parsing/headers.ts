import { addressParser, type Email, type Header } from 'postal-mime';
import { localDate } from './date.js';

/** What the headers of a message say. */
export interface Envelope {
  /** In their order in the message, with lower-cased keys. */
  headers: Header[];
  /** Lower-cased. Absent unless From holds an address that a reply could go to. */
  from?: string;
  fromName?: string;
  to: string[];
  /** Every address that it may have been delivered for, the likeliest first. */
  recipients: string[];
  subject?: string;
  /** ISO 8601 with the sender's offset. */
  date?: string;
  messageId?: string;
  /** Oldest first, ending with the mail that it answers. */
  references: string[];
  /** Why `headers` are not all of them, as a sentence for a clerk. */
  unreadText?: string;
}

const RECIPIENT_HEADERS = ['delivered-to', 'x-original-to', 'envelope-to', 'to', 'cc', 'bcc', 'resent-to'];
const ADDRESS = /^[^\s\p{C}@<>(),;:"\\]{1,200}@[^\s\p{C}@<>(),;:"\\]{1,255}$/u;
const MESSAGE_ID = /<[!-;=?-~]{1,900}>/g;
const MAX_HEADER_TEXT = 500;
const MAX_ADDRESSES = 100;
const MAX_REFERENCES = 20;
const ADDRESS_HEADER = /(^|-)(from|sender|to|cc)$/;
/** For all headers of one name. Their addresses are parsed again on the main thread, so longer ones are left out. */
const MAX_ADDRESS_TEXT = 32 * 1024;

export function headerValues(headers: Header[], name: string): string[] {
  return headers.filter(({ key }) => key === name).map(({ value }) => value.trim());
}

export function addressesIn(headers: Header[], name: string): string[] {
  return headerValues(headers, name)
    .flatMap((value) => addressParser(value, { flatten: true }))
    .flatMap(({ address }) => (address && ADDRESS.test(address) ? [address.toLowerCase()] : []))
    .slice(0, MAX_ADDRESSES);
}

export function readHeaders(email: Email): Envelope {
  const { headers } = email;
  const references = [...new Set([...messageIds(email.references), ...messageIds(email.inReplyTo)])];
  const overlong = overlongNames(headers);
  return {
    headers: headers.filter(({ key }) => !overlong.has(key)),
    ...(overlong.size > 0 && { unreadText: 'A header of the message lists too many addresses to be read.' }),
    from: addressesIn(headers, 'from')[0],
    fromName: oneLine(email.from?.name),
    to: addressesIn(headers, 'to'),
    recipients: RECIPIENT_HEADERS.flatMap((name) => addressesIn(headers, name)),
    subject: oneLine(email.subject),
    date: localDate(headerValues(headers, 'date')[0]),
    messageId: messageIds(email.messageId)[0],
    references: references.filter((_, index) => index === 0 || index > references.length - MAX_REFERENCES),
  };
}

function overlongNames(headers: Header[]): Set<string> {
  const lengths = new Map<string, number>();
  for (const { key, value } of headers) lengths.set(key, (lengths.get(key) ?? 0) + value.length);
  return new Set(
    [...lengths].flatMap(([key, length]) => (length > MAX_ADDRESS_TEXT && ADDRESS_HEADER.test(key) ? key : [])),
  );
}

function messageIds(value = ''): string[] {
  return (value.includes('<') ? value : `<${value.trim()}>`).match(MESSAGE_ID) ?? [];
}

export function oneLine(text = ''): string | undefined {
  const line = text.replaceAll('\0', '').replace(/[\s\p{Cc}]+/gu, ' ');
  return cut(line.trim(), MAX_HEADER_TEXT) || undefined;
}

/** Never in the middle of a character. */
export function cut(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '') : text;
}
