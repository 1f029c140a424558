import { DAY_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import { idOf, joinPath, partitionOf } from '../../mesh/paths.js';
import { type EmailContent, threadNamespace } from '../email.js';
import { limitsOf, type Mailbox } from '../mailbox.js';
import { withoutTag } from '../mailboxes.js';
import { type Dispatch, keyIn, type Records } from '../records.js';

export const refusal = (why: string): MeshflowError =>
  new MeshflowError('forbidden', `${why} A person has to answer this one.`);

/** Refuses the mail with this id if it would pass a daily cap, and gives the caps that it counts towards. */
export async function checkCaps(
  { dispatches }: Records,
  mailbox: Mailbox,
  { id, threadPath, correspondent }: Pick<EmailContent, 'threadPath' | 'correspondent'> & { id: string },
  echoKeys: string[] = [],
): Promise<string[]> {
  const { perThreadPerDay, perSenderPerDay } = limitsOf(mailbox);
  // Spelled with the space of the key, which no move changes.
  const thread = joinPath(threadNamespace(partitionOf(mailbox.key)), idOf(threadPath));
  const caps = [
    { key: keyIn(mailbox.key, thread), limit: perThreadPerDay, what: 'This thread has' },
    { key: keyIn(mailbox.key, withoutTag(correspondent)), limit: perSenderPerDay, what: 'This sender has' },
    ...echoKeys.map((key) => ({ key, limit: perThreadPerDay, what: 'This looks like a mail loop, which has' })),
  ];
  const keys = caps.map(({ key }) => key);
  const recent = await dispatches
    .find({ _id: { $ne: id }, capKeys: { $in: keys }, createdAt: { $gt: new Date(Date.now() - DAY_MS) } })
    .project<Pick<Dispatch, 'capKeys'>>({ capKeys: 1 })
    .toArray();
  const reached = caps.find(({ key, limit }) => recent.filter(({ capKeys }) => capKeys.includes(key)).length >= limit);
  if (!reached || (await dispatches.findOne({ _id: id }))) return keys;
  throw refusal(`${reached.what} had ${reached.limit} replies within a day, which is the limit.`);
}
