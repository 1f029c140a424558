// The texts of a post that a value may come from: all that the sender wrote or sent on, and nothing that we wrote.
import { hasForwardPrefix, topicOf, withoutPrefixes } from '../common/subject.js';
import type { ThreadMail } from '../providers/model.js';
import { stringsOf } from './matcher/extract/fields.js';
import type { Span } from './matcher/extract/mention.js';
import { sentDay } from './matcher/extract/sent-day.js';
import { STAMP } from './matcher/text/headings.js';
import { withinLimits } from './matcher/text/letters.js';
import { additionsTo, runsOf, splitQuotes } from './matcher/text/quotes.js';
import { finderIn, type Finder } from './quoting.js';
import type { Post } from './reading.js';

const MAX_CHARACTERS = 60_000;
/** A shorter line that we wrote too may well be the sender's answer, such as one of the choices that we offered. */
const MIN_ECHO_WORDS = 5;

export interface Writing {
  kind: 'subject' | 'own' | 'quoted' | 'document';
  text: string;
  find: Finder;
  /** The place in the thread of the mail that holds it. */
  mail: number;
  /** The day from which its relative dates count, if that is known. */
  day?: string;
  file?: string;
}

export type Place = Span & { writing: Writing };

export interface Writings {
  /** Those of the mails, newest mail first, and then the documents. */
  all: Writing[];
  /** What was too long to read: some of the last mail's own text, or only quotes and earlier mail. */
  unread?: 'own' | 'other';
}

type Text = Pick<Writing, 'kind' | 'text' | 'day'>;
/** What the thread held before a mail. */
type Before = { runs: Set<string>; ourRuns: Set<string>; ours: Finder[]; subjects: Set<string> };

export function writingsOf({ thread, documents }: Post): Writings {
  const read = withinLimits(thread);
  const before: Before = { runs: new Set(), ourRuns: new Set(), ours: [], subjects: new Set() };
  const byMail = read.map((mail, index) => {
    const texts = mail.direction === 'Inbound' ? textsOf(mail, before) : [];
    if (index < read.length - 1) remember(mail, before);
    return texts.map((text) => ({ ...text, mail: thread.length - read.length + index }));
  });

  const all: Writing[] = [];
  let room = MAX_CHARACTERS;
  let unread: Writings['unread'] = read.length < thread.length || read.some(({ isCut }) => isCut) ? 'other' : undefined;
  if (read.at(-1)?.isCut && byMail.at(-1)?.at(-1)?.kind === 'own') unread = 'own';
  for (const writing of byMail.reverse().flat()) {
    const text = writing.text.slice(0, room);
    const isLastOwn = writing.kind === 'own' && writing.mail === thread.length - 1;
    if (text.length < writing.text.length) unread = isLastOwn ? 'own' : (unread ?? 'other');
    if (text) all.push({ ...writing, text, find: finderIn(text) });
    room -= text.length;
  }
  for (const { path: file, text: raw } of documents) {
    const [text, mail] = [raw.normalize('NFC'), mailOfFile(thread, file)];
    all.push({ kind: 'document', text, find: finderIn(text), mail, day: dayOf(thread[mail]), file });
  }
  return { all, unread };
}

export function mailOfFile(thread: ThreadMail[], file: string): number {
  const index = thread.findLastIndex(({ path }) => file.startsWith(`${path}/`));
  return index < 0 ? thread.length - 1 : index;
}

export const placesOf = (words: string, { all }: Writings): Place[] =>
  all.flatMap((writing) => writing.find(words).map((span) => ({ ...span, writing })));

export const wordsAt = ({ writing, start, end }: Place): string => writing.text.slice(start, end);

export const dayOf = (mail?: ThreadMail): string | undefined => /^\d{4}-\d\d-\d\d/.exec(mail?.date ?? '')?.[0];

function remember({ direction, body = '' }: ThreadMail, { runs, ourRuns, ours }: Before): void {
  for (const run of runsOf(body)) {
    runs.add(run);
    if (direction === 'Outbound') ourRuns.add(run);
  }
  if (direction === 'Outbound') ours.push(finderIn(body));
}

function textsOf(mail: ThreadMail, before: Before): Text[] {
  const [day, isForward] = [dayOf(mail), hasForwardPrefix(mail.subject)];
  const { own: typed, quotes } = splitQuotes(mail.body ?? '', { topic: topicOf(mail.subject), isForward });
  const ourAddresses = stringsOf([mail.to].flat()).flatMap((to) => to.match(/[^\s,<>]+@[^\s,<>]+/g) ?? []);
  const own = withoutEchoes(typed, before, MIN_ECHO_WORDS);
  const quoted: Text[] = [];

  for (const { lines, head = [], author = '', dateLine = '' } of quotes) {
    const additions = additionsTo(lines, before.runs);
    const isOurs = ourAddresses.some((address) => author.toLowerCase().includes(address.toLowerCase()));
    if (additions) own.push(...withoutEchoes(additions, before, MIN_ECHO_WORDS));
    else if (!isOurs) {
      const text = [...head, ...withoutEchoes(lines, before, 1)].join('\n').trim();
      quoted.push({ kind: 'quoted', text, day: sentDay(dateLine, day) });
    }
  }

  const text = own.join('\n').trim();
  const subject = withoutPrefixes((mail.subject ?? '').slice(0, 500).normalize('NFC'));
  const isNew = !before.subjects.has(subject) && !before.ours.some((find) => find(subject).length > 0);
  before.subjects.add(subject);
  // Below headers that were not made out, "yesterday" may be anybody's.
  const hidesForward = isForward && quotes.length === 0 && STAMP.test(text);
  return [
    { kind: 'subject', text: isNew ? subject : '', day: isForward ? quoted.at(-1)?.day : day },
    { kind: 'own', text, day: hidesForward ? undefined : day },
    ...quoted,
  ];
}

/** Our words come back without quote marks too, and with an answer typed behind them. */
function withoutEchoes(lines: string[], { ours, ourRuns }: Before, minWords: number): string[] {
  if (ours.length === 0) return lines;
  const isOurs = (text: string): boolean => ours.some((find) => find(text).length > 0);
  let echo = '';
  return lines.flatMap((line) => {
    const goesOn = echo !== '' && isOurs(`${echo} ${line}`);
    echo = goesOn || (line.split(/\s+/).length >= minWords && isOurs(line)) ? line : '';
    return echo ? [] : (additionsTo([line], ourRuns) ?? [line]);
  });
}
