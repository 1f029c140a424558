import type { ClientSession, Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import { inSpan } from '../../common/tracing.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Alongside, MeshStore } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { idOf, parentOf, samePath } from '../../mesh/paths.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import type { MailRuns } from '../../runs/mail-runs.js';
import type { Whereabouts } from '../../runs/run-record.js';
import type { Run } from '../../runs/run-schema.js';
import { titleOf, type EmailContent } from '../email.js';
import { createKeyedQueue } from '../../common/keyed-queue.js';
import type { Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import { mandateOf } from '../mandate.js';
import type { Outbox } from '../outbound/outbox.js';
import type { Message } from '../parsing/message.js';
import { keyIn, type Records } from '../records.js';
import { takeoverOf } from '../takeover.js';
import { layOut } from './email-files.js';
import type { Place } from './placement.js';
import { runRequestFor, type Received } from './run-request.js';
import { withOriginalWriter } from './staff-forward.js';
import { placeArrival } from './threading.js';
import { triage, type Triage } from './triage.js';

export interface Unstorable {
  /** The same whenever this message is found again. */
  key: string;
  reason: string;
  whereabouts: Whereabouts;
  subject?: string;
  /** Lower-cased. */
  sender?: string;
}

export interface Intake {
  /** Stores a message and its run in one transaction, and starts the run. The same message gives the same run. */
  take(mailbox: Mailbox, message: Message, raw: Buffer): Promise<Run>;
  /** Makes a failed run for a message that stays on the server because it cannot be stored. */
  leaveOnServer(mailbox: Mailbox, failure: Unstorable): Promise<Run>;
}

interface Dependencies {
  store: MeshStore;
  db: Db;
  runs: MailRuns;
  records: Records;
  mailboxes: Mailboxes;
  outbox: Outbox;
  place: Place;
}

/** Another process has stored this message, or another of its sender's, since its thread was looked for. Or its wait has ended. */
class RivalWasFirst extends Error {}

export function createIntake({ store, db, runs, records, mailboxes, outbox, place }: Dependencies): Intake {
  const [inOrder, bySender] = [createKeyedQueue(), createKeyedQueue()];

  async function take(mailbox: Mailbox, message: Message, raw: Buffer): Promise<Run> {
    const id = keyIn(mailbox.key, message.fingerprint);
    // One mailbox's mail is looked at in the order in which it came, and so joins its sender's queue in that order.
    const found = await inOrder(mailbox.key, async () =>
      withOriginalWriter(
        store,
        mailbox,
        message,
        triage(message, mailbox.content, await mailboxes.ownAddresses(mailbox)),
      ),
    );
    const sender = found.writer.address ?? nobody(id);
    return bySender(sender, async () => {
      const incoming = { id, mailbox: mailbox.key, mailboxPath: mailbox.path, sender, message, writer: found.writer };
      for (;;) {
        const arrival = await placeArrival(records, incoming);
        if (!arrival) return runs.get(SYSTEM, id);
        const takeover = await takeoverOf({ store, runs, records }, mailbox, arrival);
        const received = { mailbox, arrival, sender, message, found, takeover };
        try {
          const { claim, ...request } = await runRequestFor({ records, outbox, place }, received);
          return await runs.startMail(request, {
            isSendersFirst: arrival.turn === 1 && !request.cause,
            store: (insertRun) =>
              commit(received, raw, async (session) => {
                if (claim && !(await claim(session))) throw new RivalWasFirst();
                await takeover?.useUp?.(session);
                await insertRun(session);
              }),
          });
        } catch (error) {
          if (!(error instanceof RivalWasFirst)) throw error;
        }
      }
    });
  }

  async function commit(
    received: Received,
    raw: Buffer,
    insertRun: (transaction: ClientSession) => Promise<void>,
  ): Promise<void> {
    const { arrival, message, found } = received;
    const storeRecords = async (session: ClientSession): Promise<void> => {
      if (!(await unlessDuplicate(records.arrivals.insertOne(arrival, { session })))) throw new RivalWasFirst();
      await insertRun(session);
    };
    const alongside: Alongside = async (changes, session) => {
      if (changes.some(({ path }) => samePath(path, arrival.email))) await storeRecords(session);
    };
    const { content, files } = layOut(arrival.email, message, raw);
    // The thread is offered with every mail, since it may have been deleted, or have begun in another space.
    const nodes = [threadNode(received), emailNode(received, { ...content, ...originOf(found) })];
    const results = await store
      .as(SYSTEM, { alongside })
      .createMany(nodes, { files: files.map((file) => ({ ...file, path: arrival.email })) });
    for (const result of results) if (result instanceof MeshflowError && result.code !== 'already_exists') throw result;
    // The Email came with an import, or a rival has just stored it.
    if (results.at(-1) instanceof MeshflowError) {
      await db.client.withSession((session) => session.withTransaction(storeRecords));
    }
  }

  function leaveOnServer(mailbox: Mailbox, { key, reason, whereabouts, subject, sender }: Unstorable): Promise<Run> {
    const id = keyIn(mailbox.key, 'set aside', key);
    return runs.startMail({
      ...mandateOf(mailbox, sender || nobody(id)),
      id,
      title: titleOf(subject),
      whereabouts,
      outcome: { status: 'failed', summary: reason },
    });
  }

  return {
    take: (mailbox, message, raw) =>
      inSpan('intake', { attributes: { 'meshflow.mailbox': mailbox.path } }, () => take(mailbox, message, raw)),
    leaveOnServer,
  };
}

/** Stands in for a missing sender, and owns nothing but this one mail. */
export const nobody = (id: string): string => `${id}@no-sender.invalid`;

type Origin = Pick<EmailContent, 'from' | 'fromName' | 'via' | 'automated' | 'takesReplies'>;

export function originOf({ writer, machineAnswer, bulk, takesReplies, forwardedBy }: Triage): Origin {
  const automated = Boolean(machineAnswer ?? bulk);
  return {
    from: writer.address,
    fromName: writer.name,
    via: forwardedBy ?? writer.relays.find(({ address }) => address !== writer.address)?.address,
    automated,
    takesReplies: takesReplies === automated ? takesReplies : undefined,
  };
}

export function threadNode({
  arrival: { thread },
  mailbox: { path: mailbox },
  sender,
  message,
  takeover,
}: Received): NodeInput {
  return {
    id: idOf(thread),
    namespace: parentOf(thread),
    name: titleOf(message.subject),
    nodeType: 'Thread',
    content: { correspondent: sender, mailbox, status: 'Idle', messages: [], takenOverBy: takeover?.by },
  };
}

export function emailNode(
  { arrival, mailbox: { path: mailbox }, sender, message }: Received,
  read: Pick<EmailContent, 'body' | 'attachments' | 'parts'> & Origin,
): NodeInput<EmailContent> {
  return {
    id: arrival._id,
    namespace: parentOf(arrival.email),
    name: titleOf(message.subject),
    nodeType: 'Email',
    content: {
      direction: 'Inbound',
      mailbox,
      correspondent: sender,
      to: message.to.join(', ') || undefined,
      subject: message.subject,
      date: message.date ?? arrival.receivedAt.toISOString(),
      internetMessageId: message.messageId,
      references: message.references.length > 0 ? message.references : undefined,
      threadPath: arrival.thread,
      ...read,
    },
  };
}
