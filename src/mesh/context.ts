import type { Guard } from './access/guard.js';
import type { People } from './rights/people.js';
import type { Mesh } from './mesh.js';
import type { MeshNode, NodeRef } from './node.js';
import type { Reader, Storage, Stored } from './storage/storage.js';
import type { Surroundings } from './surroundings.js';
import type { TypeSet } from './types/type-set.js';

/** All that one mesh call works with. It is made anew for each call, so it is never stale. */
export interface Context {
  /** What writes are planned on and go to. */
  storage: Storage;
  /** What the caller reads. It differs from `storage` only when rules are pinned to an earlier moment. */
  reader: Reader;
  /** The reader's search, answered from memory where that gives the same. */
  search: Reader['search'];
  /** The types in `reader`, which content is validated against. */
  types: TypeSet;
  /** The types in `storage`, which decide on owners and unique values. */
  storedTypes: TypeSet;
  /** All of a resident type, as they are now. */
  instancesOf: (builtInType: string) => Promise<MeshNode[]>;
  guard: Guard;
  people: () => Promise<People>;
  /** The same caller's mesh, for the checks of built-in types. */
  mesh: Mesh;
  /** What pages are checked among, if several nodes are saved together. */
  around?: Surroundings;
  /** Pages have been checked before this call. */
  trustsPages?: boolean;
  /** The year that numbering uses. */
  year: number;
  /** The node that the call is about, if it was read together with the rest to save a round trip. */
  subject?: { key: string; stored?: Stored };
  /** Whether a wrong assumption would be caught by the commit, and the write then planned again without any. */
  mayAssume: boolean;
  /** The types that this call has relied on, by path. */
  reads: Map<string, NodeRef>;
}
