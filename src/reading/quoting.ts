// Finds quoted words in a text. Only white space, line wraps, quote marks and case may differ.
import type { Span } from './matcher/extract/mention.js';
import type { ReadingTask } from './reading.js';

const FORGIVEN = /[\s\p{Cf}>"'`´‘’‚‛“”„«»‹›]/u;
const SAYS_SOMETHING = /[\p{L}\p{N}\p{Sc}]/u;
/** Scripts without case have no spaces between their words either. */
const INSIDE_WORD = /^(?:\p{LC}\p{LC}|\p{N}\p{N})$/u;
const GAP = /\[?(?:…|\.{3})\]?/;
const MAX_PLACES = 20;

/** The places where the words stand. "Start … end" stands for all from the one to the other. */
export type Finder = (words: string) => Span[];

export function finderIn(text: string): Finder {
  let index: ReturnType<typeof squeeze> | undefined;

  function next(words: string, from: number): (Span & { resume: number }) | undefined {
    const { key, positions } = (index ??= squeeze(text));
    const splitsWord = (at: number): boolean => at > 0 && INSIDE_WORD.test(text.slice(at - 1, at + 1));
    for (let at = key.indexOf(words, from); at >= 0; at = key.indexOf(words, at + 1)) {
      const [start, end] = [positions[at]!, positions[at + words.length - 1]! + 1];
      if (!splitsWord(start) && !splitsWord(end)) return { start, end, resume: at + words.length };
    }
    return undefined;
  }

  function places(parts: string[]): Span[] {
    const spans: Span[] = [];
    for (let from = 0; parts.length > 0 && spans.length < MAX_PLACES;) {
      const found: Span[] = [];
      for (const part of parts) {
        const place = next(part, from);
        if (!place) return spans;
        found.push(place);
        from = place.resume;
      }
      spans.push({ start: found[0]!.start, end: found.at(-1)!.end });
    }
    return spans;
  }

  return (words) => {
    if (!SAYS_SOMETHING.test(words)) return [];
    const { key } = squeeze(words.normalize('NFC'));
    const whole = places([key]);
    return whole.length > 0 || !GAP.test(key) ? whole : places(key.split(GAP).filter(Boolean));
  };
}

/** `positions` has the place in the text of each character of `key`. */
function squeeze(text: string): { key: string; positions: number[] } {
  const positions: number[] = [];
  let key = '';
  for (let at = 0; at < text.length; at++) {
    if (FORGIVEN.test(text.charAt(at))) continue;
    key += text.charAt(at).toUpperCase();
    while (positions.length < key.length) positions.push(at);
  }
  return { key, positions };
}

/** The places of the other requests' words, unless the request at hand has them too. */
export function barredIn(find: Finder, among: ReadingTask['among']): Span[] {
  const owned = among?.own.words.flatMap(find) ?? [];
  const foreign = among?.others.flatMap(({ words }) => words).flatMap(find) ?? [];
  // The shorter passage is the more exact claim, so one of ours inside one of theirs is cut out of it.
  return owned.reduce(
    (spans, kept) =>
      spans.flatMap((span) => {
        const isInside = kept.start >= span.start && kept.end <= span.end;
        const rest = [
          { start: span.start, end: kept.start },
          { start: kept.end, end: span.end },
        ];
        return isInside ? rest.filter(({ start, end }) => start < end) : [span];
      }),
    foreign,
  );
}

/** The text with a line break in place of each passage of the other requests. */
export function withoutOthers(text: string, among: ReadingTask['among']): string {
  let [kept, from] = ['', 0];
  for (const { start, end } of barredIn(finderIn(text), among).sort((one, other) => one.start - other.start)) {
    kept += `${text.slice(from, start).trimEnd()}\n`;
    from = Math.max(from, end);
  }
  return (kept + text.slice(from)).trim();
}
