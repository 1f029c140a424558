import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../common/json.js';
import type { MeshNode } from '../mesh/node.js';

const NODE_FIELDS = [
  'name',
  'nodeType',
  'description',
  'category',
  'icon',
  'order',
  'mainNode',
  'excludeFromContext',
  'state',
] as const;

export type Fields = Map<string, unknown>;

/** What a writer has set, named as a query names it: `status`, `details.colour`, `content.description`. */
export function fieldsOf(node?: MeshNode): Fields {
  const fields: Fields = new Map();
  if (!node) return fields;
  for (const name of NODE_FIELDS) if (node[name] !== undefined) fields.set(name, node[name]);
  if (node.mainNode === node.path) fields.delete('mainNode');
  if (node.state === 'Active') fields.delete('state');
  const add = (name: string, value: unknown): void => {
    if (isObject(value) && Object.keys(value).length > 0) {
      for (const [key, inner] of Object.entries(value)) add(`${name}.${key}`, inner);
    } else if (value !== undefined) fields.set(name, value);
  };
  if (!isObject(node.content)) add('content', node.content);
  else
    for (const [key, value] of Object.entries(node.content))
      add(NODE_FIELDS.some((name) => name === key) ? `content.${key}` : key, value);
  return fields;
}

export function changedFields(before: Fields, after: Fields): string[] {
  const names = new Set([...before.keys(), ...after.keys()]);
  return [...names].filter((name) => !isDeepStrictEqual(before.get(name), after.get(name)));
}

export function isSameState(one?: MeshNode, other?: MeshNode): boolean {
  return changedFields(fieldsOf(one), fieldsOf(other)).length === 0;
}
