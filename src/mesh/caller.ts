import { MeshflowError } from '../common/errors.js';

/** The limits of work done for an outside sender. They replace the user's grants, and pass to all the work starts. */
export interface Confinement {
  /** The one partition that may be read, besides the platform's `Agent`, `Skill`, `NodeType` and `Doc`. */
  space: string;
  /** Lower-cased. Of a type with `owners`, only this address's records exist, and new ones are stamped with it. */
  sender: string;
  /** Lifts the `owners` limits, for an `afterImport` skill. */
  seesAllOwners?: boolean;
  /** The only node types that may be created and changed. Nothing may be deleted, moved or restored. */
  writes: string[];
  /** The path of a case that is the sender's although they do not own it. Only a step is given this. */
  case?: string;
  /** Only a step may change these. */
  sealed?: Sealed[];
}

/** Fields of a record whose values a step's condition has looked at. */
export interface Sealed {
  path: string;
  fields: string[];
}

/** On whose authority a mesh call is made. Plain JSON, because runs store it. */
export interface Caller {
  /** A user id or, when confined, the mailbox's path. */
  userId: string;
  /** How many people had this id before, if any did. A caller of an earlier generation has no rights. */
  generation?: number;
  /** The call came with an API token, so it also needs the `Api` permission. */
  viaToken?: boolean;
  /** The call came from an OAuth client, which must not make itself a token that outlasts its grant. */
  viaOAuth?: boolean;
  /** Nothing may be changed or started, whatever the user's rights. It holds for `admin` too. */
  isReadOnly?: boolean;
  confinement?: Confinement;
}

export const ADMIN: Caller = { userId: 'admin' };

/** The platform's own bookkeeping: threads, mail and seeds. No person can sign in as it. */
export const SYSTEM: Caller = { userId: 'system' };

/** Unlike the user id, this is never another person's. */
export function personKey({ userId, generation }: Caller): string {
  return generation ? `${userId}#${generation}` : userId;
}

export function isUnrestricted(caller: Caller): boolean {
  return !caller.confinement && (caller.userId === ADMIN.userId || caller.userId === SYSTEM.userId);
}

export function requireWriter({ isReadOnly }: Caller): void {
  if (!isReadOnly) return;
  throw new MeshflowError('forbidden', 'This client was allowed only to read. Connect it again, and allow changes.');
}

export function requireAdmin(caller: Caller, action: string): void {
  if (!isUnrestricted(caller)) throw new MeshflowError('forbidden', `Only admin may ${action}.`);
}
