import type { Mesh } from '../../mesh/mesh.js';
import type { Catalogue } from '../../tools/catalogue.js';

/** What one request is served with. Nothing outlives it. */
export interface Session {
  catalogue: Catalogue;
  /** Bound to the token's owner. */
  mesh: Mesh;
  baseUrl: string;
  /** Records an outage or a bug, and returns what the client may be told of it. */
  explain(error: unknown): string;
}
