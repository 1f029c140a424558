import { buffer } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { idOf, parentOf } from '../../mesh/paths.js';
import type { Run } from '../../runs/run.js';
import type { Runs, Whereabouts } from '../../runs/runs.js';
import { RAW_FILE, titleOf, type EmailContent } from '../email.js';
import { createKeyedQueue } from '../keyed-queue.js';
import type { Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import { mandateOf } from '../mandate.js';
import { readMessage, type Message } from '../parsing/message.js';
import { receiverOf, writerOf } from '../parsing/writer.js';
import { keyIn, type Arrival, type Records } from '../records.js';
import type { Outbox } from '../outbound/outbox.js';
import { findBounce, markAsFailed } from './bounces.js';
import { isIncidental, layOut } from './email-files.js';
import { knownEnding } from './known-ending.js';
import { recordArrival, type Incoming } from './threading.js';
import { triage, type Triage } from './triage.js';

const STALLED_AFTER_MS = 10_000;
const SWEEP_BATCH = 100;
const DAY_MS = 24 * 60 * 60 * 1000;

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
  /** Stores a message and starts its run. Every step can be repeated, so after a crash it is simply called again. */
  take(mailbox: Mailbox, message: Message, raw: Buffer): Promise<Run>;
  /** Makes a failed run for a message that stays on the server because it cannot be stored. */
  leaveOnServer(mailbox: Mailbox, failure: Unstorable): Promise<Run>;
  /** Starts the runs of stored messages whose intake was interrupted. */
  resume(): Promise<void>;
}

interface Dependencies {
  store: MeshStore;
  runs: Runs;
  records: Records;
  mailboxes: Mailboxes;
  outbox: Outbox;
  logger: Logger;
}

export function createIntake({ store, runs, records, mailboxes, outbox, logger }: Dependencies): Intake {
  const system = store.as(SYSTEM);
  const bySender = createKeyedQueue();

  function take(mailbox: Mailbox, message: Message, raw: Buffer): Promise<Run> {
    const id = keyIn(mailbox.key, message.fingerprint);
    const sender = writerOf(message, receiverOf(mailbox.content)).address ?? nobody(id);
    return bySender(sender, async () => {
      const found = triage(message, mailbox.content, await mailboxes.ownAddresses(mailbox));
      const incoming = { id, mailbox: mailbox.key, mailboxPath: mailbox.path, sender, message, writer: found.writer };
      const arrival = (await records.arrivals.findOne({ _id: id })) ?? (await recordArrival(records, incoming));
      if (!arrival.pendingSince) return runs.get(SYSTEM, id);

      await storeEmail(arrival, incoming, { raw, triage: found });
      const isReport = found.machineAnswer === 'delivery report';
      const bounce = isReport ? await findBounce(records, mailbox.key, message) : undefined;
      if (bounce) await markAsFailed(outbox, bounce);
      // The purpose step sees no file, and what goes on with a conversation is no mass mail.
      const mayBeSetAside = idOf(arrival.thread) === id && message.parts.every(isIncidental) && !found.namesSomebody;
      const run = await runs.startMail({
        ...mandateOf(mailbox, sender),
        id,
        title: titleOf(message.subject),
        email: arrival.email,
        thread: arrival.thread,
        relatedThread: bounce?.reply.thread ?? arrival.relatedThread,
        doubt: found.doubt,
        bulk: mayBeSetAside ? found.bulk : undefined,
        outcome: knownEnding(message, { ...found, bounce, isFromOutsider: arrival.relatedThread !== undefined }),
      });
      await records.arrivals.updateOne({ _id: id }, { $unset: { pendingSince: true } }, { writeConcern: { w: 1 } });
      return run;
    });
  }

  async function storeEmail(
    arrival: Arrival,
    incoming: Incoming,
    { raw, triage: found }: { raw: Buffer; triage: Triage },
  ): Promise<void> {
    const { content, files } = layOut(arrival.email, incoming.message, raw);
    const email = emailNode(arrival, incoming, { ...content, ...originOf(found) });
    // The thread is offered with every mail, since the intake of its first one may have been interrupted.
    const results = await system.createMany([threadNode(arrival, incoming), email], {
      files: files.map((file) => ({ ...file, path: arrival.email })),
    });
    for (const result of results) if (result instanceof MeshflowError && result.code !== 'already_exists') throw result;
  }

  async function resume(): Promise<void> {
    const stalled = { pendingSince: { $lt: new Date(Date.now() - STALLED_AFTER_MS) } };
    for (const arrival of await records.arrivals.find(stalled, { limit: SWEEP_BATCH }).toArray()) {
      const claim = await records.arrivals.updateOne(
        { _id: arrival._id, ...stalled },
        { $set: { pendingSince: new Date() } },
      );
      if (claim.modifiedCount === 0) continue;
      await resumeOne(arrival).catch(async (error: unknown) => {
        if (!isRefusal(error)) throw error;
        logger.warn({ email: arrival.email, code: error.code }, 'The intake of a message cannot be finished');
        const tomorrow = { pendingSince: new Date(Date.now() + DAY_MS) };
        await records.arrivals.updateOne({ _id: arrival._id, pendingSince: { $exists: true } }, { $set: tomorrow });
      });
    }
  }

  async function resumeOne(arrival: Arrival): Promise<void> {
    const file = await system.file(arrival.email, RAW_FILE);
    // Then it was never acknowledged either, and comes again by its own route.
    if (!file) throw new MeshflowError('not_found', 'The raw message was not stored.');
    const raw = await buffer(file.open());
    await take(await mailboxes.byKey(arrival.mailbox), await readMessage(raw), raw);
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

  return { take, leaveOnServer, resume };
}

/** Stands in for a missing sender, and owns nothing but this one mail. */
const nobody = (id: string): string => `${id}@no-sender.invalid`;

type Origin = Pick<EmailContent, 'from' | 'fromName' | 'via' | 'automated' | 'takesReplies'>;

function originOf({ writer, machineAnswer, bulk, takesReplies }: Triage): Origin {
  const automated = Boolean(machineAnswer ?? bulk);
  return {
    from: writer.address,
    fromName: writer.name,
    via: writer.relays.find(({ address }) => address !== writer.address)?.address,
    automated,
    takesReplies: takesReplies === automated ? takesReplies : undefined,
  };
}

function threadNode({ thread }: Arrival, { mailboxPath: mailbox, sender, message }: Incoming): NodeInput {
  return {
    id: idOf(thread),
    namespace: parentOf(thread),
    name: titleOf(message.subject),
    nodeType: 'Thread',
    content: { correspondent: sender, mailbox, status: 'Idle', messages: [] },
  };
}

function emailNode(
  arrival: Arrival,
  { mailboxPath: mailbox, sender, message }: Incoming,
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
