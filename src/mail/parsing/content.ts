import { setImmediate as yieldTurn } from 'node:timers/promises';
import { hasCode, isRefusal } from '../../common/errors.js';
import { RAW_FILE } from '../email.js';
import { identify, retyped, type Format } from './file-types.js';
import { oneLine } from './headers.js';
import { FULL_ROOM, PAST_LIMIT } from './letter.js';
import type { Enclosure, Heading, Letter, Opened, Part, Room, Text } from './letter.js';
import { inReader } from './reader.js';

export interface Content {
  /** The sender's own text, followed by that of attached messages. */
  body: string;
  /** Why `body` is not all of the text, as a sentence for a clerk. */
  unreadText?: string;
  /** Those of attached messages and other containers too. */
  parts: Part[];
}

/** A letter with all its containers opened. */
interface Unpacked {
  /** Its own text and, since signing and winmail.dat wrap that, the text in such wrappers. */
  versions: Text[];
  forwarded: Content[];
  parts: Part[];
}

interface Budget extends Room {
  /** How many more jobs may run out of time or memory before the rest are not tried. */
  overruns: number;
}

const MAX_NESTING = 6;
const MAX_JOB_SECONDS = 30;

const CUT_OFF = `The HTML is too long or too deeply nested to read further. All of it is in ${RAW_FILE}.`;
const ENCRYPTED = 'The text of the message is encrypted with PGP.';
const PGP_BLOCK = /^-----BEGIN PGP MESSAGE-----/m;

export async function readContent(letter: Letter): Promise<Content> {
  const budget = { ...FULL_ROOM, overruns: 2 };
  return toContent(await unpack(letter, 0, budget), budget);
}

async function unpack({ plain, html, files }: Letter, depth: number, budget: Budget): Promise<Unpacked> {
  const own: Part[] = [];
  const inner: Unpacked[] = [];
  for (const file of files) {
    // Thousands of small files add up.
    await yieldTurn();
    const { part, letter } = await openFile(file, depth, budget);
    own.push(part);
    if (!letter) continue;
    const unpacked = await unpack(letter, depth + 1, budget);
    inner.push(letter.heading ? await asForwarded(unpacked, letter.heading, budget) : unpacked);
  }
  return {
    versions: [...(plain || html ? [{ plain, html }] : []), ...inner.flatMap(({ versions }) => versions)],
    forwarded: inner.flatMap(({ forwarded }) => forwarded),
    parts: [...own, ...inner.flatMap(({ parts }) => parts)],
  };
}

async function openFile(file: Enclosure, depth: number, budget: Budget): Promise<{ part: Part; letter?: Letter }> {
  const { part, format } = await identify(file);
  if (!format) return { part: file.isEmbedded ? { ...part, isEmbedded: true } : part };
  const opened = await openContainer(file, format, budget);
  if ('unreadable' in opened) return { part: { ...part, ...opened } };
  if ('document' in opened) return { part: retyped(file, opened.document) };
  if (depth >= MAX_NESTING) return { part: { ...part, unreadable: `is packed more than ${MAX_NESTING} layers deep` } };
  const { plain = '', html = '', files } = opened.letter;
  budget.bytes -= files.reduce((sum, { data }) => sum + data.length, plain.length + html.length);
  budget.files -= files.length;
  if (budget.bytes < 0 || budget.files < 0) return { part: { ...part, unreadable: PAST_LIMIT } };
  const container = opened.mediaType ? retyped(file, opened.mediaType) : part;
  return { part: { ...container, isUnpacked: true }, letter: opened.letter };
}

async function openContainer(file: Enclosure, format: Format, budget: Budget): Promise<Opened> {
  if (budget.overruns <= 0) return { unreadable: 'was not opened, since other parts of the message took too long' };
  const container = { ...file, format, room: { bytes: budget.bytes, files: budget.files } };
  return inReader('open', container, MAX_JOB_SECONDS).catch((error: unknown) => {
    countFailure(error, budget);
    return { unreadable: hasCode(error, 'invalid_input') ? 'is damaged' : 'is damaged, or too large to open' };
  });
}

/** Throws what is not the message's fault, so that it is read again later. */
function countFailure(error: unknown, budget: Budget): void {
  if (!isRefusal(error)) throw error;
  if (hasCode(error, 'too_slow', 'too_large')) budget.overruns -= 1;
}

async function asForwarded(unpacked: Unpacked, { from, date, subject }: Heading, budget: Budget): Promise<Unpacked> {
  const content = await toContent(unpacked, budget);
  const fields = Object.entries({ From: from, Date: date, Subject: subject }).filter(([, value]) => value);
  const lines = fields.map(([name, value]) => `${name}: ${oneLine(value)}`);
  const body = paragraphs([['---------- Forwarded message ----------', ...lines].join('\n'), content.body]);
  return { versions: [], forwarded: [{ ...content, body }], parts: content.parts };
}

async function toContent({ versions, forwarded, parts }: Unpacked, budget: Budget): Promise<Content> {
  const { text, isCut } = await readText(versions, budget);
  const problems = [isCut && CUT_OFF, PGP_BLOCK.test(text) && ENCRYPTED, ...forwarded.map((one) => one.unreadText)];
  const unreadText = problems.find(Boolean);
  const own = isCut ? [text, `[${CUT_OFF}]`] : [text];
  return { body: paragraphs([...own, ...forwarded.map(({ body }) => body)]), parts, ...(unreadText && { unreadText }) };
}

async function readText(versions: Text[], budget: Budget): Promise<{ text: string; isCut: boolean }> {
  const plain = paragraphs(versions.map((version) => version.plain ?? ''));
  if (versions.length <= 1 && !versions[0]?.html) return { text: plain, isCut: false };
  if (budget.overruns <= 0) return { text: plain, isCut: true };
  return inReader('text', versions, MAX_JOB_SECONDS).catch((error: unknown) => {
    countFailure(error, budget);
    return { text: plain, isCut: true };
  });
}

const paragraphs = (texts: string[]): string => texts.filter(Boolean).join('\n\n');
