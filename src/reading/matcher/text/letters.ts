import { hasForwardPrefix, hasReplyPrefix, topicOf, withoutPrefixes } from '../../../common/subject.js';
import type { ThreadMail } from '../../../providers/model.js';
import { languageOfText } from '../../../common/language.js';
import { isSheet } from '../../form.js';
import type { Document } from '../../reading.js';
import { withoutBoilerplate } from './boilerplate.js';
import { STAMP } from './headings.js';
import { anyWord, flatten } from './language.js';
import { additionsTo, runsOf, splitQuotes } from './quotes.js';

/** What keeps reading quick: the size of a body with its quotes, of a thread, and of the new text in one mail. */
const MAX_BODY = { characters: 100_000, lines: 3_000 };
const MAX_THREAD = { characters: 200_000, lines: 6_000, mails: 19 };
const MAX_TEXT = { characters: 20_000, enclosed: 20 };

const WRAPPED_LINE = /\n(?<=[^\n:]{55}[^\n.:!?]\n)(?![\s*•-]|[^\n:]{1,30}:\s)/g;
const GREETING =
  /^\s*(?:dear|hello|hi|hey|good \w+|sehr geehrte|guten|hallo|liebe|bonjour|bonsoir|madame|monsieur|hola|buen[oa]s|estimad[oa])s?r?\b/;
const SIGN_OFF = anyWord(`
  regards|yours \\w+|sincerely|cheers|best|thanks|thank you|sent from my
  gru(?:s|ss|ess)(?:e|en)?|mfg|danke|vielen dank|von meinem
  cordialement|salutations|bien a vous|merci|envoye de mon
  saludos?|atentamente|gracias|enviado desde`);

/** An inbound mail, without what it repeats from the thread. */
export interface Letter {
  /** Empty if an earlier mail had the same one. */
  subject: string;
  own: string;
  /** Messages of third parties that it forwards or quotes. */
  enclosed: { text: string; dateLine: string; isForward: boolean }[];
  documents: Document[];
  /** Its subject is that of the message which it forwards. */
  hasForwardedSubject: boolean;
  attachmentNames: string[];
  /** The day on the sender's own calendar. */
  day?: string;
  language?: string;
  /** We wrote last before it. */
  followsOurs: boolean;
  /** What was too long to read: its own text or mail before it, or only what it quotes. */
  unread?: 'own' | 'quoted';
}

export function withinLimits(wholeThread: ThreadMail[]): ThreadMail[] {
  const thread: ThreadMail[] = [];
  let [characters, lines] = [0, 0];
  for (const mail of wholeThread.slice(-MAX_THREAD.mails).reverse()) {
    const read = (mail.body ?? '').slice(0, MAX_BODY.characters).split('\n', MAX_BODY.lines);
    const body = read.join('\n');
    [characters, lines] = [characters + body.length, lines + read.length];
    if (characters > MAX_THREAD.characters || lines > MAX_THREAD.lines) break;
    thread.unshift({ ...mail, body: body.normalize('NFC'), isCut: body.length < (mail.body ?? '').length });
  }
  return thread;
}

export function lettersOf(wholeThread: ThreadMail[], documents: Document[] = []): Letter[] {
  const thread = withinLimits(wholeThread);
  const known = new Set<string>();
  const letters = thread.flatMap((mail, index) => {
    const letter = mail.direction === 'Inbound' ? [letterOf(mail, thread.slice(0, index), known, documents)] : [];
    if (index < thread.length - 1) for (const run of runsOf(mail.body ?? '')) known.add(run);
    return letter;
  });
  if (letters[0] && thread.length < wholeThread.length) letters[0].unread = 'own';
  const language = languageOfText(letters.map(({ subject, own }) => `${subject} ${own}`).join(' '));
  return letters.map((letter) => ({ ...letter, language }));
}

function letterOf(mail: ThreadMail, earlier: ThreadMail[], known: Set<string>, documents: Document[]): Letter {
  const [isFirst, isForward] = [earlier.length === 0, hasForwardPrefix(mail.subject)];
  const { own, quotes } = splitQuotes(mail.body ?? '', { topic: topicOf(mail.subject), isForward });
  const enclosed: Letter['enclosed'] = [];
  let room = MAX_TEXT.characters;

  for (const [index, { lines, author = '', dateLine = '', kind }] of quotes.entries()) {
    const forwarded =
      isForward || kind === 'forward' || (kind === 'headers' && isFirst && !hasReplyPrefix(mail.subject));
    // What either side wrote before is no news, even if the thread does not hold it, unless the writer sends it on.
    const sides = [mail.to, forwarded && isFirst && index === 0 ? [] : mail.from].flat();
    const isEarlierMail = sides.some((side) => typeof side === 'string' && side && author.toLowerCase().includes(side));
    const additions = additionsTo(lines, known);
    if (additions) own.push(...additions);
    else if (!isEarlierMail && (forwarded || isFirst)) {
      room = enclosed.length < MAX_TEXT.enclosed ? room - lines.join('\n').length : -1;
      if (room >= 0) enclosed.push({ text: unwrap(lines.join('\n')), dateLine, isForward: forwarded });
    }
  }

  const [subject, whole] = [subjectOf(mail), own.join('\n')];
  const text = unwrap(whole.slice(0, MAX_TEXT.characters));
  // Below headers that were not made out, "yesterday" may be anybody's.
  const hidesForward = isForward && quotes.length === 0 && STAMP.test(text);
  const isOwnCut = whole.length > MAX_TEXT.characters || (mail.isCut && quotes.length === 0);
  return {
    subject: earlier.some((other) => subjectOf(other) === subject) ? '' : subject,
    own: text,
    enclosed,
    documents: documents.filter((file) => isReadable(file) && file.path.startsWith(`${mail.path}/`)),
    hasForwardedSubject: isForward && quotes.length > 0,
    attachmentNames: (mail.attachments ?? []).map(({ name }) => name),
    day: hidesForward ? undefined : /^\d{4}-\d\d-\d\d/.exec(mail.date ?? '')?.[0],
    followsOurs: earlier.at(-1)?.direction === 'Outbound',
    unread: isOwnCut ? 'own' : room < 0 || mail.isCut ? 'quoted' : undefined,
  };
}

/** Pages take a workbook for a list to import if values are missing, so one of a single row must not supply them. */
const isReadable = ({ isCut, isForm, text }: Document): boolean => !isCut && !(isForm && isSheet(text));

const subjectOf = ({ subject = '' }: ThreadMail): string => withoutPrefixes(subject.slice(0, 500).normalize('NFC'));

const unwrap = (text: string): string =>
  withoutBoilerplate(text)
    .replace(WRAPPED_LINE, ' ')
    .replace(/\n{3,}/g, '\n\n')
    .trim();

/** A text without its greeting, and without its sign-off and all below that but a postscript. */
export function withoutCourtesies(text: string): string {
  const isShort = (line: string): boolean => line.split(/\s+/).length <= 5 && !/[\d?]/.test(line);
  const [first = '', ...rest] = text.split('\n');
  // A short message can share its line with the greeting, as in "Hi, the lift is stuck".
  const saysMore = (rest.length === 0 && first.split(' ').length > 3) || /,(?:\s+\S+){3}/.test(first);
  const lines = GREETING.test(flatten(first)) && isShort(first) && !saysMore ? rest : [first, ...rest];
  const isEnd = (line: string): boolean => line === '--' || (isShort(line) && SIGN_OFF.test(flatten(line)));
  let length = 0;
  const end = lines.findIndex((line, index) => (length += lines[index - 1]?.length ?? 0) > 15 && isEnd(line));
  const postscript = lines.filter((line, index) => index > end && /^p\.? ?s\b/i.test(line));
  return (end < 0 ? lines : [...lines.slice(0, end), ...postscript]).join('\n').trim();
}

/** The writer's own words, and then each message that they forward. */
export function ownAndForwarded({ own = '', enclosed = [] }: Partial<Letter> = {}): string[] {
  return [own, ...enclosed.filter(({ isForward }) => isForward).map(({ text }) => text)];
}

/** Its subject and those texts, without greetings and signatures. */
export function substanceOf(letter?: Letter): string {
  return [letter?.subject ?? '', ...ownAndForwarded(letter).map((text) => withoutCourtesies(text))].join('\n');
}
