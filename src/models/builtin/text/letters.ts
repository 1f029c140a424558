import { hasForwardPrefix, withoutPrefixes } from '../../../common/subject.js';
import type { ThreadMail } from '../../model.js';
import { anyWord, flatten, languageOf, type Language } from './language.js';
import { additionsTo, authorLine, dateLine, isForward, splitQuotes, type Quote } from './quotes.js';

/** Only so much of a body is read, and only so many of a thread's messages. */
const MAX_BODY_LENGTH = 20_000;
const MAX_MESSAGES = 30;

const WRAPPED_LINE = /\n(?<=[^\n:]{55}[^\n.:!?]\n)(?![\s*•-]|[^\n:]{1,30}:\s)/g;
const GREETING =
  /^\s*(?:dear|hello|hi|hey|good \w+|sehr geehrte|guten|hallo|liebe|bonjour|bonsoir|madame|monsieur|hola|buen[oa]s|estimad[oa])s?r?\b/;
const SIGN_OFF = anyWord(`
  regards|yours \\w+|sincerely|cheers|best|thanks|thank you|sent from my|get outlook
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
  attachmentNames: string[];
  /** The day on the sender's own calendar. */
  day?: string;
  language?: Language;
  /** We wrote last before it. */
  followsOurs: boolean;
}

export function lettersOf(wholeThread: ThreadMail[]): Letter[] {
  const thread = wholeThread
    .slice(-MAX_MESSAGES)
    .map((mail) => ({ ...mail, body: (mail.body ?? '').slice(0, MAX_BODY_LENGTH).normalize('NFC') }));
  const letters = thread.flatMap((mail, index) =>
    mail.direction === 'Inbound' ? [letterOf(mail, thread.slice(0, index))] : [],
  );
  const usualLanguage = letters.find((letter) => letter.language)?.language;
  return letters.map((letter) => ({ ...letter, language: letter.language ?? usualLanguage }));
}

function letterOf(mail: ThreadMail, earlier: ThreadMail[]): Letter {
  const { own, quotes } = splitQuotes(mail.body ?? '');
  const earlierBodies = earlier.map(({ body = '' }) => body);
  const correspondents =
    JSON.stringify([mail.to, mail.from])
      .toLowerCase()
      .match(/[\w.+-]+@[\w.-]+/g) ?? [];
  // What either side wrote before is no news, even if the thread does not hold it.
  const isEarlierMail = (quote: Quote): boolean =>
    correspondents.some((address) => authorLine(quote).includes(address));
  const enclosed: Letter['enclosed'] = [];

  for (const quote of quotes) {
    const additions = additionsTo(quote, earlierBodies);
    const forwarded = isForward(quote) || hasForwardPrefix(mail.subject);
    if (additions) own.push(...additions);
    else if (!isEarlierMail(quote) && (forwarded || earlier.length === 0))
      enclosed.push({ text: unwrap(quote.lines), dateLine: dateLine(quote), isForward: forwarded });
  }

  const subject = subjectOf(mail);
  const text = unwrap(own);
  return {
    subject: earlier.some((other) => subjectOf(other) === subject) ? '' : subject,
    own: text,
    enclosed,
    attachmentNames: (mail.attachments ?? []).map(({ name }) => name),
    day: /^\d{4}-\d\d-\d\d/.exec(mail.date ?? '')?.[0],
    language: languageOf(`${subject} ${text}`),
    followsOurs: earlier.at(-1)?.direction === 'Outbound',
  };
}

function subjectOf({ subject = '' }: ThreadMail): string {
  return withoutPrefixes(subject.slice(0, 500).normalize('NFC'));
}

function unwrap(lines: string[]): string {
  const text = lines.map((line) => line.trim()).join('\n');
  return text
    .replace(WRAPPED_LINE, ' ')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** A text without its greeting, and without its sign-off and all below that. */
export function withoutCourtesies(text: string): string {
  const isShort = (line: string): boolean => line.split(/\s+/).length <= 5 && !/[\d?]/.test(line);
  const [first = '', ...rest] = text.split('\n');
  // A short message can share its line with the greeting, as in "Hi, the lift is stuck".
  const saysMore = (rest.length === 0 && first.split(' ').length > 3) || /,(?:\s+\S+){3}/.test(first);
  const lines = GREETING.test(flatten(first)) && isShort(first) && !saysMore ? rest : [first, ...rest];
  const end = lines.findIndex(
    (line, index) =>
      (line === '--' || (isShort(line) && SIGN_OFF.test(flatten(line)))) && lines.slice(0, index).join('').length > 15,
  );
  return (end < 0 ? lines : lines.slice(0, end)).join('\n').trim();
}
