import { MeshflowError } from '../../common/errors.js';
import { cleanPath } from '../paths.js';
import type { Anchor, Condition, Qualifiers, Query } from './ast.js';
import { allOf, anyOf, EVERYTHING, not } from './conditions.js';
import { contentField, resolveField } from './fields.js';
import { FIELD_NAME, QUALIFIERS } from './qualifiers.js';
import { Scanner } from './scanner.js';
import { conditionOf, OR, readSpec, type Spec } from './spec.js';
import { fold } from './values.js';

const MAX_QUERY_LENGTH = 4000;
const MAX_QUERY_DEPTH = 32;

const AND = /and(?=[\s()]|$)/iy;
const END_OF_GROUP = /\)|$/y;
const NEGATION = /-(?=[^\s)])/y;
const FIELD = new RegExp(`${FIELD_NAME}:`, 'uy');

const IS_UNCHECKED: Condition = { kind: 'flag', flag: 'unchecked' };
const UNCHECKED = new Map([
  ['true', IS_UNCHECKED],
  ['false', not(IS_UNCHECKED)],
]);

/** Throws `invalid_query` with the place of the fault, or `too_large`. */
export function parseQuery(text: string): Query {
  const parser = new Parser(text, 'nodes');
  const list = /^\[([^[\]]*)\]$/.exec(text.trim())?.[1];
  if (list === undefined) return parser.parse();
  return { condition: EVERYTHING, list: list.split(',').map(plainPath).filter(Boolean) };
}

/** Reads a condition over facts, where there are no qualifiers and every name means a content key. */
export function parseFactQuery(text: string): Condition {
  return new Parser(text, 'facts').parse().condition;
}

export function plainPath(text: string): string {
  return cleanPath(text).replace(/^\/+|(?<!\/)\/+$/g, '');
}

/** Each rule gives `undefined` if it read only qualifiers, which leave no operand behind. */
class Parser {
  private readonly scanner: Scanner;
  private readonly qualifiers: Qualifiers = {};
  private depth = 0;

  constructor(
    text: string,
    private readonly over: 'nodes' | 'facts',
  ) {
    if (text.length > MAX_QUERY_LENGTH) {
      const message = `The query has ${text.length} characters, and the limit is ${MAX_QUERY_LENGTH}. Split it up.`;
      throw new MeshflowError('too_large', message);
    }
    this.scanner = new Scanner(text);
  }

  parse(): Query {
    this.scanner.skipSpace();
    const condition = this.scanner.sees(END_OF_GROUP) ? undefined : this.or(false);
    if (this.scanner.next !== undefined) {
      this.scanner.fail('This parenthesis was never opened', 'Remove it, or put the text in quotes');
    }
    return { ...this.qualifiers, condition: condition ?? EVERYTHING };
  }

  private or(negated: boolean): Condition | undefined {
    const branches = [this.and(negated)];
    while (this.keyword(OR)) branches.push(this.and(negated));
    return combine(anyOf, branches);
  }

  private and(negated: boolean): Condition | undefined {
    if (this.seesKeyword()) this.failDangling('before', this.scanner.position);
    const operands: (Condition | undefined)[] = [];
    do {
      operands.push(this.unary(negated));
      this.scanner.skipSpace();
    } while (this.keyword(AND) || !(this.scanner.sees(END_OF_GROUP) || this.scanner.sees(OR)));
    return combine(allOf, operands);
  }

  private keyword(keyword: RegExp): boolean {
    const start = this.scanner.position;
    if (!this.scanner.take(keyword)) return false;
    this.scanner.skipSpace();
    if (this.scanner.sees(END_OF_GROUP) || this.seesKeyword()) this.failDangling('after', start);
    return true;
  }

  private seesKeyword(): boolean {
    return this.scanner.sees(OR) || this.scanner.sees(AND);
  }

  private failDangling(side: 'before' | 'after', position: number): never {
    const keyword = this.scanner.text[position]?.toLowerCase() === 'o' ? 'OR' : 'AND';
    const remedy = `Add one, remove the ${keyword}, or write "${keyword}" in quotes to search for the word`;
    return this.scanner.fail(`${keyword} has no term ${side} it`, remedy, position);
  }

  private unary(negated: boolean): Condition | undefined {
    if (!this.scanner.take(NEGATION)) return this.operand(negated);
    const operand = this.operand(!negated);
    return operand && not(operand);
  }

  private operand(negated: boolean): Condition | undefined {
    if (this.scanner.next === '(') return this.group(negated);
    const name = this.scanner.take(FIELD)?.slice(0, -1);
    if (name !== undefined) return this.term(name, negated);
    const text = this.scanner.quoted() ?? this.scanner.take(/[^\s()]+/y);
    return text ? { kind: 'text', text: fold(text) } : undefined;
  }

  private group(negated: boolean): Condition | undefined {
    const { scanner } = this;
    const opening = scanner.position;
    if (++this.depth > MAX_QUERY_DEPTH) scanner.fail(`The limit is ${MAX_QUERY_DEPTH} levels`, 'Use fewer parentheses');
    scanner.take(/\(\s*/y);
    if (scanner.next === ')') scanner.fail('These parentheses are empty', 'Remove them, or quote the text', opening);
    const condition = scanner.next === undefined ? undefined : this.or(negated);
    if (!scanner.take(/\)/y)) scanner.fail('This parenthesis is never closed', 'Add ), or quote the text', opening);
    this.depth -= 1;
    return condition;
  }

  private term(name: string, negated: boolean): Condition | undefined {
    const start = this.scanner.position;
    const spec = readSpec(this.scanner);
    if (this.over === 'facts') return conditionOf(contentField(name), spec);
    const key = fold(name);
    if (key === 'path' || key === 'namespace') return this.location(key, spec, negated);
    const read = QUALIFIERS.get(key);
    if (!read && key !== 'unchecked') return conditionOf(resolveField(name), spec);

    const fail = (fault: string, remedy: string): never =>
      this.scanner.fail(fault, `${remedy}. For a content key of this name, write content.${name}:`, start);
    const [value, ...others] = spec.kind === 'values' ? spec.values : [];
    if (value === undefined || others.length > 0) return fail(`${name}: takes one plain value`, 'Give just one');
    if (!read) return UNCHECKED.get(fold(value)) ?? fail(`${name}: is true or false`, 'Write it like unchecked:true');
    if (this.scanner.text[start - name.length - 2] === '-') fail(`${name}: cannot be negated`, 'Remove the minus');
    Object.assign(this.qualifiers, read(value, fail));
    return undefined;
  }

  private location(kind: Anchor['kind'], spec: Spec, negated: boolean): Condition | undefined {
    if (spec.kind === 'test') return conditionOf(kind, spec);
    const paths = spec.values.map(plainPath);
    if (negated || paths.some((path) => path.includes('*')))
      return conditionOf(kind, { kind: 'values', values: paths });
    this.qualifiers.anchor = { kind, paths };
    return undefined;
  }
}

function combine(join: typeof allOf, operands: (Condition | undefined)[]): Condition | undefined {
  const present = operands.filter((operand) => operand !== undefined);
  return present.length > 0 ? join(present) : undefined;
}
