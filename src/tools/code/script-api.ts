import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { isObject } from '../../common/json.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { cleanPath } from '../../mesh/paths.js';

/** All that a script has beyond the language itself, as the checker is told it. */
export const SCRIPT_DECLARATIONS = `
declare namespace Meshflow {
  interface NodeInput { id?: string; namespace?: string; name: string; nodeType: string; content?: any; [field: string]: unknown }
  interface Node extends NodeInput { id: string; path: string; version: number }
}
declare var mesh: {
  get(path: string): Meshflow.Node | null;
  search(query: string, limit?: number): Meshflow.Node[];
  create(node: Meshflow.NodeInput): Meshflow.Node;
  update(node: Meshflow.NodeInput): Meshflow.Node;
  patch(path: string, fields: object): Meshflow.Node;
  delete(path: string): void;
};
declare var console: Record<'log' | 'info' | 'warn' | 'error', (...values: unknown[]) => void>;
`;

const path = z.string().transform(cleanPath);
const node = z.custom<NodeInput<unknown>>(isObject, 'expected a node');

const callSchema = z.union([
  z.tuple([z.literal('get'), path]),
  z.tuple([z.literal('search'), z.string(), z.int().min(1).max(200).optional()]),
  z.tuple([z.literal('create'), node]),
  z.tuple([z.literal('update'), node]),
  z.tuple([z.literal('patch'), path, z.record(z.string(), z.unknown())]),
  z.tuple([z.literal('delete'), path]),
]);

const USAGE =
  'get(path), search(query, limit up to 200), create(node), update(node), patch(path, fields), delete(path)';

/** Serves a script's `mesh`. `open` gives a session with the caller's rights, repeatable under the key it is handed. */
export function meshClient(open: (writeKey?: string) => Mesh): (call: unknown) => Promise<unknown> {
  const reader = open();
  const counts = new Map<string, number>();

  // A script that starts over sees its earlier writes and may skip some, so writes are told apart by their target.
  function writer(...target: unknown[]): Mesh {
    const key = stableId(JSON.stringify(target));
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return open(`${key}-${counts.get(key)}`);
  }

  return async (raw) => {
    const call = callSchema.safeParse(raw).data;
    switch (call?.[0]) {
      case 'get':
        return reader.get(call[1]);
      case 'search':
        return (await reader.search(call[1], { limit: call[2] })).items;
      case 'create':
        return writer('create', call[1].namespace, call[1].id ?? call[1].name).create(call[1]);
      case 'update':
        return (await writer('update', call[1].namespace, call[1].id).update(call[1])).after;
      case 'patch':
        return (await writer('patch', call[1]).patch(call[1], call[2])).after;
      case 'delete':
        return writer('delete', call[1]).delete(call[1]);
      default:
        throw new MeshflowError('invalid_input', `These arguments do not fit. The mesh has ${USAGE}.`);
    }
  };
}
