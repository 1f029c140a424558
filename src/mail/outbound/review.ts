import { randomUUID } from 'node:crypto';
import { hasCode, MeshflowError } from '../../common/errors.js';
import type { Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { cleanPath } from '../../mesh/paths.js';
import type { Runs } from '../../runs/runs.js';
import type { Mailboxes } from '../mailboxes.js';
import { getEmail, type EmailNode } from '../read-thread.js';
import type { Dispatch, Records } from '../records.js';
import { smtpAccount, type Deliver } from './delivery.js';
import { checkedBody, type StoreReply } from './drafts.js';
import type { Outbox } from './outbox.js';

const RETRY_MS = 10_000;
const SWEEP_BATCH = 20;

/** What people do with replies. Each needs the right to update the Email. */
export interface Review {
  /** Sends a draft, or a reply that failed. While the server is away it is `Sending`, and goes out later. */
  send: (caller: Caller, replyPath: string, body?: string) => Promise<EmailNode>;
  discard: (caller: Caller, replyPath: string) => Promise<void>;
  /** Settles an `Unknown` reply: as `Sent`, or as `Failed`, which can be sent again. */
  resolve: (caller: Caller, replyPath: string, wasSent: boolean) => Promise<EmailNode>;
  /** Sends a person's own text to the sender of an inbound mail. A repeat with the same `key` sends nothing more. */
  answer: (caller: Caller, emailPath: string, reply: { body: string; key?: string }) => Promise<EmailNode>;
  /** Deletes a reply that has not gone out. False if it has, or may have. */
  withdraw: (replyPath: string) => Promise<boolean>;
  /** Goes on with released drafts, and with replies whose sender died. */
  resume: () => Promise<void>;
}

interface Dependencies {
  store: MeshStore;
  runs: Runs;
  records: Records;
  mailboxes: Mailboxes;
  outbox: Outbox;
  deliver: Deliver;
  storeReply: StoreReply;
}

export function createReview({ store, runs, records, mailboxes, outbox, deliver, storeReply }: Dependencies): Review {
  const unsent = { status: { $in: ['Draft', 'Failed'] as Dispatch['status'][] } };

  async function editable(caller: Caller, path: string): Promise<EmailNode> {
    const mesh = store.as(caller);
    const email = await getEmail(mesh, cleanPath(path));
    if (await mesh.can('Update', email.path)) return email;
    throw new MeshflowError(
      'forbidden',
      `Answering mail needs the right to update ${email.path}. Ask for the Editor role.`,
    );
  }

  async function checkCanSend(email: EmailNode): Promise<void> {
    smtpAccount(await mailboxes.of(email));
  }

  async function release(caller: Caller, dispatch: Dispatch, body?: string): Promise<EmailNode> {
    const released = await outbox.change(
      dispatch._id,
      { $or: [{ status: 'Draft', release: { $exists: false } }, { status: 'Failed' }] },
      {
        $set: {
          status: 'Draft',
          release: { by: caller.userId, at: new Date() },
          editedBody: body === undefined ? undefined : checkedBody(body),
          dueAt: new Date(Date.now() + RETRY_MS),
        },
        $unset: { problem: true, deferredSince: true },
      },
    );
    if (!released)
      throw wrongState(await outbox.get(dispatch.path), 'Only a draft, or a reply that failed, can be sent.');
    await outbox.show(released);
    await tellWaitingRun(caller, dispatch, true);
    await deliverOrPostpone(released);
    return getEmail(store.as(caller), dispatch.path);
  }

  /** A run that waits for this reply to be approved takes the person's choice as its answer. */
  async function tellWaitingRun(caller: Caller, { runId, path }: Dispatch, approved: boolean): Promise<void> {
    try {
      const run = runId === undefined ? undefined : await runs.get(caller, runId);
      if (run?.pending?.tool !== 'Reply' || run.replies.at(-1) !== path) return;
      await runs.decide(caller, run.id, { approved, step: run.pending.step });
    } catch (error) {
      // The run then goes on waiting where people see it, and the choice made here stands.
      if (!(error instanceof MeshflowError)) throw error;
    }
  }

  async function deliverOrPostpone({ _id: id, path }: Dispatch): Promise<void> {
    try {
      await deliver(path);
    } catch (error) {
      if (!hasCode(error, 'unavailable', 'rate_limited')) throw error;
      const dueAt = new Date(Date.now() + (error.retryAfterMs ?? RETRY_MS));
      await outbox.change(id, { status: 'Draft' }, { $set: { dueAt } });
    }
  }

  async function withdraw(replyPath: string): Promise<boolean> {
    const { _id: id } = await outbox.get(replyPath);
    const withdrawn = await outbox.change(
      id,
      { $or: [unsent, { status: 'Withdrawn' }] },
      { $set: { status: 'Withdrawn' }, $unset: { slot: true, editedBody: true, dueAt: true } },
    );
    if (withdrawn) await outbox.show(withdrawn);
    return withdrawn !== undefined;
  }

  async function resumeOne(dispatch: Dispatch): Promise<void> {
    if (dispatch.status !== 'Draft' || dispatch.release) return deliverOrPostpone(dispatch);
    // Nobody but its run may send this one.
    await outbox.show(dispatch);
    await outbox.change(dispatch._id, { status: 'Draft', release: { $exists: false } }, { $unset: { dueAt: true } });
  }

  return {
    withdraw,

    async send(caller, replyPath, body) {
      const reply = await editable(caller, replyPath);
      const dispatch = await outbox.get(reply.path);
      await checkCanSend(reply);
      return release(caller, dispatch, body);
    },

    async discard(caller, replyPath) {
      const dispatch = await outbox.get((await editable(caller, replyPath)).path);
      if (!(await withdraw(dispatch.path))) throw wrongState(dispatch, 'Only an unsent reply can be discarded.');
      await tellWaitingRun(caller, dispatch, false);
    },

    async resolve(caller, replyPath, wasSent) {
      const dispatch = await outbox.get((await editable(caller, replyPath)).path);
      const resolved = await outbox.change(
        dispatch._id,
        { status: 'Unknown' },
        wasSent
          ? { $set: { status: 'Sent', dueAt: new Date() }, $unset: { problem: true } }
          : { $set: { status: 'Failed', problem: `${caller.userId} found that it was not sent.`, dueAt: new Date() } },
      );
      if (!resolved) throw wrongState(dispatch, 'Only an Unknown reply needs to be resolved.');
      await outbox.show(resolved);
      return getEmail(store.as(caller), dispatch.path);
    },

    async answer(caller, emailPath, { body, key = randomUUID() }) {
      const email = await editable(caller, emailPath);
      await checkCanSend(email);
      const { userId } = caller;
      const { path } = await storeReply({ email: email.path, body, key: `${userId} ${key}`, author: { userId } });
      const dispatch = await outbox.get(path);
      return dispatch.release ? getEmail(store.as(caller), path) : release(caller, dispatch);
    },

    async resume() {
      const due = await records.dispatches
        .find({ dueAt: { $lt: new Date() } }, { sort: { dueAt: 1 }, limit: SWEEP_BATCH })
        .toArray();
      await Promise.all(due.map(resumeOne));
    },
  };
}

function wrongState({ path, status, release }: Dispatch, rule: string): MeshflowError {
  return new MeshflowError('conflict', `${path} is ${status === 'Draft' && release ? 'Sending' : status}. ${rule}`);
}
