import { MeshflowError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import { createLiquid } from '../common/liquid.js';
import { literal, parseQuery } from './query/index.js';

// Values are rendered as inert marks first, so that the query's shape is the author's alone.
const MARK = /\uE000([0-9a-f]*)\uE001/g;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s|()])+/g;
const TERM = /^(?<field>-?(?:[\p{L}\p{N}_./$-]+:)?)(?<comparison>[<>]=?)?(?<value>.*)$/su;
const QUOTED = /^(["'])(.*)\1$/s;
const MATCHES_NOTHING = '"(no value)"';

const mark = (value: unknown): string => `\uE000${Buffer.from(textOf(value)).toString('hex')}\uE001`;
const unmark = (hex = ''): string => Buffer.from(hex, 'hex').toString();
const liquid = createLiquid({ outputEscape: mark });

/** Renders a query in which each value stays one literal. A term with a missing value holds for nothing. */
export function renderQuery(template: string, facts: JsonObject): string {
  return withMarks(template, facts).replace(WORD, fillWord).trim();
}

/** Throws if the template, or the query that it makes, is not valid. */
export function checkQuery(template: string, parse: (query: string) => unknown = parseQuery): void {
  parse(withMarks(template, {}).replace(MARK, '1'));
}

function withMarks(template: string, facts: JsonObject): string {
  return String(liquid.parseAndRenderSync(template, { ...facts }));
}

function fillWord(word: string): string {
  const values = [...word.matchAll(MARK)].map(([, hex]) => unmark(hex));
  if (values.length === 0) return word;
  const { field = '', comparison = '', value = '' } = TERM.exec(word)?.groups ?? {};
  if (values.includes('')) return field + MATCHES_NOTHING;
  values.forEach(literalOf);
  const quoted = QUOTED.exec(value)?.[2];
  const ends = quoted === undefined ? value.split('..') : [quoted];
  return field + comparison + (ends.length === 2 ? rangeOf(ends.map(fill)) : quote(fill(quoted ?? value)));
}

function fill(text: string): string {
  return text.replace(MARK, (_, hex: string) => unmark(hex));
}

/** The ends of a range cannot be quoted, so only what looks like a number or a date may stand there. */
function rangeOf(ends: string[]): string {
  return ends.every((end) => /^-?\d[\d:.TZ+-]*$/.test(end)) ? ends.join('..') : MATCHES_NOTHING;
}

/** Any `*` here is the author's, because a value that holds one has been refused. */
function quote(text: string): string {
  if (!text.includes('*')) return literalOf(text);
  literalOf(text.replaceAll('*', ''));
  return text.includes('"') ? `'${text}'` : `"${text}"`;
}

function literalOf(value: string): string {
  const text = literal(value);
  if (text !== undefined) return text;
  throw new MeshflowError('invalid_query', 'a value with * or with both kinds of quote cannot be put into a query');
}

function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}
