// Mail that a member of staff passes on is handled for whoever wrote it.
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { partitionOf } from '../../mesh/paths.js';
import { literal } from '../../mesh/query/index.js';
import { forwardedAuthorOf } from '../../reading/forward.js';
import { isBareAddress, type Mailbox } from '../mailbox.js';
import { isNoReplyAddress } from '../parsing/automated.js';
import type { Message } from '../parsing/message.js';
import type { Triage } from './triage.js';

const ADDRESS = /(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g;

export async function withOriginalWriter(
  store: MeshStore,
  mailbox: Mailbox,
  message: Message,
  found: Triage,
): Promise<Triage> {
  const { address: forwarder, relays, isUnknown } = found.writer;
  if (!forwarder || isUnknown || found.machineAnswer) return found;
  const author = forwardedAuthorOf(message) ?? '';
  // A name may look like an address, and stands before the true one.
  const address = author.match(ADDRESS)?.at(-1)?.toLowerCase();
  const isOutsiders =
    address && isBareAddress(address) && ![forwarder, mailbox.content.address.toLowerCase()].includes(address);
  if (!isOutsiders || !(await isStaff(store, partitionOf(mailbox.path), forwarder))) return found;
  const name = author.split(/[<[]/, 1)[0]?.replaceAll('"', '').trim();
  return {
    ...found,
    writer: { address, name: name?.includes('@') ? undefined : name, relays, isUnknown: false },
    forwardedBy: forwarder,
    bulk: undefined,
    takesReplies: !isNoReplyAddress(address),
  };
}

async function isStaff(store: MeshStore, space: string, address: string): Promise<boolean> {
  const value = literal(address);
  const users = value ? (await store.as(SYSTEM).search(`nodeType:User email:${value}`)).items : [];
  const people = await store.people();
  for (const caller of users.flatMap(({ id }) => people.find(id) ?? [])) {
    if (await store.as(caller).can('Update', space)) return true;
  }
  return false;
}
