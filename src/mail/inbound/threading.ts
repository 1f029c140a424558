import { DAY_MS } from '../../common/durations.js';
import { hasPrefix, topicOf } from '../../common/subject.js';
import { idOf, joinPath, partitionOf } from '../../mesh/paths.js';
import { emailNamespace, threadNamespace } from '../email.js';
import type { Message } from '../parsing/message.js';
import { isByForm, type Writer } from '../parsing/writer.js';
import { keyIn, senderKeyOf, type Arrival, type Records } from '../records.js';

export const SUBJECT_MATCH_MS = 30 * DAY_MS;
const MAX_ANSWERED = 200;
const TICKET_TAG = /[[(]\s?(#|ticket|case|request|vorgang|anfrage|dossier|demande|caso|solicitud)\D{0,12}\d{3}/i;

export interface Incoming {
  id: string;
  /** The mailbox's key. */
  mailbox: string;
  mailboxPath: string;
  sender: string;
  message: Message;
  writer: Writer;
}

/** The record that a new message gets, with its thread. Undefined for one that has arrived before. */
export async function placeArrival(records: Records, incoming: Incoming): Promise<Arrival | undefined> {
  const { id, mailbox, sender, message } = incoming;
  const senderKey = senderKeyOf(sender);
  // Behind a relay that names nobody, one subject is many people's.
  const topic = incoming.writer.isUnknown ? '' : topicOf(message.subject);
  const keys = {
    messageKey: message.messageId && keyIn(mailbox, sender, message.messageId),
    referenceKeys: message.references.map((reference) => keyIn(mailbox, sender, reference)),
    topicKey: topic ? keyIn(mailbox, sender, topic) : undefined,
  };
  // Read before the thread is looked for: any mail that the search misses has then taken this turn.
  const found = await itselfAndLatest(records, id, senderKey);
  if (found.some(({ _id }) => _id === id)) return undefined;
  const [last] = found;
  const answered = await answeredMail(records, incoming);
  const [first] = answered;
  const ownReplyThread = answered.findLast((mail) => mail.isReply && mail.senderKey === senderKey)?.thread;
  const known = ownReplyThread ?? (last ? await findThread(records, keys, message) : undefined);
  const space = partitionOf(incoming.mailboxPath);
  // A thread from before a move to another space goes on here, under its id.
  const thread = joinPath(threadNamespace(space), known ? idOf(known) : id);
  return {
    _id: id,
    mailbox,
    senderKey,
    turn: (last?.turn ?? 0) + 1,
    ...keys,
    anyoneKey: message.messageId && keyIn(mailbox, message.messageId),
    // An answer to a form's writer never comes back through the form.
    echoKeys: known || isByForm(incoming.writer) ? [] : strayKeys(incoming),
    email: joinPath(emailNamespace(space), id),
    thread,
    relatedThread: first?.senderKey === senderKey ? undefined : first?.thread,
    receivedAt: new Date(),
  };
}

function itselfAndLatest(
  { arrivals }: Records,
  id: string,
  senderKey: string,
): Promise<Pick<Arrival, '_id' | 'turn'>[]> {
  return arrivals
    .aggregate<Pick<Arrival, '_id' | 'turn'>>([
      { $match: { senderKey } },
      { $sort: { turn: -1 } },
      { $limit: 1 },
      { $unionWith: { coll: arrivals.collectionName, pipeline: [{ $match: { _id: id } }] } },
      { $project: { turn: 1 } },
    ])
    .toArray();
}

type Answered = Pick<Arrival, 'senderKey' | 'thread'> & { isReply: boolean };

/** What we know of the mail that a message refers to, oldest first. Of two with one Message-ID, the sender's own counts. */
async function answeredMail(
  { arrivals, dispatches }: Records,
  { mailbox, sender, message }: Incoming,
): Promise<Answered[]> {
  if (message.references.length === 0) return [];
  const keys = message.references.map((reference) => keyIn(mailbox, reference));
  const [received, replies] = await Promise.all([
    arrivals.find({ anyoneKey: { $in: keys } }, { limit: MAX_ANSWERED }).toArray(),
    dispatches.find({ messageKey: { $in: keys } }).toArray(),
  ]);
  const ownKey = senderKeyOf(sender);
  return keys.flatMap((key): Answered[] => {
    const reply = replies.find(({ messageKey }) => messageKey === key);
    const namesakes = received.filter(({ anyoneKey }) => anyoneKey === key);
    const mail = reply ?? namesakes.find(({ senderKey }) => senderKey === ownKey) ?? namesakes[0];
    return mail ? [{ senderKey: mail.senderKey, thread: mail.thread, isReply: mail === reply }] : [];
  });
}

async function findThread(
  { arrivals }: Records,
  { messageKey, referenceKeys, topicKey }: Pick<Arrival, 'messageKey' | 'referenceKeys' | 'topicKey'>,
  message: Message,
): Promise<string | undefined> {
  const latest = async (filter: object): Promise<string | undefined> =>
    (await arrivals.findOne(filter, { sort: { turn: -1 }, projection: { thread: 1 } }))?.thread;

  const byParent = referenceKeys.length > 0 ? await latest({ messageKey: { $in: referenceKeys } }) : undefined;
  if (byParent) return byParent;
  // A follow-up can overtake the mail that it answers. A reused Message-ID, though, is not that mail.
  const byFollowUp = messageKey && (await latest({ referenceKeys: messageKey }));
  if (byFollowUp && !(await latest({ messageKey }))) return byFollowUp;
  const bySibling = referenceKeys.length > 0 ? await latest({ referenceKeys: { $in: referenceKeys } }) : undefined;
  if (bySibling || !topicKey || !hasPrefix(message.subject)) return bySibling;
  return latest({ topicKey, receivedAt: { $gt: new Date(Date.now() - SUBJECT_MATCH_MS) } });
}

/**
 * A robot that answers from a new address each time starts a new thread each time. What gives it away is mail that
 * looks like an answer, belongs to no thread, and differs from other such mail in little but numbers.
 */
function strayKeys({ mailbox, sender, message }: Incoming): string[] {
  const { subject = '', references, body } = message;
  if (!hasPrefix(subject) && references.length === 0 && !TICKET_TAG.test(subject)) return [];
  const topic = withoutNumbers(topicOf(subject.replace(/[[(][^[\]()]*[\])]/g, '').trim()));
  const domain = sender.slice(sender.lastIndexOf('@'));
  return [keyIn(mailbox, 'stray', topic, domain), keyIn(mailbox, 'stray', topic, withoutNumbers(body.slice(0, 200)))];
}

const withoutNumbers = (text: string): string => text.replace(/\S+/g, (word) => (/\d/.test(word) ? '0' : word));
