// Once a person has answered in a thread, its mail goes to people until somebody hands it back.
import type { ClientSession } from 'mongodb';
import { hasCode, MeshflowError } from '../common/errors.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import { cleanPath, idOf } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import type { MailRuns } from '../runs/mail-runs.js';
import type { ThreadContent } from '../runs/node-types.js';
import type { Mailbox } from './mailbox.js';
import type { Arrival, Records } from './records.js';

/** Stands for whoever wrote in Outlook, Gmail or the like. No user id has a space in it. */
export const MAIL_PROGRAM = 'Someone in the mail program';

export interface Takeover {
  by: string;
  /** The same, if that is one of our users. */
  userId?: string;
  /** Uses up the sent mail that has caused it, so that it does not take the thread again after a hand-back. */
  useUp?: (transaction: ClientSession) => Promise<unknown>;
}

export async function takeOver(
  { store, runs }: { store: MeshStore; runs: MailRuns },
  thread: string,
  by: string,
): Promise<void> {
  await store
    .as(SYSTEM)
    .patch(thread, { content: { takenOverBy: by } })
    .catch((error: unknown) => {
      if (!hasCode(error, 'not_found')) throw error;
    });
  await runs.holdThread(thread, `${by} has answered in this thread by hand.`);
}

export async function handBack(store: MeshStore, caller: Caller, path: string): Promise<void> {
  const mesh = store.as(caller);
  const thread = await mesh.get(cleanPath(path));
  if (!thread || !isOfType(thread, 'Thread')) throw new MeshflowError('not_found', `There is no thread at ${path}.`);
  if (!(await mesh.can('Update', thread.path)))
    throw new MeshflowError('forbidden', `Handing a thread back needs the Editor role on ${thread.path}.`);
  await store.as(SYSTEM, { onBehalfOf: caller.userId }).patch(thread.path, { content: { takenOverBy: null } });
}

/** Who has the thread that a new message joins, if a person has. */
export async function takeoverOf(
  parts: { store: MeshStore; runs: MailRuns; records: Records },
  { content }: Mailbox,
  { _id, thread, messageKey, referenceKeys }: Arrival,
): Promise<Takeover | undefined> {
  const { sentByHand } = parts.records;
  const isNew = idOf(thread) === _id;
  const related = { keys: { $in: [...referenceKeys, messageKey ?? []].flat() } };
  const [stored, sent] = await Promise.all([
    isNew ? undefined : parts.store.as(SYSTEM).get<ThreadContent>(thread),
    content.imap && sentByHand.findOne(related),
  ]);
  const by = stored?.content?.takenOverBy;
  const userId = by && (await parts.store.people()).find(by)?.userId;
  if (!sent) return by ? { by, userId } : undefined;
  if (stored && !by) await takeOver(parts, thread, MAIL_PROGRAM);
  const useUp: Takeover['useUp'] = (session) => sentByHand.updateMany(related, { $pull: related }, { session });
  return { by: by ?? MAIL_PROGRAM, userId, useUp };
}
