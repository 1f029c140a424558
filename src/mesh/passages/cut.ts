// Cuts Markdown into passages, each of one section and one page.
import type { FileParts } from '../file-reading/file-parts.js';
import type { Cut } from '../passage.js';

const MAX_CHARACTERS = 1200;
const MAX_HEADING_CHARACTERS = 120;
const HEADINGS_KEPT = 2;

const HEADING = /^(#{1,6})[ \t]+(\S.*)$/;
const FENCE = /^\s*(?:```|~~~)/;
const TABLE_RULE = /^\s*\|?\s*:?-{3,}[-:|\s]*$/;
/** From the best place to part a text to the worst. */
const BREAKS = [/\n\n/g, /\n/g, /[.!?。]["”')]?\s/g, /\s/g];
const REST_OF_SENTENCE = /^\p{Ll}(?:[^\n]{0,400}?[.!?](?=\s|$))/u;

interface Section {
  headings: string[];
  page?: number;
  isScanned?: boolean;
  lines: string[];
}

export function* cut(parts: FileParts['parts']): Generator<Cut> {
  for (const { headings, page, isScanned, lines } of sectionsOf(withWholeSentences(parts))) {
    const heading = headings.slice(-HEADINGS_KEPT).join(' › ') || undefined;
    for (const body of piecesOf(lines.join('\n').trim())) {
      yield { text: heading ? `${heading}\n\n${body}` : body, heading, page, isScanned };
    }
  }
}

/** A sentence that runs over to the next page stays with its start, since its end may turn its sense. */
function withWholeSentences(parts: FileParts['parts']): FileParts['parts'] {
  const whole = parts.map((part) => ({ ...part, markdown: part.markdown.normalize('NFC').trim() }));
  for (const [at, part] of whole.entries()) {
    const before = whole[at - 1];
    const rest =
      before && /[\p{L}\p{N},]$/u.test(before.markdown.slice(-2)) && REST_OF_SENTENCE.exec(part.markdown)?.[0];
    if (!rest) continue;
    before.markdown += ` ${rest}`;
    part.markdown = part.markdown.slice(rest.length);
  }
  return whole;
}

function* sectionsOf(parts: FileParts['parts']): Generator<Section> {
  let above: { level: number; title: string }[] = [];
  let isCode = false;
  for (const { markdown, ...place } of parts) {
    const open = (): Section => ({ ...place, headings: above.map(({ title }) => title), lines: [] });
    let section = open();
    let ownHeading: { level: number; title: string } | undefined;
    for (const line of markdown.split(/\r\n?|\n/)) {
      if (FENCE.test(line)) isCode = !isCode;
      const [, marks, title] = (!isCode && HEADING.exec(line)) || [];
      // Small print is taken for the body, and then the body for headings.
      if (!marks || !title || title.length > MAX_HEADING_CHARACTERS) {
        section.lines.push(line.trimEnd());
        continue;
      }
      yield ownHeading && ownHeading.level >= marks.length ? headingAsText(section) : section;
      ownHeading = { level: marks.length, title: title.trim() };
      above = [...above.filter(({ level }) => level < marks.length), ownHeading];
      section = open();
    }
    yield ownHeading && place.page === undefined ? headingAsText(section) : section;
  }
}

/** A heading with nothing under it would be in no passage. */
function headingAsText(section: Section): Section {
  const { headings, lines } = section;
  return lines.some(Boolean) ? section : { ...section, headings: headings.slice(0, -1), lines: headings.slice(-1) };
}

/** Of about equal length. Each piece of a table starts with its header. */
function* piecesOf(body: string): Generator<string> {
  let header = '';
  for (let start = 0; start < body.length;) {
    const left = body.length - start;
    const end = left <= MAX_CHARACTERS ? body.length : start + breakIn(body, start, left);
    const piece = body.slice(start, end).trim();
    const goesOn = header !== '' && piece.startsWith('|');
    const text = goesOn ? `${header}\n${piece}` : piece;
    if (/[\p{L}\p{N}]/u.test(piece)) yield text;
    header = headerOfLastTable(text);
    start = end;
  }
}

function breakIn(body: string, start: number, left: number): number {
  const room = Math.min(MAX_CHARACTERS, Math.ceil(left * 0.7));
  const window = body.slice(start, start + room);
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (last && last.index > room / 3) return last.index + last[0].length;
  }
  return room;
}

function headerOfLastTable(text: string): string {
  const lines = text
    .slice(text.lastIndexOf('\n\n') + 1)
    .trim()
    .split('\n');
  const rule = lines.findLastIndex((line) => TABLE_RULE.test(line));
  const header = rule > 0 ? lines.slice(rule - 1, rule + 1).join('\n') : '';
  return header.length <= MAX_CHARACTERS / 2 ? header : '';
}
