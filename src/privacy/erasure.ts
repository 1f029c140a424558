import { MeshflowError } from '../common/errors.js';
import type { Trials } from '../learning/trials/trials.js';
import { eraseMail, mailOfSender } from '../mail/erasure.js';
import { addressesIn } from '../mail/parsing/message.js';
import { senderKeyOf } from '../mail/records.js';
import { requireAdmin, type Caller } from '../mesh/caller.js';
import { eraseSender } from '../runs/erasure.js';
import { LIVE } from '../runs/run-record.js';
import { findMentions, removeMentions } from './mentions.js';
import type { PrivacyParts } from './parts.js';
import { personOf } from './person.js';
import type { Erasure, ErasureRequest } from './reports.js';

/** The mail goes last, since it tells the person's names. So an erasure that was interrupted can be repeated. */
export async function erase(
  parts: PrivacyParts & { trials: Trials },
  caller: Caller,
  request: ErasureRequest,
): Promise<Erasure> {
  requireAdmin(caller, "erase a sender's mail");
  const [sender, ...others] = addressesIn([{ key: 'from', originalKey: 'From', value: request.sender }], 'from');
  if (!sender || others.length > 0)
    throw new MeshflowError('invalid_input', 'Name one sender by their address, such as someone@example.org.');
  const { store, runs } = parts;
  const { records } = parts.mail;
  const mail = await mailOfSender(records, sender);
  const person = request.records ? await personOf(store, sender, mail, request.also) : undefined;
  const mentions = person && (await findMentions(parts, person, mail.paths));
  const report = {
    messages: mail.messages.length,
    replies: mail.replies.length,
    runs: await runs.countDocuments({ sender, ...LIVE }),
    ...(mentions && {
      records: mentions.nodes,
      otherRuns: mentions.otherRuns,
      words: person.words,
      leftAlone: mentions.leftAlone,
    }),
  };
  if (request.dryRun) return { ...report, dryRun: true };

  await parts.cases.eraseSender(sender);
  await parts.proposals.forget(await runs.distinct('_id', { sender }));
  await parts.trials.eraseSender(sender);
  await eraseSender(parts, sender);
  await parts.notices.deleteMany({ senderKey: senderKeyOf(sender) });
  if (mentions) await removeMentions(parts, person, mentions);
  // A run that was stopped just now may have written one more reply.
  await eraseMail({ store, records }, await mailOfSender(records, sender));
  return report;
}
