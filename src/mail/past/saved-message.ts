import { hasCode, MeshflowError, messageOf } from '../../common/errors.js';
import { MAX_MESSAGE_BYTES } from '../email.js';
import { readMessage, type Message } from '../parsing/message.js';
import { inReader } from '../parsing/reader.js';

const COMPOUND_FILE = Buffer.from('d0cf11e0a1b11ae1', 'hex');
const ARCHIVES = {
  '504b0304': 'a zip file. Unpack it first',
  '2142444e': 'an Outlook data file. Save its mail as .msg files',
};
const MAX_SECONDS = 60;

/** A message as a mail program has saved it: as it came, or in Outlook's format. */
export async function readSaved(bytes: Buffer): Promise<{ message: Message; raw: Buffer }> {
  const archive = Object.entries(ARCHIVES).find(([start]) => bytes.toString('hex', 0, 4) === start)?.[1];
  if (archive) throw new MeshflowError('invalid_input', `This is ${archive}.`);
  if (bytes.length > MAX_MESSAGE_BYTES)
    throw new MeshflowError(
      'too_large',
      `It has more than ${MAX_MESSAGE_BYTES / 2 ** 20} MB, the limit for a message.`,
    );
  const raw = bytes.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE) ? await fromMsg(bytes) : bytes;
  return { message: await readMessage(raw), raw };
}

async function fromMsg(bytes: Buffer): Promise<Buffer> {
  try {
    return Buffer.from(await inReader('fromMsg', bytes, MAX_SECONDS));
  } catch (cause) {
    if (hasCode(cause, 'unavailable')) throw cause;
    const problem = `This cannot be read as an Outlook message: ${messageOf(cause)}. Save the mail again.`;
    throw new MeshflowError('invalid_input', problem, { cause });
  }
}
