import type { ClientSession } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { isObject } from '../common/json.js';
import { senderKeyOf } from '../mail/records.js';
import type { Mesh } from '../mesh/mesh.js';
import type { TypeNode } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, pathKey } from '../mesh/paths.js';
import { addressesAt, type Role, rolesOf } from '../mesh/types/parties.js';
import type { CaseRecords } from './records.js';

/** A record whose type has `parties`. */
export interface Case {
  node: MeshNode;
  type: TypeNode;
  roles: Role[];
}

/** Who an address is to a case. */
export interface Party {
  /** Absent for an owner who has none. */
  role?: Role;
  isOwner: boolean;
}

export async function caseAt(mesh: Mesh, path: string): Promise<Case | undefined> {
  const node = path ? await mesh.get(path) : undefined;
  const type = node && (await mesh.type(node.nodeType));
  return node && type?.content?.parties ? { node, type, roles: rolesOf(type.content) } : undefined;
}

export async function requireCase(mesh: Mesh, path = ''): Promise<Case> {
  const found = await caseAt(mesh, path);
  if (found) return found;
  const cause = path ? `There is no case at ${path}.` : 'This run has no case.';
  throw new MeshflowError('not_found', `${cause} A case is a record whose type has parties.`);
}

export async function requireEditing(mesh: Mesh, path: string): Promise<void> {
  if (!(await mesh.can('Update', path))) throw new MeshflowError('forbidden', `This needs the Editor role on ${path}.`);
}

export function requireRole({ roles, type }: Case, name: string): Role {
  const role = roles.find((known) => known.name === name);
  if (role) return role;
  const known = roles.map((other) => other.name).join(', ');
  throw new MeshflowError('invalid_input', `A ${type.name} has no role '${name.slice(0, 100)}'. It has: ${known}.`);
}

/** Refuses a role that nobody has. */
export function addressesOf(found: Case, name: string): string[] {
  const { field } = requireRole(found, name);
  const addresses = addressesAt(found.node, field);
  if (addresses.length > 0) return addresses;
  throw new MeshflowError(
    'invalid_input',
    `${found.node.path} has no address for the role ${name}. Fill its ${field}.`,
  );
}

/** One address may have several roles. */
export async function partiesOf(
  { guests }: CaseRecords,
  { node, type, roles }: Case,
  address: string,
): Promise<Party[]> {
  const isAt = (field: string): boolean => addressesAt(node, field).includes(address);
  const isOwner = type.content?.owners?.some(isAt) ?? false;
  const own = roles.filter(({ field }) => isAt(field));
  if (own.length > 0) return own.map((role) => ({ role, isOwner }));
  if (isOwner) return [{ isOwner }];
  const guest = await guests.findOne({ caseKey: pathKey(node.path), senderKey: senderKeyOf(address) });
  return roles.filter(({ name }) => name === guest?.role).map((role) => ({ role, isOwner }));
}

/** What people call it. */
export function numberOf({ node, type }: Case): string {
  const number = isObject(node.content) ? node.content[type.content?.numbering?.field ?? ''] : undefined;
  return typeof number === 'string' ? number : idOf(node.path);
}

export async function linkThread(
  { links }: CaseRecords,
  { path, thread, address }: { path: string; thread: string; address: string },
  session?: ClientSession,
): Promise<void> {
  // A thread keeps its id when its space is renamed.
  const link = { caseKey: pathKey(path), thread: idOf(thread), senderKey: senderKeyOf(address), createdAt: new Date() };
  await links.updateOne(
    { _id: stableId(link.caseKey, link.thread) },
    { $setOnInsert: link },
    { upsert: true, session },
  );
}
