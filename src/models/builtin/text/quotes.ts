import { wordsOf } from '../../../common/words.js';
import { flatten } from './language.js';

/** Another message inside a mail's body. */
export interface Quote {
  /** The attribution line or the block of headers above it. */
  heading: string[];
  lines: string[];
}

const PREFIX = /^(?:\s*>)+ ?/;
const ATTRIBUTION =
  /^\s*(?:(?:on|am|le|el)\s.*\d.*\s(?:wrote|schrieb|a ecrit|escribio)\b.*:|.*(?:@.*(?:wrote|a ecrit|escribio)|\sschrieb am\s.*)\s?:)\s*$/;
const FORWARD = 'forwarded message|weitergeleitete[nr]? nachricht|message (?:transfere|reexpedie)|mensaje reenviado';
const ORIGINAL =
  "original message|ursprungliche nachricht|original-?nachricht|message d'origine|(?:mail|mensaje) original";
const DIVIDER = new RegExp(`^\\W*(?:(?:begin|anfang der|debut du|inicio del) )?(?:${FORWARD}|${ORIGINAL})\\W*$`);
const FORWARD_DIVIDER = new RegExp(FORWARD);
const FROM = /^\W*(?:from|von|de)\s?:/;
const SENT = /^\W*(?:date|sent|datum|gesendet|envoye|fecha|enviado(?: el)?)\s?:/;
const SUBJECT = /^\W*(?:subject|betreff|objet|sujet|asunto)\s?:/;
const RECIPIENTS = /^\W*(?:to|cc|reply-to|an|kopie|a|pour|para|importance)\s?:/;

const isHeader = (flat: string): boolean => [FROM, SENT, SUBJECT, RECIPIENTS].some((header) => header.test(flat));

/** Parts a body into the writer's own lines, those between quoted ones included, and the messages it quotes. */
export function splitQuotes(body: string): { own: string[]; quotes: Quote[] } {
  const lines = body.split(/\r?\n/);
  const bare = lines.map((line) => line.replace(PREFIX, ''));
  const flat = bare.map(flatten);
  const own: string[] = [];
  const quotes: Quote[] = [];
  // A quote without `>` marks runs to the end of the body. Its first line tells which kind it is.
  let isMarked: boolean | undefined = true;

  for (let index = 0; index < lines.length; index++) {
    const line = bare[index] ?? '';
    const hasMark = line !== lines[index];
    const length = headingLength(flat, index);
    if (length > 0) {
      quotes.push({ heading: bare.slice(index, index + length), lines: [] });
      isMarked = hasMark || undefined;
      index += length - 1;
      continue;
    }
    if (line.trim()) isMarked ??= hasMark;
    if (hasMark && quotes.length === 0) quotes.push({ heading: [], lines: [] });
    (isMarked && !hasMark ? own : quotes.at(-1)?.lines)?.push(line);
  }
  return { own, quotes };
}

function headingLength(flat: string[], start: number): number {
  const [first = '', second = ''] = flat.slice(start, start + 2).map((line) => line.slice(0, 300));
  if (ATTRIBUTION.test(first)) return 1;
  if (/^(?:on|am|le|el)\s.*\d:\d\d/.test(first) && !ATTRIBUTION.test(second) && ATTRIBUTION.test(`${first} ${second}`))
    return 2;

  const hasDivider = DIVIDER.test(first);
  if (!hasDivider && !FROM.test(first)) return 0;
  const following = flat.slice(start + 1, start + 14);
  const end = following.findIndex((line) => line.trim() && !isHeader(line));
  const headers = end < 0 ? following : following.slice(0, end);
  // A form can have "From:" and "To:" too.
  const isMail = headers.some((line) => SUBJECT.test(line) || (SENT.test(line) && first.includes('@')));
  return hasDivider || isMail ? 1 + headers.length : 0;
}

export function isForward({ heading }: Quote): boolean {
  return FORWARD_DIVIDER.test(flatten(heading[0] ?? ''));
}

/** The part of a quote's heading that names its author. */
export function authorLine({ heading }: Quote): string {
  return (heading.find((line) => FROM.test(flatten(line))) ?? heading.join(' ')).toLowerCase();
}

/** The part of a quote's heading that says when it was written. */
export function dateLine({ heading }: Quote): string {
  return heading.find((line) => SENT.test(flatten(line))) ?? (heading.length <= 2 ? heading.join(' ') : '');
}

/** What was typed into a quote of one of the earlier messages, or `undefined` if it quotes none of them. */
export function additionsTo({ lines }: Quote, earlierBodies: string[]): string[] | undefined {
  const known = ` ${wordsOf(earlierBodies.join(' ')).join(' ')} `;
  const isKnown = (words: string[]): boolean => known.includes(` ${wordsOf(words.join(' ')).join(' ')} `);
  const parts = lines
    .filter((line) => wordsOf(line).length > 0)
    .map((line) => {
      const words = line.trim().split(/\s+/);
      let repeated = isKnown(words) ? words.length : 0;
      while (repeated < words.length && isKnown(['', ...words.slice(0, Math.max(repeated + 1, 3))])) repeated++;
      return { repeated, rest: words.slice(repeated).join(' ') };
    });
  const isRecognised = parts.filter(({ repeated }) => repeated >= 3).length * 3 >= Math.max(parts.length, 1);
  const hasLongRepeat = parts.some(({ repeated }) => repeated >= 6);
  return isRecognised && hasLongRepeat ? parts.map(({ rest }) => rest).filter(Boolean) : undefined;
}
