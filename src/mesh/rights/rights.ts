import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { isUnrestricted, personKey, type Caller } from '../caller.js';
import type { Permission } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { lineageOf, pathKey } from '../paths.js';
import { isOfType } from '../type-name.js';
import { governedScope, grantSchema, membershipSchema, policySchema } from '../types/access-types.js';
import { ANONYMOUS, isHome, People, PLATFORM_PARTITIONS, PUBLIC, type Tenancy } from './people.js';

const VIEWER: Permission[] = ['Read', 'Execute', 'Api'];
const EDITOR: Permission[] = [...VIEWER, 'Create', 'Update', 'Thread', 'Export', 'Compile'];
const ROLES = {
  Viewer: VIEWER,
  Editor: EDITOR,
  Admin: [...EDITOR, 'Delete', 'Grant'],
  /** What a policy's `publicRead` gives. */
  Reader: ['Read', 'Api'],
  /** What confined work has in its space. */
  Confined: [...VIEWER, 'Create', 'Update', 'Thread'],
} satisfies Record<string, Permission[]>;
type Role = keyof typeof ROLES;

const CAPPED: Permission[] = ['Read', 'Create', 'Update', 'Delete', 'Execute', 'Thread', 'Api'];

/**
 * Create on this partition is the right to make new ones. It is also the home of `admin`, whose threads quote anything
 * and whose agents run with all rights. So a grant on its root gives only `FOUNDING`, and nothing further down.
 */
export const ADMINISTRATION = 'Admin';
const ADMINISTRATION_KEY = pathKey(ADMINISTRATION);
const FOUNDING: Permission[] = ['Create', 'Api', 'Grant'];

const looseGrantSchema = z.object({ accessObject: z.string(), roles: z.array(z.unknown()) });

interface Assignment {
  scope: string;
  role: Role;
  denied?: boolean;
}

interface Policy {
  caps: Permission[];
  breaksInheritance?: boolean;
  publicRead?: boolean;
}

/** What one caller may do where. */
export interface Rights {
  at(path: string): ReadonlySet<Permission>;
  /** The path keys where the answer of `at` may differ from the one just above. */
  readonly scopes: string[];
  /** The same caller's rights if these grants and policies stood as well. */
  with(nodes: MeshNode[]): Rights;
}

const EVERYTHING = new Set(ROLES.Admin);
export const ALL_RIGHTS: Rights = { at: () => EVERYTHING, scopes: [], with: () => ALL_RIGHTS };
const NO_RIGHTS: Rights = { at: () => new Set(), scopes: [], with: () => NO_RIGHTS };

/** Every grant, policy, membership and home at one moment. Malformed ones, which an import can store, give nothing. */
export class AccessRules {
  readonly people: People;
  private readonly assignments = new Map<string, Assignment[]>();
  private readonly groups = new Map<string, string[]>();
  private readonly policies = new Map<string, Policy>();
  private readonly narrowed = new Set<string>();
  private readonly known = new LRUCache<string, Rights>({ max: 1000 });

  constructor(
    private readonly nodes: MeshNode[],
    private readonly tenancies: Tenancy[],
  ) {
    this.people = new People(nodes, tenancies);
    for (const node of nodes.filter(({ state }) => state === 'Active')) {
      const scope = pathKey(governedScope(node.path) ?? '');
      if (isOfType(node, 'AccessAssignment') && scope) this.addGrant(scope, node);
      if (isOfType(node, 'PartitionAccessPolicy') && scope) this.addPolicy(scope, node);
      if (isOfType(node, 'GroupMembership')) this.addMembership(node);
      if (isHome(node)) append(this.assignments, node.id, [{ scope: pathKey(node.id), role: 'Admin' }]);
    }
  }

  rightsOf(caller: Caller): Rights {
    if (isUnrestricted(caller)) return ALL_RIGHTS;
    if (this.people.isRemoved(caller)) return NO_RIGHTS;
    const key = JSON.stringify([personKey(caller), caller.viaToken, caller.confinement?.space]);
    const rights = this.known.get(key) ?? this.derive(caller);
    this.known.set(key, rights);
    return rights;
  }

  /** Whether a policy or a denial on the way from `top` to `path` keeps out somebody who may read `top`. */
  narrowsBetween(top: string, path: string): boolean {
    const above = new Set(lineageOf(pathKey(top)));
    return lineageOf(pathKey(path)).some((scope) => !above.has(scope) && this.narrowed.has(scope));
  }

  /** The user of this id, or all in the group at this path. */
  membersOf(name: string): Caller[] {
    const key = pathKey(name);
    return this.people
      .all()
      .filter(({ userId }) => pathKey(userId) === key || this.groupsOf(pathKey(userId)).includes(key));
  }

  private addGrant(scope: string, node: MeshNode): void {
    // An imported grant may name roles that we do not have beside ones that we do.
    const grant = contentOf(node, looseGrantSchema);
    if (!grant) return;
    const roles = grant.roles.flatMap((role) => grantSchema.shape.roles.element.safeParse(role).data ?? []);
    const assignments = roles.map((role) => ({ scope, ...role }));
    if (roles.some(({ denied }) => denied)) this.narrowed.add(scope);
    append(this.assignments, grant.accessObject, assignments);
  }

  private addPolicy(scope: string, node: MeshNode): void {
    const policy: Record<string, boolean | undefined> = contentOf(node, policySchema) ?? {};
    if (policy.breaksInheritance) this.narrowed.add(scope);
    this.policies.set(scope, { ...policy, caps: CAPPED.filter((name) => policy[name.toLowerCase()] === false) });
  }

  private addMembership(node: MeshNode): void {
    const membership = contentOf(node, membershipSchema);
    const groups = membership?.groups.map(({ group }) => pathKey(group)) ?? [];
    if (membership) append(this.groups, membership.member, groups);
  }

  private derive(caller: Caller): Rights {
    const byScope = new Map<string, Assignment[]>();
    for (const assignment of this.assignmentsOf(caller)) append(byScope, assignment.scope, [assignment]);
    const at = (path: string): Set<Permission> => {
      const permissions = this.permissionsAlong(lineageOf(pathKey(path)), byScope, caller);
      return caller.viaToken && !permissions.has('Api') ? new Set() : permissions;
    };
    return {
      at,
      scopes: [...new Set([...byScope.keys(), ...this.policies.keys()])],
      with: (nodes) => new AccessRules([...this.nodes, ...nodes], this.tenancies).rightsOf(caller),
    };
  }

  /** Weakest first. On one scope a user's own word beats a group's, a group's beats Public's, and a denial its equal. */
  private assignmentsOf({ userId, confinement }: Caller): Assignment[] {
    const platform = PLATFORM_PARTITIONS.map((name): Assignment => ({ scope: pathKey(name), role: 'Viewer' }));
    if (confinement) return [...platform, { scope: pathKey(confinement.space), role: 'Confined' }];
    const user = pathKey(userId);
    const of = (subjects: string[]): Assignment[] =>
      subjects
        .flatMap((subject) => this.assignments.get(subject) ?? [])
        .sort((a, b) => Number(a.denied ?? false) - Number(b.denied ?? false));
    if (user === pathKey(ANONYMOUS)) return of([user]);
    return [...platform, ...of([pathKey(PUBLIC)]), ...of(this.groupsOf(user)), ...of([user])];
  }

  /** By their path keys, as is `member`. */
  groupsOf(member: string): string[] {
    const found = new Set(this.groups.get(member));
    for (const group of found) this.groups.get(group)?.forEach((outer) => found.add(outer));
    return [...found];
  }

  private permissionsAlong(lineage: string[], byScope: Map<string, Assignment[]>, caller: Caller): Set<Permission> {
    const roles = new Set<Role>();
    const caps: Permission[] = [];
    for (const scope of lineage) {
      const policy = this.policies.get(scope);
      caps.push(...(policy?.caps ?? []));
      // Confined work has no grants to lose, and no policy widens it.
      if (policy?.breaksInheritance && !caller.confinement) roles.clear();
      if (policy?.publicRead && !caller.confinement) roles.add('Reader');
      for (const { role, denied } of byScope.get(scope) ?? []) {
        if (denied) roles.delete(role);
        else roles.add(role);
      }
      if (scope !== ADMINISTRATION_KEY) continue;
      if (lineage.length > 1) roles.clear();
      else caps.push(...ROLES.Admin.filter((name) => !FOUNDING.includes(name)));
    }
    return new Set([...roles].flatMap((role): Permission[] => ROLES[role]).filter((name) => !caps.includes(name)));
  }
}

function contentOf<Content>(node: MeshNode, schema: z.ZodType<Content>): Content | undefined {
  return schema.safeParse(node.content).data;
}

function append<Item>(lists: Map<string, Item[]>, name: string, items: Item[]): void {
  const list = lists.get(pathKey(name)) ?? [];
  list.push(...items);
  lists.set(pathKey(name), list);
}
