import { MeshflowError } from '../../common/errors.js';
import { parseJson } from '../../common/json.js';
import type { Sort } from './ast.js';
import { valuesOf, type Subject } from './fields.js';
import { keyAt } from './holds.js';
import { asInstant, compareValues, fold, isScalar, type Scalar } from './values.js';

/** Every order ends with the path, so a result has exactly one. */
export type Order =
  | { by: 'order' }
  | { by: 'list'; paths: string[] }
  | { by: 'score'; texts: string[] }
  | { by: 'field'; sort: Sort; texts: string[] };

/** A node's place in an order: what it is sorted by, most significant first. */
export type Position = (number | string)[];

export type SortKey = [kind: number, value: number | string];

export const UNORDERED = Number.MAX_VALUE;
export const KIND = { number: 0, instant: 1, text: 2 };
export const POINTS = { startOfName: 100, inName: 50, inPath: 30 };
/** Text sorts by this many code points, which keeps cursors small. */
export const SORTED_LENGTH = 500;

/** The parts of a position, each with its direction. */
export function columnsOf(order: Order): [name: string, direction: 1 | -1][] {
  switch (order.by) {
    case 'order':
    case 'list':
      return [
        ['order', 1],
        ['_id', 1],
      ];
    case 'score':
      return [
        ['score', -1],
        ['_id', 1],
      ];
    case 'field':
      return [
        ['kind', order.sort.descending ? -1 : 1],
        ['value', order.sort.descending ? -1 : 1],
        ['score', -1],
        ['_id', 1],
      ];
  }
}

/** Missing values come last in both directions. */
export function kindOfMissing({ descending }: Sort): number {
  return descending ? KIND.number - 1 : KIND.text + 1;
}

export function positionOf(node: Subject, order: Order): Position {
  const key = keyAt(node, 'path');
  switch (order.by) {
    case 'order':
      return [node.order ?? UNORDERED, key];
    case 'list':
      return [order.paths.indexOf(key), key];
    case 'score':
      return [scoreOf(node, order.texts), key];
    case 'field':
      return [...sortKeyOf(node, order.sort), scoreOf(node, order.texts), key];
  }
}

export function comparePositions(order: Order): (one: Position, other: Position) => number {
  const columns = columnsOf(order);
  return (one, other) => {
    for (const [index, [, direction]] of columns.entries()) {
      const sign = compareValues(one[index] ?? 0, other[index] ?? 0);
      if (sign !== 0) return sign * direction;
    }
    return 0;
  };
}

function scoreOf(node: Subject, texts: string[]): number {
  const name = fold(node.name ?? '');
  const path = fold(node.path ?? '');
  let score = 0;
  for (const text of texts) {
    if (name.includes(text)) score += name.startsWith(text) ? POINTS.startOfName : POINTS.inName;
    if (path.includes(text)) score += POINTS.inPath;
  }
  return score;
}

/** Of several values the first counts. */
function sortKeyOf(node: Subject, sort: Sort): SortKey {
  const value = valuesOf(node, sort.field).find(isScalar);
  if (value === undefined) return [kindOfMissing(sort), 0];
  return sort.byLength ? [KIND.number, [...fold(String(value))].length] : sortKeyOfValue(value);
}

export function sortKeyOfValue(value: Scalar): SortKey {
  if (typeof value === 'number') return [KIND.number, value];
  const text = fold(String(value));
  const instant = asInstant(text);
  if (instant) return [KIND.instant, instant.getTime()];
  return [KIND.text, [...text.slice(0, 2 * SORTED_LENGTH)].slice(0, SORTED_LENGTH).join('')];
}

export function toCursor(position: Position): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function fromCursor(cursor: string, order: Order): Position {
  const position = parseJson(Buffer.from(cursor, 'base64url').toString());
  const columns = columnsOf(order);
  const isPosition = (parts: unknown): parts is Position =>
    Array.isArray(parts) &&
    parts.length === columns.length &&
    columns.every(([name], index) => {
      const isText = name === '_id' || (name === 'value' && parts[0] === KIND.text);
      return typeof parts[index] === (isText ? 'string' : 'number');
    });
  if (isPosition(position)) return position;
  throw new MeshflowError(
    'invalid_input',
    'The cursor does not belong to this query. Pass the `next` of its last page.',
  );
}
