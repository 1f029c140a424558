// Who wrote a message that a group, a web form or the mailbox itself has passed on under its own name.
import { addressParser } from 'postal-mime';
import { isListMail, isNoReplyAddress } from './automated.js';
import { addressesIn, headerValues, type Message } from './message.js';

/** The mailbox's address and the relays that it lists, in lower case. */
export interface Receiver {
  address: string;
  relays: string[];
}

export interface Relay {
  address: string;
  kind: 'group' | 'form';
}

export interface Writer {
  /** The last relay's, if that names nobody. */
  address?: string;
  name?: string;
  /** Those that stand between the writer and us, the one in `From` first. */
  relays: Relay[];
  /** A relay names nobody, or several. */
  isUnknown: boolean;
}

const SITE_ACCOUNT =
  /^(www(-?data|run)?|apache2?|nginx|httpd?|nobody|php|wordpress|wp|drupal|joomla|typo3|(web|contact|kontakt)?[._-]?form(s|ular|ulaire|ulario)?|web(site|server|seite)|homepage|submissions?|mailer)([._+-][^@]*)?@/;
const SCRIPT_HEADERS = ['x-php-originating-script', 'x-php-script'];
const GROUP_HEADERS = ['list-post', 'mailing-list', 'x-beenthere', 'x-mailing-list'];
const ADDRESS_IN_TEXT = /[^\s<>:;,?@]{1,64}@[\w.-]{1,255}/;

export function receiverOf({ address, relays = [] }: { address: string; relays?: string[] }): Receiver {
  return { address: address.toLowerCase(), relays: relays.map((relay) => relay.toLowerCase()) };
}

export function writerOf(message: Message, receiver: Receiver): Writer {
  const { from, fromName } = message;
  if (!from) return { relays: [], isUnknown: false };
  const groups = groupsOf(message);
  const named = (header: string, besides: string): string[] =>
    [...new Set(addressesIn(message.headers, header))].filter(
      (address) => ![besides, receiver.address, ...groups].includes(address),
    );
  const passedOn = (relays: Relay[], header: string, addresses: string[]): Writer => ({
    address: addresses[0],
    name: nameIn(message, header, addresses[0]),
    relays,
    isUnknown: addresses.length > 1,
  });

  let writer: Writer = { address: from, name: fromName, relays: [], isUnknown: false };
  const isGroup = groups.includes(from);
  const originals = named('x-original-from', from);
  if (originals[0] && (isGroup || isRelay(message, receiver, writer, originals[0]))) {
    writer = passedOn([{ address: from, kind: 'group' }], 'x-original-from', originals);
  }
  // A form's message may have come through a group.
  const { address = from, relays } = writer;
  const kind = isGroup && relays.length === 0 ? 'group' : 'form';
  const replyTo = named('reply-to', address);
  if (replyTo[0] && (kind === 'group' || isRelay(message, receiver, writer, replyTo[0]))) {
    return passedOn([...relays, { address, kind }], 'reply-to', replyTo);
  }
  const namesNobody = kind === 'group' || receiver.relays.includes(address) || SITE_ACCOUNT.test(address);
  return namesNobody ? { ...writer, relays: [...relays, { address, kind }], isUnknown: true } : writer;
}

export const isByForm = ({ relays }: Writer): boolean => relays.some(({ kind }) => kind === 'form');

/** People set Reply-To too, so it takes a sign that the address is no person's. */
function isRelay(message: Message, receiver: Receiver, { address = '', name }: Writer, other: string): boolean {
  if (address === receiver.address || receiver.relays.includes(address) || SITE_ACCOUNT.test(address)) return true;
  const isOurs = sharesDomain(address, receiver.address);
  // A firm's system that points to the firm's own desk passes on nobody's mail.
  if (!isOurs && sharesDomain(address, other)) return false;
  if (isNoReplyAddress(address) || SCRIPT_HEADERS.some((header) => headerValues(message.headers, header).length > 0)) {
    return true;
  }
  const isSamePerson =
    localPartOf(address) === localPartOf(other) || (name && name === nameIn(message, 'reply-to', other));
  return !isSamePerson && (isOurs || addressFieldsIn(message.body).includes(other));
}

/** The addresses that stand in the text as the value of a field, or on a line of their own. */
export function addressFieldsIn(body: string): string[] {
  const values = body.slice(0, 20_000).toLowerCase().split('\n');
  return values
    .map((line) => line.replace(/^[^:@]{1,40}:/, '').trim())
    .filter((value) => /^[^\s@]+@[\w.-]+$/.test(value));
}

/** Whether the list headers are those of the group through which the mailbox gets its mail. */
export function cameThroughOwnGroup(message: Message, { address, relays }: Receiver): boolean {
  const addressed = [...message.to, ...addressesIn(message.headers, 'cc')];
  const isOwn = (group: string): boolean => relays.includes(group) || sharesDomain(group, address);
  // A mailbox at a free provider gets its mail through a group of another domain, to which people write as to a desk.
  const isDesk = (group: string): boolean => addressed.includes(group) && isGoogleGroup(message);
  const ids = [address, ...relays].map((own) => `<${own.replace('@', '.')}>`);
  const hasOwnId = headerValues(message.headers, 'list-id').some((id) =>
    ids.some((own) => id.toLowerCase().endsWith(own)),
  );
  return hasOwnId || groupsOf(message).some((group) => isOwn(group) || isDesk(group));
}

const isGoogleGroup = ({ headers }: Message): boolean => headerValues(headers, 'x-google-group-id').length > 0;

/** The addresses by which its list headers say that one posts to the group. A newsletter has none. */
function groupsOf(message: Message): string[] {
  if (!isListMail(message)) return [];
  const values = GROUP_HEADERS.flatMap((name) => headerValues(message.headers, name));
  const posted = values.flatMap((value) => ADDRESS_IN_TEXT.exec(value.slice(0, 1000).toLowerCase())?.[0] ?? []);
  return isGoogleGroup(message) ? [...posted, ...addressesIn(message.headers, 'sender')] : posted;
}

function nameIn({ headers }: Message, header: string, address = ''): string | undefined {
  const entries = headerValues(headers, header).flatMap((value) => addressParser(value, { flatten: true }));
  const name = entries.find((entry) => entry.address?.toLowerCase() === address)?.name ?? '';
  return (
    name
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
      .slice(0, 200) || undefined
  );
}

const localPartOf = (address: string): string => address.slice(0, address.lastIndexOf('@'));

export function sharesDomain(one: string, other: string): boolean {
  const [a = '', b = ''] = [one, other].map((address) => `.${address.slice(address.lastIndexOf('@') + 1)}`);
  return a.endsWith(b) || b.endsWith(a);
}
