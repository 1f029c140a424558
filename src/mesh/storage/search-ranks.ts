import { sha256 } from '../../common/hash.js';
import type { Field, Literal, Operator } from '../query/ast.js';
import { CONTENT_PREFIX } from '../query/fields.js';
import { isMailType } from '../query/mail-text.js';
import { KIND, sortKeyOfValue, type SortKey } from '../query/order.js';
import { asNumber, type Scalar } from '../query/values.js';

// One wildcard index lists the nodes of each type in the order of each of their fields, to sort and to compare them.
//
//   ranks.r{hash of type and field}   {kind}{value}\0{path}: text that is ordered as the value, and then the path, is.
//
// The nodes that share what stands before the \0 are a group. Long text is cut, so its group holds unequal values.

export const RANKS_INDEX = { name: 'ranks', key: { 'ranks.$**': 1 } } as const;

/** The key of a node that has too many fields to rank. */
export const UNRANKED = 'Unranked';

const MAX_RANKS = 200;
const RANKED_LENGTH = 40;
const END = '\0';
/** Sorts after `END`, and before any letter that a rank holds. */
const CUT = '\x01';

/** From `$gte` up to `$lt`. */
export interface RankRange {
  $gte: string;
  $lt: string;
}

export const ALL_RANKS: RankRange = { $gte: String(KIND.number), $lt: String(KIND.text + 1) };

export function isRanked(type: string, field: Field): boolean {
  return !isMailType(type) && (field.startsWith(CONTENT_PREFIX) || field === 'createddate');
}

const nameOf = (type: string, field: Field): string => `r${sha256(`${type}\0${field}`).slice(0, 10)}`;

export const rankPath = (type: string, field: Field): string => `ranks.${nameOf(type, field)}`;

/** The key of the nodes that a comparison must see wherever they rank: they have a list, or a number that sorts as text. */
export const irregularKey = (type: string, field: Field): string => `I${nameOf(type, field)}`;

export function ranksOf(
  { type, key }: { type: string; key: string },
  values: Map<Field, Scalar[]>,
): { ranks?: Record<string, string>; keys: string[] } {
  const ranked = [...values].filter(([field, scalars]) => scalars.length > 0 && isRanked(type, field));
  if (ranked.length === 0) return { keys: [] };
  if (ranked.length > MAX_RANKS) return { keys: [UNRANKED] };
  const isIrregular = ([first, ...more]: Scalar[]): boolean =>
    more.length > 0 || (typeof first === 'string' && asNumber(first) !== undefined);
  return {
    ranks: Object.fromEntries(
      ranked.map(([field, [first]]) => [nameOf(type, field), groupOf(sortKeyOfValue(first!)).$gte + key]),
    ),
    keys: ranked.flatMap(([field, scalars]) => (isIrregular(scalars) ? irregularKey(type, field) : [])),
  };
}

export function groupOf([kind, value]: SortKey): RankRange {
  const name = kind + (typeof value === 'number' ? orderedDigits(value) : cutText(value));
  return { $gte: name + END, $lt: name + CUT };
}

/** Whether all of a group have the same value, and so stand in the order of their paths. */
export const isUniform = (group: RankRange): boolean => !group.$gte.endsWith(CUT + END);

/** Where the regular nodes rank that are within these bounds. */
export function rangesWithin(bounds: { operator: Operator; literal: Literal }[]): RankRange[] {
  const kindOf = (literal: Literal): number =>
    typeof literal === 'number' ? KIND.number : typeof literal === 'string' ? KIND.text : KIND.instant;
  const allOfKind = (kind: number): RankRange => ({ $gte: String(kind), $lt: String(kind + 1) });
  const kind = kindOf(bounds[0]!.literal);
  const range = allOfKind(kind);
  for (const { operator, literal } of bounds.filter((bound) => kindOf(bound.literal) === kind)) {
    const group = groupOf([kind, literal.valueOf()]);
    const isLeftOut = isUniform(group) && (operator === 'gt' || operator === 'lt');
    if (!operator.startsWith('lt')) range.$gte = isLeftOut ? group.$lt : group.$gte;
    if (!operator.startsWith('gt')) range.$lt = isLeftOut ? group.$gte : group.$lt;
  }
  // A date is text too.
  return kind === KIND.text ? [allOfKind(KIND.instant), range] : [range];
}

/** The bits of a double, changed so that they sort as the numbers do. */
function orderedDigits(number: number): string {
  const bytes = Buffer.alloc(8);
  // Adding makes -0 into 0.
  bytes.writeDoubleBE(number + 0);
  const ordered = bytes.map((byte, index) => (number < 0 ? ~byte : index === 0 ? byte | 0x80 : byte));
  return Buffer.from(ordered).toString('hex').replace(/0+$/, '');
}

function cutText(text: string): string {
  const start = [...text.slice(0, 2 * RANKED_LENGTH)].slice(0, RANKED_LENGTH).join('');
  const kept = start.split(END, 1)[0]!.split(CUT, 1)[0]!;
  return kept === text ? text : kept + CUT;
}
