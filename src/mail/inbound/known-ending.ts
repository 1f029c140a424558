import type { Ending } from '../../runs/run-record.js';
import { RAW_FILE } from '../email.js';
import type { Message } from '../parsing/message.js';
import type { Bounce } from './bounces.js';
import { MAX_PARTS } from './email-files.js';
import type { Triage } from './triage.js';

const MACHINE_ANSWERS: Record<NonNullable<Triage['machineAnswer']>, string> = {
  'automatic reply': 'It is an automatic reply.',
  'delivery report': 'It is a delivery report that tells of no failure of our replies.',
  receipt: 'It is a receipt for a message.',
  'own mail': 'It is our own mail.',
};

export interface Findings extends Triage {
  bounce?: Bounce;
  /** It answers mail in another sender's thread. */
  isFromOutsider: boolean;
  takenOverBy?: string;
}

/** How a message ends that needs no purpose step: set aside, or in front of a person. */
export function knownEnding({ parts, unreadText }: Message, findings: Findings): Ending | undefined {
  const { bounce, machineAnswer, writer, isFromOutsider, takenOverBy } = findings;
  if (bounce) {
    return handOver(
      `Our mail ${bounce.reply.path} came back undelivered, and is marked as failed. Reach its recipient another way, or send it again. ${bounce.reason}`.trim(),
    );
  }
  if (machineAnswer) return setAside(MACHINE_ANSWERS[machineAnswer]);
  if (!writer.address) return handOver('The message has no usable From address, so nobody can be answered.');
  if (takenOverBy) {
    return handOver(`${takenOverBy} has written in this conversation, so the agent stays out until it is handed back.`);
  }
  if (isFromOutsider) {
    return handOver(
      'The message answers a thread that another address began. It may be from a colleague of that sender, or from a second address.',
    );
  }
  if (parts.length > MAX_PARTS) {
    return handOver(
      `The message has ${parts.length} attachments, and the limit is ${MAX_PARTS}. The rest are in ${RAW_FILE}.`,
    );
  }
  return unreadText ? handOver(unreadText) : undefined;
}

const handOver = (summary: string): Ending => ({ status: 'escalated', summary });

const setAside = (reason: string): Ending => ({ status: 'done', summary: `Set aside. ${reason}`, setAside: reason });
