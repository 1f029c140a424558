import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { hasCode, isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { limitsOf, type Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import { createKeyedQueue } from '../keyed-queue.js';
import { getEmail } from '../read-thread.js';
import type { Dispatch, Records } from '../records.js';
import type { Account, SignIn } from '../servers/sign-in.js';
import { SendingPaused, type Place, type SmtpGate } from '../servers/smtp-gate.js';
import { QuotaReached, submit, type Submitted } from '../servers/smtp.js';
import { compose } from './compose.js';
import { outlastingOutage, type Outbox } from './outbox.js';

export type DeliveryOutcome = 'Sent' | 'Failed' | 'Unknown';

const HOUR_MS = 60 * 60 * 1000;
const GIVE_UP_AFTER_MS = 72 * HOUR_MS;
const HEARTBEAT_MS = 2000;
/** A sender that has not renewed its claim for this long is taken for dead. */
const CLAIM_MS = 15_000;

const UNKNOWN =
  'The connection or the process ended after the message was handed over, so it may or may not have been sent.';

interface Dependencies {
  store: MeshStore;
  records: Records;
  outbox: Outbox;
  mailboxes: Mailboxes;
  signIn: SignIn;
  gate: SmtpGate;
  logger: Logger;
}

/**
 * Safe to repeat, from any number of processes. Throws `unavailable` or `rate_limited` to be called again later.
 * A reply that has failed gets one more chance for each new `retry`.
 */
export type Deliver = (replyPath: string, retry?: number) => Promise<DeliveryOutcome>;

export function createDelivery({ store, records, outbox, mailboxes, signIn, gate, logger }: Dependencies): Deliver {
  const { dispatches } = records;
  const byMailbox = createKeyedQueue();

  async function deliver(replyPath: string, retry?: number): Promise<DeliveryOutcome> {
    let dispatch = await outbox.get(replyPath);
    if (dispatch.status === 'Failed' && retry !== undefined) dispatch = await revive(dispatch, retry);
    if (dispatch.status === 'Draft') dispatch = await attempt(dispatch);
    if (dispatch.status === 'Sending') dispatch = await giveUpOnDeadSender(dispatch);
    const { status } = dispatch;
    if (status === 'Draft' || status === 'Sending') throw busy();
    await outbox.show(dispatch);
    await outbox.change(dispatch._id, { status }, { $unset: { dueAt: true } });
    return status === 'Withdrawn' ? 'Failed' : status;
  }

  async function revive({ _id: id, path }: Dispatch, retry: number): Promise<Dispatch> {
    await outbox.change(
      id,
      { status: 'Failed', retry: { $ne: retry } },
      { $set: { status: 'Draft', retry }, $unset: { problem: true, deferredSince: true } },
    );
    return outbox.get(path);
  }

  async function giveUpOnDeadSender(dispatch: Dispatch): Promise<Dispatch> {
    const expired = { status: 'Sending' as const, dueAt: { $lt: new Date() } };
    return (await outbox.change(dispatch._id, expired, { $set: { status: 'Unknown', problem: UNKNOWN } })) ?? dispatch;
  }

  async function attempt(dispatch: Dispatch): Promise<Dispatch> {
    try {
      const mailbox = await mailboxes.byKey(dispatch.mailbox);
      smtpAccount(mailbox);
      await checkHourlyLimit(mailbox, dispatch);
      await gate.enter(mailbox, (place) => send(dispatch, mailbox, place));
    } catch (error) {
      await recordFailure(dispatch, error);
    }
    return outbox.get(dispatch.path);
  }

  /** Records the server's answer. If it throws why the message was not taken, the reply is a draft again. */
  async function send(dispatch: Dispatch, mailbox: Mailbox, place: Place): Promise<void> {
    const { _id: id } = dispatch;
    const attemptId = randomUUID();
    const ours = { 'attempt.id': attemptId };
    const renew = (): Promise<unknown> =>
      outbox.change(id, { ...ours, status: 'Sending' }, { $set: { dueAt: claimEnd() } });
    // A renewal that is missed only lets the reply be Unknown until the answer is recorded.
    const heartbeat = setInterval(() => void renew().catch(() => undefined), HEARTBEAT_MS);
    // The message does not wait for its Email to say Sending: a crash in any moment after the claim leaves it Unknown.
    let showing: Promise<void> | undefined;
    const commit = async (): Promise<void> => {
      const claimed = await byMailbox(mailbox.key, () => claim(dispatch, attemptId, mailbox));
      showing = outbox.show(claimed).catch(() => undefined);
    };
    const answer = await transmit(dispatch, mailbox, commit).catch((error: unknown) => ({ error }));
    try {
      await outlastingOutage(async () => {
        if ('error' in answer) {
          const retract = { $set: { status: 'Draft' as const }, $unset: { attempt: true as const } };
          await outbox.change(id, { ...ours, status: { $in: ['Sending', 'Unknown'] } }, retract);
        } else if (answer.outcome === 'accepted') {
          await outbox.change(id, ours, { $set: { status: 'Sent' }, $unset: { problem: true } });
          await place.accepted();
        } else {
          await outbox.change(id, { ...ours, status: 'Sending' }, { $set: { status: 'Unknown', problem: UNKNOWN } });
        }
      });
      if ('error' in answer)
        throw answer.error instanceof QuotaReached ? await place.pause(answer.error) : answer.error;
    } finally {
      clearInterval(heartbeat);
      await Promise.all([showing, 'closed' in answer && answer.closed]);
    }
  }

  async function transmit(dispatch: Dispatch, mailbox: Mailbox, commit: () => Promise<void>): Promise<Submitted> {
    const account = smtpAccount(mailbox);
    const { content } = await getEmail(store.as(SYSTEM), dispatch.path);
    const raw = await compose({ ...content, body: dispatch.editedBody ?? content.body });
    return submit(signIn, account, { from: account.address, to: content.correspondent, raw, commit });
  }

  /** Only one attempt gets past this, and only for the text that it has read. */
  async function claim(dispatch: Dispatch, attemptId: string, mailbox: Mailbox): Promise<Dispatch> {
    const claimed = await outbox.change(
      dispatch._id,
      { status: 'Draft', release: dispatch.release ?? { $exists: false } },
      {
        $set: { status: 'Sending', attempt: { id: attemptId, at: new Date() }, dueAt: claimEnd() },
        $unset: { problem: true },
      },
    );
    if (!claimed) throw busy();
    // Counted after the claim, so that two processes cannot both take the last place.
    await checkHourlyLimit(mailbox, dispatch);
    return claimed;
  }

  async function checkHourlyLimit(mailbox: Mailbox, dispatch: Dispatch): Promise<void> {
    const { perHour } = limitsOf(mailbox);
    const blocker = await dispatches.findOne(
      { mailbox: dispatch.mailbox, 'attempt.at': { $gt: new Date(Date.now() - HOUR_MS) }, _id: { $ne: dispatch._id } },
      { sort: { 'attempt.at': -1 }, skip: perHour - 1 },
    );
    if (!blocker?.attempt) return;
    // Looked at again each minute, since the limit may be raised or an attempt retracted.
    const retryAfterMs = Math.max(1000, Math.min(60_000, blocker.attempt.at.getTime() + HOUR_MS - Date.now()));
    throw new MeshflowError('rate_limited', `${mailbox.path} has sent its ${perHour} replies for this hour.`, {
      retryAfterMs,
    });
  }

  /** Returns if the reply has failed for good, and otherwise throws the reason to wait. */
  async function recordFailure(dispatch: Dispatch, error: unknown): Promise<void> {
    const problem = messageOf(error);
    // A limit is no fault of the server, so a reply waits behind it however long that takes.
    const isPaused = error instanceof SendingPaused;
    const deferredSince = hasCode(error, 'rate_limited') ? undefined : (dispatch.deferredSince ?? new Date());
    const isOverdue = deferredSince !== undefined && Date.now() - deferredSince.getTime() > GIVE_UP_AFTER_MS;
    const isFinal = isRefusal(error) || isOverdue;
    const update = isFinal ? { status: 'Failed' as const, problem } : { problem, deferredSince };
    const change = { $set: update, ...(isPaused && { $unset: { deferredSince: true as const } }) };
    const changed = await outbox.change(dispatch._id, { status: 'Draft' }, change);
    if (!changed) return;
    if (isFinal || problem !== dispatch.problem) logger.warn({ reply: dispatch.path, isFinal }, 'A reply was not sent');
    if (isFinal) return;
    await outbox.show(changed);
    throw error;
  }

  return deliver;
}

export function smtpAccount({ path, content: { address, smtp } }: Mailbox): Account {
  if (smtp) return { address, settings: smtp };
  throw new MeshflowError('misconfigured', `${path} cannot send: it has no smtp settings. Add them, and send again.`);
}

const claimEnd = (): Date => new Date(Date.now() + CLAIM_MS);

function busy(): MeshflowError {
  return new MeshflowError('unavailable', 'The reply is being sent or changed just now.', {
    retryAfterMs: HEARTBEAT_MS,
  });
}
