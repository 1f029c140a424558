import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { Confinement } from '../caller.js';
import type { MeshNode } from '../node.js';
import { isWithin, lineageOf, pathKey, samePath } from '../paths.js';
import { allOf, anyOf, at, type Condition, contentIs, not, ofType, within } from '../query/index.js';
import type { Storage } from '../storage/storage.js';
import type { Type, TypeSet } from '../types/type-set.js';
import { isSender, KeptFields } from './kept-fields.js';
import { anchorOf } from './readable.js';
import { decidingMark, goesByMark, mailedByOtherThan, markOf } from './senders.js';
import { PLATFORM_PARTITIONS } from '../rights/people.js';

export function forbidden(problem: string): MeshflowError {
  return new MeshflowError('forbidden', problem);
}

/** The limits on work for an outside sender, beyond where it may read and write. */
export class Confined {
  /** The `mailedBy` of all that this work creates. */
  readonly mark: string;
  private readonly partitions: string[];
  private kept: KeptFields;

  constructor(
    private readonly limits: Confinement,
    private readonly types: TypeSet,
    private readonly nodes: Pick<Storage, 'get' | 'scan'>,
  ) {
    this.kept = new KeptFields(limits, false);
    this.mark = markOf(limits.sender);
    this.partitions = [limits.space, ...PLATFORM_PARTITIONS].filter(Boolean);
  }

  /** Keeps out, inside a query, all that can be told from a node alone. `visible` has the last word. */
  restriction(): Condition {
    const spelled = (type: Type): Condition => ofType(this.types.spellings(type));
    const hidden = this.types.all.filter((type) => type.builtIn?.hiddenWhenConfined).map(spelled);
    const foreign = this.types.all
      .filter((type) => this.ownerFields(type).length > 0)
      .map((type) => {
        const owned = this.ownerFields(type).map((field) => contentIs(field, this.limits.sender));
        return allOf([spelled(type), not(anyOf(owned))]);
      });
    const unmarked = this.types.all.filter((type) => !goesByMark(type)).flatMap((type) => this.types.spellings(type));
    const mailed = this.limits.seesAllOwners ? [] : [allOf([mailedByOtherThan(this.mark), not(ofType(unmarked))])];
    const own = not(anyOf([...hidden, ...foreign, ...mailed]));
    const withCase = this.limits.case ? anyOf([own, at([this.limits.case])]) : own;
    return allOf([anyOf(this.partitions.map((top) => within(top))), withCase]);
  }

  async visible(nodes: MeshNode[]): Promise<MeshNode[]> {
    const candidates = nodes.filter((node) => this.admits(node));
    const dependents = candidates.filter((node) => this.isOwn(node) === undefined);
    const foreign = new Set(await this.partsOfForeignRecords(dependents));
    return candidates.filter((node) => !foreign.has(node));
  }

  /** A node of an unknown type is hidden: its type may have had owners. */
  admits(node: MeshNode): boolean {
    const type = this.types.resolve(node.nodeType);
    const isInside = this.partitions.some((top) => isWithin(node.path, top));
    return isInside && type !== undefined && !type.builtIn?.hiddenWhenConfined && this.isOwn(node) !== false;
  }

  /** What lies below a record, or names it as its main node, belongs to the owners of the nearest such record. */
  private async partsOfForeignRecords(nodes: MeshNode[]): Promise<MeshNode[]> {
    if (this.limits.seesAllOwners) return [];
    const recordsAbove = await this.recordsAbove(nodes);
    const isForeign = (line: MeshNode[]): boolean =>
      line.map((record) => this.isOwn(record)).findLast((own) => own !== undefined) === false;
    return nodes.filter((node) => recordsAbove(node).some(isForeign));
  }

  /** Gives for each of the nodes what stands above it, and what stands at and above its main node, from the top down. */
  private async recordsAbove(nodes: MeshNode[]): Promise<(node: MeshNode) => MeshNode[][]> {
    const linesOf = (node: MeshNode): string[][] =>
      [node.path, anchorOf(node)].map((path) =>
        // A partition's root is the space itself, never a record.
        lineageOf(pathKey(path))
          .slice(1)
          .filter((key) => key !== pathKey(node.path)),
      );
    const above = await this.nodes.get([...new Set(nodes.flatMap(linesOf).flat())]);
    return (node) => linesOf(node).map((line) => line.flatMap((key) => above.get(key)?.node ?? []));
  }

  private ownerFields(type: Type | undefined): string[] {
    return this.limits.seesAllOwners ? [] : (type?.rules.owners ?? []);
  }

  private ownerFieldsOf(node: MeshNode): string[] {
    return this.ownerFields(this.types.resolve(node.nodeType));
  }

  /** Undefined if that depends on what the node hangs on. Having mailed it gives no way into another's record. */
  private isOwn(node: MeshNode): boolean | undefined {
    if (this.limits.case && samePath(node.path, this.limits.case)) return true;
    const mark = decidingMark(this.types, node);
    if (mark && mark !== this.mark && !this.limits.seesAllOwners) return false;
    const fields = this.ownerFieldsOf(node);
    if (fields.length === 0) return undefined;
    return fields.some((field) =>
      [contentOf(node)[field]].flat().some((address) => isSender(address, this.limits.sender)),
    );
  }

  /** The writes of this call are those of a page's step. */
  admitStep(): void {
    this.kept = new KeptFields(this.limits, true);
  }

  /** The content of a new record, as the sender's. */
  stamp(type: Type, content: MeshNode['content']): MeshNode['content'] {
    return this.kept.stamp(this.types.resolve(type.node.path), content);
  }

  checkType(nodeType: string): Type {
    const type = this.types.resolve(nodeType);
    const allowed = this.limits.writes.filter((name) => this.types.resolve(name)?.builtIn === undefined);
    if (type && allowed.some((name) => this.types.resolve(name) === type)) return type;
    const remedy = allowed.length > 0 ? `only these types: ${allowed.join(', ')}` : 'nothing';
    throw forbidden(`This run may not write a ${nodeType}. It may create and change ${remedy}.`);
  }

  /** `assigned` holds the values that the mesh itself has put into a new record. */
  async checkWrite(before: MeshNode | undefined, after: MeshNode, assigned?: JsonObject): Promise<void> {
    const type = this.checkType((before ?? after).nodeType);
    if (!isWithin(after.path, this.limits.space)) throw forbidden(`This run may write only in ${this.limits.space}.`);
    if (before) {
      this.checkChange(before, after);
      await this.checkPrivacy(before);
      return this.kept.checkChange(type, before, after.content);
    }
    this.kept.checkNew(type, after.content, assigned);
    if (this.isOwn(after) === false) throw forbidden('This run may create only records that belong to the sender.');
    if ((await this.partsOfForeignRecords([after])).length > 0) {
      throw forbidden(`This run may not create ${after.path} there. Choose another namespace, with no mainNode.`);
    }
  }

  /** What lies below a record follows it, so a new one above the nodes of others would hide those from them. */
  async checkPlace({ path, nodeType }: MeshNode): Promise<void> {
    const rules = this.types.resolve(nodeType)?.rules;
    if (rules?.shared && !rules.owners?.length) return;
    const [first] = (await this.nodes.scan({ top: pathKey(path), limit: 1 })).items;
    if (first && !samePath(first.node.path, path)) throw forbidden(`You may not create ${path}. Choose another id.`);
  }

  /** What a sender writes into a record that all senders read reaches them all, so the type must have allowed that. */
  private async checkPrivacy(node: MeshNode): Promise<void> {
    if (this.limits.seesAllOwners || !goesByMark(this.types.resolve(node.nodeType))) return;
    const isSenders = (record: MeshNode): boolean =>
      this.isOwn(record) ?? decidingMark(this.types, record) === this.mark;
    if (isSenders(node) || (await this.recordsAbove([node]))(node).flat().some(isSenders)) return;
    throw forbidden(
      `This run may not change ${node.path}, which every sender's mail can read. Escalate, so that a person changes it, ` +
        `or gives the type ${node.nodeType} \`owners\` or \`shared: true\`.`,
    );
  }

  private checkChange(before: MeshNode, after: MeshNode): void {
    const changed = [
      ...(this.types.resolve(before.nodeType) === this.types.resolve(after.nodeType) ? [] : ['nodeType']),
      ...(samePath(anchorOf(before), anchorOf(after)) ? [] : ['mainNode']),
      // Another state takes a record out of every search, which is as good as deleting it.
      ...(before.state === after.state ? [] : ['state']),
    ];
    if (changed.length > 0) throw forbidden(`This run may not change ${changed.join(' or ')}. Leave that as it is.`);
  }
}

function contentOf(node: MeshNode): JsonObject {
  return isObject(node.content) ? node.content : {};
}
