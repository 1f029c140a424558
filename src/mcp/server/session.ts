import type { Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { Catalogue } from '../../tools/catalogue.js';

/** What one request is served with. Nothing outlives it. */
export interface Session {
  catalogue: Catalogue;
  store: MeshStore;
  /** The token's owner. */
  caller: Caller;
  baseUrl: string;
  /** Records an outage or a bug, and returns what the client may be told of it. */
  explain(error: unknown): string;
}
