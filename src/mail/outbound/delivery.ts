import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { HOUR_MS } from '../../common/durations.js';
import { hasCode, isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { MeshNode } from '../../mesh/node.js';
import { isOutage } from '../../common/mongodb/outage.js';
import type { EmailContent } from '../email.js';
import type { Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import type { Dispatch, Records } from '../records.js';
import type { Account, SignIn } from '../servers/sign-in.js';
import { SendingPaused, type Place, type SmtpGate } from '../servers/smtp-gate.js';
import { QuotaReached, submit } from '../servers/smtp.js';
import { composeStored, copiesOf } from './compose.js';
import { copyOwed } from './copies.js';
import { NOT_HANDED_OVER, OFF_THE_QUEUE, queued, RETRY_MS, type Outbox, type Transition } from './outbox.js';

export type DeliveryOutcome = 'Sent' | 'Failed' | 'Unknown' | 'Draft' | 'Gone';

const GIVE_UP_AFTER_MS = 72 * HOUR_MS;
const HEARTBEAT_MS = 2000;
/** A sender that has not renewed its claim for this long is taken for dead. */
const CLAIM_MS = 15_000;
const OUTAGE_PATIENCE_MS = 60_000;
const LOOK_FOR_MISSING_MS = 60_000;
const SWEEP_BATCH = 20;

export const UNKNOWN_OUTCOME =
  'The connection or the process ended after the message was handed over, so it may or may not have been sent.';

const BECOMES_UNKNOWN: Transition = {
  from: ['Sending'],
  email: { status: 'Unknown', problem: UNKNOWN_OUTCOME },
  dispatch: { $unset: OFF_THE_QUEUE },
};

/** A restored database cannot know what went out after its backup. */
const QUEUED_IN_BACKUP: Transition = {
  from: ['Sending'],
  when: NOT_HANDED_OVER,
  email: {
    status: 'Unknown',
    problem: 'It was waiting to go out when the backup was taken, so it may have been sent before the restore.',
  },
  dispatch: { $set: { isHandedOver: true }, $unset: OFF_THE_QUEUE },
};

interface Dependencies {
  store: MeshStore;
  records: Records;
  outbox: Outbox;
  mailboxes: Mailboxes;
  signIn: SignIn;
  gate: SmtpGate;
  logger: Logger;
  restoredAt?: Date;
}

export interface Delivery {
  /**
   * Sends a released reply, and only reports on any other. Safe to repeat, from any number of processes. Throws
   * `unavailable` or `rate_limited` to be called again later.
   */
  deliver: (replyPath: string) => Promise<DeliveryOutcome>;
  /** Tries now, and otherwise leaves it to the sweep. */
  deliverSoon: (replyPath: string) => Promise<void>;
  /** Goes on with the released replies that nobody is working on. */
  sweep: () => Promise<void>;
}

export function createDelivery(parts: Dependencies): Delivery {
  const { store, records, outbox, mailboxes, signIn, gate, logger, restoredAt } = parts;
  const { dispatches } = records;
  const read = (path: string): Promise<MeshNode<EmailContent> | undefined> => store.as(SYSTEM).get(path);

  async function deliver(path: string): Promise<DeliveryOutcome> {
    const dispatch = await outbox.find(path);
    if (!dispatch) return 'Gone';
    // Asked for together, they are one read. A mailbox that is missing matters only to a reply that is to be sent.
    const mailbox = mailboxes.byKey(dispatch.mailbox);
    const [node] = await Promise.all([read(path), mailbox.catch(() => undefined)]);
    const email = node?.content;
    if (email?.status !== 'Sending') {
      await lookAgainLater(dispatch);
      return email?.status ?? 'Gone';
    }
    const isFromBackup = restoredAt !== undefined && new Date(node!.lastModified) < restoredAt;
    if (isFromBackup && (await outbox.change(path, QUEUED_IN_BACKUP))) return 'Unknown';
    const outcome = await (dispatch.isHandedOver ? giveUpOnDeadSender(dispatch) : attempt(dispatch, email, mailbox));
    const status = outcome ?? (await read(path))?.content?.status ?? 'Gone';
    if (status === 'Sending') throw busy();
    return status;
  }

  /** A released reply that is not at its path may be on its way to another, with its space. */
  async function lookAgainLater({ _id, dueAt, deferredSince = new Date() }: Dispatch): Promise<void> {
    if (!dueAt) return;
    const later = { $set: { dueAt: fromNow(LOOK_FOR_MISSING_MS), deferredSince } };
    await dispatches.updateOne({ _id, dueAt }, isOverdue(deferredSince) ? { $unset: OFF_THE_QUEUE } : later);
  }

  async function giveUpOnDeadSender({ path, dueAt }: Dispatch): Promise<'Unknown' | undefined> {
    if (dueAt && dueAt > new Date()) return undefined;
    const when = { isHandedOver: true, dueAt: { $not: { $gt: new Date() } } } as const;
    return (await outbox.change(path, { ...BECOMES_UNKNOWN, when })) ? 'Unknown' : undefined;
  }

  /** Undefined if somebody else has changed the reply meanwhile. */
  async function attempt(
    dispatch: Dispatch,
    email: EmailContent,
    lookup: Promise<Mailbox>,
  ): Promise<DeliveryOutcome | undefined> {
    try {
      const mailbox = await lookup;
      smtpAccount(mailbox);
      return await gate.enter(mailbox, (place) => send(dispatch, email, mailbox, place));
    } catch (error) {
      return recordFailure(dispatch, email, error);
    }
  }

  /** Records the server's answer. If it throws why the message was not taken, the reply is free for another attempt. */
  async function send(
    dispatch: Dispatch,
    email: EmailContent,
    mailbox: Mailbox,
    place: Place,
  ): Promise<DeliveryOutcome | undefined> {
    const account = smtpAccount(mailbox);
    const { _id } = dispatch;
    const id = randomUUID();
    const ours = { 'attempt.id': id };
    const claimed = { ...ours, isHandedOver: true } as const;
    const renew = (): Promise<unknown> =>
      dispatches.updateOne({ _id, ...claimed, dueAt: { $exists: true } }, { $set: { dueAt: fromNow(CLAIM_MS) } });
    let heartbeat: NodeJS.Timeout | undefined;
    // Only one attempt gets past this, and only with the text that is released.
    const commit = async (): Promise<void> => {
      // A renewal that is missed only lets the reply be Unknown until the answer is recorded.
      heartbeat = setInterval(() => void renew().catch(() => undefined), HEARTBEAT_MS);
      const { matchedCount } = await dispatches.updateOne(
        { _id, ...waitingWith(email) },
        { $set: { isHandedOver: true, attempt: { id, at: new Date() }, dueAt: fromNow(CLAIM_MS) } },
      );
      if (matchedCount === 0) throw busy();
    };
    const raw = await composeStored(store, dispatch.path, email);
    const submission = { from: account.address, to: [email.correspondent, ...copiesOf(email)], raw, commit };
    const answer = await submit(signIn, account, submission).catch((error: unknown) => ({ error }));
    try {
      if ('error' in answer) {
        if (heartbeat) await record(dispatch, { ...retraction(email), when: claimed });
        throw answer.error instanceof QuotaReached ? await place.pause(answer.error) : answer.error;
      }
      place.count();
      if (answer.outcome === 'unknown') {
        return (await record(dispatch, { ...BECOMES_UNKNOWN, when: claimed })) ? 'Unknown' : undefined;
      }
      const isRecorded = await record(dispatch, { ...acceptance(email, mailbox, answer.refused), when: ours });
      await place.accepted();
      return isRecorded ? 'Sent' : undefined;
    } finally {
      clearInterval(heartbeat);
      if ('closed' in answer) await answer.closed;
    }
  }

  /** Only this process knows what the server answered, so it outlasts an outage, and follows a space that is renamed. */
  async function record({ _id, path }: Dispatch, transition: Transition): Promise<boolean> {
    const deadline = Date.now() + OUTAGE_PATIENCE_MS;
    for (;;) {
      try {
        if (await outbox.change(path, transition)) return true;
        const moved = await dispatches.findOne({ _id, path: { $ne: path } });
        return moved !== null && (await outbox.change(moved.path, transition));
      } catch (error) {
        if (!(isOutage(error) || hasCode(error, 'unavailable')) || Date.now() > deadline) throw error;
        await sleep(500);
      }
    }
  }

  /** Throws the reason to wait, unless the reply has failed for good or somebody else has changed it. */
  async function recordFailure(dispatch: Dispatch, email: EmailContent, error: unknown): Promise<'Failed' | undefined> {
    const problem = messageOf(error);
    // A limit is no fault of the server, so a reply waits behind it however long that takes.
    const deferredSince = hasCode(error, 'rate_limited') ? undefined : (dispatch.deferredSince ?? new Date());
    const isFinal = isRefusal(error) || (deferredSince !== undefined && isOverdue(deferredSince));
    const dueAt = fromNow((error instanceof MeshflowError && error.retryAfterMs) || RETRY_MS);
    const postponement = {
      $set: { deferredSince, dueAt },
      ...(error instanceof SendingPaused && { $unset: { deferredSince: true as const } }),
    };
    const isChanged = await outbox.change(dispatch.path, {
      from: ['Sending'],
      when: waitingWith(email),
      email: { status: isFinal ? 'Failed' : 'Sending', problem },
      dispatch: isFinal ? { $unset: OFF_THE_QUEUE } : postponement,
    });
    if (!isChanged) return undefined;
    if (isFinal || problem !== email.problem) logger.warn({ reply: dispatch.path, isFinal }, 'A reply was not sent');
    if (isFinal) return 'Failed';
    throw error;
  }

  async function deliverSoon(path: string): Promise<void> {
    await deliver(path).catch((error: unknown) => {
      if (!hasCode(error, 'unavailable', 'rate_limited') && !isOutage(error)) throw error;
    });
  }

  async function sweep(): Promise<void> {
    const due = await dispatches
      .find({ dueAt: { $lt: new Date() } }, { sort: { dueAt: 1 }, limit: SWEEP_BATCH })
      .toArray();
    await Promise.all(due.map(({ path }) => deliverSoon(path)));
  }

  return { deliver, deliverSoon, sweep };
}

const waitingWith = ({ body }: EmailContent): object => ({ released: queued(body).released, ...NOT_HANDED_OVER });

/** An answer that comes late overrules whoever took the reply for lost. */
const acceptance = ({ body }: EmailContent, mailbox: Mailbox, refused: string[] = []): Transition => ({
  from: ['Sending', 'Unknown', 'Failed'],
  email: {
    status: 'Sent',
    problem: refused.length > 0 ? `The server did not take it for ${refused.join(', ')}.` : undefined,
    body,
  },
  dispatch: { $set: { isHandedOver: true, ...copyOwed(mailbox) }, $unset: OFF_THE_QUEUE },
});

const retraction = ({ body }: EmailContent): Transition => ({
  from: ['Sending', 'Unknown'],
  email: { status: 'Sending' },
  dispatch: { $set: queued(body), $unset: { attempt: true, isHandedOver: true } },
});

export function smtpAccount({ path, content: { address, smtp } }: Mailbox): Account {
  if (smtp) return { address, settings: smtp };
  throw new MeshflowError('misconfigured', `${path} cannot send: it has no smtp settings. Add them, and send again.`);
}

const fromNow = (ms: number): Date => new Date(Date.now() + ms);

const isOverdue = (since: Date): boolean => Date.now() - since.getTime() > GIVE_UP_AFTER_MS;

function busy(): MeshflowError {
  return new MeshflowError('unavailable', 'The reply is being sent or changed just now.', {
    retryAfterMs: HEARTBEAT_MS,
  });
}
