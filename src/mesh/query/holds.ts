import { parentOf, pathKey } from '../paths.js';
import type { Condition, Field, Literal, Operator, Place, Test } from './ast.js';
import { textsOf, valuesOf, type Subject } from './fields.js';
import { asInstant, asNumber, compareValues, fold, isScalar, type Scalar } from './values.js';

const ACCEPTS: Record<Operator, (sign: number) => boolean> = {
  eq: (sign) => sign === 0,
  gt: (sign) => sign > 0,
  gte: (sign) => sign >= 0,
  lt: (sign) => sign < 0,
  lte: (sign) => sign <= 0,
};

export const FLAGS = {
  active: (node: Subject): boolean => (node.state ?? 'Active') === 'Active',
  underscored: (node: Subject): boolean => isUnderscored(node.path ?? ''),
  satellite: (node: Subject): boolean => keyAt(node, 'mainNode') !== keyAt(node, 'path'),
  unchecked: (node: Subject): boolean => node.unchecked === true,
};

export function isUnderscored(path: string): boolean {
  return path.startsWith('_') || path.includes('/_');
}

export function keyAt({ path = '', mainNode }: Subject, place: Place): string {
  if (place === 'namespace') return pathKey(parentOf(path));
  return pathKey(place === 'mainNode' && mainNode ? mainNode : path);
}

/** The meaning of a condition. Its MongoDB form has to agree with this. */
export function holds(condition: Condition, node: Subject): boolean {
  // A node may hold megabytes and a query a thousand terms, so nothing is lower-cased twice.
  let texts: string[] | undefined;
  const known = new Map<Field, unknown[]>();
  const valuesAt = (field: Field): unknown[] => {
    const values =
      known.get(field) ?? valuesOf(node, field).map((value) => (typeof value === 'string' ? fold(value) : value));
    known.set(field, values);
    return values;
  };
  const judge = (part: Condition): boolean => {
    switch (part.kind) {
      case 'all':
        return part.of.every(judge);
      case 'any':
        return part.of.some(judge);
      case 'not':
        return !judge(part.of);
      case 'field':
        return valuesAt(part.field).some((value) => passes(value, part.test));
      case 'text':
        return (texts ??= textsOf(node)).some((text) => text.includes(part.text));
      case 'at':
        return part.paths.includes(keyAt(node, part.place));
      case 'below':
        return keyAt(node, part.place).startsWith(`${part.path}/`);
      case 'type':
        return part.types.includes(fold(node.nodeType ?? ''));
      case 'flag':
        return FLAGS[part.flag](node);
      case 'excludedFrom':
        return node.excludeFromContext?.some((context) => fold(context) === part.context) ?? false;
    }
  };
  return judge(condition);
}

function passes(value: unknown, test: Test): boolean {
  if (test.kind === 'present') return true;
  if (!isScalar(value)) return false;
  if (test.kind === 'pattern') return fits(String(value), test.parts);
  return test.bounds.every(({ operator, literal }) => {
    const comparable = comparableTo(literal, value);
    return comparable !== undefined && ACCEPTS[operator](compareValues(comparable, literal.valueOf()));
  });
}

function comparableTo(literal: Literal, value: Scalar): number | string | undefined {
  if (typeof value !== 'string') return typeof value === 'number' && typeof literal === 'number' ? value : undefined;
  if (typeof literal === 'number') return asNumber(value);
  return typeof literal === 'string' ? value : asInstant(value)?.getTime();
}

/** Takes each middle part where it first occurs, which is never worse than later, so nothing is tried twice. */
function fits(text: string, [first = '', ...middle]: string[]): boolean {
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
