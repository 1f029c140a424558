import { sha256 } from '../../common/hash.js';
import type { MeshNode } from '../node.js';
import type { Field, Literal, Term } from '../query/ast.js';
import { CONTENT_PREFIX, TEXT_FIELDS } from '../query/fields.js';
import { isMail, MAIL_TEXT_FIELDS } from '../query/mail-text.js';
import { fold, readLiteral, uniqueForm, type Scalar } from '../query/values.js';
import { mailKeys, TELLING_LENGTH } from './mail-keys.js';

// One multikey index finds both values and substrings. A key only nominates a node; the filter then decides.
//
//   V{field}={value}T{type}   a value. The type comes last, so one key serves with and without a `nodeType:` term.
//   N{letters}, W{letters}    the letters from each place in a word on: of the name, and of all other text.
//   a number                  in place of these two in mail and threads: see `mail-keys.ts`.
//
// Any substring of a word starts one of its keys. They are as many as trigrams would be, and far rarer.

export type Key = string | number;

export const BULKY = 'Bulky';
/** These stand for keys that were too many to write, so such a node is nominated by every lookup. */
const ANY_VALUE = 'AnyValue';
const ANY_WORD = 'AnyWord';

export const MAX_LOOKUPS = 6;

const MAX_KEYS = 5000;
const SHORTEST_KEY = 3;
const LONGEST_KEY = 8;
const LONGEST_PLAIN_VALUE = 24;
const HASH_LENGTH = 12;
const KEYED_NODE_FIELDS = new Set(['id', 'name', 'category', 'mainnode']);
const WORD_BREAK = /[\s/\0]+/;

/** Nominates the nodes that have one of these keys, or a key that starts with one of these prefixes. */
export interface Lookup {
  keys: Key[];
  prefixes: string[];
  /** Also the mail that may hold one of these. A short one stands for thousands of keys, so they are listed late. */
  inMail?: string[];
}

/** What is known of the nodes that a search can find. */
export interface Among {
  types?: string[];
  /** Whether messages or threads can be among them. */
  mail: boolean;
}

export function keysOf(node: MeshNode, values: Map<Field, Scalar[]>, texts: string[]): Key[] {
  const name = fold(node.name);
  const others = texts.filter((text) => text !== name);
  const words = isMail(node)
    ? atMost(mailKeys(new Set(texts.flatMap(wordsOf))))
    : atMost(wordKeys('N', [name]), wordKeys('W', others));
  return [...(atMost(valueKeys(values, fold(node.nodeType))) ?? [ANY_VALUE]), ...(words ?? [ANY_WORD])];
}

function atMost(...sources: Iterable<Key>[]): Set<Key> | undefined {
  const keys = new Set<Key>();
  for (const source of sources) for (const key of source) if (keys.add(key).size > MAX_KEYS) return undefined;
  return keys;
}

function* valueKeys(values: Map<Field, Scalar[]>, type: string): Iterable<string> {
  for (const [field, scalars] of values) {
    if (!isKeyed(field)) continue;
    for (const value of scalars.map(String)) {
      yield valuePrefix(field, readLiteral(value)) + type;
      // Any field may be declared unique later, and its holders are then looked for in this form.
      const form = field.startsWith(CONTENT_PREFIX) && uniqueForm(value);
      if (form && form !== fold(value)) yield valuePrefix(field, readLiteral(form)) + type;
    }
  }
}

function* wordKeys(mark: string, texts: string[]): Iterable<string> {
  for (const word of new Set(texts.flatMap(wordsOf))) {
    for (let start = 0; start + SHORTEST_KEY <= word.length; start += 1) {
      yield mark + word.slice(start, start + LONGEST_KEY);
    }
  }
}

function isKeyed(field: Field): boolean {
  return field.startsWith(CONTENT_PREFIX) || KEYED_NODE_FIELDS.has(field);
}

function valuePrefix(field: Field, literal: Literal): string {
  const pair = `${field.replace(CONTENT_PREFIX, '.')}=${literal.valueOf()}`;
  return `V${pair.length > LONGEST_PLAIN_VALUE || pair.includes('\0') ? sha256(pair).slice(0, HASH_LENGTH) : pair}T`;
}

/** Surrogates are replaced, since a key may cut a pair in two. */
function wordsOf(text: string): string[] {
  return text
    .replace(/[\uD800-\uDFFF]/g, '?')
    .split(WORD_BREAK)
    .filter((word) => word.length >= SHORTEST_KEY);
}

/** Lookups that each nominate every node that meets the term. The likely rarest is first. */
export function lookupsFor(term: Term, { types, mail }: Among): Lookup[] {
  if (term.kind === 'text') return wordLookups(['N', 'W'], [term.text], mail);
  const { field, test } = term;
  if (test.kind === 'present') return [];
  if (test.kind === 'compare') {
    return test.bounds.flatMap(({ operator, literal }) =>
      operator === 'eq' ? valueLookups(field, literal, types) : [],
    );
  }
  if (test.parts.length === 1 && isKeyed(field)) return valueLookups(field, readLiteral(test.parts.join('')), types);
  if (mail && !MAIL_TEXT_FIELDS.includes(field)) return [];
  if (field === 'name') return wordLookups(['N'], test.parts, mail);
  if (TEXT_FIELDS.includes(field) || field === 'id') return wordLookups(['N', 'W'], test.parts, mail);
  const isText = field.startsWith(CONTENT_PREFIX) && !field.includes('$type') && !test.parts.every(fitsNumberOrBoolean);
  return isText ? wordLookups(['N', 'W'], test.parts, mail) : [];
}

/** Patterns match these too, but they are not among the words. */
function fitsNumberOrBoolean(part: string): boolean {
  return /^[\d.e+-]*$/.test(part) || 'true'.includes(part) || 'false'.includes(part);
}

function valueLookups(field: Field, literal: Literal, types?: string[]): Lookup[] {
  if (!isKeyed(field)) return [];
  const prefix = valuePrefix(field, literal);
  return [
    types
      ? { keys: [ANY_VALUE, ...types.map((type) => prefix + type)], prefixes: [] }
      : { keys: [ANY_VALUE], prefixes: [prefix] },
  ];
}

function wordLookups(marks: string[], texts: string[], mail: boolean): Lookup[] {
  const words = texts.flatMap(wordsOf).sort((one, other) => other.length - one.length);
  const length = mail ? TELLING_LENGTH : LONGEST_KEY;
  const windows = new Set(words.flatMap((word) => [word.slice(-length), word.slice(0, length)]));
  return [...windows].slice(0, MAX_LOOKUPS).map((window) => ({
    keys: [ANY_WORD],
    prefixes: marks.map((mark) => mark + window),
    inMail: mail ? [window] : [],
  }));
}
