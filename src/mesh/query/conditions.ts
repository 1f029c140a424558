import { pathKey } from '../paths.js';
import type { Condition, Place, Term } from './ast.js';
import { contentField } from './fields.js';
import { fold } from './values.js';

export const EVERYTHING: Condition = { kind: 'all', of: [] };
export const NOTHING: Condition = { kind: 'any', of: [] };

export function allOf(conditions: Condition[]): Condition {
  return join('all', conditions);
}

export function anyOf(conditions: Condition[]): Condition {
  return join('any', conditions);
}

function join(kind: 'all' | 'any', conditions: Condition[]): Condition {
  const of = conditions.flatMap((condition) => (condition.kind === kind ? condition.of : [condition]));
  return of.length === 1 && of[0] ? of[0] : { kind, of };
}

export function not(condition: Condition): Condition {
  return condition.kind === 'not' ? condition.of : { kind: 'not', of: condition };
}

/** The place is exactly one of these paths. */
export function at(paths: string[], place: Place = 'path'): Condition {
  return { kind: 'at', place, paths: paths.map(pathKey) };
}

export function below(path: string, place: Place = 'path'): Condition {
  return path === '' ? EVERYTHING : { kind: 'below', place, path: pathKey(path) };
}

/** The place is `top` or below it. For exceptions: `allOf([within(top), not(within(exception))])`. */
export function within(top: string, place: Place = 'path'): Condition {
  return top === '' ? EVERYTHING : anyOf([at([top], place), below(top, place)]);
}

/** `nodeType`, as stored, is one of these in any letter case. */
export function ofType(nodeTypes: string[]): Condition {
  return { kind: 'type', types: nodeTypes.map(fold) };
}

/** The content key, or one of its elements, is this text in any letter case. `*` is not special. */
export function contentIs(key: string, text: string): Condition {
  return { kind: 'field', field: contentField(key), test: { kind: 'pattern', parts: [fold(text)] } };
}

export interface Leaf {
  condition: Exclude<Condition, { kind: 'all' | 'any' | 'not' }>;
  negated: boolean;
}

export function leavesOf(condition: Condition, negated = false): Leaf[] {
  switch (condition.kind) {
    case 'all':
    case 'any':
      return condition.of.flatMap((part) => leavesOf(part, negated));
    case 'not':
      return leavesOf(condition.of, !negated);
    default:
      return [{ condition, negated }];
  }
}

export function isTerm(condition: Condition): condition is Term {
  return condition.kind === 'field' || condition.kind === 'text';
}
