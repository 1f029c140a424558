import type { BSONRegExp, Collection, Document } from 'mongodb';
import type { Condition, Place } from '../query/ast.js';
import { allOf, anyOf, isTerm, not } from '../query/conditions.js';
import { UNORDERED } from '../query/order.js';
import type { Plan } from '../query/plan.js';
import type { NodeDocument } from './node-document.js';
import { startsWith } from './search-filter.js';
import { lookupsFor, type Lookup } from './search-keys.js';

// MongoDB caches one plan for each shape of query, but here the values decide: a term may be in ten nodes or in all.
// So each search counts a little way along its possible indexes and names the shortest.

/** A way through one index that passes every node of the result. */
export interface Route {
  index: string;
  filter: Document;
}

const MAX_LOOKUPS = 6;
const FEW = 300;
const MANY = 10_000;

export async function chooseRoute(
  collection: Collection<NodeDocument>,
  { condition, order }: Plan,
  timeLeft: () => number,
): Promise<Route> {
  const paths = boundsOf(condition, 'path');
  if (paths?.every((bound) => typeof bound === 'string')) return { index: '_id_', filter: { _id: { $in: paths } } };

  const keyed = keyedRoutes(condition);
  const [listing, ...unordered] = listingRoutes(condition, order.by === 'order');
  // If all are long, a listing in the right order can stop after one page. Any other order has to see everything.
  const fallback = order.by === 'order' ? listing : (keyed[0] ?? listing);
  const routes = [...keyed, ...unordered, listing];
  for (const limit of [FEW, MANY]) {
    const isLastRound = limit === MANY || keyed.length === 0;
    for (const route of routes) {
      if (isLastRound && route === fallback) continue;
      const count = await collection.countDocuments(route.filter, { hint: route.index, limit, maxTimeMS: timeLeft() });
      if (count < limit) return route;
    }
    if (isLastRound) break;
  }
  return fallback;
}

/** The routes by place and type. The first is the one to take when all are long. */
function listingRoutes(condition: Condition, inDefaultOrder: boolean): [Route, ...Route[]] {
  const paths = boundsOf(condition, 'path');
  const inRange = paths ? { _id: { $in: paths } } : {};
  const routeBy = (column: string, bounds: Bound[] | undefined): Route[] =>
    bounds ? [{ index: column, filter: { [column]: { $in: bounds }, ...inRange } }] : [];

  const [byParent] = routeBy('parent', boundsOf(condition, 'namespace'));
  const [byType] = routeBy('type', typesOf(condition));
  if (byParent) return byType ? [byParent, byType] : [byParent];
  // Someone who may read little of a large mesh should not have to pass all the rest.
  const byRights = routeBy('main', boundsOf(condition, 'mainNode'));
  if (byType) return [byType, ...byRights];
  const byPath = { index: '_id_', filter: inRange };
  if (!inDefaultOrder) return [byPath, ...byRights];
  // Every node passes the bound on `order`, but without one MongoDB would not use the range of paths behind it.
  const byOrder = { index: 'order', filter: { order: { $lte: UNORDERED }, ...inRange } };
  return [byOrder, ...(paths ? [byPath] : []), ...byRights];
}

/** A key, or a prefix of keys. */
type Bound = string | BSONRegExp;

function boundsOf(condition: Condition, place: Place): Bound[] | undefined {
  return narrowedTo(condition, (leaf): Bound[] | undefined => {
    if (leaf.kind === 'at' && leaf.place === place) return leaf.paths;
    return leaf.kind === 'below' && leaf.place === place ? [startsWith(`${leaf.path}/`)] : undefined;
  });
}

export function typesOf(condition: Condition): string[] | undefined {
  return narrowedTo(condition, (leaf) => (leaf.kind === 'type' ? leaf.types : undefined));
}

/** The values that a condition narrows its matches to, if it does. */
function narrowedTo<Value>(
  condition: Condition,
  ofLeaf: (leaf: Condition) => Value[] | undefined,
): Value[] | undefined {
  if (condition.kind !== 'all' && condition.kind !== 'any') return ofLeaf(condition);
  const parts = condition.of.map((part) => narrowedTo(part, ofLeaf));
  if (condition.kind === 'all') return parts.find(Boolean);
  return parts.every((values) => values !== undefined) ? parts.flat() : undefined;
}

function keyedRoutes(condition: Condition): Route[] {
  return lookupsOf(condition, typesOf(condition))
    .slice(0, MAX_LOOKUPS)
    .map(({ keys, prefixes }) => ({
      index: 'keys',
      filter: { keys: { $in: [...keys, ...prefixes.map(startsWith)] } },
    }));
}

function lookupsOf(condition: Condition, types?: string[]): Lookup[] {
  if (isTerm(condition)) return lookupsFor(condition, types);
  if (condition.kind === 'not') {
    const { of: negated } = condition;
    if (negated.kind !== 'all' && negated.kind !== 'any') return [];
    return lookupsOf((negated.kind === 'all' ? anyOf : allOf)(negated.of.map(not)), types);
  }
  if (condition.kind === 'all') {
    const each = condition.of.map((part) => lookupsOf(part, types));
    return [...each.flatMap((lookups) => lookups.slice(0, 1)), ...each.flatMap((lookups) => lookups.slice(1))];
  }
  if (condition.kind !== 'any') return [];
  const possible = condition.of.filter((part) => !types || admitsAny(part, types));
  const branches = possible.map((part) => lookupsOf(part, types)[0]);
  if (!branches.every((lookup) => lookup !== undefined)) return [];
  return [{ keys: branches.flatMap(({ keys }) => keys), prefixes: branches.flatMap(({ prefixes }) => prefixes) }];
}

/** So that in "not of an owned type, or the sender's own" a search for an owned type can look the sender up. */
function admitsAny(branch: Condition, types: string[]): boolean {
  if (branch.kind === 'not' && branch.of.kind === 'type') {
    const excluded = branch.of.types;
    return types.some((type) => !excluded.includes(type));
  }
  return typesOf(branch)?.some((type) => types.includes(type)) ?? true;
}
