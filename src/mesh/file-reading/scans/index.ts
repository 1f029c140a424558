// Finds the pages of a file that are pictures, and reads them by OCR.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { MeshflowError } from '../../../common/errors.js';
import { sha256 } from '../../../common/hash.js';
import { createFileReader } from '../file-reader.js';
import { markdownOfPages } from '../markdown/from-pages.js';
import type { PageOfRuns } from '../markdown/lines.js';
import { hasSureWord, legibleWords } from './legible-words.js';
import { pictureKindOf } from './picture-kind.js';
import type { PictureJobs, Scan } from './picture-reader.js';
import { findTesseract, orientationOf, recognise, type Tesseract } from './tesseract.js';

const AT_ONCE = 2;
/** A page with more has text of its own, whatever lies behind it. */
const MAX_WORDS_OF_STAMP = 25;
const JOB = { advice: 'Scan it again at 300 dpi.' };

/** A file, and its pages that are pictures, from 1. */
export interface Scans extends Scan {
  pages: number[];
}

export interface ScanLimits {
  maxPages: number;
  seconds: number;
}

type Wanted = Scan & { page: number; tesseract: Tesseract };

const read = createFileReader<PictureJobs>('picture-reader', import.meta.url, 512);
/** A file asks for one page at a time, so a long one does not hold up the others. */
const inTurn = pLimit(AT_ONCE);

// Every step of a run may open the file again, and reading it once is enough. So is failing on it once.
const recognised = new LRUCache<string, PageOfRuns | Error, Wanted>({
  maxSize: 32_000_000,
  sizeCalculation: (page) => 1000 + ('runs' in page ? 150 * page.runs.length : 0),
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) =>
    inTurn(() => readPage(context)).catch((error: Error) => {
      if (error instanceof MeshflowError && error.isPassing) throw error;
      return error;
    }),
});

export async function canReadScans(): Promise<boolean> {
  return (await findTesseract()) !== undefined;
}

/** `texts` are those that its pages hold themselves. An empty page is no scan. */
export async function scansOfPdf(bytes: Uint8Array, texts: string[]): Promise<Scans> {
  const sparse = texts.flatMap((text, place) => {
    const words = text.match(/[\p{L}\p{N}]{1,12}/gu)?.length ?? 0;
    return words <= MAX_WORDS_OF_STAMP ? { page: place + 1, hasText: words > 0 } : [];
  });
  const pages = sparse.length > 0 ? await read('picturesAmong', { bytes, pages: sparse }, JOB) : [];
  return { bytes, kind: 'pdf', pages };
}

export async function scansOfPicture(bytes: Uint8Array): Promise<Scans> {
  const kind = await pictureKindOf(bytes);
  if (!kind) throw new Error('it is no PNG, JPEG, TIFF, WebP, GIF, BMP or HEIC picture');
  const length = kind === 'tif' ? await read('countPages', { bytes, kind }, JOB) : 1;
  return { bytes, kind, pages: Array.from({ length }, (_, place) => place + 1) };
}

/**
 * The Markdown of each page that was read, which is empty if it holds no legible text. Pages past a limit or with a
 * fault are left out, and all without tesseract. Throws the fault of a picture that has no other page.
 */
export async function readScans({ pages, ...scan }: Scans, limits: ScanLimits): Promise<Map<number, string>> {
  const tesseract = pages.length > 0 && limits.seconds > 0 && (await findTesseract());
  if (!tesseract) return new Map();
  const [hash, done, timer] = [sha256(scan.bytes), new Map<number, PageOfRuns>(), new AbortController()];
  const timeUp = sleep(limits.seconds * 1000, undefined, { signal: timer.signal }).catch(() => undefined);
  try {
    for (const page of pages.slice(0, limits.maxPages)) {
      // A page that is under way when the time is up is finished, for the next who asks.
      const reading = recognised.forceFetch(`${hash}/${page}`, { context: { ...scan, page, tesseract } });
      const result = await Promise.race([reading, timeUp]);
      if (!result) break;
      if ('runs' in result) done.set(page, result);
      else if (scan.kind !== 'pdf' && pages.length === 1) throw result;
    }
  } finally {
    timer.abort();
  }
  const texts = markdownOfPages([...done.values()]);
  return new Map([...done.keys()].map((page, place) => [page, texts[place] ?? '']));
}

/** A stamp is read again with the page that it stands on, and is added only where that has failed. */
export function withStamp(scanned: string | undefined, own = ''): string {
  if (!scanned) return own;
  const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');
  const missed = own.split('\n').filter((line) => !lettersOf(scanned).includes(lettersOf(line)));
  return [scanned, ...missed].join('\n\n');
}

async function readPage({ tesseract, ...page }: Wanted): Promise<PageOfRuns> {
  const asItLies = await read('picture', { ...page, turn: 0 }, JOB);
  const { turn: guess, isLatin } = await orientationOf(tesseract, asItLies);
  const inOneLanguage = { ...tesseract, languages: tesseract.languages.slice(0, 1) };
  // With few letters to go by, the guess may be wrong.
  for (const turn of new Set([guess, 0])) {
    // To try every language on gravel or leaves takes a minute.
    const glance = isLatin ? undefined : await read('picture', { ...page, turn, isGlance: true }, JOB);
    if (glance && !hasSureWord(await recognise(inOneLanguage, glance))) continue;
    const picture = turn === 0 ? asItLies : await read('picture', { ...page, turn }, JOB);
    const words = legibleWords(await recognise(tesseract, picture));
    if (words.runs.length > 0) return words;
  }
  return { height: 0, runs: [] };
}
