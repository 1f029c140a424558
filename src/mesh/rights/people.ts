import { MeshflowError } from '../../common/errors.js';
import { ADMIN, isUnrestricted, SYSTEM, type Caller } from '../caller.js';
import type { MeshNode, Moment } from '../node.js';
import { partitionOf, pathKey } from '../paths.js';
import { isOfType } from '../type-name.js';
import { grantSchema, membershipSchema } from '../types/access-types.js';

export const PUBLIC = 'Public';
export const ANONYMOUS = 'Anonymous';
export const PLATFORM_PARTITIONS = ['Agent', 'Skill', 'NodeType', 'Doc'];

const RESERVED = new Map<string, string>([
  [pathKey(PUBLIC), 'stands for everybody who is signed in'],
  [pathKey(ANONYMOUS), 'stands for everybody who is not signed in'],
  [ADMIN.userId, "is the administrator's"],
  [SYSTEM.userId, "is the platform's own"],
  ...[...PLATFORM_PARTITIONS, 'McpServer'].map((name) => [pathKey(name), 'is a partition that all use'] as const),
]);

/** The past of one user id. It is written in the same transaction as the `User` node that comes or goes. */
export interface Tenancy {
  /** The id's path key. */
  _id: string;
  /** When each earlier person of this id was removed. */
  departures?: Moment[];
  /** What was stored under the id before this is not its present owner's. */
  since: Moment;
}

export function isHome(node: MeshNode): boolean {
  return isOfType(node, 'User') && !node.namespace;
}

/** Why nobody may have this id, worded to follow it. */
export function reservationOf(id: string): string | undefined {
  return RESERVED.get(pathKey(id));
}

/** Who has each user id, and who had it before. An id can be given again, so a person is an id and a generation. */
export class People {
  private readonly homes = new Map<string, MeshNode>();
  private readonly groups = new Set([PUBLIC, ANONYMOUS].map(pathKey));
  private readonly tenancies: Map<string, Tenancy>;

  constructor(
    private readonly accessNodes: MeshNode[],
    tenancies: Tenancy[],
  ) {
    this.tenancies = new Map(tenancies.map((tenancy) => [tenancy._id, tenancy]));
    for (const node of accessNodes) {
      if (isHome(node)) this.homes.set(pathKey(node.id), node);
      if (!isOfType(node, 'GroupMembership')) continue;
      for (const { group } of membershipSchema.safeParse(node.content).data?.groups ?? []) {
        this.groups.add(pathKey(group));
      }
    }
  }

  /** The person who has this id today. */
  find(userId: string): Caller | undefined {
    if (pathKey(userId) === ADMIN.userId) return ADMIN;
    const home = this.homes.get(pathKey(userId));
    return home?.state === 'Active' && !reservationOf(userId) ? this.at(home.id, Infinity) : undefined;
  }

  require(userId: string): Caller {
    const person = this.find(userId);
    if (person) return person;
    const reservation = reservationOf(userId);
    if (reservation) throw new MeshflowError('invalid_input', `'${userId}' is not a user: it ${reservation}.`);
    throw new MeshflowError(
      'not_found',
      `There is no active user '${userId}'. Check the id, or add the person first, under Settings, People.`,
    );
  }

  /** The person who had this id at that moment. */
  at(userId: string, moment: Moment): Caller {
    const generation = this.tenancies.get(pathKey(userId))?.departures?.filter((left) => left < moment).length;
    return { userId, ...(generation && { generation }) };
  }

  all(): Caller[] {
    return [...this.homes.keys()].flatMap((key) => this.find(key) ?? []);
  }

  isRemoved(caller: Caller): boolean {
    if (caller.confinement || isUnrestricted(caller)) return false;
    const key = pathKey(caller.userId);
    if (!this.homes.has(key) && !this.tenancies.has(key)) return false;
    const person = this.find(key);
    return !person || person.generation !== caller.generation;
  }

  /** From when on what lies at this path belongs to whoever has its partition today. */
  ownedSince(path: string): Moment {
    return this.tenancies.get(pathKey(partitionOf(path)))?.since ?? 0;
  }

  isGroup(name: string): boolean {
    return this.groups.has(pathKey(name));
  }

  /** The grants and memberships that name this person. */
  holdingsOf(userId: string): MeshNode[] {
    return this.accessNodes.filter((node) => this.isHolding(node, userId));
  }

  isHolding(node: MeshNode, userId: string): boolean {
    return pathKey(subjectOf(node) ?? '') === pathKey(userId) && !this.isGroup(userId);
  }
}

/** Read leniently, because rights are derived from imported nodes that break their schema elsewhere. */
function subjectOf(node: MeshNode): string | undefined {
  const { accessObject, member } = Object(node.content) as Record<string, unknown>;
  if (isOfType(node, 'AccessAssignment')) return grantSchema.shape.accessObject.safeParse(accessObject).data;
  return isOfType(node, 'GroupMembership') ? membershipSchema.shape.member.safeParse(member).data : undefined;
}
