import { createRequire } from 'node:module';
import type { FieldsData } from '@kenjiuno/msgreader';
import { Reader } from '@kenjiuno/msgreader/lib/Reader.js';
import { localDate } from '../date.js';
import { PAST_LIMIT, type Heading, type Opened, type Room } from '../letter.js';
import { encodingOfCodePage, outlookText } from './outlook-text.js';

// Loaders disagree on the default export of a CommonJS module.
const { default: MsgReader } = createRequire(import.meta.url)(
  '@kenjiuno/msgreader',
) as typeof import('@kenjiuno/msgreader');

/** By a stream that each has. */
const DOCUMENTS = new Map([
  ['Workbook', 'application/vnd.ms-excel'],
  ['Book', 'application/vnd.ms-excel'],
  ['WordDocument', 'application/msword'],
  ['PowerPoint Document', 'application/vnd.ms-powerpoint'],
]);

/** Outlook's messages share their format with older Office documents, and with newer ones that have a password. */
export async function openCompoundFile(data: Buffer, room: Room): Promise<Opened> {
  const bytes = new Uint8Array(data).buffer;
  const directory = new Reader(bytes);
  directory.parse();
  const streams = directory.rootFolder().fileNames();
  if (streams.includes('EncryptedPackage')) return { unreadable: 'is an Office document with a password' };
  if (streams.some((name) => /^__(substg1\.0_|properties_version)/.test(name))) return openMsg(bytes, room);
  if (streams.length === 0) throw new Error('It has no streams');
  return { document: streams.map((name) => DOCUMENTS.get(name)).find(Boolean) };
}

export function readMsg(bytes: ArrayBuffer): { reader: InstanceType<typeof MsgReader>; fields: FieldsData } {
  // The code page of its strings is one of the properties, so they are read twice.
  const { messageCodepage, internetCodepage } = new MsgReader(bytes).getFileData();
  const reader = new MsgReader(bytes);
  const codePage = messageCodepage ?? (internetCodepage === 65001 ? undefined : internetCodepage);
  reader.parserConfig = { ansiEncoding: encodingOfCodePage(codePage) };
  const fields = reader.getFileData();
  if (fields.error) throw new Error(fields.error);
  return { reader, fields };
}

async function openMsg(bytes: ArrayBuffer, room: Room): Promise<Opened> {
  const { reader, fields } = readMsg(bytes);
  const { attachments = [], body: plain, compressedRtf: rtf, internetCodepage } = fields;
  const size = attachments.reduce((sum, { contentLength = 0 }) => sum + contentLength, 0);
  if (size > room.bytes || attachments.length > room.files) return { unreadable: PAST_LIMIT };
  const files = attachments.map((attachment) => {
    const { fileName, fileNameShort, name, attachMimeTag: mediaType, dataId, innerMsgContent } = attachment;
    // A link to a file elsewhere has a name and no bytes.
    const content = dataId === undefined && !innerMsgContent ? [] : reader.getAttachment(attachment).content;
    return { name: fileName ?? fileNameShort ?? name, mediaType, data: Buffer.from(content) };
  });
  const text = await outlookText({ plain, rtf, html: fields.html ?? fields.bodyHtml, htmlCodePage: internetCodepage });
  return { letter: { ...text, heading: headingOf(fields), files }, mediaType: 'application/vnd.ms-outlook' };
}

function headingOf(fields: FieldsData): Heading {
  const addresses = [fields.sentRepresentingSmtpAddress, fields.senderSmtpAddress, fields.senderEmail];
  // Only the original header has the sender's offset.
  const date = /^date:(.*)/im.exec(fields.headers ?? '')?.[1] ?? fields.clientSubmitTime ?? fields.messageDeliveryTime;
  return {
    from: addresses.find((address) => address?.includes('@'))?.toLowerCase() ?? fields.senderName,
    date: localDate(date),
    subject: fields.subject,
  };
}
