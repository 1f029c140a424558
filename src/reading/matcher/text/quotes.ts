import { headingIn, type Heading, type Setting } from './headings.js';

/** Another message inside a mail's body. */
export type Quote = Partial<Heading> & { head?: string[]; lines: string[] };

/** A line is known by each run of this many of its words. */
const RUN = 3;
const plainWords = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Parts a body into the writer's own lines, those between quoted ones included, and the messages it quotes. */
export function splitQuotes(body: string, setting: Setting): { own: string[]; quotes: Quote[] } {
  const lines = body.split(/\r?\n/);
  const bare = lines.map((line) =>
    line
      .replace(/^[\s>]*>/, '')
      .replace(/[\u200e\u200f\u202a-\u202e\ufeff]/g, '')
      .trim(),
  );
  const starts = bare.map((line) => line.slice(0, 300));
  const own: string[] = [];
  const quotes: Quote[] = [];
  // A quote without `>` marks runs to the end of the body. Its first line tells which kind it is.
  let isMarked: boolean | undefined = true;

  for (let index = 0; index < lines.length; index++) {
    const line = bare[index] ?? '';
    const hasMark = /^\s*>/.test(lines[index] ?? '');
    const heading = line && headingIn(starts.slice(index, index + 20), setting);
    if (heading) {
      quotes.push({ ...heading, head: bare.slice(index, index + heading.length), lines: [] });
      isMarked = hasMark || undefined;
      index += heading.length - 1;
      continue;
    }
    if (line) isMarked ??= hasMark;
    if (hasMark && quotes.length === 0) quotes.push({ lines: [] });
    (isMarked && !hasMark ? own : quotes.at(-1)?.lines)?.push(line);
  }
  return { own, quotes };
}

/** Each run of up to `RUN` words that ends at a word of the text. */
export function* runsOf(text: string): Generator<string> {
  const words = plainWords(text);
  for (let end = 1; end <= words.length; end++)
    for (let start = Math.max(0, end - RUN); start < end; start++) yield words.slice(start, end).join(' ');
}

/** What was typed into a quote of the earlier messages, whose runs are `known`, or `undefined` if it quotes none. */
export function additionsTo(lines: string[], known: Set<string>): string[] | undefined {
  if (known.size === 0) return undefined;
  const parts = lines
    .filter((line) => /[\p{L}\p{N}]/u.test(line))
    .map((line) => {
      const typed = line.split(/\s+/);
      const words: string[] = [];
      const end = typed.findIndex((text) =>
        plainWords(text).some((word) => words.push(word) && !known.has(words.slice(-RUN).join(' '))),
      );
      const repeated = end < 0 ? typed.length : end < RUN ? 0 : end;
      return { repeated, rest: typed.slice(repeated).join(' ') };
    });
  const isRecognised = parts.filter(({ repeated }) => repeated >= 3).length * 3 >= Math.max(parts.length, 1);
  const hasLongRepeat = parts.some(({ repeated }) => repeated >= 6);
  return isRecognised && hasLongRepeat ? parts.map(({ rest }) => rest).filter(Boolean) : undefined;
}
