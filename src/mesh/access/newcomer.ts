import { MeshflowError } from '../../common/errors.js';
import { isUnrestricted, type Caller } from '../caller.js';
import type { MeshNode } from '../node.js';
import { pathKey } from '../paths.js';
import { within } from '../query/index.js';
import type { Storage } from '../storage/storage.js';
import { slugOf } from '../types/parse-node.js';
import { isHome, reservationOf, type People } from '../rights/people.js';

/** A person owns all that is stored under their id, and has all that is granted to it. So the id must be free. */
export async function checkNewcomer(
  { caller, storage, people }: { caller: Caller; storage: Storage; people: People },
  { id }: MeshNode,
  isRestored: boolean,
): Promise<void> {
  const refuse = (reason: string, remedy = 'Choose another name, such as the full one.'): never => {
    throw new MeshflowError('invalid_input', `A person cannot have the id '${id}': it ${reason}. ${remedy}`);
  };
  const reservation = reservationOf(id) ?? reservationOf(slugOf(id));
  if (reservation) refuse(reservation);
  if (people.isGroup(id)) refuse('is the name of a group');

  const key = pathKey(id);
  const below = (await storage.scan({ top: key, limit: 1 })).items[0]?.node;
  // A second person of one id is refused as any other node that exists already.
  if (below && isHome(below)) return;
  if (below && !below.namespace) refuse(`is the name of a ${below.nodeType}`);
  // An undo brings back what was in a home before the home itself.
  if (isRestored) return;
  const attached = below ?? (await storage.search('', { restriction: within(id, 'mainNode'), limit: 1 })).items[0];
  if (!attached) return;
  if (!isUnrestricted(caller)) refuse('is in use');
  refuse(`would give them ${attached.path}`, 'Choose another name, or delete or move that first.');
}
