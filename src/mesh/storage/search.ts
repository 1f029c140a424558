import { MongoServerError, type Collection, type Document } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import type { Page } from '../../common/page.js';
import type { MeshNode } from '../node.js';
import type { Query } from '../query/ast.js';
import { isTerm, leavesOf } from '../query/conditions.js';
import { matching, pageOf } from '../query/evaluate.js';
import { keyAt } from '../query/holds.js';
import { planQuery, type Plan, type QueryOptions } from '../query/plan.js';
import { fromDocument, NODE_ONLY, type NodeDocument } from './node-document.js';
import { toFilter, toLooseFilter } from './search-filter.js';
import { findInOrder, rankedFieldOf, type PageReader } from './search-in-order.js';
import { BULKY } from './search-keys.js';
import { pageStages } from './search-order.js';
import { chooseRoutes, keyedRoutes, type Route } from './search-routes.js';
import { findSurroundings, type Source } from './search-surroundings.js';

export const SEARCH_TIME_LIMIT_MS = 10_000;

export interface NodeSearchOptions extends QueryOptions {
  /** Stored documents that fail this are treated as absent. */
  filter?: Document;
  /** Nodes to search as if they were stored. Use `filter` to hide the documents that they replace. */
  overlay?: MeshNode[];
  timeLimitMs?: number;
}

const MAX_TIME_EXPIRED = 50;
/** So few nodes are read and judged here sooner than MongoDB is asked a second time. */
const HANDFUL = 20;

/** Gives the page that `evaluate` gives for the same nodes, or `too_slow`. The collection needs `NODE_INDEXES`. */
export async function searchNodes<Stored extends NodeDocument>(
  collection: Collection<Stored>,
  query: Query,
  options: NodeSearchOptions = {},
): Promise<Page<MeshNode>> {
  const { filter = {}, overlay = [], timeLimitMs = SEARCH_TIME_LIMIT_MS } = options;
  const deadline = Date.now() + timeLimitMs;
  const timeLeft = (): number => {
    const left = deadline - Date.now();
    if (left <= 0) throw tooSlow(timeLimitMs);
    return left;
  };
  const source = { collection: collection as unknown as Collection<NodeDocument>, filter, overlay, timeLeft };
  try {
    const plan = planQuery(query, options, await findSurroundings(source, query, options));
    const stored = await findStored(source, plan);
    return pageOf([...stored, ...matching(overlay, plan)], plan);
  } catch (error) {
    throw error instanceof MongoServerError && error.code === MAX_TIME_EXPIRED ? tooSlow(timeLimitMs, error) : error;
  }
}

async function findStored(source: Source, plan: Plan): Promise<MeshNode[]> {
  const needsValues = plan.order.by === 'field' || leavesOf(plan.condition).some(({ condition }) => isTerm(condition));
  if (!needsValues) return findPage(source, plan, {});
  const handful = await findHandful(source, plan);
  if (handful && !handful.metBulky) return handful.nodes;
  const [plain, bulky] = await Promise.all([
    handful?.nodes ?? findPage(source, plan, { fields: { $exists: true } }),
    findBulky(source, plan),
  ]);
  // Routes overlap, and a node may have been written between two reads.
  return [...new Map([...plain, ...bulky].map((node) => [keyAt(node, 'path'), node])).values()];
}

/** Most searches name a rare value. This answers those in one read, and gives nothing for the others. */
async function findHandful(
  { collection, filter, timeLeft }: Source,
  plan: Plan,
): Promise<{ nodes: MeshNode[]; metBulky: boolean } | undefined> {
  const [route] = Object.keys(filter).length === 0 ? keyedRoutes(plan.condition, [BULKY]) : [];
  if (!route) return undefined;
  const projection = { ...NODE_ONLY, json: { $cond: ['$fields', '$json', '$$REMOVE'] } };
  const options = { projection, hint: route.index, limit: HANDFUL + 1, maxTimeMS: timeLeft() };
  const documents = await collection.find<Partial<NodeDocument>>(route.filter, options).toArray();
  if (documents.length > HANDFUL) return undefined;
  const nodes = documents.flatMap(({ json, uncheckedBy }) => (json ? fromDocument({ json, uncheckedBy }) : []));
  return { nodes: matching(nodes, plan), metBulky: nodes.length < documents.length };
}

async function findPage({ collection, filter, timeLeft }: Source, plan: Plan, only: Document): Promise<MeshNode[]> {
  const read = async (route: Route, stages: Document[]): Promise<MeshNode[]> => {
    const match = { $and: [route.filter, toFilter(plan.condition), filter, only] };
    const options = { hint: route.index, batchSize: plan.limit + 2, maxTimeMS: timeLeft() };
    const documents = await collection.aggregate<NodeDocument>([{ $match: match }, ...stages], options).toArray();
    return documents.map(fromDocument);
  };
  const reader: PageReader = {
    page: (route) => read(route, pageStages(plan)),
    walk: (route, $sort) => read(route, [{ $sort }, { $limit: plan.limit + 1 }, { $project: NODE_ONLY }]),
  };
  const sortedBy = rankedFieldOf(plan);
  const { routes, isShort } = await chooseRoutes(collection, plan, { timeLeft, sortedBy });
  if (sortedBy && !isShort) return findInOrder(reader, plan, sortedBy, routes[0]!);
  return (await Promise.all(routes.map((route) => reader.page(route)))).flat();
}

/** Judges the nodes that have no search form, and holds no more of them than a page can use. */
async function findBulky({ collection, filter, timeLeft }: Source, plan: Plan): Promise<MeshNode[]> {
  const documents = collection.find(
    { $and: [{ keys: BULKY }, toLooseFilter(plan.condition), filter] },
    { projection: NODE_ONLY, hint: 'keys', maxTimeMS: timeLeft() },
  );
  let best: MeshNode[] = [];
  for await (const document of documents) {
    timeLeft();
    best = pageOf([...best, ...matching([fromDocument(document)], plan)], { ...plan, limit: plan.limit + 1 }).items;
  }
  return best;
}

function tooSlow(timeLimitMs: number, cause?: unknown): MeshflowError {
  return new MeshflowError(
    'too_slow',
    `The search was stopped at its limit of ${timeLimitMs / 1000} s. Narrow it: add nodeType:, namespace: or a ` +
      'field:value term, give a base path, or use a rarer word of three letters or more.',
    { cause },
  );
}
