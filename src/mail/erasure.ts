import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { isUnrestricted, type Caller } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { MailRuns } from '../runs/mail-runs.js';
import type { MailCases } from './inbound/placement.js';
import { addressesIn } from './parsing/message.js';
import { senderKeyOf, type Records } from './records.js';

export const erasureSchema = z.object({ messages: z.int(), replies: z.int(), runs: z.int() });
export type Erasure = z.infer<typeof erasureSchema>;

/** The records that list the mail go last, so an erasure that was interrupted can be repeated. */
export async function eraseSender(
  {
    store,
    runs,
    cases,
    records: { arrivals, dispatches },
  }: { store: MeshStore; runs: MailRuns; records: Records; cases: Pick<MailCases, 'eraseSender'> },
  caller: Caller,
  address: string,
): Promise<Erasure> {
  if (!isUnrestricted(caller)) throw new MeshflowError('forbidden', "Only admin may erase a sender's mail.");
  const [sender, ...others] = addressesIn([{ key: 'from', originalKey: 'From', value: address }], 'from');
  if (!sender || others.length > 0) {
    throw new MeshflowError('invalid_input', 'Name one sender by their address, such as someone@example.org.');
  }
  const senderKey = senderKeyOf(sender);
  const messages = await arrivals.find({ senderKey }).toArray();
  await cases.eraseSender(sender);
  const erasedRuns = await runs.eraseSender(sender);
  const theirs = { $or: [{ senderKey }, { otherKeys: senderKey }] };
  const replies = await dispatches.find(theirs).toArray();

  const paths = [
    ...messages.flatMap(({ email, thread }) => [email, thread]),
    ...replies.flatMap((reply) => (reply.senderKey === senderKey ? [reply.path, reply.thread] : reply.path)),
  ];
  await store.erase([...new Set(paths)]);
  await dispatches.deleteMany(theirs);
  // The id alone stays. It is a hash of the message, by which a rescan knows it.
  await arrivals.updateMany({ _id: { $in: messages.map(({ _id }) => _id) } }, [{ $project: { _id: 1 } }]);
  return { messages: messages.length, replies: replies.length, runs: erasedRuns };
}
