import { domainToASCII } from 'node:url';
import type { ClientSession } from 'mongodb';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { replySubject } from '../../common/subject.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { idOf, joinPath, parentOf, samePath } from '../../mesh/paths.js';
import { isDuplicateKey, unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import { takesReplies, type EmailContent } from '../email.js';
import type { Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import { getEmail, type EmailNode } from '../read-thread.js';
import { OWN_ID_MARK } from '../parsing/automated.js';
import { keyIn, senderKeyOf, type Dispatch, type Records } from '../records.js';
import { checkCaps, refusal } from './caps.js';
import { checkedBody, queued } from './outbox.js';

export interface ReplyRequest {
  /** The path of the inbound Email. Its sender is the only possible recipient. */
  email: string;
  body: string;
  /** The same on every attempt to store this reply. */
  key: string;
  author: { runId: string } | { userId: string };
  /** It starts as `Sending`, not as a `Draft`, and a run's reply is then held to the daily caps. */
  isReleased: boolean;
  /** Stores more in the same transaction. It may be called again, and is not called for a reply that is stored already. */
  alongside?: (path: string, transaction: ClientSession) => Promise<void>;
}

interface Dependencies {
  store: MeshStore;
  records: Records;
  mailboxes: Mailboxes;
}

/** Gives the reply's path. */
export type StoreReply = (request: ReplyRequest) => Promise<string>;

export function createStoreReply({ store, records, mailboxes }: Dependencies): StoreReply {
  const { arrivals, dispatches } = records;

  async function occasionOf(path: string): Promise<{ email: EmailNode; mailbox: Mailbox; echoKeys: string[] }> {
    const arrival = await arrivals.findOne({ _id: idOf(path).toLowerCase() });
    const isOwn = arrival?.email !== undefined && samePath(arrival.email, path);
    // Asked for together, they are one read.
    const [email, known] = await Promise.all([
      getEmail(store.as(SYSTEM), path),
      isOwn ? mailboxes.byKey(arrival.mailbox) : undefined,
    ]);
    if (email.content.direction !== 'Inbound') throw noSender();
    return { email, mailbox: known ?? (await mailboxes.of(email)), echoKeys: arrival?.echoKeys ?? [] };
  }

  async function commit(
    node: NodeInput<EmailContent>,
    dispatch: Dispatch,
    more: ReplyRequest['alongside'],
  ): Promise<void> {
    const alongside = async (_: unknown, session: ClientSession): Promise<void> => {
      if (!(await unlessDuplicate(dispatches.insertOne(dispatch, { session })))) throw new StoredAlready();
      await more?.(dispatch.path, session).catch((cause: unknown) => {
        // The mesh would take the one for a rival's write, and the other would pass for the mesh's own.
        throw isDuplicateKey(cause) || hasCode(cause, 'already_exists') ? new CallersError('', { cause }) : cause;
      });
    };
    try {
      await store.as(SYSTEM, { alongside }).create(node);
    } catch (error) {
      if (error instanceof CallersError) throw error.cause;
      if (!(error instanceof StoredAlready || hasCode(error, 'already_exists'))) throw error;
    }
  }

  return async ({ email: emailPath, body, key, author, isReleased, alongside }) => {
    const { email, mailbox, echoKeys } = await occasionOf(emailPath);
    if (!email.content.from) throw noSender();
    const runId = 'runId' in author ? author.runId : undefined;
    if (runId && !takesReplies(email.content)) throw refusal('This sender takes no replies.');
    const id = stableId(email.id, key);
    const text = checkedBody(body);
    // A loop needs mail that goes out by itself.
    const capKeys = runId && isReleased ? await checkCaps(records, mailbox, { ...email.content, id }, echoKeys) : [];
    const node = replyNode(id, mailbox, email, {
      body: text,
      automated: runId !== undefined,
      status: isReleased ? 'Sending' : 'Draft',
      ...(isReleased && 'userId' in author && { sentBy: author.userId }),
    });
    const dispatch: Dispatch = {
      _id: id,
      path: joinPath(node.namespace, id),
      mailbox: mailbox.key,
      thread: email.content.threadPath,
      senderKey: senderKeyOf(email.content.from),
      messageKey: keyIn(mailbox.key, node.content.internetMessageId),
      capKeys,
      runId,
      createdAt: new Date(),
      ...(isReleased && queued(text)),
    };
    await commit(node, dispatch, alongside);
    return dispatch.path;
  };
}

class StoredAlready extends Error {}
class CallersError extends Error {}

const noSender = (): MeshflowError => refusal('There is no sender to answer.');

function replyNode(
  id: string,
  mailbox: Mailbox,
  email: EmailNode,
  own: Pick<EmailContent, 'body' | 'automated' | 'status' | 'sentBy'>,
): NodeInput<EmailContent> & { content: { internetMessageId: string } } {
  const { from, subject, threadPath, correspondent, references = [], internetMessageId } = email.content;
  const { address } = mailbox.content;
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
      date: new Date().toISOString(),
      internetMessageId: messageIdOf(id, mailbox, own.automated),
      references: internetMessageId ? [...references, internetMessageId] : references,
      attachments: [],
      threadPath,
      replyTo: email.path,
      ...own,
    },
  };
}

export function messageIdOf(id: string, { content: { address } }: Mailbox, isAutomated: boolean): string {
  const domain = domainToASCII(address.slice(address.lastIndexOf('@') + 1)) || 'meshflow.invalid';
  return `<${id}${isAutomated ? OWN_ID_MARK : ''}@${domain}>`;
}
