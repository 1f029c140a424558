import { idOf } from '../../mesh/paths.js';
import type { MailRunRequest } from '../../runs/runs.js';
import { titleOf } from '../email.js';
import type { Mailbox } from '../mailbox.js';
import { mandateOf } from '../mandate.js';
import type { Outbox } from '../outbound/outbox.js';
import type { Message } from '../parsing/message.js';
import type { Arrival, Records } from '../records.js';
import { findBounce, markAsFailed } from './bounces.js';
import { isIncidental } from './email-files.js';
import { knownEnding } from './known-ending.js';
import type { Triage } from './triage.js';

export interface Received {
  mailbox: Mailbox;
  arrival: Arrival;
  sender: string;
  message: Message;
  found: Triage;
}

/** The run that a message gets. A bounce marks its reply here, before the message is stored, so no crash loses the mark. */
export async function runRequestFor(
  { records, outbox }: { records: Records; outbox: Outbox },
  { mailbox, arrival, sender, message, found }: Received,
): Promise<MailRunRequest> {
  const { _id: id, email, thread, relatedThread } = arrival;
  const isReport = found.machineAnswer === 'delivery report';
  const bounce = isReport ? await findBounce(records, mailbox.key, message) : undefined;
  if (bounce) await markAsFailed(outbox, bounce);
  // The purpose step sees no file, and what goes on with a conversation is no mass mail.
  const mayBeSetAside = idOf(thread) === id && message.parts.every(isIncidental) && !found.namesSomebody;
  return {
    ...mandateOf(mailbox, sender),
    ...{ id, email, thread },
    title: titleOf(message.subject),
    relatedThread: bounce?.reply.thread ?? relatedThread,
    doubt: found.doubt,
    bulk: mayBeSetAside ? found.bulk : undefined,
    outcome: knownEnding(message, { ...found, bounce, isFromOutsider: relatedThread !== undefined }),
  };
}
