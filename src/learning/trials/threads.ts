// Tells the team's answers from inbound mail, and puts both in threads as intake would have.
import { inSlices } from '../../common/paced.js';
import { hasPrefix, topicOf } from '../../common/subject.js';
import { SUBJECT_MATCH_MS } from '../../mail/inbound/threading.js';
import { isDated, type HeldMail, type Place } from './records.js';

/** More mails than this with one Message-ID come from a faulty program, and nobody's answer means one of them. */
const MAX_NAMESAKES = 10;

export type Headers = Pick<
  HeldMail,
  | '_id'
  | 'side'
  | 'isByMachine'
  | 'isToMailbox'
  | 'sender'
  | 'from'
  | 'recipients'
  | 'messageId'
  | 'references'
  | 'subject'
  | 'date'
>;

/** The mail is given oldest first. The newest `limit` inbound ones get a turn. Own mail that answers nobody gets no place. */
export async function placesOf(
  all: Headers[],
  limit: number,
): Promise<{ places: Map<string, Place>; inbound: number }> {
  const byId = new Map<string, Headers[]>();
  for (const mail of all) {
    const namesakes = mail.messageId ? (byId.get(mail.messageId) ?? []) : undefined;
    if (namesakes && namesakes.length < MAX_NAMESAKES) byId.set(mail.messageId ?? '', [...namesakes, mail]);
  }
  const referredBy = (mail: Headers): Headers[] =>
    mail.references.flatMap((id) => byId.get(id) ?? []).filter((other) => other !== mail);
  const isFor = ({ recipients }: Headers, { sender, from }: Headers): boolean =>
    recipients.some((recipient) => recipient === sender || recipient === from);

  // A forward refers to a mail too, and answers nobody.
  const answered = new Map<Headers, Headers>();
  const inbound: Headers[] = [];
  await inSlices(all, (mail) => {
    const others = mail.side === 'outside' ? [] : referredBy(mail);
    const isRequester = others[0]?.side === 'colleague' && others[0].sender === mail.sender;
    const asked = others.findLast(
      (other) => other.side !== 'own' && !answered.has(other) && other.sender !== mail.sender && isFor(mail, other),
    );
    if (asked && !isRequester) answered.set(mail, asked);
    else if (mail.side === 'outside') inbound.push(mail);
    else if (mail.side === 'colleague' && (mail.isToMailbox || mail.references.length === 0 || isRequester))
      inbound.push(mail);
  });

  const places = new Map<string, Place>();
  const threads = new Map<string, { thread: string; date: Date }>();
  const firstTried = Math.max(0, inbound.length - limit);
  await inSlices(inbound.entries(), ([position, mail]) => {
    const { _id, sender = _id, messageId, references, subject, date } = mail;
    const keyOf = (name: string): string => `${sender} ${name}`;
    const topic = keyOf(`topic ${topicOf(subject)}`);
    const byTopic = hasPrefix(subject) ? threads.get(topic) : undefined;
    const known =
      references.map((id) => threads.get(keyOf(id))).findLast(Boolean) ??
      (byTopic && date.getTime() - byTopic.date.getTime() < SUBJECT_MATCH_MS ? byTopic : undefined);
    const thread = known?.thread ?? _id;
    for (const key of [topic, ...[messageId ?? [], references].flat().map(keyOf)]) threads.set(key, { thread, date });

    const firstId = references.find((id) => byId.has(id));
    const openers = (byId.get(firstId ?? '') ?? []).filter((other) => other.side !== 'own' && !answered.has(other));
    const isFromOutsider = (openers.length > 0 && openers.every((other) => other.sender !== sender)) || undefined;
    places.set(_id, { thread, index: position < firstTried ? undefined : position - firstTried, isFromOutsider });
  });

  for (const [answer, asked] of answered) {
    const thread = places.get(asked._id)?.thread;
    const seconds = (answer.date.getTime() - asked.date.getTime()) / 1000;
    const afterSeconds = isDated(answer) && isDated(asked) && seconds >= 0 ? seconds : undefined;
    if (thread && !answer.isByMachine) places.set(answer._id, { thread, answers: asked._id, afterSeconds });
  }
  return { places, inbound: inbound.length };
}
