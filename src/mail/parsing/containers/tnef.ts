import iconv from 'iconv-lite';
import { localDate } from '../date.js';
import type { Enclosure, Heading, Opened } from '../letter.js';
import { encodingOfCodePage, outlookText } from './outlook-text.js';
import { readTnef, UNICODE, type Item } from './tnef-items.js';

// The ids of [MS-OXTNEF] and [MS-OXPROPS].
const ATTRIBUTE = { subject: 0x8004, body: 0x800c, data: 0x800f, title: 0x8010, codePage: 0x9007 };
const PROPERTY = {
  subject: 0x0037,
  sentAt: 0x0039,
  senderName: 0x0c1a,
  senderAddress: 0x0c1f,
  senderSmtpAddress: 0x5d01,
  body: 0x1000,
  rtf: 0x1009,
  html: 0x1013,
  data: 0x3701,
  displayName: 0x3001,
  longName: 0x3707,
  mediaType: 0x370e,
  htmlCodePage: 0x3fde,
};
const OBJECT = 0x000d;
const INTERFACE_ID_BYTES = 16;
const MS_FROM_1601_TO_1970 = 11_644_473_600_000;

/** winmail.dat, in which Outlook packs the text and the files of a message. */
export async function openTnef({ data, isForwarded }: Enclosure): Promise<Opened> {
  const { message, attachments } = readTnef(data);
  const encoding = encodingOfCodePage(message.attributes.get(ATTRIBUTE.codePage)?.readUInt32LE());
  const html = message.properties.get(PROPERTY.html);
  const text = await outlookText({
    plain: stringOf(message, encoding, PROPERTY.body, ATTRIBUTE.body),
    html: html?.type === UNICODE ? stringOf(message, encoding, PROPERTY.html) : html?.value,
    htmlCodePage: message.properties.get(PROPERTY.htmlCodePage)?.value.readUInt32LE(),
    rtf: message.properties.get(PROPERTY.rtf)?.value,
  });
  const files = attachments.map((attachment) => fileOf(attachment, encoding));
  return { letter: { ...text, files, heading: isForwarded ? headingOf(message, encoding) : undefined } };
}

function fileOf(item: Item, encoding: string): Enclosure {
  const { type, value } = item.properties.get(PROPERTY.data) ?? {};
  const isObject = type === OBJECT;
  const data = isObject ? value?.subarray(INTERFACE_ID_BYTES) : (item.attributes.get(ATTRIBUTE.data) ?? value);
  return {
    name:
      stringOf(item, encoding, PROPERTY.longName, ATTRIBUTE.title) ?? stringOf(item, encoding, PROPERTY.displayName),
    mediaType: stringOf(item, encoding, PROPERTY.mediaType),
    data: data ?? Buffer.alloc(0),
    isForwarded: isObject,
  };
}

function headingOf(message: Item, encoding: string): Heading {
  const [smtp, address, name] = [PROPERTY.senderSmtpAddress, PROPERTY.senderAddress, PROPERTY.senderName].map((id) =>
    stringOf(message, encoding, id),
  );
  const ticks = message.properties.get(PROPERTY.sentAt)?.value.readBigUInt64LE();
  return {
    from: [smtp, address].find((text) => text?.includes('@'))?.toLowerCase() ?? name,
    date: ticks ? localDate(new Date(Number(ticks / 10_000n) - MS_FROM_1601_TO_1970).toUTCString()) : undefined,
    subject: stringOf(message, encoding, PROPERTY.subject, ATTRIBUTE.subject),
  };
}

/** A property's text, or else that of the older attribute for the same thing. */
function stringOf(item: Item, encoding: string, property: number, attribute = -1): string | undefined {
  const { type, value = item.attributes.get(attribute) } = item.properties.get(property) ?? {};
  return (value && iconv.decode(value, type === UNICODE ? 'utf-16le' : encoding).replaceAll('\0', '')) || undefined;
}
