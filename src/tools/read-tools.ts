import { z } from 'zod';
import type { JsonObject } from '../common/json.js';
import type { Page } from '../common/page.js';
import type { Mesh, SearchOptions } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { pageSize, parseQuery, project } from '../mesh/query/index.js';
import { readPath, type PathContent } from '../mesh/addresses/index.js';
import { offsetArgument } from './arguments.js';
import { candidatePaths, requiredPaths, resolvePath } from './path-argument.js';
import { failure, MAX_REPLY_LENGTH, partOf } from './replies.js';
import { asRule, pointersBeyond } from './rule-text.js';
import { defineTool, type ToolResult } from './tool.js';

const cursorArgument = z.string().optional().describe('From the previous page');

export const getTool = defineTool({
  name: 'Get',
  mcpName: 'get',
  title: 'Get',
  description:
    "Reads a node as JSON, or what belongs to it. After the node's path: /* children; /schema/ its content's " +
    "JSON Schema (on a type or namespace: its instances'); /schema/{Type}; /model/ all types; /data/ content only; " +
    '/content/ files; /content/{file} its text (PDF, DOCX, Excel too); /layoutAreas/ views; /area/{Name} one view. ' +
    'NodeType/* lists the types.',
  input: z.object({
    path: z.string().describe('As in @ACME/Projects/Launch; the @ is optional'),
    offset: offsetArgument,
    cursor: cursorArgument,
  }),
  effect: 'read',
  async run({ path, offset, cursor }, context) {
    const candidates = requiredPaths(path, context);
    for (const candidate of candidates) {
      const content = await readPath(context.mesh, candidate, { baseUrl: context.baseUrl, cursor, readsScans: true });
      const rule = content && context.run?.followsRules && (await asRule(context.mesh, candidate, content));
      if (rule) return { ...partOf(rule, offset), pointers: pointersBeyond(candidate, rule) };
      if (content) return present(content, offset);
    }
    return failure(`Not found: ${candidates.at(-1)}`);
  },
});

function present(content: PathContent, offset?: number): ToolResult {
  const reply = partOf(content.kind === 'text' ? content.value : JSON.stringify(content.value), offset);
  if (content.kind !== 'list' || !content.next) return reply;
  const text =
    `There are more than these ${content.value.length}. Search for the ones you need by adding terms to ` +
    `'${content.query}', or call again with cursor="${content.next}".`;
  return { ...reply, after: [{ type: 'text', text }] };
}

export const searchTool = defineTool({
  name: 'Search',
  mcpName: 'search',
  title: 'Search',
  description:
    'Finds nodes. Every term must hold: free text, field:value for node or content fields (nodeType:Task ' +
    'status:Open), name:*part*, f:a|b, f:>5, f:a..b, f: (missing), -term, OR, ( ), "quoted words". Place: ' +
    'namespace:X (children), path:X, scope:descendants|subtree|ancestors. Also sort:f-desc and select:f,g to ' +
    'return those fields. The manual: namespace:Doc scope:descendants, then Get an article.',
  input: z.object({
    query: z.string(),
    basePath: z.string().optional().describe('Search only below this path'),
    limit: z.int().optional().describe('Default 50, at most 200'),
    cursor: cursorArgument,
  }),
  output: z.object({
    count: z.number(),
    limit: z.number(),
    truncated: z.boolean(),
    results: z.array(z.looseObject({ path: z.string() })),
    hint: z.string().optional(),
  }),
  effect: 'read',
  async run({ query, basePath = '', limit: asked, cursor }, context) {
    const limit = pageSize(asked, parseQuery(query).limit);
    const base = candidatePaths(basePath, context)[0] && (await resolvePath(basePath, context));
    const { items: results, next } = await searchRows(context.mesh, query, { basePath: base, limit, cursor });
    const found = { count: results.length, limit, truncated: next !== undefined, results };
    const text = JSON.stringify(results);
    if (!next) return { text, structured: found };
    const hint = `More nodes match than these ${results.length}. Narrow the query, or call again with cursor="${next}".`;
    return { text, after: [{ type: 'text', text: hint }], structured: { ...found, hint } };
  },
});

/** A page of rows, made shorter if it would not fit one reply. */
async function searchRows(mesh: Mesh, text: string, options: SearchOptions): Promise<Page<JsonObject>> {
  const query = parseQuery(text);
  const { items, next } = await mesh.search(text, options);
  const rows = items.map((node) => (query.select ? withinReply(project(node, query), node) : summaryOf(node)));
  const fitting = countFitting(rows);
  return fitting < rows.length ? searchRows(mesh, text, { ...options, limit: fitting }) : { items: rows, next };
}

function summaryOf({ path, name, nodeType, version, lastModified }: MeshNode): JsonObject {
  return { path, name, nodeType, version, lastModified };
}

function withinReply(row: JsonObject, { path }: MeshNode): JsonObject {
  const fits = JSON.stringify(row).length < MAX_REPLY_LENGTH;
  return fits ? row : { path, omitted: 'Too large for a search result. Read it with Get.' };
}

function countFitting(rows: JsonObject[]): number {
  let length = 0;
  const firstOver = rows.findIndex((row) => (length += JSON.stringify(row).length + 1) > MAX_REPLY_LENGTH);
  return firstOver === -1 ? rows.length : Math.max(1, firstOver);
}
