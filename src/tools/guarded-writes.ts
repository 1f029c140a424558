// Holds each write of a call to the `approve` rules, whichever tool or script makes it.
import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import type { Change, SessionOptions } from '../mesh/mesh.js';
import type { MeshNode, Operation } from '../mesh/node.js';
import { leavesOf } from '../mesh/query/conditions.js';
import { CONTENT_PREFIX, valuesOf } from '../mesh/query/fields.js';
import { matchesNode, parseQuery } from '../mesh/query/index.js';
import { typeNameOf } from '../mesh/type-name.js';
import { changedFields, fieldsOf, type Fields } from '../hindsight/fields.js';
import { goesAhead, type Pointing } from './pointing.js';

/** The name of a new node's id among the values of a write. No field can have it. */
export const NEW_ID = '';
const MAX_SHOWN_CHARACTERS = 80;

export interface WriteRule {
  /** Absent means any write. */
  on?: Operation;
  when?: string;
  by?: string | string[];
  /** It lets through what the user has pointed at. */
  unless?: Pointing;
}

/** Plain JSON, as is `Clearance`, because a script's job takes it along. */
export interface WriteRules {
  rules: WriteRule[];
  /** What this user has created since then counts as made by the run at hand. */
  author: string;
  since: string;
}

/** What one call may write of all that the rules hold back. */
export interface Clearance extends WriteRules {
  /** One `keyOf` for each write that a person has approved. */
  keys: string[];
  /** Values that cannot be known beforehand, such as a record's number or the time of writing. */
  unforeseen: string[];
  /** Another that each write must have as well. */
  also?: Clearance;
}

/** A write that needs approval. */
export interface HeldWrite {
  change: Change;
  /** As it would be, or for a deletion as it is. */
  node: MeshNode;
  /** The first of those that hold it back. */
  rule: WriteRule;
  /** The `by` of each of them that has one. */
  by: string[][];
  /** It is being created, or the same run has created it. */
  isNew: boolean;
}

export function heldAmong({ rules, author, since }: WriteRules, changes: Change[]): HeldWrite[] {
  return changes.flatMap((change) => {
    const { before, after } = change;
    const isNew = !before || (before.createdBy === author && before.createdDate >= since);
    const holding = rules.filter((candidate) => holdsBack(candidate, change, isNew));
    const [rule] = holding;
    return rule ? [{ change, node: (after ?? before) as MeshNode, rule, by: approversOf(holding), isNew }] : [];
  });
}

export function approversOf(rules: Pick<WriteRule, 'by'>[]): string[][] {
  return rules.flatMap(({ by }) => (by ? [[by].flat()] : []));
}

function holdsBack({ on, when, unless }: WriteRule, change: Change, isNew: boolean): boolean {
  if (unless && goesAhead(unless, change)) return false;
  const { operation, before, after } = change;
  const matches = (node?: MeshNode): boolean => node !== undefined && (!when || matchesNode(node, when));
  if (!on || on === operation) return matches(after ?? before);
  if (!before || !after) return false;
  // Some changes amount to a deletion or a creation.
  const isAnother = before.createdDate !== after.createdDate;
  if (on === 'delete')
    return (isAnother || (after.state === 'Deleted' && before.state !== 'Deleted')) && matches(before);
  if (!matches(after)) return false;
  if (isAnother || typeNameOf(before) !== typeNameOf(after)) return true;
  return isNew && (!matches(before) || judgedValues(before, when) !== judgedValues(after, when));
}

/** The values of the content that a condition looks at, in words. */
function judgedValues(node: MeshNode, when = ''): string {
  const fields = leavesOf(parseQuery(when).condition).flatMap(({ condition }) =>
    condition.kind === 'field' && condition.field.startsWith(CONTENT_PREFIX) ? [condition.field] : [],
  );
  return [...new Set(fields)]
    .map((field) => ({ name: field.slice(CONTENT_PREFIX.length), values: valuesOf(node, field) }))
    .filter(({ values }) => values.length > 0)
    .map(({ name, values }) => `${name} ${values.map((value) => JSON.stringify(value)).join(' ')}`)
    .join(', ');
}

/** What the write sets. A colleague's change to another field of the node makes no difference to it. */
export function valuesSetBy({ change: { before, after }, node, isNew }: HeldWrite): Fields {
  const fields = fieldsOf(after);
  const set = after ? changedFields(fieldsOf(before), fields).sort() : [];
  return new Map([...set.map((name): [string, unknown] => [name, fields.get(name)]), [NEW_ID, isNew && node.id]]);
}

/** The same for two writes only if approving the one approves the other. What the rule looks at always counts. */
export function keyOf(held: HeldWrite, unforeseen: string[]): string {
  const { change, node, rule, by, isNew } = held;
  const values = [...valuesSetBy(held)].filter(([name]) => !unforeseen.includes(name));
  const place = isNew ? (node.namespace ?? '') : node.path;
  return stableId(change.operation, place, judgedValues(node, rule.when), JSON.stringify(values), ...by.map(String));
}

/** Names the record for a person. `place` stands for a path that is not settled yet. */
export function describeWrite({ change, node, rule }: HeldWrite, place = node.path): string {
  const cut = (text: string): string =>
    text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;
  const verb = { create: 'create', update: 'change', delete: 'remove' }[change.operation];
  const details = [place, cut(judgedValues(node, rule.when))].filter(Boolean).join('; ');
  return `${verb} ${JSON.stringify(cut(node.name))} (${details})`;
}

/** Lets through the writes that need no approval or have it. After any other, it lets through nothing. */
export class WriteGate {
  private refused?: string;
  private readonly next?: WriteGate;
  private readonly left = new Map<string, number>();

  constructor(private readonly clearance: Clearance) {
    for (const key of clearance.keys) this.left.set(key, (this.left.get(key) ?? 0) + 1);
    this.next = clearance.also && new WriteGate(clearance.also);
  }

  /** The first write that it stopped, in words. */
  get stopped(): string | undefined {
    return this.refused ?? this.next?.stopped;
  }

  /** For each session that the call writes through. */
  readonly options = {
    beforeWrite: (changes) => this.check(changes),
    onWrite: (change) => this.useUp(change),
  } satisfies SessionOptions;

  private check(changes: Change[]): void {
    const wanted = new Map<string, number>();
    const excess = heldAmong(this.clearance, changes).find((held) => {
      const key = keyOf(held, this.clearance.unforeseen);
      const count = (wanted.get(key) ?? 0) + 1;
      wanted.set(key, count);
      return count > (this.left.get(key) ?? 0);
    });
    this.refused ??= excess && describeWrite(excess);
    if (this.stopped) throw new MeshflowError('forbidden', `A person must first approve this: ${this.stopped}.`);
    this.next?.check(changes);
  }

  private useUp(change: Change): void {
    for (const held of heldAmong(this.clearance, [change])) {
      const key = keyOf(held, this.clearance.unforeseen);
      this.left.set(key, (this.left.get(key) ?? 0) - 1);
    }
    this.next?.useUp(change);
  }
}
