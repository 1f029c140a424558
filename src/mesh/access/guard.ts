import { MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { ADMIN, isUnrestricted, SYSTEM, type Caller } from '../caller.js';
import type { Permission } from '../mesh.js';
import type { MeshNode, NodeVersion } from '../node.js';
import { hostOf, joinPath, partitionOf, pathKey, samePath } from '../paths.js';
import { allOf, EVERYTHING, type Condition } from '../query/index.js';
import type { Storage } from '../storage/storage.js';
import { isOfType } from '../type-name.js';
import type { BuiltIns, TypeSet } from '../types/type-set.js';
import { placeNode, type PlannedChange } from '../storage/planned-change.js';
import { isSegment, slugOf } from '../types/parse-node.js';
import { governedScope, GRANTS_SEGMENT, isAccessNode, membershipSchema, tokenSchema } from '../types/access-types.js';
import { Confined, forbidden } from './confinement.js';
import { checkNewcomer } from './newcomer.js';
import { isHome, type People } from '../rights/people.js';
import { anchorOf, readableWith } from './readable.js';
import { ADMINISTRATION, ALL_RIGHTS, type Rights } from '../rights/rights.js';
import { checkSameSender } from './senders.js';

export type Action = 'save' | 'import' | 'restore' | 'move' | 'copy' | 'delete';

export interface GuardParts {
  caller: Caller;
  rights: Rights;
  builtIns: BuiltIns;
  types: TypeSet;
  storage: Storage;
  people: () => Promise<People>;
}

/** The one place that decides what a caller may see and change. Every read and every write of a node passes it. */
export class Guard {
  readonly caller: Caller;
  readonly rights: Rights;
  readonly confined?: Confined;
  /** The keys of the partitions that this call is creating, where the caller is about to be Admin. */
  private readonly founded = new Set<string>();

  constructor(private readonly parts: GuardParts) {
    this.caller = parts.caller;
    this.rights = parts.rights;
    const limits = parts.caller.confinement;
    this.confined = limits && new Confined(limits, parts.types, parts.storage);
  }

  /** Whether this is `admin` or the platform, as opposed to an Admin of some scope. */
  private get isUnrestricted(): boolean {
    return isUnrestricted(this.caller);
  }

  private at(path: string): ReadonlySet<Permission> {
    return (this.founded.has(pathKey(partitionOf(path))) ? ALL_RIGHTS : this.rights).at(path);
  }

  restriction(): Condition | undefined {
    if (this.isUnrestricted) return undefined;
    return allOf([readableWith(this.rights), this.confined?.restriction() ?? EVERYTHING]);
  }

  async visible(nodes: MeshNode[]): Promise<MeshNode[]> {
    const readable = nodes.filter((node) => this.at(anchorOf(node)).has('Read'));
    return this.confined ? this.confined.visible(readable) : readable;
  }

  async sees(node: MeshNode): Promise<boolean> {
    return (await this.visible([node])).length > 0;
  }

  /**
   * Filters one path's versions, newest first. A history is as secret as the node's last state, and each version also
   * by its own. Denials and policies that were deleted or moved together with a node go on guarding its past.
   * What a partition held before its present owner came is for `admin` alone.
   */
  async visibleVersions(versions: NodeVersion[]): Promise<NodeVersion[]> {
    if (this.isUnrestricted) return versions;
    const people = await this.parts.people();
    const owned = versions.filter(
      ({ node, moment }) => moment >= Math.max(people.ownedSince(node.path), people.ownedSince(anchorOf(node))),
    );
    const visible = new Set(await this.visible(owned.map(({ node }) => node)));
    if (!versions[0] || !visible.has(versions[0].node)) return [];
    const shown: NodeVersion[] = [];
    let rightsThen = this.rights;
    for (const entry of versions) {
      if (entry.operation === 'delete') {
        const gone = await this.parts.storage.accessDeletedWith(pathKey(entry.path), entry.version);
        rightsThen = gone.length > 0 ? this.rights.with(gone) : this.rights;
      }
      if (visible.has(entry.node) && rightsThen.at(anchorOf(entry.node)).has('Read')) shown.push(entry);
    }
    return shown;
  }

  async can(permission: Permission, path: string, node?: MeshNode): Promise<boolean> {
    if (node && this.confined && !(await this.sees(node))) return false;
    return this.at(node ? anchorOf(node) : path).has(permission);
  }

  require(permission: Permission, path: string): void {
    if (this.at(path).has(permission)) return;
    if (this.confined) throw forbidden(`This run has no ${permission} permission on ${path}.`);
    const lack = permission === 'Grant' ? `is not Admin of ${path}` : `has no ${permission} permission on ${path}`;
    throw forbidden(`Access denied: '${this.caller.userId}' ${lack}. Ask an Admin there for it.`);
  }

  checkAction(action: Action): void {
    if (this.confined && (action === 'delete' || action === 'move' || action === 'restore')) {
      throw forbidden(`A run for an outside sender may never ${action} a node. Escalate if a person should.`);
    }
  }

  /** Throws `forbidden` unless the caller may turn `before` into `after` at one path. The mesh has put in `assigned`. */
  async checkWrite(
    action: Action,
    before: MeshNode | undefined,
    after: MeshNode | undefined,
    assigned?: JsonObject,
  ): Promise<void> {
    this.checkAction(action);
    if (after) await this.confined?.checkWrite(before, after, assigned);
    if (!this.isUnrestricted) await this.checkPermissions(before, after);
    if (after) checkInvariants(action, before, after);
    if (before && after && action !== 'restore') checkSameSender(this.parts.types, before, after);
    if (this.isUnrestricted && this.caller.userId === SYSTEM.userId) return;
    for (const node of [before, after]) if (node) this.checkProtected(action, node);
    if (after) await this.checkPerson(action, before, after);
  }

  private async checkPerson(action: Action, before: MeshNode | undefined, after: MeshNode): Promise<void> {
    if (isHome(after) && !(before && isHome(before))) {
      await checkNewcomer({ ...this.parts, people: await this.parts.people() }, after, action === 'restore');
    }
    const owner = isOfType(after, 'ApiToken') ? tokenSchema.safeParse(after.content).data?.userId : undefined;
    if (owner !== undefined) (await this.parts.people()).require(owner);
  }

  private async checkPermissions(before: MeshNode | undefined, after: MeshNode | undefined): Promise<void> {
    if (after && !after.namespace) await this.checkRoot(before, after);
    const permission = !after ? 'Delete' : before ? 'Update' : 'Create';
    for (const node of [before, after]) {
      // Policies do not cap Grant, or an Admin could never lift one.
      if (node && isAccessMatter(node)) this.requireGrant(node);
      else if (node) this.require(permission, anchorOf(node));
    }
    if (after && !before && !isAccessMatter(after)) this.require('Create', after.path);
    if (after) this.checkAnchor(before ? anchorOf(before) : (hostOf(after.path) ?? after.path), after);
  }

  /** A root makes someone Admin of its partition, so it must not be put on top of what others have stored. */
  private async checkRoot(before: MeshNode | undefined, after: MeshNode): Promise<void> {
    const key = pathKey(after.path);
    if (before && samePath(before.nodeType, after.nodeType)) return;
    if (before || this.at(key).has('Grant')) return this.require('Grant', after.path);
    this.require('Create', ADMINISTRATION);
    const isPromised = this.rights.scopes.includes(key);
    if (isPromised || (await this.parts.storage.wasUsed(key))) {
      throw forbidden(`The name '${after.path}' is or was in use. Choose another, or ask the admin user.`);
    }
    this.founded.add(key);
  }

  private requireGrant(node: MeshNode): void {
    this.require('Grant', governedScope(node.path) ?? node.path);
    this.require('Grant', anchorOf(node));
    const membership = isOfType(node, 'GroupMembership') ? membershipSchema.safeParse(node.content).data : undefined;
    for (const { group } of membership?.groups ?? []) {
      // A bare name has no scope, and could be any user's id.
      if (!group.includes('/')) throw forbidden(`Only the admin user may name the group '${group}' without its path.`);
      this.require('Grant', group);
    }
  }

  /** A node takes its permissions from its `mainNode`, so pointing that elsewhere must give its writer nothing. */
  private checkAnchor(from: string, node: MeshNode): void {
    const to = anchorOf(node);
    if (samePath(from, to) || this.at(from).has('Grant')) return;
    const gains = [...this.at(to)].some((permission) => !this.at(from).has(permission));
    if (gains || !samePath(partitionOf(to), partitionOf(node.path))) {
      throw forbidden(`Only an Admin of ${from} may give ${node.path} the permissions of ${to} through mainNode.`);
    }
  }

  private checkProtected(action: Action, node: MeshNode): void {
    const { builtIns } = this.parts;
    if (builtIns.occupy(node.path)) {
      throw forbidden(`${node.path} is a built-in type and cannot be changed. Define a type of your own.`);
    }
    const isRemoval = action === 'delete' || action === 'move';
    if (isRemoval && samePath(node.path, ADMIN.userId)) throw forbidden('The admin user cannot be deleted or moved.');
    const type = builtIns.find(node.nodeType);
    const bringsBack = this.isUnrestricted && (action === 'import' || action === 'restore');
    if (type?.platformOnly && !isRemoval && !bringsBack) {
      throw forbidden(`Only the platform writes a ${type.id}. ${type.platformOnly}`);
    }
    const isToken = isOfType(node, 'ApiToken') && action !== 'delete';
    if (this.caller.viaOAuth && isToken) {
      throw forbidden('An OAuth client cannot make or change an API token. Use the portal, under Settings, Tokens.');
    }
    if (!this.isUnrestricted && (isToken || type?.needsAdmin?.(node))) {
      throw forbidden(`Only the admin user may write this ${node.nodeType}.`);
    }
  }

  isPlatformOnly(node: MeshNode): boolean {
    return this.parts.builtIns.find(node.nodeType)?.platformOnly !== undefined;
  }

  /** The grants that make the caller Admin of the partitions that these changes create. */
  foundersGrants(planned: PlannedChange[]): PlannedChange[] {
    if (this.founded.size === 0) return [];
    const { userId } = this.caller;
    const id = (isSegment(userId) ? userId : slugOf(userId)) + GRANTS_SEGMENT;
    const saved = planned.flatMap(({ after }) => after ?? []);
    const content = { accessObject: userId, roles: [{ role: 'Admin' }] };
    const grant = { name: `Access of ${userId}`, nodeType: 'AccessAssignment', content };
    return saved
      .filter((node) => this.founded.has(pathKey(node.path)) && !isHome(node))
      .map((root) => joinPath(root.path, GRANTS_SEGMENT, id))
      .filter((path) => !saved.some((node) => samePath(node.path, path)))
      .map((path) => ({ after: placeNode(grant, path) }));
  }
}

/** The places of grants and policies count too, so that no one can block them with another node. */
function isAccessMatter(node: MeshNode): boolean {
  return isAccessNode(node) || governedScope(node.path) !== undefined;
}

/** These hold for everybody. */
function checkInvariants(action: Action, before: MeshNode | undefined, after: MeshNode): void {
  if (governedScope(after.path) === '') {
    throw new MeshflowError('invalid_input', 'A grant or policy with an empty scope would cover the whole mesh.');
  }
  if (!isOfType(after, 'ApiToken')) return;
  const isRevoked = (node?: MeshNode): boolean => tokenSchema.safeParse(node?.content).data?.isRevoked === true;
  if (action !== 'save' || (isRevoked(before) && !isRevoked(after))) {
    throw forbidden('A token cannot be copied, moved, imported or brought back. Issue a new one.');
  }
}
