import { pathKey } from './paths.js';

export const TYPES_HOME = 'NodeType';

/** What the path key of every built-in and platform-wide type starts with. */
export const HOME_PREFIX = `${pathKey(TYPES_HOME)}/`;

/** One lower-cased form for the two spellings of a type: `Agent` and `NodeType/Agent` both give `agent`. */
export function typeNameOf({ nodeType }: { nodeType: string }): string {
  const key = pathKey(nodeType);
  return key.startsWith(HOME_PREFIX) ? key.slice(HOME_PREFIX.length) : key;
}

/** Whether a node names the built-in type `id`, in either spelling. Nothing can shadow a built-in name. */
export function isOfType(node: { nodeType: string }, id: string): boolean {
  return typeNameOf(node) === pathKey(id);
}
