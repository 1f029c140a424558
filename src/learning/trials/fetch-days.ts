import { DAY_MS } from '../../common/durations.js';
import type { Mailbox } from '../../mail/mailbox.js';
import { hold, roomOf, skip } from './archive.js';
import type { TrialParts, TrialRecord } from './records.js';

const sinceOf = ({ createdAt, days = 0 }: TrialRecord): Date => new Date(createdAt.getTime() - days * DAY_MS);

/** It also shows at once whether the server lets us in. */
export async function countDays({ mail }: TrialParts, trial: TrialRecord, mailbox: Mailbox): Promise<number> {
  let count = 0;
  for await (const { isSent, uids } of mail.past.folders(mailbox, sinceOf(trial))) count += isSent ? 0 : uids.length;
  return count;
}

/** Goes on where an earlier call broke off. `goesOn` is asked after each message. */
export async function fetchDays(
  parts: TrialParts,
  trial: TrialRecord,
  { signal, goesOn }: { signal: AbortSignal; goesOn: () => Promise<boolean> },
): Promise<void> {
  const { mail, mails, trials } = parts;
  const mailbox = await mail.mailbox(trial.mailboxKey);
  const known = new Set(await mails.distinct('source', { trial: trial._id }));
  let older = 0;
  for await (const folder of mail.past.folders(mailbox, sinceOf(trial), signal)) {
    const sourceOf = (uid: number): string => JSON.stringify([folder.name, folder.uidValidity, uid]);
    const newest = folder.uids.slice(0, Math.min(roomOf(trial), trial.limit * 3));
    if (!folder.isSent) older += folder.uids.length - newest.length;
    for await (const found of folder.messages(newest.filter((uid) => !known.has(sourceOf(uid))))) {
      const { uid, receivedAt } = found;
      const origin = { name: `${folder.name}, UID ${uid}`, source: sourceOf(uid), receivedAt, isSent: folder.isSent };
      if ('raw' in found) await hold(parts, trial, mailbox, found.raw, origin);
      else await skip(parts, trial, origin.name, found.fault);
      if (!(await goesOn())) return;
    }
  }
  await trials.updateOne({ _id: trial._id, isFetched: { $ne: true } }, { $set: { isFetched: true }, $inc: { older } });
}
