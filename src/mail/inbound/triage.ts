// What follows for a message from who sent it and how. "Do not answer" never means "do not handle".
import { hasForwardPrefix, hasPrefix } from '../../common/subject.js';
import type { MailboxContent } from '../mailbox.js';
import {
  isGenerated,
  isListMail,
  isNoReplyAddress,
  machineAnswerOf,
  OWN_ID_MARK,
  wantsNoAnswer,
  type MachineAnswer,
} from '../parsing/automated.js';
import { failsDmarc, passesDmarc } from '../parsing/dmarc.js';
import type { Message } from '../parsing/message.js';
import {
  addressFieldsIn,
  cameThroughOwnGroup,
  isByForm,
  receiverOf,
  sharesDomain,
  writerOf,
  type Receiver,
  type Writer,
} from '../parsing/writer.js';

export interface Triage {
  writer: Writer;
  /** Set for mail that can hold no request, which alone skips the purpose step. */
  machineAnswer?: MachineAnswer | 'own mail';
  /** What kind of mass mail it is, if it may be set aside once it turns out to have no purpose. */
  bulk?: string;
  /** It may be a form's message, whose writer stands only in the text. */
  namesSomebody: boolean;
  takesReplies: boolean;
  /** The member of staff who has passed it on for its writer. */
  forwardedBy?: string;
  doubt?: string;
}

type Settings = Pick<MailboxContent, 'address' | 'relays' | 'authservId'>;

/** `ownAddresses` are those of all the mailboxes that we send from. */
export function triage(message: Message, settings: Settings, ownAddresses: string[]): Triage {
  const receiver = receiverOf(settings);
  const found = writerOf(message, receiver);
  const { address = '' } = found;
  const isFromUs = ownAddresses.includes(address);
  const writer = { ...found, isUnknown: found.isUnknown || isFromUs };
  const isOwn = isFromUs && isCopyOfOwnMail(message, address, receiver);
  const machineAnswer = isOwn ? 'own mail' : machineAnswerOf(message, address);
  // A form's headers describe the form, and not the person who filled it in.
  const isUnanswerable = writer.isUnknown || isNoReplyAddress(address) || (!isByForm(writer) && wantsNoAnswer(message));
  return {
    writer,
    machineAnswer,
    bulk: isByForm(writer) || isFromUs ? undefined : bulkKindOf(message, address, receiver),
    namesSomebody: addressFieldsIn(message.body).some(
      (named) => !sharesDomain(named, address) && named !== receiver.address,
    ),
    takesReplies: !machineAnswer && !isUnanswerable,
    doubt: doubtAbout(message, writer, { ...settings, ...receiver }),
  };
}

/** A colleague may pass mail on from a shared address, and a form may send from it and name its writer in the text. */
function isCopyOfOwnMail(message: Message, from: string, { address }: Receiver): boolean {
  const { messageId = '', subject, to, body } = message;
  if (messageId.includes(`${OWN_ID_MARK}@`) || !to.includes(address)) return true;
  if (from !== address || hasForwardPrefix(subject)) return false;
  return hasPrefix(subject) || !body.replaceAll(address, '').includes('@');
}

function bulkKindOf(message: Message, writer: string, receiver: Receiver): string | undefined {
  if (isNoReplyAddress(writer)) return 'mail from an address that takes no replies';
  if (isListMail(message) && !cameThroughOwnGroup(message, receiver)) return 'list or bulk mail';
  return isGenerated(message) ? 'mail from a program' : undefined;
}

function doubtAbout(message: Message, writer: Writer, { relays = [], authservId }: Settings): string | undefined {
  const { address } = writer;
  const failedAtGroup = writer.relays.length > 0 && failsDmarc(message, 'x-original-authentication-results');
  if (failsDmarc(message) || failedAtGroup) return `The message failed DMARC, so it may not be from ${address}.`;
  if (authservId !== undefined && !passesDmarc(message, authservId)) {
    return `The message has no DMARC pass from ${authservId}, so it may not be from ${address}.`;
  }
  if (writer.isUnknown) return `The message came from ${message.from}, which does not name one person as its writer.`;
  const unlisted = writer.relays.find((relay) => !relays.includes(relay.address));
  return (
    unlisted &&
    `The message came through ${unlisted.address}, which names ${address} as its writer. ` +
      `If that is your own group or web form, an admin can add it to the mailbox's relays.`
  );
}
