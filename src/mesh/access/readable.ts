import type { MeshNode } from '../node.js';
import { isWithin, parentOf } from '../paths.js';
import { allOf, anyOf, not, within, type Condition } from '../query/index.js';
import type { Rights } from '../rights/rights.js';

/** The path whose permissions a node has. */
export function anchorOf(node: MeshNode): string {
  return node.mainNode ?? node.path;
}

/** The scopes where reading begins, or with `false` where it ends. */
export function edgesOfReading(rights: Rights, begins = true): string[] {
  const reads = (path: string): boolean => rights.at(path).has('Read');
  return rights.scopes.filter((scope) => reads(scope) === begins && reads(parentOf(scope)) !== begins);
}

/** `rights.at(anchorOf(node)).has('Read')`, as a condition that can stand inside a query. */
export function readableWith(rights: Rights): Condition {
  const ends = edgesOfReading(rights, false);
  const regions = edgesOfReading(rights).map((top) => {
    const holes = ends.filter((end) => isWithin(end, top)).map((end) => not(within(end, 'mainNode')));
    return allOf([within(top, 'mainNode'), ...holes]);
  });
  return anyOf(regions);
}
