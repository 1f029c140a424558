import { MeshflowError } from '../../common/errors.js';
import type { SearchOptions } from '../mesh.js';
import { lineageOf, pathKey } from '../paths.js';
import type { Anchor, Condition, Query, Scope } from './ast.js';
import { allOf, anyOf, at, below, EVERYTHING, leavesOf, not, ofType, within } from './conditions.js';
import { isUnderscored } from './holds.js';
import { fromCursor, type Order, type Position } from './order.js';
import { plainPath } from './parse.js';

export const DEFAULT_LIMIT = 50;
export const MAX_LIMIT = 200;

export interface QueryOptions extends SearchOptions {
  /** What the caller may see. It holds before the limit, and has no say in the default exclusions. */
  restriction?: Condition;
}

/** A query with all its defaults spelled out. The evaluator and MongoDB both start from this. */
export interface Plan {
  condition: Condition;
  order: Order;
  limit: number;
  after?: Position;
}

/** The two things that a query can ask about other nodes than the one being judged. */
export interface Surroundings {
  /** For `scope:nextLevel`: the anchors, and the bare namespaces that no node separates from one of them. */
  openNamespaces: string[];
  /** For `context:`: the `nodeType` values whose type node is excluded from it. */
  excludedTypes: string[];
}

type Location = Anchor & { scope: Scope };

export function planQuery(query: Query, options: QueryOptions, surroundings: Surroundings): Plan {
  const base = plainPath(options.basePath ?? '');
  const order = orderOf(query);
  const condition = allOf([
    ...defaultExclusions(query, base),
    askedFor(query, base, surroundings),
    options.restriction ?? EVERYTHING,
  ]);
  const after = options.cursor ? fromCursor(options.cursor, order) : undefined;
  return { condition, order, limit: limitOf(query, options), after };
}

/** What the query and its base path say, without the exclusions that a search adds by default. */
export function askedFor(query: Query, base: string, surroundings: Surroundings): Condition {
  const location = locationOf(query, base);
  return allOf([
    query.list ? at(query.list) : EVERYTHING,
    location ? candidatesAt(location, surroundings) : EVERYTHING,
    query.anchor || query.list ? within(base) : EVERYTHING,
    ...askedExclusions(query, surroundings),
    query.condition,
  ]);
}

/** The anchors whose `openNamespaces` the plan needs, as keys. */
export function nextLevelAnchors(query: Query, { basePath = '' }: QueryOptions): string[] {
  const location = locationOf(query, plainPath(basePath));
  return location?.scope === 'nextLevel' ? location.paths.map(pathKey) : [];
}

/** The spellings of `nodeType` that mean the type at `path`. A short name does unless another type lives there. */
export function spellingsOf(path: string, isType: (key: string) => boolean): string[] {
  const short = /^nodetype\/(.+)/.exec(pathKey(path))?.[1];
  return short && !isType(short) ? [path, short] : [path];
}

export const IS_TYPE = ofType(['NodeType', 'NodeType/NodeType']);

function locationOf({ anchor, scope, list }: Query, base: string): Location | undefined {
  if (!anchor) return base && !list ? { kind: 'namespace', paths: [base], scope: scope ?? 'descendants' } : undefined;
  if (anchor.kind === 'path') return { ...anchor, scope: scope ?? 'exact' };
  return { ...anchor, scope: anchor.paths.length > 1 ? 'children' : (scope ?? 'children') };
}

function candidatesAt({ kind, paths, scope }: Location, { openNamespaces }: Surroundings): Condition {
  const self = kind === 'path' ? paths : [];
  const ancestors = (): string[] => paths.flatMap((path) => lineageOf(path).slice(0, -1));
  const descendants = paths.map((path) => below(path));
  switch (scope) {
    case 'exact':
      return at(self);
    case 'children':
      return at(paths, 'namespace');
    case 'descendants':
      return anyOf(descendants);
    case 'subtree':
      return anyOf([at(self), ...descendants]);
    case 'ancestors':
      return at(ancestors());
    case 'ancestorsAndSelf':
      return at([...ancestors(), ...self]);
    case 'hierarchy':
      return anyOf([at([...ancestors(), ...self]), ...descendants]);
    case 'nextLevel':
      return at(openNamespaces, 'namespace');
  }
}

function defaultExclusions(query: Query, base: string): Condition[] {
  const leaves = leavesOf(query.condition);
  const positive = leaves.filter(({ negated }) => !negated).map(({ condition }) => condition);
  const filtersOnState = leaves.some(({ condition }) => condition.kind === 'field' && condition.field === 'state');
  const paths = [base, ...(query.list ?? []), ...(query.anchor?.paths ?? []), ...positive.flatMap(pathPatternOf)];
  const namedTypes = positive.filter(({ kind }) => kind === 'type');
  return [
    filtersOnState ? EVERYTHING : { kind: 'flag', flag: 'active' },
    paths.some(isUnderscored) ? EVERYTHING : anyOf([NOT_UNDERSCORED, ...namedTypes]),
  ];
}

const NOT_UNDERSCORED = not({ kind: 'flag', flag: 'underscored' });

function pathPatternOf(condition: Condition): string[] {
  if (condition.kind !== 'field' || condition.test.kind !== 'pattern') return [];
  return condition.field === 'path' || condition.field === 'namespace' ? [condition.test.parts.join('*')] : [];
}

function askedExclusions({ mainOnly, context }: Query, { excludedTypes }: Surroundings): Condition[] {
  return [
    mainOnly ? not({ kind: 'flag', flag: 'satellite' }) : EVERYTHING,
    context ? not(anyOf([{ kind: 'excludedFrom', context }, ofType(excludedTypes)])) : EVERYTHING,
    context === 'search' ? NOT_UNDERSCORED : EVERYTHING,
  ];
}

function orderOf({ condition, list, sort }: Query): Order {
  if (list) return { by: 'list', paths: list.map(pathKey) };
  const texts = leavesOf(condition).flatMap(({ condition: leaf, negated }) =>
    leaf.kind === 'text' && !negated ? [leaf.text] : [],
  );
  if (sort) return { by: 'field', sort, texts };
  return texts.length > 0 ? { by: 'score', texts } : { by: 'order' };
}

function limitOf(query: Query, { limit }: QueryOptions): number {
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new MeshflowError('invalid_input', `The limit must be a positive integer, such as 20, and not ${limit}.`);
  }
  return pageSize(query.limit, limit);
}

/** The smallest of the limits that are given, kept between 1 and the most that a page holds. */
export function pageSize(...limits: (number | undefined)[]): number {
  const given = limits.filter((limit) => limit !== undefined);
  return given.length > 0 ? Math.max(1, Math.min(MAX_LIMIT, ...given)) : DEFAULT_LIMIT;
}
