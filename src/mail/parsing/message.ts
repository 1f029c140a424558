import { hasCode, MeshflowError, messageOf } from '../../common/errors.js';
import { MAX_MESSAGE_BYTES } from '../email.js';
import { readContent, type Content } from './content.js';
import type { Envelope } from './headers.js';
import { parseMail } from './mime.js';
import { inReader, SMALL_BYTES } from './reader.js';

export { addressesIn, cut, headerValues } from './headers.js';
export type { Part } from './letter.js';

export interface Message extends Envelope, Content {
  /** The same for the same sender, date, subject, body and attachments, by whichever route they came. */
  fingerprint: string;
}

const MAX_PARSE_SECONDS = 60;

/** Throws `invalid_input` or `too_large` for bytes that cannot be taken as a message. */
export async function readMessage(raw: Buffer): Promise<Message> {
  if (raw.length > MAX_MESSAGE_BYTES) throw tooLarge(raw.length);
  if (raw.length === 0) throw notMail('it is empty');
  const parsing = raw.length <= SMALL_BYTES ? parseMail(raw) : inReader('parse', raw, MAX_PARSE_SECONDS);
  const { envelope, letter, fingerprint } = await parsing.catch((cause: unknown) => {
    throw hasCode(cause, 'unavailable') ? cause : notMail(messageOf(cause), cause);
  });
  return { ...envelope, ...(await readContent(letter)), fingerprint };
}

export function tooLarge(bytes: number): MeshflowError {
  const megabytes = (size: number): number => Math.ceil(size / 1024 / 1024);
  return new MeshflowError(
    'too_large',
    `The message has ${megabytes(bytes)} MB, and the limit is ${megabytes(MAX_MESSAGE_BYTES)} MB. Ask for its attachments in several messages.`,
  );
}

function notMail(why: string, cause?: unknown): MeshflowError {
  const remedy = 'Give the raw message with its headers, as in an .eml file.';
  return new MeshflowError('invalid_input', `This cannot be read as an email: ${why}. ${remedy}`, { cause });
}
