// A sorted page of a large type, read off the index of ranks.
import type { Document } from 'mongodb';
import type { MeshNode } from '../node.js';
import type { Field } from '../query/ast.js';
import { KIND, positionOf, type Position } from '../query/order.js';
import type { Plan } from '../query/plan.js';
import { compareText } from '../query/values.js';
import { ALL_RANKS, groupOf, isUniform, rangesWithin, rankPath, RANKS_INDEX, type RankRange } from './search-ranks.js';
import { comparisonsOf, rankedTypesOf, routePastRanks, type Route } from './search-routes.js';

export interface PageReader {
  /** The first matches on the route, in the order of the plan. */
  page(route: Route): Promise<MeshNode[]>;
  /** The same in the order of the route's index, and with no regard to the cursor. */
  walk(route: Route, sort: Document): Promise<MeshNode[]>;
}

/** The field whose ranks give the plan's order, if there is one. */
export function rankedFieldOf({ order, condition }: Plan): Field | undefined {
  if (order.by !== 'field' || order.sort.byLength || order.texts.length > 0) return undefined;
  return rankedTypesOf(condition, order.sort.field) && order.sort.field;
}

/** Gives the nodes of the page among some others, a few of them twice. `listing` passes every match. */
export async function findInOrder(reader: PageReader, plan: Plan, field: Field, listing: Route): Promise<MeshNode[]> {
  const { condition, after, limit } = plan;
  const types = rankedTypesOf(condition, field) ?? [];
  const bounds = comparisonsOf(condition).find((comparison) => comparison.field === field)?.bounds;
  const ranges = bounds ? rangesWithin(bounds) : [ALL_RANKS];
  const isPastRanks = after !== undefined && !Object.values(KIND).includes(after[0] as number);

  const [unranked, ...parts] = await Promise.all([
    reader.page(routePastRanks(types, bounds && field)),
    ...(isPastRanks ? [] : types).flatMap((type) =>
      ranges.map((range) => readRange(reader, plan, rankPath(type, field), range)),
    ),
  ]);
  const found = [...unranked, ...parts.flat()];
  if (bounds || parts.some((nodes) => new Set(nodes.map(({ path }) => path)).size > limit)) return found;
  // Those that lack the field come last.
  const lacking = types.map((type) => ({ [rankPath(type, field)]: { $exists: false } }));
  return [...found, ...(await reader.page({ ...listing, filter: { $and: [listing.filter, ...lacking] } }))];
}

async function readRange(reader: PageReader, plan: Plan, path: string, range: RankRange): Promise<MeshNode[]> {
  const { order, after, limit } = plan;
  const isDescending = order.by === 'field' && order.sort.descending;
  const routeOf = (within: Partial<RankRange> | Document): Route => ({
    index: RANKS_INDEX.name,
    filter: { [path]: within },
  });
  const groupAt = ([kind, value]: Position): RankRange => groupOf([Number(kind), value!]);
  /** Equal values go by path in either direction, and only a full look tells the order of cut ones. */
  const readGroup = (group: RankRange, afterKey = ''): Promise<MeshNode[]> =>
    isUniform(group)
      ? reader.walk(routeOf({ $gt: group.$gte + afterKey, $lt: group.$lt }), { [path]: 1 })
      : reader.page(routeOf(group));

  const begun = after && groupAt(after);
  const rest = { ...range };
  if (begun && isDescending && compareText(begun.$gte, rest.$lt) < 0) rest.$lt = begun.$gte;
  if (begun && !isDescending && compareText(begun.$lt, rest.$gte) > 0) rest.$gte = begun.$lt;
  const [ofBegun, walked] = await Promise.all([
    begun ? readGroup(begun, String(after.at(-1))) : [],
    reader.walk(routeOf(rest), { [path]: isDescending ? -1 : 1 }),
  ]);

  const last = walked[limit] && groupAt(positionOf(walked[limit], order));
  const isCutAmiss = last && (isDescending || !isUniform(last));
  return [...ofBegun, ...walked, ...(isCutAmiss ? await readGroup(last) : [])];
}
