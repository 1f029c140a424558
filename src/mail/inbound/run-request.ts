import { idOf } from '../../mesh/paths.js';
import type { MailRunRequest } from '../../runs/run-service.js';
import { titleOf } from '../email.js';
import type { Mailbox } from '../mailbox.js';
import { mandateOf } from '../mandate.js';
import type { Outbox } from '../outbound/outbox.js';
import type { Message } from '../parsing/message.js';
import type { Arrival, Records } from '../records.js';
import type { Takeover } from '../takeover.js';
import { findBounce, markAsFailed, type Bounce } from './bounces.js';
import { isIncidental } from './email-files.js';
import { knownEnding } from './known-ending.js';
import type { Place, Placement } from './placement.js';
import type { Triage } from './triage.js';

export interface Received {
  mailbox: Mailbox;
  arrival: Arrival;
  sender: string;
  message: Message;
  found: Triage;
  takeover?: Takeover;
}

/** The run that a message gets. A bounce marks its reply here, before the message is stored, so no crash loses the mark. */
export async function runRequestFor(
  { records, outbox, place }: { records: Records; outbox: Outbox; place?: Place },
  received: Received,
): Promise<MailRunRequest & Pick<Placement, 'claim'>> {
  const { mailbox, message, found } = received;
  const isReport = found.machineAnswer === 'delivery report';
  const bounce = isReport ? await findBounce(records, mailbox.key, message) : undefined;
  if (bounce) await markAsFailed(outbox, bounce);
  return requestOf(received, (await place?.(received, bounce?.reply)) ?? {}, bounce);
}

export function requestOf(
  { mailbox, arrival, sender, message, found, takeover }: Received,
  placement: Placement,
  bounce?: Bounce,
): MailRunRequest & Pick<Placement, 'claim'> {
  const { _id: id, email, thread, relatedThread } = arrival;
  const isFromOutsider = relatedThread !== undefined && !placement.cause && !placement.outcome;
  const outcome = knownEnding(message, { ...found, bounce, isFromOutsider, takenOverBy: takeover?.by });
  // The purpose step sees no file, and what goes on with a conversation is no mass mail.
  const mayBeSetAside =
    idOf(thread) === id &&
    !placement.cause &&
    !placement.outsiderTo &&
    message.parts.every(isIncidental) &&
    !found.namesSomebody;
  return {
    ...mandateOf(mailbox, sender),
    ...{ id, email, thread },
    title: titleOf(message.subject),
    relatedThread: bounce?.reply.thread ?? relatedThread,
    doubt: found.doubt,
    bulk: mayBeSetAside ? found.bulk : undefined,
    forwardedBy: found.forwardedBy,
    assignee: found.machineAnswer ? undefined : takeover?.userId,
    ...placement,
    outcome: outcome ?? placement.outcome,
  };
}
