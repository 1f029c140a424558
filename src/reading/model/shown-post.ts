// A post as a model sees it. It goes as JSON, whose strings no text can close.
import type { JsonObject } from '../../common/json.js';
import { filesOf } from '../post.js';
import type { Post } from '../reading.js';
import { dayOf, type Writing, type Writings } from '../writings.js';

const MAX_FILE_NAMES = 20;
const OUR_CHARACTERS = 1500;

/** How many earlier mails are shown, how many characters of each of their texts, and how many of a document. */
export type Extent = { earlierMails: number; earlier: number; document: number };

export function shownPost({ thread, documents }: Post, { all }: Writings, extent: Extent): JsonObject {
  const first = Math.max(0, thread.length - 1 - extent.earlierMails);
  const mails = thread.slice(first).map((mail, offset) => {
    if (mail.direction === 'Outbound') return { ourReply: mail.body?.slice(0, OUR_CHARACTERS) };
    const index = first + offset;
    const textOf = ({ text }: Writing): string => (index < thread.length - 1 ? text.slice(0, extent.earlier) : text);
    const ofKind = (kind: Writing['kind']): Writing[] => all.filter((one) => one.mail === index && one.kind === kind);
    const files = filesOf(mail).slice(0, MAX_FILE_NAMES);
    return {
      from: mail.from,
      written: withWeekday(dayOf(mail)),
      subject: ofKind('subject')[0]?.text,
      text: ofKind('own').map(textOf).join(''),
      quoted: unlessEmpty(ofKind('quoted').map((one) => ({ written: withWeekday(one.day), text: textOf(one) }))),
      files: unlessEmpty(files.map(({ name }) => name.slice(0, 200))),
    };
  });
  const shown = documents.map(({ name, text, isCut }) => ({
    name: name.slice(0, 200),
    text: text.slice(0, extent.document),
    isCut: isCut || text.length > extent.document || undefined,
  }));
  return { earlier: unlessEmpty(mails.slice(0, -1)), message: mails.at(-1), documents: unlessEmpty(shown) };
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Models count weekdays badly. */
const withWeekday = (day?: string): string | undefined => day && `${new Date(day).toUTCString().slice(0, 3)} ${day}`;
