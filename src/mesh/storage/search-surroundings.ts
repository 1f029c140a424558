import type { Collection, Document } from 'mongodb';
import type { MeshNode } from '../node.js';
import { lineageOf } from '../paths.js';
import type { Condition, Query } from '../query/ast.js';
import { allOf, at } from '../query/conditions.js';
import { holds, keyAt } from '../query/holds.js';
import { IS_TYPE, nextLevelAnchors, spellingsOf, type QueryOptions, type Surroundings } from '../query/plan.js';
import type { NodeDocument } from './node-document.js';
import { rangeBelow, toFilter } from './search-filter.js';

/** The nodes that a search runs over: the documents that pass `filter`, and `overlay`. */
export interface Source {
  collection: Collection<NodeDocument>;
  filter: Document;
  overlay: MeshNode[];
  timeLeft: () => number;
}

const BATCH = 200;

export async function findSurroundings(source: Source, query: Query, options: QueryOptions): Promise<Surroundings> {
  const open = await Promise.all(nextLevelAnchors(query, options).map((anchor) => openNamespaces(source, anchor)));
  return {
    openNamespaces: open.flat(),
    excludedTypes: query.context ? await excludedTypes(source, query.context) : [],
  };
}

async function keysWhere(source: Source, condition: Condition, hint: string): Promise<Set<string>> {
  const documents = await source.collection
    .find(
      { $and: [toFilter(condition), source.filter] },
      { projection: { _id: 1 }, hint, maxTimeMS: source.timeLeft() },
    )
    .toArray();
  const overlaid = source.overlay.filter((node) => holds(condition, node));
  return new Set([...documents.map(({ _id }) => _id), ...overlaid.map((node) => keyAt(node, 'path'))]);
}

async function excludedTypes(source: Source, context: string): Promise<string[]> {
  const excluded = await keysWhere(source, allOf([IS_TYPE, { kind: 'excludedFrom', context }]), 'type');
  if (excluded.size === 0) return [];
  const types = await keysWhere(source, IS_TYPE, 'type');
  return [...excluded].flatMap((path) => spellingsOf(path, (key) => types.has(key)));
}

/** Walks the namespaces below the anchor in batches, and jumps over all that lies beneath a node. */
async function openNamespaces(source: Source, anchor: string): Promise<string[]> {
  const open = new Set([anchor]);
  const wayTo = (namespace: string): string[] => lineageOf(namespace).filter((above) => above.length > anchor.length);
  const sift = async (namespaces: string[]): Promise<Set<string>> => {
    const existing = await keysWhere(source, at([...new Set(namespaces.flatMap(wayTo))]), '_id_');
    for (const namespace of namespaces) if (!wayTo(namespace).some((key) => existing.has(key))) open.add(namespace);
    return existing;
  };

  const overlaid = source.overlay.map((node) => keyAt(node, 'namespace'));
  await sift(overlaid.filter((namespace) => anchor === '' || namespace.startsWith(`${anchor}/`)));
  for (let start: Document = { $gt: anchor }; ;) {
    const namespaces = await namespacesFrom(source, anchor, start);
    const last = namespaces.at(-1);
    if (last === undefined) return [...open];
    const existing = await sift(namespaces);
    const cover = wayTo(last).find((key) => key !== last && existing.has(key));
    start = cover ? { $gte: rangeBelow(cover).$lt } : { $gt: last };
  }
}

async function namespacesFrom({ collection, timeLeft }: Source, anchor: string, start: Document): Promise<string[]> {
  const documents = await collection
    .find(
      { $and: [{ parent: start }, anchor === '' ? {} : { parent: rangeBelow(anchor) }] },
      { projection: { _id: 0, parent: 1 }, sort: { parent: 1 }, limit: BATCH, hint: 'parent', maxTimeMS: timeLeft() },
    )
    .toArray();
  return [...new Set(documents.map(({ parent }) => parent))];
}
