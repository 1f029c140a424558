import type { Db } from 'mongodb';
import pLimit from 'p-limit';
import { HOUR_MS } from '../../common/durations.js';
import type { EmailContent, ReplyStatus } from '../../mail/email.js';
import { UNKNOWN_OUTCOME } from '../../mail/outbound/delivery.js';
import { queued } from '../../mail/outbound/outbox.js';
import type { Dispatch } from '../../mail/records.js';
import { countsUntil, type Minute } from '../../mail/servers/hourly-count.js';
import type { Gate } from '../../mail/servers/smtp-gate.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh } from '../../mesh/mesh.js';
import { pathKey } from '../../mesh/paths.js';
import type { Migration } from './migrate.js';

const BATCH = 200;
const EDITS_AT_ONCE = 8;
const OLD_FIELDS = { status: 1, problem: 1, release: 1, editedBody: 1, slot: 1, retry: 1, chainKey: 1 } as const;

interface OldDispatch extends Dispatch {
  status: ReplyStatus | 'Withdrawn';
  problem?: string;
  release?: { by: string };
  editedBody?: string;
}

/** In 0.1.0 a reply's state was its dispatch's, which the Email followed a moment later or, after a crash, not at all. */
export const replyStates: Migration = {
  name: 'reply-states',
  async run({ db, store }) {
    const dispatches = db.collection<OldDispatch>('mail_dispatches');
    const system = store.as(SYSTEM);
    const limit = pLimit(EDITS_AT_ONCE);

    // The Email goes first, since a dispatch that still has its status is taken up again.
    async function convert(old: OldDispatch): Promise<void> {
      const { _id, path, status } = old;
      const stored = (await system.get<EmailContent>(path))?.content;
      if (!stored && status === 'Draft' && (await system.versions(path)).length === 0) {
        // It was never written, and whoever repeats its key must be able to.
        await dispatches.deleteOne({ _id });
        return;
      }
      const email = stored && (await limit(() => catchUp(system, old, stored)));
      const isHandedOver = status === 'Sending' || status === 'Sent' || status === 'Unknown';
      const update =
        email?.status === 'Sending'
          ? { $set: { ...queued(email.body), dueAt: old.createdAt }, $unset: OLD_FIELDS }
          : {
              $set: isHandedOver ? { isHandedOver } : {},
              $unset: { ...OLD_FIELDS, dueAt: 1, deferredSince: 1 } as const,
            };
      await dispatches.updateOne({ _id }, update);
    }

    for (let after = ''; ;) {
      const old = { status: { $exists: true }, _id: { $gt: after } };
      const batch = await dispatches.find(old, { sort: { _id: 1 }, limit: BATCH }).toArray();
      const last = batch.at(-1);
      if (!last) break;
      await Promise.all(batch.map(convert));
      after = last._id;
    }
    await countLastHour(db);
    if (await dispatches.indexExists('slot_1').catch(() => false)) await dispatches.dropIndex('slot_1');
  },
};

async function catchUp(system: Mesh, old: OldDispatch, stored: EmailContent): Promise<EmailContent | undefined> {
  const { path, status, release, editedBody } = old;
  if (status === 'Withdrawn') return void (await system.delete(path));
  // Whoever was handing it over has been stopped.
  const state: Pick<EmailContent, 'status' | 'problem'> =
    status === 'Sending'
      ? { status: 'Unknown', problem: UNKNOWN_OUTCOME }
      : { status: status === 'Draft' && release ? 'Sending' : status, problem: old.problem };
  const content = { ...stored, ...state, sentBy: release?.by, body: editedBody ?? stored.body };
  const lags = (['status', 'problem', 'sentBy', 'body'] as const).some((field) => content[field] !== stored[field]);
  if (lags) await system.edit(path, (node) => ({ ...node, content }));
  return content;
}

/** The hourly limit was counted from the dispatches, and is now kept in each mailbox's gate. */
async function countLastHour(db: Db): Promise<void> {
  const minutes = db
    .collection('mail_dispatches')
    .aggregate<{ _id: { mailbox: string; until: Date }; count: number }>([
      { $match: { 'attempt.at': { $gt: new Date(Date.now() - HOUR_MS) } } },
      { $group: { _id: { mailbox: '$mailbox', until: countsUntil('$attempt.at') }, count: { $sum: 1 } } },
    ]);
  const byGate = new Map<string, Minute[]>();
  for await (const { _id, count } of minutes) {
    const key = pathKey(_id.mailbox);
    byGate.set(key, [...(byGate.get(key) ?? []), { until: _id.until, count }]);
  }
  for (const [_id, sent] of byGate) {
    await db.collection<Gate>('mailbox_gates').updateOne({ _id }, { $set: { sent } }, { upsert: true });
  }
}
