/** Lower-cased: a node field (`nodetype`) or a dotted way into the content (`content.origin.country`). */
export type Field = string;

/** Its kind decides which stored values it is compared with. Text is lower-cased. */
export type Literal = number | Date | string;

export type Operator = 'eq' | 'gt' | 'gte' | 'lt' | 'lte';

/** What one value of a field must satisfy. */
export type Test =
  | { kind: 'present' }
  /** The whole value is these lower-cased parts with anything between them. One part means equality. */
  | { kind: 'pattern'; parts: string[] }
  | { kind: 'compare'; bounds: { operator: Operator; literal: Literal }[] };

/** A node's own path, its namespace, or its `mainNode`, which is its own path when unset. */
export type Place = 'path' | 'namespace' | 'mainNode';

/** Paths and types are held as their keys. Build conditions with the functions of `conditions.ts`. */
export type Condition =
  | { kind: 'all'; of: Condition[] }
  | { kind: 'any'; of: Condition[] }
  | { kind: 'not'; of: Condition }
  | Term
  | { kind: 'at'; place: Place; paths: string[] }
  | { kind: 'below'; place: Place; path: string }
  | { kind: 'type'; types: string[] }
  | { kind: 'flag'; flag: 'active' | 'underscored' | 'satellite' | 'unchecked' }
  | { kind: 'excludedFrom'; context: string };

/** The conditions that look at a node's values. */
export type Term = { kind: 'field'; field: Field; test: Test } | { kind: 'text'; text: string };

export type Scope =
  'exact' | 'children' | 'descendants' | 'subtree' | 'ancestors' | 'ancestorsAndSelf' | 'hierarchy' | 'nextLevel';

export interface Anchor {
  kind: 'path' | 'namespace';
  paths: string[];
}

export interface Sort {
  field: Field;
  byLength: boolean;
  descending: boolean;
}

export interface Qualifiers {
  anchor?: Anchor;
  scope?: Scope;
  sort?: Sort;
  limit?: number;
  /** As written. */
  select?: string[];
  mainOnly?: boolean;
  context?: string;
}

export interface Query extends Qualifiers {
  /** The terms that are left once the qualifiers are lifted out. */
  condition: Condition;
  /** The paths of `[A, B]`. */
  list?: string[];
}
