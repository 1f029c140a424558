import { closest } from 'fastest-levenshtein';
import type { Qualifiers, Scope } from './ast.js';
import { resolveField } from './fields.js';
import { fold } from './values.js';

type Fail = (fault: string, remedy: string) => never;

const SCOPES: Scope[] = [
  'exact',
  'children',
  'descendants',
  'subtree',
  'ancestors',
  'ancestorsAndSelf',
  'hierarchy',
  'nextLevel',
];

const SCOPE_SPELLINGS = new Map<string, Scope>([
  ...SCOPES.map((scope) => [fold(scope), scope] as const),
  ['selfanddescendants', 'subtree'],
  ['selfandancestors', 'ancestorsAndSelf'],
  ['myselfandancestors', 'ancestorsAndSelf'],
  ['populated', 'nextLevel'],
]);

export const FIELD_NAME = String.raw`[\p{L}\p{M}\p{N}_.\-/$]+`;
const WHOLE_FIELD_NAME = new RegExp(`^${FIELD_NAME}$`, 'u');

/** The qualifiers that take one value, by name. `path` and `namespace` can be filters too, so they are not here. */
export const QUALIFIERS = new Map<string, (value: string, fail: Fail) => Qualifiers>([
  ['scope', readScope],
  ['sort', readSort],
  ['limit', readLimit],
  ['select', readSelect],
  ['is', readIs],
  ['context', readContext],
]);

function readScope(value: string, fail: Fail): Qualifiers {
  const scope = SCOPE_SPELLINGS.get(fold(value));
  if (scope) return { scope };
  const nearest = SCOPE_SPELLINGS.get(closest(fold(value), [...SCOPE_SPELLINGS.keys()]));
  return fail(`Unknown scope "${value}"`, `Did you mean scope:${nearest}? The scopes are ${SCOPES.join(', ')}`);
}

function readSort(value: string, fail: Fail): Qualifiers {
  if (/^-\p{L}/u.test(value)) fail(`Cannot sort by "${value}"`, `To sort downwards, write sort:${value.slice(1)}-desc`);
  const key = value.replace(/-(asc|desc)$/i, '');
  const [, wrapper, name = key] = /^(length|lower|upper)\((.*)\)$/i.exec(key) ?? [];
  if (!WHOLE_FIELD_NAME.test(name)) {
    fail(`Cannot sort by "${value}"`, 'Name one field, bare or in length(), lower() or upper(): sort:name-desc');
  }
  if (fold(name) === 'unchecked') fail(`Cannot sort by "${value}"`, 'Search for unchecked:true instead');
  const byLength = wrapper?.toLowerCase() === 'length';
  return { sort: { field: resolveField(name), byLength, descending: /-desc$/i.test(value) } };
}

function readLimit(value: string, fail: Fail): Qualifiers {
  if (!/^0*[1-9]\d*$/.test(value)) fail(`The limit "${value}" is not a positive integer`, 'Write it like limit:20');
  return { limit: Number(value) };
}

function readSelect(value: string, fail: Fail): Qualifiers {
  const select = value.split(',').flatMap((name) => name.trim() || []);
  if (select.length === 0) fail('select: names no field', 'List them with no spaces: select:name,description');
  return { select };
}

function readIs(value: string, fail: Fail): Qualifiers {
  if (fold(value) !== 'main') fail(`Unknown value "${value}" for is:`, 'The only one is is:main');
  return { mainOnly: true };
}

function readContext(value: string, fail: Fail): Qualifiers {
  if (value === '') fail('context: names no view', 'Write it like context:search');
  return { context: fold(value) };
}
