import type { JsonObject } from '../../common/json.js';
import type { MeshNode } from '../node.js';
import type { Query } from './ast.js';
import { reach, resolveField } from './fields.js';
import { fold } from './values.js';

/** The row of `select:`, which is `path` and the named fields that the node has, keyed as written. */
export function project(node: MeshNode<unknown>, { select = [] }: Pick<Query, 'select'>): JsonObject {
  const cells = select.map((name) => [name, selected(node, name)] as const);
  return { path: node.path, ...Object.fromEntries(cells.filter(([, value]) => value !== undefined && value !== null)) };
}

function selected(node: MeshNode<unknown>, name: string): unknown {
  if (fold(name) === 'content') return node.content;
  if (fold(name) === 'unchecked') return node.unchecked;
  const values = reach(node, resolveField(name));
  return values.length > 1 ? values : values[0];
}
