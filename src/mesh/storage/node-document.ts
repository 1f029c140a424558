import type { IndexDescription } from 'mongodb';
import type { MeshNode } from '../node.js';
import { FLAGS, keyAt } from '../query/holds.js';
import { UNORDERED } from '../query/order.js';
import { fold } from '../query/values.js';
import { searchFormOf, type SearchForm } from './search-form.js';
import { RANKS_INDEX } from './search-ranks.js';

/** A node as it is stored. Everything but `json` and `uncheckedBy` is derived from it, for searching. */
export interface NodeDocument extends SearchForm {
  /** The key of the path. */
  _id: string;
  /** The key of the namespace; `''` for a root. */
  parent: string;
  /** The key of `mainNode`, or `_id` if that is unset. */
  main: string;
  /** `nodeType` in lower case. */
  type: string;
  order: number;
  version: number;
  active: boolean;
  underscored: boolean;
  satellite: boolean;
  excludedFrom?: string[];
  /** The runs that make the node `unchecked`. Never empty. */
  uncheckedBy?: string[];
  /** Text, because BSON would alter or refuse some content: NUL in keys, lone surrogates, `$ref` beside `$id`. */
  json: string;
}

export const IS_UNCHECKED = { uncheckedBy: { $exists: true } };
export const UNCHECKED_INDEX = { name: 'unchecked', key: { uncheckedBy: 1 }, partialFilterExpression: IS_UNCHECKED };

/** The first three list their nodes in the default order, so a page costs the same however many there are. */
export const NODE_INDEXES: IndexDescription[] = [
  { name: 'order', key: { order: 1, _id: 1 } },
  { name: 'parent', key: { parent: 1, order: 1, _id: 1 } },
  { name: 'type', key: { type: 1, order: 1, _id: 1 } },
  { name: 'main', key: { main: 1, _id: 1 } },
  { name: 'keys', key: { keys: 1 } },
  RANKS_INDEX,
  UNCHECKED_INDEX,
];

/** The projection that `fromDocument` needs. The rest is several times larger, so leave it on the server. */
export const NODE_ONLY = { json: 1, uncheckedBy: 1 } as const;

export function toDocument(node: MeshNode<unknown>): NodeDocument {
  const json = JSON.stringify(node);
  // What is searched has to be what is read back, also where JSON changes a value, as it does a Date or NaN.
  const stored = fromDocument({ json });
  return {
    _id: keyAt(stored, 'path'),
    parent: keyAt(stored, 'namespace'),
    main: keyAt(stored, 'mainNode'),
    type: fold(stored.nodeType),
    order: stored.order ?? UNORDERED,
    version: stored.version,
    active: FLAGS.active(stored),
    underscored: FLAGS.underscored(stored),
    satellite: FLAGS.satellite(stored),
    ...(stored.excludeFromContext && { excludedFrom: stored.excludeFromContext.map(fold) }),
    json,
    ...searchFormOf(stored),
  };
}

export function fromDocument({ json, uncheckedBy }: Pick<NodeDocument, 'json' | 'uncheckedBy'>): MeshNode {
  const node = JSON.parse(json) as MeshNode;
  if (uncheckedBy) node.unchecked = true;
  return node;
}
