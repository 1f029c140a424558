import { isObject } from '../../common/json.js';
import type { MeshNode } from '../node.js';
import type { Field } from '../query/ast.js';
import { contentOf, NODE_FIELDS, nodeValue, textsOf } from '../query/fields.js';
import { keyAt } from '../query/holds.js';
import { asInstant, asNumber, fold, isMissing, isScalar, type Scalar } from '../query/values.js';
import { BULKY, keysOf, type Key } from './search-keys.js';
import { ranksOf } from './search-ranks.js';

/**
 * One way to read a value. MongoDB compares only like with like, which is also the rule of the query language.
 * Numbers and booleans are spelled out under `as`, where patterns find them and comparisons of text do not.
 */
export type Reading = string | number | Date | { as: string };

/** A bulky node has only `keys`: its form might not fit in a document, so the evaluator judges it. */
export interface SearchForm {
  /** The readings of every field that is not missing. The first is what it sorts by. */
  fields?: Record<string, Reading[]>;
  /** All that free text looks at. */
  text?: string;
  /** See `search-ranks.ts`. */
  ranks?: Record<string, string>;
  keys: Key[];
}

const MAX_FORM_LENGTH = 1_000_000;
const OVERHEAD_OF_A_VALUE = 40;
/** No lower-cased term has a capital, so none can match across two strings. */
const TEXT_SEPARATOR = 'X';

export function searchFormOf(node: MeshNode): SearchForm {
  const values = valuesByField(node);
  if (!values) return { keys: [BULKY] };
  const texts = textsOf(node);
  const fields: Record<string, Reading[]> = {};
  for (const [field, scalars] of values) fields[storedName(field)] = scalars.flatMap(readingsOf);
  const ranked = ranksOf({ type: fold(node.nodeType), key: keyAt(node, 'path') }, values);
  const keys = [...keysOf(node, values, texts), ...ranked.keys];
  return { fields, text: [...new Set(texts)].join(TEXT_SEPARATOR), ...ranked, keys };
}

/** A field's name without what MongoDB gives a meaning to or refuses. Fields have no capitals, so none collide. */
export function storedName(field: Field): string {
  return field.replaceAll('.', 'D').replaceAll('$', 'S').replaceAll('\0', 'N');
}

function readingsOf(value: Scalar): Reading[] {
  if (typeof value === 'boolean') return [{ as: String(value) }];
  if (typeof value === 'number') return [value, { as: String(value) }];
  const instant = asInstant(value);
  if (instant) return [instant, fold(value)];
  const number = asNumber(value);
  return number === undefined ? [fold(value)] : [fold(value), number];
}

/** `undefined` for a bulky node. A field that holds only objects is present, with no values. */
function valuesByField(node: MeshNode): Map<Field, Scalar[]> | undefined {
  const values = new Map<Field, Scalar[]>();
  let room = MAX_FORM_LENGTH;

  const collect = (field: Field, value: unknown): void => {
    if (room < 0 || isMissing(value)) return;
    if (Array.isArray(value)) return value.forEach((element) => collect(field, element));
    room -= OVERHEAD_OF_A_VALUE + field.length + (typeof value === 'string' ? 2 * value.length : 0);
    const scalars = values.get(field) ?? [];
    values.set(field, scalars);
    if (isScalar(value)) scalars.push(value);
    else if (isObject(value)) collectEntries(field, value);
  };
  const collectEntries = (field: Field, object: object): void => {
    for (const [key, child] of Object.entries(object)) collect(`${field}.${fold(key)}`, child);
  };

  for (const field of NODE_FIELDS) collect(field, nodeValue(node, field));
  collectEntries('content', contentOf(node));
  return room < 0 ? undefined : values;
}
