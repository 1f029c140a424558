import { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { decompressRTF } from '@kenjiuno/decompressrtf';
import iconv from 'iconv-lite';
import { DeEncapsulate, deEncapsulateSync, Tokenize } from 'rtf-stream-parser';
import type { Text } from '../letter.js';
import { tidy } from '../tidy.js';

interface Token {
  type: number;
  word?: string;
  param?: number;
}

const [GROUP_START, GROUP_END, CONTROL, TEXT] = [0, 1, 2, 3];
const OPTIONS = { decode: (bytes: Buffer, encoding: string) => iconv.decode(bytes, encoding), warn: () => undefined };
const NOT_TEXT = new Set(['pict', 'info', 'objdata']);
const TABLE_MARKS = new Map([
  ['cell', 'tab'],
  ['row', 'par'],
]);

/** The text of a message as Outlook keeps it: compressed RTF, which may be a wrapping around HTML or plain text. */
export async function readRtf(compressed: Uint8Array): Promise<Text> {
  if (Buffer.from(compressed.subarray(0, 4)).readUInt32LE() > compressed.length)
    throw new Error('The RTF is cut short');
  const rtf = Buffer.from(decompressRTF(compressed as unknown as number[]));
  if (/\\from(html|text)/.test(rtf.toString('latin1', 0, 200))) {
    const { mode, text } = deEncapsulateSync(rtf, OPTIONS);
    return mode === 'html' ? { html: text.toString() } : { plain: tidy(text.toString()) };
  }
  const tokens = (await new Tokenize().end(rtf).toArray()) as Token[];
  return { plain: tidy(await textOf(Readable.from(asWrappedText(tokens)).pipe(new DeEncapsulate(OPTIONS)))) };
}

/** The library reads only wrappings, so rich text is passed on as one, without its pictures and hidden runs. */
function* asWrappedText(tokens: Token[]): Generator<Token> {
  const groups = [{ isText: true, isHidden: false }];
  for (const token of tokens) {
    const { type, word = '', param } = token;
    const group = groups.at(-1) ?? { isText: false, isHidden: true };
    if (type === GROUP_START) groups.push({ ...group });
    if (type === GROUP_END) groups.pop();
    if (NOT_TEXT.has(word)) group.isText = false;
    if (word === 'v' || word === 'plain') group.isHidden = word === 'v' && param !== 0;
    const isCharacter = type === TEXT || word === 'u' || word === "'";
    if (!isCharacter || (group.isText && !group.isHidden))
      yield { ...token, word: TABLE_MARKS.get(word) ?? token.word };
    if (word === 'rtf' && groups.length === 2) yield { type: CONTROL, word: 'fromtext' };
  }
}
