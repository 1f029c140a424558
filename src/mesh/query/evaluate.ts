import type { JsonObject } from '../../common/json.js';
import type { Page } from '../../common/page.js';
import type { MeshNode } from '../node.js';
import { joinPath, lineageOf } from '../paths.js';
import type { Query } from './ast.js';
import type { Subject } from './fields.js';
import { holds, keyAt } from './holds.js';
import { comparePositions, positionOf, toCursor } from './order.js';
import { parseFactQuery, parseQuery } from './parse.js';
import {
  askedFor,
  IS_TYPE,
  nextLevelAnchors,
  planQuery,
  spellingsOf,
  type Plan,
  type QueryOptions,
  type Surroundings,
} from './plan.js';

/** Searches nodes that are in memory. It gives the pages and cursors that MongoDB gives for the same nodes. */
export function evaluate<Node extends MeshNode<unknown>>(
  nodes: Node[],
  query: Query,
  options: QueryOptions = {},
): Page<Node> {
  const plan = planQuery(query, options, surroundingsIn(nodes, query, options));
  return pageOf(matching(nodes, plan), plan);
}

/** The nodes that meet the plan's condition and come after its cursor. */
export function matching<Node extends Subject>(nodes: Node[], { condition, order, after }: Plan): Node[] {
  const compare = comparePositions(order);
  return nodes.filter((node) => holds(condition, node) && (!after || compare(positionOf(node, order), after) > 0));
}

export function pageOf<Node extends Subject>(nodes: Node[], { order, limit }: Plan): Page<Node> {
  const compare = comparePositions(order);
  const ranked = nodes
    .map((node) => ({ node, position: positionOf(node, order) }))
    .sort((one, other) => compare(one.position, other.position));
  const items = ranked.slice(0, limit).map(({ node }) => node);
  const last = ranked[limit - 1];
  return last && ranked.length > limit ? { items, next: toCursor(last.position) } : { items };
}

function surroundingsIn(nodes: Subject[], query: Query, options: QueryOptions): Surroundings {
  return {
    openNamespaces: nextLevelAnchors(query, options).flatMap((anchor) => openNamespaces(nodes, anchor)),
    excludedTypes: query.context ? excludedTypes(nodes, query.context) : [],
  };
}

function openNamespaces(nodes: Subject[], anchor: string): string[] {
  const existing = new Set(nodes.map((node) => keyAt(node, 'path')));
  return [...new Set(nodes.map((node) => keyAt(node, 'namespace')))].filter(
    (namespace) =>
      (anchor === '' || lineageOf(namespace).includes(anchor)) &&
      !lineageOf(namespace).some((above) => above.length > anchor.length && existing.has(above)),
  );
}

function excludedTypes(nodes: Subject[], context: string): string[] {
  const types = nodes.filter((node) => holds(IS_TYPE, node));
  const keys = new Set(types.map((type) => keyAt(type, 'path')));
  return types
    .filter((type) => holds({ kind: 'excludedFrom', context }, type))
    .flatMap((type) => spellingsOf(keyAt(type, 'path'), (key) => keys.has(key)));
}

/**
 * Whether one node meets a query's terms and location. What a search hides by default (other states, `_` paths) can
 * match here, so that no node slips past a rule by being hidden.
 */
export function matchesNode(node: Subject, queryText: string): boolean {
  return matcherFor(queryText)(node);
}

/** The same, for many nodes. */
export function matcherFor(queryText: string): (node: Subject) => boolean {
  const query = parseQuery(queryText);
  return (node) => {
    const subject =
      node.path === undefined
        ? { ...node, path: joinPath(node.namespace, node.id) }
        : (node as Subject & { path: string });
    return holds(askedFor(query, '', surroundingsIn([subject], query, {})), subject);
  };
}

/** Every field name means a fact, `description`, `path` and `limit` included. Text is looked for in all of them. */
export function matchesFacts(facts: JsonObject, queryText: string): boolean {
  return holds(parseFactQuery(queryText), { content: facts });
}
