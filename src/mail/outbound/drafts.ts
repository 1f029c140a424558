import { domainToASCII } from 'node:url';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { replySubject } from '../../common/subject.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { idOf, joinPath, parentOf, partitionOf } from '../../mesh/paths.js';
import { unlessDuplicate } from '../../mesh/storage/duplicate-key.js';
import { takesReplies, threadNamespace, type EmailContent } from '../email.js';
import { limitsOf, type Mailbox, type ReplyMode } from '../mailbox.js';
import { withoutTag, type Mailboxes } from '../mailboxes.js';
import { getEmail, type EmailNode } from '../read-thread.js';
import { OWN_ID_MARK } from '../parsing/automated.js';
import { keyIn, senderKeyOf, type Dispatch, type Records } from '../records.js';

export const MAX_REPLY_LENGTH = 100_000;
const DAY_MS = 24 * 60 * 60 * 1000;

export interface ReplyRequest {
  /** The path of the inbound Email. Its sender is the only possible recipient. */
  email: string;
  body: string;
  /** The same on every attempt to store this reply. */
  key: string;
  /** The run that writes it, under the caps, or a person, free of them. */
  author: { runId: string; pass: number } | { userId: string };
  /** Whatever the mailbox does with other replies. */
  staysDraft?: boolean;
}

export interface StoredReply {
  path: string;
  delivery: ReplyMode;
}

interface Occasion {
  mailbox: Mailbox;
  email: EmailNode;
  delivery: ReplyMode;
}

interface Cap {
  key: string;
  limit: number;
  what: string;
}

interface Dependencies {
  store: MeshStore;
  records: Records;
  mailboxes: Mailboxes;
}

export type StoreReply = (request: ReplyRequest) => Promise<StoredReply>;

export function createDrafts({ store, records: { arrivals, dispatches }, mailboxes }: Dependencies): StoreReply {
  const system = store.as(SYSTEM);

  async function capsFor(mailbox: Mailbox, email: EmailNode): Promise<Cap[]> {
    const { perThreadPerDay, perSenderPerDay } = limitsOf(mailbox);
    const { threadPath, correspondent } = email.content;
    // Spelled with the space of the key, which no move changes.
    const thread = joinPath(threadNamespace(partitionOf(mailbox.key)), idOf(threadPath));
    const echoKeys = (await arrivals.findOne({ _id: email.id }))?.echoKeys;
    return [
      { key: keyIn(mailbox.key, thread), limit: perThreadPerDay, what: 'This thread has' },
      { key: keyIn(mailbox.key, withoutTag(correspondent)), limit: perSenderPerDay, what: 'This sender has' },
      ...(echoKeys ?? []).map((key) => ({
        key,
        limit: perThreadPerDay,
        what: 'This looks like a mail loop, which has',
      })),
    ];
  }

  async function checkCaps(id: string, caps: Cap[]): Promise<void> {
    const recent = await dispatches
      .find({
        _id: { $ne: id },
        capKeys: { $in: caps.map(({ key }) => key) },
        createdAt: { $gt: new Date(Date.now() - DAY_MS) },
      })
      .project<Pick<Dispatch, 'capKeys'>>({ capKeys: 1 })
      .toArray();
    const reached = caps.find(
      ({ key, limit }) => recent.filter(({ capKeys }) => capKeys.includes(key)).length >= limit,
    );
    if (reached) throw refusal(`${reached.what} had ${reached.limit} replies within a day, which is the limit.`);
  }

  /** False if the dispatch's slot is taken by another reply. */
  async function insert(dispatch: Dispatch): Promise<boolean> {
    if (await unlessDuplicate(dispatches.insertOne(dispatch))) return true;
    return (await dispatches.countDocuments({ _id: dispatch._id })) > 0;
  }

  async function admit(dispatch: Dispatch, pass: number, { mailbox, email, delivery }: Occasion): Promise<void> {
    if (!takesReplies(email.content)) throw refusal('This sender takes no replies.');
    // A loop needs mail that goes out by itself.
    const caps = delivery === 'send' ? await capsFor(mailbox, email) : [];
    if (caps.length > 0) await checkCaps(dispatch._id, caps);
    const counted = { ...dispatch, capKeys: caps.map(({ key }) => key) };
    const { perRun } = limitsOf(mailbox);
    for (let slot = 1; slot <= perRun; slot += 1) {
      if (await insert({ ...counted, slot: `${dispatch.runId}/${pass}/${slot}` })) return;
    }
    throw new MeshflowError('forbidden', `This message has been answered already, and the limit is ${perRun} per run.`);
  }

  return async ({ email: emailPath, body, key, author, staysDraft }) => {
    const email = await getEmail(system, emailPath);
    if (email.content.direction !== 'Inbound' || !email.content.from) throw refusal('There is no sender to answer.');
    const mailbox = await mailboxes.of(email);
    const runId = 'runId' in author ? author.runId : undefined;
    const id = stableId(email.id, key);
    const node = replyNode(id, { mailbox, email, body: checkedBody(body), isAutomatic: runId !== undefined });
    const dispatch: Dispatch = {
      _id: id,
      path: joinPath(node.namespace, id),
      mailbox: mailbox.key,
      thread: email.content.threadPath,
      senderKey: senderKeyOf(email.content.from),
      messageKey: keyIn(mailbox.key, node.content.internetMessageId),
      capKeys: [],
      runId,
      status: 'Draft',
      createdAt: new Date(),
    };
    const delivery = staysDraft ? 'draft' : (mailbox.content.replies ?? 'draft');
    await ('pass' in author ? admit(dispatch, author.pass, { mailbox, email, delivery }) : insert(dispatch));
    await system.create(node).catch((error: unknown) => {
      if (!hasCode(error, 'already_exists')) throw error;
    });
    return { path: dispatch.path, delivery };
  };
}

const refusal = (why: string): MeshflowError => new MeshflowError('forbidden', `${why} Hand it over to a person.`);

export function checkedBody(body: string): string {
  if (body.length > MAX_REPLY_LENGTH) {
    throw new MeshflowError('too_large', `A reply may have ${MAX_REPLY_LENGTH} characters. Shorten it.`);
  }
  const text = body.replaceAll('\0', '').trim();
  if (!text) throw new MeshflowError('invalid_input', 'The body of the reply is empty. Write its text.');
  return text;
}

function replyNode(
  id: string,
  { mailbox, email, body, isAutomatic }: { mailbox: Mailbox; email: EmailNode; body: string; isAutomatic: boolean },
): NodeInput<EmailContent> & { content: { internetMessageId: string } } {
  const { from, subject, threadPath, correspondent, references = [], internetMessageId } = email.content;
  const { address } = mailbox.content;
  const domain = domainToASCII(address.slice(address.lastIndexOf('@') + 1)) || 'meshflow.invalid';
  return {
    id,
    namespace: parentOf(email.path),
    name: replySubject(subject),
    nodeType: 'Email',
    content: {
      direction: 'Outbound',
      mailbox: mailbox.path,
      correspondent,
      from: address,
      to: from,
      subject: replySubject(subject),
      body,
      date: new Date().toISOString(),
      internetMessageId: `<${id}${isAutomatic ? OWN_ID_MARK : ''}@${domain}>`,
      references: internetMessageId ? [...references, internetMessageId] : references,
      attachments: [],
      automated: isAutomatic,
      threadPath,
      replyTo: email.path,
      status: 'Draft',
    },
  };
}
