// What staff are told. It waits for no review.
import { isRefusal, MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { threadNamespace } from '../mail/email.js';
import { senderKeyOf } from '../mail/records.js';
import { type Caller, personKey, SYSTEM } from '../mesh/caller.js';
import { cleanPath, joinPath, partitionOf, pathKey } from '../mesh/paths.js';
import { addressesAt } from '../mesh/types/parties.js';
import { mailboxKeyOf, type RunRecord } from '../runs/record.js';
import type { CaseParts } from './parts.js';
import type { ShownNotice } from './reports.js';

const MAX_SHOWN = 50;

export interface NewNotice {
  key: string;
  run: RunRecord;
  to: Caller[];
  text: string;
  case?: string;
}

/** The user, or the members of the group, who may read what the notice is about. */
export async function addresseesOf({ store }: CaseParts, name: string, about: string): Promise<Caller[]> {
  const members = await store.membersOf(cleanPath(name));
  const mayRead = await Promise.all(members.map((member) => store.as(member).can('Read', about)));
  const readers = members.filter((_, index) => mayRead[index]);
  if (readers.length > 0) return readers;
  throw new MeshflowError('not_found', `${name.slice(0, 200)} is no user or group with anybody who may read ${about}.`);
}

/** Stores the notice, and mails it to those who have an address. Safe to repeat. */
export async function notify(parts: CaseParts, { key, run, to, text, case: path }: NewNotice): Promise<void> {
  const { notices, store, mail } = parts;
  const notice = {
    ...{ to: to.map(personKey), text, runId: run._id, caseKey: path && pathKey(path), createdAt: new Date() },
    senderKey: run.sender ? senderKeyOf(run.sender) : undefined,
  };
  await notices.updateOne({ _id: stableId(key) }, { $setOnInsert: notice }, { upsert: true });
  try {
    const mailbox = run.mailbox ? await mail.mailbox(mailboxKeyOf(run)) : undefined;
    for (const { userId } of mailbox?.content.smtp ? to : []) {
      const [address] = addressesAt((await store.as(SYSTEM).get(userId)) ?? {}, 'email');
      if (!address || !mailbox) continue;
      const thread = joinPath(threadNamespace(partitionOf(mailbox.path)), stableId(key, address));
      const own = { key, thread, to: address, cc: [], files: [], subject: text.split('\n', 1)[0], body: text };
      await mail.storeMail({
        ...own,
        mailbox,
        runId: run._id,
        causedBy: run.sender,
        isUnreviewed: false,
        isReleased: true,
      });
    }
  } catch (error) {
    // The notice stands in the portal all the same.
    if (!isRefusal(error)) throw error;
    parts.logger.warn({ runId: run._id, code: error.code }, 'A notice was not mailed');
  }
}

/** Those that the caller has not dismissed, newest first. */
export async function noticesFor({ notices, store }: CaseParts, caller: Caller): Promise<ShownNotice[]> {
  const me = personKey(caller);
  const own = await notices
    .find({ to: me, seenBy: { $ne: me } }, { sort: { createdAt: -1 }, limit: MAX_SHOWN })
    .toArray();
  return Promise.all(
    own.map(async ({ _id: id, text, runId, caseKey, createdAt }) => ({
      ...{ id, text, runId, at: createdAt.toISOString() },
      case: caseKey && (await store.as(caller).get(caseKey))?.path,
    })),
  );
}

export async function dismiss({ notices }: CaseParts, caller: Caller, _id: string): Promise<void> {
  const me = personKey(caller);
  const { matchedCount } = await notices.updateOne({ _id: { $eq: _id }, to: me }, { $addToSet: { seenBy: me } });
  if (matchedCount === 0) throw new MeshflowError('not_found', `You have no notice ${_id}.`);
}
