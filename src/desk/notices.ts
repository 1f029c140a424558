// What staff are told. It waits for no review.
import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { isObject } from '../common/json.js';
import type { NoticeKind } from '../common/notice-kinds.js';
import { senderKeyOf } from '../mail/records.js';
import { personKey, SYSTEM, type Caller } from '../mesh/caller.js';
import { isOnDesk, isOpen, type RunRecord } from '../runs/run-record.js';
import type { Viewer } from '../runs/visibility.js';
import type { Notice } from './notice-records.js';
import type { DeskParts } from './parts.js';
import type { ShownNotice } from './reports.js';

const MAX_SHOWN = 50;
const MAX_DETAIL = 300;

export type NewNotice = Pick<Notice, 'kind' | 'occasion' | 'text' | 'case'>;

/** Safe to repeat. */
export async function raise(parts: DeskParts, run: RunRecord, notice: NewNotice, readers: Caller[]): Promise<void> {
  const { kind, occasion } = notice;
  const own = await Promise.all(
    readers.map(async (reader) => {
      const content = (await parts.store.as(SYSTEM).get(reader.userId))?.content;
      const way = isObject(content) && isObject(content.notices) ? content.notices[kind] : undefined;
      return way === 'off'
        ? []
        : [{ to: personKey(reader), reader, ...(way !== 'portal' && { isUnsent: true as const }) }];
    }),
  );
  const chats = (await parts.outsideServices.carriersOf(run.space, kind)).map((to) => ({
    to,
    isUnsent: true as const,
  }));
  const shared = { ...notice, runId: run._id, space: run.space, senderKey: run.sender && senderKeyOf(run.sender) };
  const upserts = [...own.flat(), ...chats].map((one) => ({
    updateOne: {
      filter: { _id: stableId(run._id, kind, occasion, one.to) },
      update: { $setOnInsert: { ...shared, ...one, createdAt: new Date() } },
      upsert: true,
    },
  }));
  if (upserts.length > 0) await parts.notices.bulkWrite(upserts);
}

/** What a notice of this kind would be about just now. Undefined if there is nothing to tell. */
export function occasionOf(kind: Exclude<NoticeKind, 'message' | 'autonomy'>, run: RunRecord): string | undefined {
  const isDealtWith = !isOnDesk(run) && !isOpen(run) && (run.handled ?? run.reviewed ?? run.undone) !== undefined;
  return {
    assigned: isDealtWith ? undefined : run.assignedAt?.toISOString(),
    urgent: run.urgent && isOnDesk(run) ? '' : undefined,
    approval: run.status === 'waiting' ? run.pending?.step : undefined,
    failed: run.needsPerson && (run.status === 'failed' || run.heldUp) ? `${run.status} ${run.execution}` : undefined,
    overdue: isOnDesk(run) ? '' : undefined,
  }[kind];
}

/** The notices that still hold, each with its run. */
export async function standing({ runs }: DeskParts, notices: Notice[]): Promise<{ notice: Notice; run: RunRecord }[]> {
  const found =
    notices.length > 0 ? await runs.find({ _id: { $in: notices.map(({ runId }) => runId) } }).toArray() : [];
  return notices.flatMap((notice) => {
    const run = found.find(({ _id }) => _id === notice.runId);
    return run &&
      (notice.kind === 'message' || notice.kind === 'autonomy' || occasionOf(notice.kind, run) === notice.occasion)
      ? { notice, run }
      : [];
  });
}

export function headlineOf({ kind, reader, text }: Notice, { title, status, assignee, assignedBy }: RunRecord): string {
  // It is about a purpose, and quotes nothing of the run that led to it.
  if (kind === 'autonomy') return text ?? '';
  const lead = {
    assigned: `Assigned to ${assignee === reader?.userId ? 'you' : assignee}${assignedBy ? ` by ${assignedBy}` : ''}`,
    urgent: 'Urgent',
    approval: 'Waits for approval',
    failed: status === 'failed' ? 'Failed' : 'Held up',
    overdue: 'Overdue',
    message: 'There is word about',
  }[kind];
  return `${lead}: ${title}`;
}

/** Undefined if the reader may not see its run. What the run says is there only for one who may read all that it used. */
export async function wordsFor(
  parts: DeskParts,
  viewer: Viewer,
  notice: Notice,
  run: RunRecord,
): Promise<string | undefined> {
  if (!(await viewer.sees(run))) return undefined;
  const headline = headlineOf(notice, run);
  if (!(await viewer.readsAllOf(await withTally(parts, run)))) return headline;
  const detail = notice.kind === 'approval' ? run.pending?.reason : (run.heldUp ?? (run.needsPerson && run.summary));
  return (
    notice.text ?? [headline, detail && detail.replace(/\s+/g, ' ').slice(0, MAX_DETAIL)].filter(Boolean).join('\n')
  );
}

/** A running run's record does not list what it has read yet. */
export async function withTally({ entries }: DeskParts, run: RunRecord): Promise<RunRecord> {
  return run.status === 'running' ? { ...run, ...(await entries.tally(run)) } : run;
}

/** Those that the caller has not dismissed, newest first. One goes by itself once its run is dealt with. */
export async function noticesFor(parts: DeskParts, caller: Caller): Promise<ShownNotice[]> {
  const viewer = parts.viewerFor(caller);
  const own = { to: personKey(caller), isDismissed: { $exists: false } };
  const stored = await parts.notices.find(own, { sort: { createdAt: -1 }, limit: MAX_SHOWN }).toArray();
  const shown: ShownNotice[] = [];
  for (const { notice, run } of await standing(parts, stored)) {
    const { _id: id, kind, runId, createdAt } = notice;
    const text = await wordsFor(parts, viewer, notice, run);
    const path = notice.case && (await parts.store.as(caller).get(notice.case))?.path;
    if (text !== undefined) shown.push({ id, kind, text, runId, case: path, at: createdAt.toISOString() });
  }
  const lapsed = stored.map(({ _id }) => _id).filter((_id) => !shown.some(({ id }) => id === _id));
  if (lapsed.length === 0) return shown;
  await parts.notices.updateMany({ _id: { $in: lapsed } }, { $set: { isDismissed: true } });
  return stored.length === MAX_SHOWN ? noticesFor(parts, caller) : shown;
}

/** Without an id, all of the caller's. */
export async function dismiss({ notices }: DeskParts, caller: Caller, id?: string): Promise<void> {
  const own = {
    to: personKey(caller),
    ...(id === undefined ? { isDismissed: { $exists: false } } : { _id: { $eq: id } }),
  };
  const { matchedCount } = await notices.updateMany(own, { $set: { isDismissed: true } });
  if (id !== undefined && matchedCount === 0) throw new MeshflowError('not_found', `You have no notice ${id}.`);
}
