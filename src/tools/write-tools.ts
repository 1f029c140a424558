import { z } from 'zod';
import type { MeshflowError } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import type { Change, Mesh } from '../mesh/mesh.js';
import type { MeshNode, NodeInput } from '../mesh/node.js';
import { joinPath } from '../mesh/paths.js';
import { jsonArgument, parseArrayArgument, parseObjectArgument } from './arguments.js';
import { resolvePath } from './path-argument.js';
import { attempt, failure, itemByItem } from './replies.js';
import { defineTool, type ToolResult } from './tool.js';

export const createTool = defineTool({
  name: 'Create',
  mcpName: 'create',
  title: 'Create a node',
  description:
    'Validates and stores one new node. Before writing a type for the first time, Get its schema/ and, if there is ' +
    'one, an instance as a template (field names, references, any $type). After a batch, Get one node per type ' +
    'by exact path and check that values and references were kept.',
  input: z.object({
    node: jsonArgument(
      'JSON {id, namespace, name, nodeType, content, description?, icon?}. id: letters, digits and hyphens; leave ' +
        "it out if the type is numbered. namespace: the parent's full path. name: a real title.",
    ),
  }),
  effect: 'write',
  resultOf: ({ after }) => created(after as MeshNode),
  async run(input, { mesh }) {
    const node = asNode(parseObjectArgument('node', input.node));
    return attempt(async () => created(await mesh.create(node)), createFailure);
  },
});

function created(node: MeshNode): ToolResult {
  return { text: `Created: ${node.path}`, node };
}

function createFailure({ code, message }: MeshflowError): string {
  const isFaultOfInput = code === 'invalid_input' || code === 'schema_mismatch' || code === 'too_large';
  return isFaultOfInput ? `Error: ${message}` : `Error creating node: ${message}`;
}

export const updateTool = defineTool({
  name: 'Update',
  mcpName: 'update',
  title: 'Replace nodes',
  description:
    'Replaces existing nodes outright: a field left out is erased. Prefer Patch or EditContent; use this only as ' +
    'Get, modify, Update. An outdated version fails as a conflict.',
  input: z.object({ nodes: jsonArgument('JSON array of complete nodes') }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  async run(input, { mesh }) {
    const nodes = parseArrayArgument('nodes', input.nodes);
    return nodes.length === 0 ? 'No nodes provided.' : itemByItem(nodes, (node) => updateOne(mesh, node));
  },
});

async function updateOne(mesh: Mesh, node: unknown): Promise<ToolResult> {
  if (!isObject(node)) return failure('Error updating an item: it is not a JSON object. Pass complete nodes.');
  const path = joinPath(...[node.namespace, node.id].filter((part) => typeof part === 'string'));
  return attempt(
    async () => `Updated: ${(await mesh.update(asNode(node))).path}`,
    ({ message }) => `Error updating ${path || 'a node with no id'}: ${message}`,
  );
}

export const patchTool = defineTool({
  name: 'Patch',
  mcpName: 'patch',
  title: 'Patch a node',
  description:
    'Changes only the given fields of a node: name, description, icon, category, order, mainNode, content. ' +
    'Objects in content merge at every depth, arrays are replaced, and null removes a key.',
  input: z.object({ path: z.string(), fields: jsonArgument('JSON, as in {"content":{"status":"Done"}}') }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  resultOf: patched,
  async run(input, context) {
    const fields = parseObjectArgument('fields', input.fields);
    const path = await resolvePath(input.path, context);
    return attempt(
      async () => patched(await context.mesh.patch(path, fields)),
      (error) => changeFailure('patch', path, error),
    );
  },
});

function patched({ path, before, after, version }: Change): ToolResult {
  const versions = before?.version === version ? '' : ` (v${before?.version} → v${version})`;
  return { text: `Patched: ${path}${versions}`, node: after };
}

export function changeFailure(verb: string, path: string, { code, message }: MeshflowError): string {
  if (code === 'not_found') return `Error: node not found at ${path}. Search for it, or Create it.`;
  const standsAlone = code === 'schema_mismatch' || message.startsWith('cannot ');
  return standsAlone ? `Error: ${message}` : `Error: cannot ${verb} ${path}: ${message}`;
}

/** The mesh validates its input, whatever the static type. */
function asNode(input: JsonObject): NodeInput<unknown> {
  return input as unknown as NodeInput<unknown>;
}
