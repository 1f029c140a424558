import MailComposer from 'nodemailer/lib/mail-composer';
import { FULL_ROOM } from '../letter.js';
import { openCompoundFile, readMsg } from './msg.js';

/** Those that described the body as it travelled, which Outlook has not kept. */
const BODY_HEADER = /^(?:content-[\w-]+|mime-version):/i;

/** A message that Outlook has saved, as it would have come by mail. */
export async function msgAsMime(data: Buffer): Promise<Buffer> {
  const opened = await openCompoundFile(data, FULL_ROOM);
  if (!('letter' in opened)) throw new Error('unreadable' in opened ? `it ${opened.unreadable}` : 'it is a document');
  const { plain, html, files, heading: { from, date, subject } = {} } = opened.letter;
  const { headers = '', senderName = '', messageId, recipients = [] } = readMsg(new Uint8Array(data).buffer).fields;
  const root = new MailComposer({
    from: from?.includes('@') ? { name: senderName, address: from } : undefined,
    to: recipients.flatMap(({ smtpAddress, email }) => [smtpAddress, email].find((one) => one?.includes('@')) ?? []),
    ...{ subject, messageId, text: plain, html },
    attachments: files.map(({ name, mediaType, data: content }) => ({
      filename: name,
      contentType: mediaType,
      content,
    })),
  }).compile();
  if (date) root.setHeader('Date', new Date(date));
  const composed = await root.build();

  const end = composed.indexOf('\r\n\r\n');
  const made = linesOf(composed.toString('utf8', 0, end)).filter(
    // The composer makes these up, and the same file must always give the same message.
    (line) => (messageId || !/^message-id:/i.test(line)) && (date || !/^date:/i.test(line)),
  );
  // Only mail that has travelled has headers, and they tell of its thread and of the program that sent it.
  const travelled = linesOf(headers).filter((line) => !BODY_HEADER.test(line));
  const names = new Set(travelled.map(nameOf));
  const lines = [...travelled, ...made.filter((line) => !names.has(nameOf(line)))];
  return Buffer.concat([Buffer.from(lines.join('\r\n')), composed.subarray(end)]);
}

function linesOf(headers: string): string[] {
  const [block = ''] = headers.trim().split(/\r?\n\r?\n/, 1);
  return block.split(/\r?\n(?![ \t])/).filter((line) => /^[!-9;-~]+:/.test(line));
}

const nameOf = (line: string): string => line.slice(0, line.indexOf(':')).toLowerCase();
