import type { Response } from 'express';
import { z } from 'zod';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { filterAsync } from '../../common/filter-async.js';
import type { JsonObject } from '../../common/json.js';
import type { Mesh, Permission, WriteOptions } from '../../mesh/mesh.js';
import { fileChangesSchema, nodeInputSchema, nodeSchema } from '../../mesh/node-schema.js';
import type { MeshNode, NodeInput } from '../../mesh/node.js';
import { cleanPath, idOf, parentOf, samePath } from '../../mesh/paths.js';
import { parseQuery, project } from '../../mesh/query/index.js';
import { readPath } from '../../mesh/addresses/index.js';
import { originOf } from '../../hindsight/undo-mark.js';
import { sendDownload } from '../downloads.js';
import { IDEMPOTENCY_HEADER } from '../idempotency.js';
import { HttpError } from '../problem.js';
import { defineRoute, jsonObject, pageOf, pageQuery } from '../route.js';

const NODE_PATH = '/api/nodes/{*path}';
const IF_MATCH = { 'If-Match': 'The `ETag` that you read. If the node has changed since, the answer is 412.' };

const PERMISSIONS: Permission[] = [
  'Read',
  'Create',
  'Update',
  'Delete',
  'Execute',
  'Thread',
  'Api',
  'Export',
  'Compile',
  'Grant',
];

const patchSchema = nodeInputSchema
  .pick({ name: true, description: true, icon: true, category: true, order: true, mainNode: true, content: true })
  .partial();

const versionSchema = z.object({
  version: z.int(),
  operation: z.enum(['create', 'update', 'delete']),
  changedAt: z.iso.datetime(),
  changedBy: z.string(),
  runId: z.string().optional().describe('The run that wrote it'),
  undoOf: z.string().optional().describe('The run whose undo wrote it'),
  files: fileChangesSchema.optional(),
  node: nodeSchema,
});

const loadResultSchema = z.object({
  path: z.string(),
  outcome: z.enum(['created', 'updated', 'unchanged', 'skipped']),
  warnings: z.array(z.string()),
  kept: z.literal(true).optional().describe('It is a broken page, so the stored one stays'),
});

export const NODE_ROUTES = [
  defineRoute({
    id: 'getNode',
    method: 'get',
    path: NODE_PATH,
    summary: 'A node. With `/*`, a page `{items, next?}` of its children; with `/schema/` and the like, what Get gives',
    query: pageQuery.extend({ version: z.coerce.number().int().min(1).optional().describe('The node as it was') }),
    response: nodeSchema,
    async handle({ params, query: { version, ...page }, mesh, baseUrl, res }) {
      const path = cleanPath(params.path);
      if (version)
        return tagged(res, (await mesh.version(path, version))?.node ?? notFound(`${path} at version ${version}`));

      const found = (await readPath(mesh, path, { baseUrl, ...page })) ?? notFound(path);
      if (found.kind === 'node') return tagged(res, found.value);
      return found.kind === 'list' ? { items: found.value, next: found.next } : found.value;
    },
  }),
  defineRoute({
    id: 'putNode',
    method: 'put',
    path: NODE_PATH,
    summary: 'Creates a node (201) or replaces it. The path gives `namespace` and `id`',
    headers: { ...IF_MATCH, 'If-None-Match': '`*` creates only. If the node exists, the answer is 412.' },
    body: jsonObject,
    documentedBody: nodeInputSchema,
    response: nodeSchema,
    async handle({ params, body, mesh, res }) {
      const path = cleanPath(params.path);
      const node = placedAt(path, body);
      const stored = await mesh.get(path);
      if (res.req.get('if-match') && !stored)
        throw new HttpError(412, 'conflict', `There is no node at ${path} to match.`);
      if (res.req.get('if-none-match') === '*' && stored) throw new HttpError(412, 'already_exists', `${path} exists.`);

      if (stored) return tagged(res, (await ifMatching(res, (options) => mesh.update(node, options))).after ?? stored);
      const created = await mesh.create(node);
      return tagged(res.status(201), created);
    },
  }),
  defineRoute({
    id: 'patchNode',
    method: 'patch',
    path: NODE_PATH,
    summary: 'Changes the fields given. `content` merges by RFC 7396',
    headers: { ...IF_MATCH, ...IDEMPOTENCY_HEADER },
    body: jsonObject,
    documentedBody: patchSchema,
    response: nodeSchema,
    async handle({ params, body, mesh, res }) {
      const { path, after } = await ifMatching(res, (options) => mesh.patch(cleanPath(params.path), body, options));
      return tagged(res, after ?? notFound(path));
    },
  }),
  defineRoute({
    id: 'deleteNode',
    method: 'delete',
    path: NODE_PATH,
    summary: 'Deletes a node and all below it. Their history stays',
    headers: IF_MATCH,
    response: z.object({ deleted: z.string() }),
    async handle({ params, mesh, res }) {
      const path = cleanPath(params.path);
      await ifMatching(res, (options) => mesh.delete(path, options));
      return { deleted: path };
    },
  }),
  defineRoute({
    id: 'listVersions',
    method: 'get',
    path: '/api/versions/{*path}',
    summary: "A node's history, newest first, deletions included",
    query: pageQuery.extend({ cursor: z.coerce.number().int().optional().describe('The `next` of the page before') }),
    response: pageOf(versionSchema),
    handle: ({ params, query, mesh }) => pageOfVersions(mesh, cleanPath(params.path), query),
  }),
  defineRoute({
    id: 'search',
    method: 'get',
    path: '/api/search',
    summary: 'The nodes that match a query: whole, or as its `select:` has them',
    query: pageQuery.extend({
      q: z.string().default('').describe('A query'),
      basePath: z.string().transform(cleanPath).optional().describe('Search only below this path'),
      format: z.enum(['json', 'csv', 'xlsx']).default('json').describe('A file has all the results, and no pages'),
    }),
    response: pageOf(nodeSchema.partial().required({ path: true }).loose()),
    async handle({ query: { q, format, ...options }, mesh, res }) {
      if (format !== 'json') return sendDownload(res, format, mesh, q, options.basePath);
      const query = parseQuery(q);
      const { items, next } = await mesh.search(q, options);
      return { items: query.select ? items.map((node) => project(node, query)) : items, next };
    },
  }),
  defineRoute({
    id: 'listPermissions',
    method: 'get',
    path: '/api/permissions',
    summary: 'What the caller may do at a path',
    query: z.object({ path: z.string().default('') }),
    response: z.object({ items: z.array(z.enum(PERMISSIONS)) }),
    async handle({ query, mesh }) {
      return { items: await filterAsync(PERMISSIONS, (permission) => mesh.can(permission, cleanPath(query.path))) };
    },
  }),
  defineRoute({
    id: 'loadNodes',
    method: 'post',
    path: '/api/import',
    summary:
      'Creates or replaces up to 1,000 nodes. Faults that PUT refuses become warnings; rights still hold, and no broken page replaces a stored one',
    body: z.strictObject({ nodes: z.array(jsonObject).max(1000), keepExisting: z.boolean().optional() }),
    response: z.object({ items: z.array(loadResultSchema) }),
    async handle({ body: { nodes, keepExisting }, mesh }) {
      return { items: await mesh.load(nodes.map(asNodeInput), { keepExisting }) };
    },
  }),
];

export function notFound(what: string): never {
  throw new MeshflowError('not_found', `Not found: ${what}. It does not exist, or you may not read it.`);
}

function tagged(res: Response, node: MeshNode): MeshNode {
  res.set('ETag', `"${node.version}"`);
  return node;
}

/** The mesh validates its input, whatever the static type. */
export function asNodeInput(fields: JsonObject): NodeInput<unknown> {
  return fields as unknown as NodeInput<unknown>;
}

function placedAt(path: string, fields: JsonObject): NodeInput<unknown> {
  const place = { id: idOf(path), namespace: parentOf(path) };
  for (const [key, expected] of Object.entries(place)) {
    const given = fields[key] ?? expected;
    if (typeof given !== 'string' || !samePath(given, expected)) {
      const fault = `The body has another ${key} than the address, which gives '${expected}'.`;
      throw new MeshflowError('invalid_input', `${fault} Leave it out, or use the move tool.`);
    }
  }
  return asNodeInput({ ...fields, ...place });
}

/** Writes under the request's `If-Match`, if it has one. */
async function ifMatching<Result>(
  { req }: Response,
  write: (options: WriteOptions) => Promise<Result>,
): Promise<Result> {
  const header = req.get('if-match') ?? '*';
  if (header === '*') return write({});
  // A proxy that compresses answers weakens their tags.
  const version = /^(?:W\/)?"?(\d+)"?$/.exec(header)?.[1];
  if (!version) throw new HttpError(412, 'conflict', 'If-Match must be one ETag of this node, such as "3".');
  try {
    return await write({ expectedVersion: Number(version) });
  } catch (error) {
    throw hasCode(error, 'conflict') ? new HttpError(412, 'conflict', error.message) : error;
  }
}

async function pageOfVersions(
  mesh: Mesh,
  path: string,
  { limit = 50, cursor = Infinity }: { limit?: number; cursor?: number },
): Promise<JsonObject> {
  const all = await mesh.versions(path);
  if (all.length === 0) notFound(path);
  const remaining = all.filter(({ version }) => version <= cursor);
  const size = Math.min(limit, 200);
  const items = remaining
    .slice(0, size)
    .map(({ moment, path, runId, movedTo, movedFrom, ...version }) => ({ ...version, ...originOf({ runId }) }));
  return { items, next: remaining[size]?.version.toString() };
}
