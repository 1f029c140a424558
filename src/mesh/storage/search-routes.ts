import type { Collection, Document } from 'mongodb';
import type { Condition } from '../query/ast.js';
import { allOf, isTerm } from '../query/conditions.js';
import type { Plan } from '../query/plan.js';
import type { NodeDocument } from './node-document.js';
import { startsWith, toFilter } from './search-filter.js';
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
  const parts = condition.kind === 'all' ? condition.of : [condition];
  const exact = parts.find((part) => part.kind === 'at' && part.place === 'path');
  if (exact) return { index: '_id_', filter: toFilter(exact) };

  const keyed = keyedRoutes(condition, parts.map(typesOf).find(Boolean));
  const [widest, ...others] = listingRoutes(parts, order.by === 'order');
  const routes = [...keyed, ...others, widest];
  if (routes.length === 1) return widest;
  for (const limit of keyed.length > 0 ? [FEW, MANY] : [FEW]) {
    for (const route of routes) {
      const count = await collection.countDocuments(route.filter, { hint: route.index, limit, maxTimeMS: timeLeft() });
      if (count < limit) return route;
    }
  }
  // Everything is common. A listing in the right order can stop after one page; any other order has to see it all.
  return order.by === 'order' ? widest : (keyed[0] ?? widest);
}

/** The routes by place and type. The first is the one to take when all are long. */
function listingRoutes(parts: Condition[], inDefaultOrder: boolean): [Route, ...Route[]] {
  const ranges = parts.filter(isPathRange);
  const route = (index: string, ...bounds: Condition[]): Route => ({
    index,
    filter: toFilter(allOf([...bounds, ...ranges])),
  });
  const children = parts.find((part) => part.kind === 'at' && part.place === 'namespace');
  const types = parts.map(typesOf).find(Boolean);
  const byType = types && route('type', { kind: 'type', types });
  if (children) return byType ? [route('parent', children), byType] : [route('parent', children)];
  return [byType ?? route(inDefaultOrder ? 'order' : '_id_')];
}

function isPathRange(condition: Condition): boolean {
  if (condition.kind === 'any') return condition.of.every(isPathRange);
  return (condition.kind === 'at' || condition.kind === 'below') && condition.place === 'path';
}

/** The types that a condition confines a result to, if it does. */
function typesOf(condition: Condition): string[] | undefined {
  if (condition.kind === 'type') return condition.types;
  if (condition.kind === 'all') return condition.of.map(typesOf).find(Boolean);
  if (condition.kind !== 'any') return undefined;
  const branches = condition.of.map(typesOf);
  return branches.every((types) => types !== undefined) ? [...new Set(branches.flat())] : undefined;
}

function keyedRoutes(condition: Condition, types?: string[]): Route[] {
  return lookupsOf(condition, types)
    .slice(0, MAX_LOOKUPS)
    .map(({ keys, prefixes }) => ({
      index: 'keys',
      filter: { keys: { $in: [...keys, ...prefixes.map(startsWith)] } },
    }));
}

function lookupsOf(condition: Condition, types?: string[]): Lookup[] {
  if (isTerm(condition)) return lookupsFor(condition, types);
  if (condition.kind === 'all') {
    const each = condition.of.map((part) => lookupsOf(part, types));
    return [...each.flatMap((lookups) => lookups.slice(0, 1)), ...each.flatMap((lookups) => lookups.slice(1))];
  }
  if (condition.kind !== 'any') return [];
  const branches = condition.of.map((part) => lookupsOf(part, types)[0]);
  if (!branches.every((lookup) => lookup !== undefined)) return [];
  return [{ keys: branches.flatMap(({ keys }) => keys), prefixes: branches.flatMap(({ prefixes }) => prefixes) }];
}
