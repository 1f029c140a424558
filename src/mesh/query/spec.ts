import type { Condition, Field, Operator, Test } from './ast.js';
import { anyOf, not, ofType } from './conditions.js';
import type { Scanner } from './scanner.js';
import { fold, readLiteral } from './values.js';

/** What follows the colon of a term. */
export type Spec = { kind: 'values'; values: string[] } | { kind: 'test'; test: Test };

export const OR = /or(?=[\s()]|$)/iy;
const BAR = /\|/y;
const END_OF_TERM = /[\s)]|$/y;
const OPERATORS: Record<string, Operator> = { '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' };
/** Longer numbers are identifiers, and two of them could round to the same double. */
const EXACT_DIGITS = 15;

export function readSpec(scanner: Scanner): Spec {
  if (scanner.sees(END_OF_TERM)) return { kind: 'values', values: [''] };
  if (scanner.next === '(') return { kind: 'values', values: readList(scanner) };
  const operator = OPERATORS[scanner.take(/[<>]=?/y) ?? ''];
  if (operator) return readComparison(scanner, operator);
  const range = readRange(scanner);
  if (range) return range;
  const values = [readValue(scanner)];
  while (scanner.take(BAR)) values.push(readValue(scanner));
  return { kind: 'values', values };
}

function readComparison(scanner: Scanner, operator: Operator): Spec {
  const literal = readLiteral(readValue(scanner));
  if (scanner.sees(BAR)) scanner.fail('A comparison takes one value', 'Join several terms with OR: (f:<1 OR f:>9)');
  return { kind: 'test', test: { kind: 'compare', bounds: [{ operator, literal }] } };
}

function readRange(scanner: Scanner): Spec | undefined {
  const start = scanner.position;
  const ends = scanner.take(/(["']?)[\w:.+-]+?\1\.\.(["']?)[\w:.+-]+\2(?=[\s)]|$)/y);
  const [low, high, ...more] = (ends ?? '').split('..').map((end) => readLiteral(end.replace(/^(["'])(.*)\1$/, '$2')));
  if (
    low !== undefined &&
    high !== undefined &&
    !more.length &&
    typeof low === typeof high &&
    typeof low !== 'string'
  ) {
    const bounds = [
      { operator: 'gte', literal: low },
      { operator: 'lte', literal: high },
    ] as const;
    return { kind: 'test', test: { kind: 'compare', bounds: [...bounds] } };
  }
  scanner.position = start;
  return undefined;
}

function readList(scanner: Scanner): string[] {
  const opening = scanner.position;
  const values: string[] = [];
  scanner.position += 1;
  do {
    scanner.skipSpace();
    if (scanner.next === undefined) break;
    values.push(readValue(scanner));
    scanner.skipSpace();
  } while (scanner.take(OR) ?? scanner.take(BAR));
  if (scanner.next === undefined)
    scanner.fail('This parenthesis is never closed', 'Add ) after the last value', opening);
  if (!scanner.take(/\)/y)) {
    scanner.fail('Expected OR or ) in this list', 'Write f:(a OR b) for alternatives, or f:"a b" for one value');
  }
  return values;
}

function readValue(scanner: Scanner): string {
  const quoted = scanner.quoted();
  if (quoted !== undefined) return quoted;
  const start = scanner.position;
  for (let depth = 0; !scanner.sees(/[\s|]|$/y); scanner.position += 1) {
    if (scanner.next === '(') depth += 1;
    if (scanner.next === ')' && depth-- === 0) break;
  }
  if (scanner.position === start) scanner.fail('A value is missing', 'Write it with no space before it: f:>5, f:a|b');
  return scanner.text.slice(start, scanner.position);
}

export function conditionOf(field: Field, spec: Spec): Condition {
  if (spec.kind === 'test') return { kind: 'field', field, test: spec.test };
  return anyOf(spec.values.map((value) => valueCondition(field, value)));
}

function valueCondition(field: Field, value: string): Condition {
  const present: Condition = { kind: 'field', field, test: { kind: 'present' } };
  if (value === '') return not(present);
  if (/^\*+$/.test(value)) return present;
  if (field === 'nodetype' && !value.includes('*')) return ofType([value]);
  return { kind: 'field', field, test: valueTest(value) };
}

function valueTest(value: string): Test {
  const literal = readLiteral(value);
  const isIdentifier = typeof literal === 'number' && value.replace(/\.0+$|\D/g, '').length > EXACT_DIGITS;
  return typeof literal === 'string' || isIdentifier
    ? { kind: 'pattern', parts: fold(value).split(/\*+/) }
    : { kind: 'compare', bounds: [{ operator: 'eq', literal }] };
}
