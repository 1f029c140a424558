import type { BSONRegExp, Collection, Document } from 'mongodb';
import type { Condition, Field, Place, Test } from '../query/ast.js';
import { allOf, anyOf, isTerm, not } from '../query/conditions.js';
import { UNORDERED } from '../query/order.js';
import { isMailType } from '../query/mail-text.js';
import type { Plan } from '../query/plan.js';
import { mailKeysAround } from './mail-keys.js';
import { IS_UNCHECKED, UNCHECKED_INDEX, type NodeDocument } from './node-document.js';
import { startsWith } from './search-filter.js';
import { lookupsFor, MAX_LOOKUPS, type Among, type Lookup } from './search-keys.js';
import { irregularKey, isRanked, rangesWithin, rankPath, RANKS_INDEX, UNRANKED } from './search-ranks.js';

// MongoDB caches one plan for each shape of query, but here the values decide: a term may be in ten nodes or in all.
// So each search counts a little way along its possible indexes and names the shortest.

/** A way through one index that passes every node of the result. */
export interface Route {
  index: string;
  filter: Document;
}

/** A lookup with more keys than this costs more than it saves. */
const MAX_KEYS_OF_MAIL = 20_000;
const MAX_RANKED_TYPES = 6;
const FEW = 300;
const MANY = 10_000;

/** Routes that pass every node of the result between them. */
export interface Choice {
  routes: Route[];
  /** They were counted to their end. If not, there is just one. */
  isShort: boolean;
}

/** `sortedBy` is a field whose ranks are read in order if no route is short. */
export async function chooseRoutes(
  collection: Collection<NodeDocument>,
  { condition, order }: Plan,
  { timeLeft, sortedBy }: { timeLeft: () => number; sortedBy?: Field },
): Promise<Choice> {
  const paths = boundsOf(condition, 'path');
  if (paths?.every((bound) => typeof bound === 'string')) {
    return { routes: [{ index: '_id_', filter: { _id: { $in: paths } } }], isShort: true };
  }

  const keyed = [...keyedRoutes(condition), ...uncheckedRoutes(condition)];
  const byValue = [...keyed.map((route) => [route]), ...comparingRoutes(condition, sortedBy)];
  const [listing, ...unordered] = listingRoutes(condition, order.by === 'order');
  // If all are long, a listing in the right order can stop after one page. Any other order has to see everything.
  const fallback = order.by === 'order' ? listing : (keyed[0] ?? listing);
  const choices = [...byValue, ...[...unordered, listing].map((route) => [route])];
  for (const limit of [FEW, MANY]) {
    const isLastRound = limit === MANY || byValue.length === 0;
    for (const routes of choices) {
      if (isLastRound && routes[0] === fallback && !sortedBy) continue;
      const counts = await Promise.all(
        routes.map(({ filter, index }) =>
          collection.countDocuments(filter, { hint: index, limit, maxTimeMS: timeLeft() }),
        ),
      );
      if (counts.reduce((sum, count) => sum + count) >= limit) continue;
      return { routes: routes.filter((_, index) => routes.length === 1 || counts[index]), isShort: true };
    }
    if (isLastRound) break;
  }
  return { routes: [fallback], isShort: false };
}

/** The few types that all matches have, if each ranks the field. */
export function rankedTypesOf(condition: Condition, field: Field): string[] | undefined {
  const types = [...new Set(typesOf(condition))];
  const isServed = types.length > 0 && types.length <= MAX_RANKED_TYPES && types.every((type) => isRanked(type, field));
  return isServed ? types : undefined;
}

type Comparison = Pick<Extract<Test, { kind: 'compare' }>, 'bounds'> & { field: Field };

/** Those that every match meets. Equality has keys of its own. */
export function comparisonsOf(condition: Condition): Comparison[] {
  if (condition.kind === 'all') return condition.of.flatMap(comparisonsOf);
  if (condition.kind !== 'field' || condition.test.kind !== 'compare') return [];
  const { bounds } = condition.test;
  return bounds.every(({ operator }) => operator === 'eq') ? [] : [{ field: condition.field, bounds }];
}

/** Passes the nodes that have no ranks, and those whose rank says too little for a comparison of this field. */
export function routePastRanks(types: string[], compared?: Field): Route {
  const irregular = compared ? types.map((type) => irregularKey(type, compared)) : [];
  return { index: 'keys', filter: { keys: { $in: [UNRANKED, ...irregular] } } };
}

function comparingRoutes(condition: Condition, except?: Field): Route[][] {
  return comparisonsOf(condition)
    .slice(0, MAX_LOOKUPS)
    .flatMap(({ field, bounds }) => {
      const types = field !== except && rankedTypesOf(condition, field);
      if (!types) return [];
      const ranked = types.flatMap((type) =>
        rangesWithin(bounds).map((range) => ({ index: RANKS_INDEX.name, filter: { [rankPath(type, field)]: range } })),
      );
      return [[...ranked, routePastRanks(types, field)]];
    });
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

function mayFindMail(condition: Condition): boolean {
  const typesUnderUnderscores = narrowedTo(condition, (leaf) => {
    if (leaf.kind === 'not' && leaf.of.kind === 'flag' && leaf.of.flag === 'underscored') return [];
    return leaf.kind === 'type' ? leaf.types : undefined;
  });
  return typesUnderUnderscores?.some(isMailType) ?? true;
}

/** The routes through the index of keys. The likely shortest is first. */
export function keyedRoutes(condition: Condition, alsoKeys: string[] = []): Route[] {
  return lookupsOf(condition, { types: typesOf(condition), mail: mayFindMail(condition) })
    .slice(0, MAX_LOOKUPS)
    .flatMap(({ keys, prefixes, inMail = [] }) => {
      const ofMail: number[] = [];
      for (const text of new Set(inMail)) if (ofMail.push(...mailKeysAround(text)) > MAX_KEYS_OF_MAIL) return [];
      return {
        index: 'keys',
        filter: { keys: { $in: [...alsoKeys, ...keys, ...ofMail, ...prefixes.map(startsWith)] } },
      };
    });
}

function uncheckedRoutes(condition: Condition): Route[] {
  const asked = narrowedTo(condition, (leaf) => (leaf.kind === 'flag' && leaf.flag === 'unchecked' ? [] : undefined));
  return asked ? [{ index: UNCHECKED_INDEX.name, filter: IS_UNCHECKED }] : [];
}

function lookupsOf(condition: Condition, among: Among): Lookup[] {
  if (isTerm(condition)) return lookupsFor(condition, among);
  if (condition.kind === 'not') {
    const { of: negated } = condition;
    if (negated.kind !== 'all' && negated.kind !== 'any') return [];
    return lookupsOf((negated.kind === 'all' ? anyOf : allOf)(negated.of.map(not)), among);
  }
  if (condition.kind === 'all') {
    const each = condition.of.map((part) => lookupsOf(part, among));
    return [...each.flatMap((lookups) => lookups.slice(0, 1)), ...each.flatMap((lookups) => lookups.slice(1))];
  }
  if (condition.kind !== 'any') return [];
  const { types } = among;
  const possible = condition.of.filter((part) => !types || admitsAny(part, types));
  const branches = possible.map((part) => lookupsOf(part, among)[0]);
  if (!branches.every((lookup) => lookup !== undefined)) return [];
  return [
    {
      keys: branches.flatMap(({ keys }) => keys),
      prefixes: branches.flatMap(({ prefixes }) => prefixes),
      inMail: branches.flatMap(({ inMail = [] }) => inMail),
    },
  ];
}

/** So that in "not of an owned type, or the sender's own" a search for an owned type can look the sender up. */
function admitsAny(branch: Condition, types: string[]): boolean {
  if (branch.kind === 'not' && branch.of.kind === 'type') {
    const excluded = branch.of.types;
    return types.some((type) => !excluded.includes(type));
  }
  return typesOf(branch)?.some((type) => types.includes(type)) ?? true;
}
