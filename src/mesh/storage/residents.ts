import type { Page } from '../../common/page.js';
import type { MeshNode, Moment } from '../node.js';
import { pathKey } from '../paths.js';
import { evaluate, parseQuery } from '../query/index.js';
import { TYPES_HOME } from '../type-name.js';
import { META } from './collections.js';
import { fromDocument, NODE_ONLY } from './node-document.js';
import { typesOf } from './search-routes.js';
import type { Search } from './storage.js';
import type { Database } from './transaction.js';

/** With more of them than this, the indexes are quicker than a walk through all. */
const MAX_RESIDENTS = 500;
const MAX_CHARACTERS = 10_000_000;

/** The instances of the types that every run searches, and when one of them last changed. */
export interface Residents {
  nodes: MeshNode[];
  byKey: Map<string, MeshNode>;
  changedAt: Moment;
}

/** Undefined if they are too many to keep. */
export async function loadResidents({ collections, builtIns }: Database): Promise<Residents | undefined> {
  const ids = builtIns.all.filter(({ isResident }) => isResident).map(({ id }) => id);
  const types = ids.flatMap((id) => [id, `${TYPES_HOME}/${id}`]).map(pathKey);
  const nodes: MeshNode[] = [];
  let characters = 0;
  for await (const document of collections.nodes.find({ type: { $in: types } }, { projection: NODE_ONLY })) {
    characters += document.json.length;
    if (nodes.push(fromDocument(document)) > MAX_RESIDENTS || characters > MAX_CHARACTERS) return undefined;
  }
  const byKey = new Map(nodes.map((node) => [pathKey(node.path), node]));
  // Read last, so that it covers every change that the nodes show.
  return { nodes, byKey, changedAt: (await collections.meta.findOne(META))?.residentsChangedAt ?? 0 };
}

/** Answers in memory, if the query can match only residents and none has changed since `asOf`. */
export async function searchResidents(
  { builtIns }: Database,
  residents: () => Promise<Residents | undefined>,
  text: string,
  { asOf = Infinity, ...options }: Search & { asOf?: Moment },
): Promise<Page<MeshNode> | undefined> {
  const query = parseQuery(text);
  const dependsOnOthers = query.scope === 'nextLevel' || query.context !== undefined;
  if (dependsOnOthers || !typesOf(query.condition)?.every((type) => builtIns.find(type)?.isResident)) return undefined;
  const kept = await residents();
  return kept && kept.changedAt <= asOf ? structuredClone(evaluate(kept.nodes, query, options)) : undefined;
}
