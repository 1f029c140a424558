import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { isUnrestricted, type Caller } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { MailRuns } from '../runs/mail-runs.js';
import { addressesIn } from './parsing/message.js';
import { senderKeyOf, type Records } from './records.js';

export const erasureSchema = z.object({ messages: z.int(), replies: z.int(), runs: z.int() });
export type Erasure = z.infer<typeof erasureSchema>;

/** The records that list the mail go last, so an erasure that was interrupted can be repeated. */
export async function eraseSender(
  { store, runs, records: { arrivals, dispatches } }: { store: MeshStore; runs: MailRuns; records: Records },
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
  const erasedRuns = await runs.eraseSender(sender);
  const replies = await dispatches.find({ senderKey }).toArray();

  const paths = [...messages.flatMap(({ email, thread }) => [email, thread]), ...replies.map(({ path }) => path)];
  await store.erase([...new Set(paths)]);
  await dispatches.deleteMany({ senderKey });
  // The id alone stays. It is a hash of the message, by which a rescan knows it.
  await arrivals.updateMany({ _id: { $in: messages.map(({ _id }) => _id) } }, [{ $project: { _id: 1 } }]);
  return { messages: messages.length, replies: replies.length, runs: erasedRuns };
}
