import { LRUCache } from 'lru-cache';
import { MeshflowError } from '../common/errors.js';
import { isUnrestricted, SYSTEM, type Caller } from '../mesh/caller.js';
import type { Mesh, MeshStore, Permission } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { isOfType } from '../mesh/type-name.js';
import { cleanPath, hostOf, partitionOf, pathKey, samePath } from '../mesh/paths.js';
import { searchAll } from '../mesh/search-all.js';
import type { Identities } from './identity/identities.js';
import { isMailbox, listMailboxNodes } from './identity/mailbox-nodes.js';
import type { Mailbox } from './mailbox.js';
import type { EmailNode } from './read-thread.js';
import type { Records } from './records.js';

const ADDRESS_CACHE_MS = 2000;
const RUN_RIGHTS: Permission[] = ['Read', 'Create', 'Update'];

export interface Mailboxes {
  list(caller: Caller): Promise<Mailbox[]>;
  get(caller: Caller, path: string): Promise<Mailbox>;
  /** Wherever it stands now. */
  byKey(key: string): Promise<Mailbox>;
  /** The one that received a message or wrote a reply. */
  of(email: EmailNode): Promise<Mailbox>;
  /** The one that a message was sent to, or else the only one. */
  pick(caller: Caller, recipients: string[]): Promise<Mailbox>;
  /** This mailbox's, and those of all that can send as of a moment ago. Only admin can add to the latter. */
  ownAddresses(mailbox: Mailbox): Promise<string[]>;
  /** Refuses a mailbox or a trigger whose runs could do more than the person who set it up. */
  checkAuthority(node: MeshNode<unknown>): Promise<void>;
}

export function createMailboxes(
  store: MeshStore,
  identities: Identities,
  { arrivals, dispatches }: Records,
): Mailboxes {
  const lastPaths = new LRUCache<string, string>({ max: 10_000 });
  const addressCache = new LRUCache<'all', string[]>({
    max: 1,
    ttl: ADDRESS_CACHE_MS,
    fetchMethod: async () => (await list(SYSTEM)).filter(({ content }) => content.smtp).map(addressOf),
  });

  async function list(caller: Caller): Promise<Mailbox[]> {
    return Promise.all((await listMailboxNodes(store.as(caller))).map((node) => identities.identify(node)));
  }

  async function get(caller: Caller, path: string): Promise<Mailbox> {
    const node = await store.as(caller).get<unknown>(cleanPath(path));
    if (node && isMailbox(node)) return identities.identify(node);
    throw new MeshflowError('not_found', `There is no mailbox at ${path}. ${describe(await list(caller))}`);
  }

  async function byKey(key: string): Promise<Mailbox> {
    const hasKey = ({ keys }: Mailbox): boolean => keys.includes(pathKey(key));
    const node = await store.as(SYSTEM).get<unknown>(lastPaths.get(key) ?? pathIn(key));
    const likely = node && isMailbox(node) ? await identities.identify(node) : undefined;
    const mailbox = likely && hasKey(likely) ? likely : (await list(SYSTEM)).find(hasKey);
    if (!mailbox) {
      throw new MeshflowError('not_found', `The mailbox that stood at ${pathIn(key)} has been deleted. Restore it.`);
    }
    lastPaths.set(key, mailbox.path);
    return mailbox;
  }

  async function of({ id, path, content }: EmailNode): Promise<Mailbox> {
    const record = await (content.direction === 'Inbound'
      ? arrivals.findOne({ _id: id })
      : dispatches.findOne({ _id: id }));
    // An Email that was imported, or moved to the id of another, has no record of its own.
    const isOwn = record && samePath(('path' in record ? record.path : record.email) ?? '', path);
    return isOwn ? byKey(record.mailbox) : get(SYSTEM, content.mailbox);
  }

  async function pick(caller: Caller, recipients: string[]): Promise<Mailbox> {
    const all = await list(caller);
    // Anyone can make a mailbox in their own home, and must not draw mail away with it.
    const byAdmin = all.filter(({ lastModifiedBy }) => isUnrestricted({ userId: lastModifiedBy }));
    const addressed = addressedAmong(byAdmin, recipients) ?? addressedAmong(all, recipients);
    const [only, ...others] = addressed ?? all;
    if (only && others.length === 0) return only;
    const problem = addressed ? 'Several mailboxes have its address' : 'It is addressed to no mailbox';
    throw new MeshflowError('invalid_input', `Name the mailbox for this message. ${problem}. ${describe(all)}`);
  }

  async function ownAddresses(mailbox: Mailbox): Promise<string[]> {
    return [addressOf(mailbox), ...(await addressCache.forceFetch('all'))];
  }

  async function checkAuthority({ path, lastModifiedBy, lastModified, nodeType }: MeshNode<unknown>): Promise<void> {
    const [refusal, noun] = isOfType({ nodeType }, 'Mailbox')
      ? ['takes no mail', 'mailbox']
      : ['starts no run', 'trigger'];
    if (isUnrestricted({ userId: lastModifiedBy })) return;
    const author = (await store.people()).at(lastModifiedBy, Date.parse(lastModified) * 1000);
    const space = partitionOf(path);
    if (await editsAllOf(space, store.as(author))) return;
    throw new MeshflowError(
      'forbidden',
      `${path} ${refusal}: its runs would reach all of ${space}, and ${lastModifiedBy}, who last changed it, may not. ` +
        `An Admin of ${space} must check the ${noun} and save a change to it.`,
    );
  }

  /** Rights differ from those on the space only where a grant or a policy stands. */
  async function editsAllOf(space: string, mesh: Mesh): Promise<boolean> {
    if (await mesh.can('Grant', space)) return true;
    const query = `path:"${space}" scope:descendants nodeType:AccessAssignment|PartitionAccessPolicy`;
    const { nodes: rules } = await searchAll(store.as(SYSTEM), query, { max: Infinity });
    for (const scope of new Set([space, ...rules.map(({ path }) => hostOf(path) ?? space)])) {
      for (const right of RUN_RIGHTS) if (!(await mesh.can(right, scope))) return false;
    }
    return true;
  }

  return { list, get, byKey, of, pick, checkAuthority, ownAddresses };
}

function addressedAmong(mailboxes: Mailbox[], recipients: string[]): Mailbox[] | undefined {
  return recipients
    .flatMap((recipient) => [recipient, withoutTag(recipient)])
    .map((recipient) => mailboxes.filter((mailbox) => addressOf(mailbox) === recipient))
    .find((matches) => matches.length > 0);
}

/** `desk+123@example.com` is delivered to `desk@example.com`. */
export const withoutTag = (address: string): string => address.replace(/\+[^@]*@/, '@');

const addressOf = (mailbox: Mailbox): string => mailbox.content.address.toLowerCase();

const pathIn = (key: string): string => key.split(' ', 1)[0] ?? '';

function describe(mailboxes: Mailbox[]): string {
  if (mailboxes.length === 0) return 'There are none yet: add one with "meshflow mailbox add".';
  const named = mailboxes.slice(0, 20).map((mailbox) => `${mailbox.path} (${mailbox.content.address})`);
  return `There are: ${named.join(', ')}.`;
}
