import { topicOf } from '../../../common/subject.js';
import { flatten } from './language.js';

/** What a mail program writes above a quoted or forwarded message. `length` is in lines. */
export type Heading = { length: number; author?: string; dateLine?: string; kind: 'forward' | 'headers' | 'wrote' };
type Headers = Omit<Heading, 'kind'> & { order: string };

/** What the subject of the mail around it says. */
export type Setting = { topic: string; isForward: boolean };

const WROTE =
  /^(?:(?:on|am|le|el)\s\D*\d.*\s(?:wrote|schrieb|a ecrit|escribio)\b.*:|[^@]*@.*(?:wrote|a ecrit|escribio)\s?:|.*\sschrieb am\s.*:)$/;
const DIVIDER =
  /^\W*(?:(?:begin|anfang der|debut du|inicio del) )?(?:(?:forwarded|original) message|(?:weitergeleitete[nr]? |ursprungliche |original-?)nachricht|message (?:transfere|reexpedie|d'origine)|mensaje reenviado|(?:mail|mensaje) original)\W*$/;
const RULE = /^(?:[_-]{5,}|-{2,}[^\d-]{3,50}-{2,})$/;
const HEADER = /^[*\s]*\p{L}[\p{L}\p{M} .'-]{0,24}[*\s]*[:：][*\s]*(.*)$/u;
const [FROM, SUBJECT] = [/^\W*(?:from|von|de)\s?:/i, /^\W*(?:subject|betreff|objet|sujet|asunto)\s?:/i];
/** A day with its year, and a time. */
export const STAMP = /(?:20\d\d|\d[./-]\d\d?[./-]\d\d)\D.{0,30}\d[:.]\d\d/;
const [MAX_HEADERS, ENOUGH_SIGNS] = [7, 3];

/** `lines` are trimmed, and start with the one in question. */
export function headingIn(lines: string[], setting: Setting): Heading | undefined {
  const [first = '', second = ''] = lines;
  const isDivider = first.length < 80 && DIVIDER.test(flatten(first));
  const kind = isDivider && !/origin|urspr/i.test(first) ? 'forward' : 'headers';
  const isLead = isDivider || RULE.test(first) || /^[^\d:：]{9,45}[:：]$/.test(first);
  const skipped = isLead ? lines.findIndex((line, index) => index > 0 && line) : 0;
  const headers = headersIn(lines.slice(skipped), setting, isDivider ? ENOUGH_SIGNS : Number(isLead));
  // Only Apple's order of headers has a line such as "Begin forwarded message:" above it. Any other is the writer's.
  if (headers && (isDivider || !isLead || RULE.test(first) || /^a[nt]d/.test(headers.order)))
    return { ...headers, length: skipped + headers.length, kind };
  if (isDivider) return { length: 1, kind };

  const saysWho = (text: string): boolean =>
    /[:：]$/.test(text) && (WROTE.test(flatten(text)) || (STAMP.test(text) && /<\s?\S+@\S+>/.test(text)));
  const isWrapped = !saysWho(first) && STAMP.test(first) && !/[.!?]$/.test(first) && !saysWho(second);
  const text = isWrapped ? `${first} ${second}` : first;
  return saysWho(text) ? { length: isWrapped ? 2 : 1, author: text, dateLine: text, kind: 'wrote' } : undefined;
}

/** A form has labelled lines too, so without labels that we know several signs must agree. */
function headersIn(lines: string[], setting: Setting, signsAbove: number): Headers | undefined {
  const rows: { line: string; value: string; end: number }[] = [];
  for (const [index, line] of lines.entries()) {
    const [value, last] = [HEADER.exec(line)?.[1], rows.at(-1)];
    // Text made from HTML may have a blank line after every header.
    if (!line && !lines[1] && !lines[3] && lines[index - 1]) continue;
    if (value !== undefined && rows.length < MAX_HEADERS) rows.push({ line, value, end: index + 1 });
    else if (last?.end === index && /@\S+(?:>|[,;]$)/.test(line)) last.end++;
    else break;
  }
  // A letter for each header: an address, a date, other text with figures, or a name.
  const order = rows
    .map(({ value }) => 'adtn'[[/\S@\S/, STAMP, /\d/, /^/].findIndex((kind) => kind.test(value))])
    .join('');
  const author = (rows.find(({ line }) => FROM.test(line)) ?? rows[/^[nt]daa$/.test(order) ? 2 : 0])?.value ?? '';
  const dateLine = (rows[order.indexOf('d')] ?? rows.find(({ value }) => /20\d\d$/.test(value)))?.value ?? '';
  const subject = rows.findIndex(
    ({ line, value }) => SUBJECT.test(line) || (value && topicOf(value) === setting.topic),
  );
  const [isBracketed, hasWeekday] = [/<\s?\S+@|\[mailto:/.test(author), /^\p{L}\D*\d.*\p{L}/u.test(dateLine)];
  const signs = [
    isBracketed,
    hasWeekday,
    subject >= 0,
    setting.isForward,
    /a.*a/.test(order),
    /^[an]d[an]./.test(order),
  ];
  const isInOrder = /^(?:[ant]d.|a[ant]{1,2}d)/.test(order) || (isBracketed && /^a[nt]{0,2}a/.test(order));
  const hasShape = isInOrder && signs.filter(Boolean).length + signsAbove >= ENOUGH_SIGNS;
  const isLabelled = FROM.test(lines[0] ?? '') && (rows.some(({ line }) => SUBJECT.test(line)) || /^ad/.test(order));
  if (!hasShape && !isLabelled && (signsAbove < ENOUGH_SIGNS || !/[ad]/.test(order))) return undefined;
  // The message itself may go on with labelled lines. A header such as "Importance" is a word at the block's end.
  const last = Math.max(subject < 0 ? 3 : subject, order.slice(0, 5).search(/[ad][nt]*$/));
  const isClosed = lines[1] && rows.length === last + 2 && /: \p{L}+$/u.test(rows.at(-1)?.line ?? '');
  return { length: (rows[isClosed ? -1 : last] ?? rows.at(-1))?.end ?? 0, author, dateLine, order };
}
