import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { wordsOf } from '../common/words.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, joinPath, parentOf, pathKey, samePath } from '../mesh/paths.js';
import { areasOf, longestNode, pageUrl, parseUnifiedPath, readPath } from '../mesh/addresses/index.js';
import { candidatePaths, requiredPaths, resolvePath } from './path-argument.js';
import { failure } from './replies.js';
import { defineTool, type ToolResult } from './tool.js';

const MAX_CANDIDATES = 5;

export const navigateTool = defineTool({
  name: 'NavigateTo',
  mcpName: 'navigate_to',
  title: 'Show a node',
  description:
    "Shows a node to the user (over MCP: returns its page's URL). Asked to show, display or view something, call " +
    'this and answer in one sentence; do not paste JSON.',
  input: z.object({ path: z.string().optional().describe('In the portal, words to search for will do too') }),
  effect: 'read',
  async run({ path = '' }, context) {
    if (context.surface === 'mcp') return pageUrl(context.baseUrl, candidatePaths(path, context)[0]);
    const candidates = requiredPaths(path, context);
    for (const candidate of candidates) {
      if (await hasPage(context.mesh, candidate)) return `Navigating to: ${candidate}.`;
    }
    return navigateByWords(context.mesh, candidates, !/[@/]/.test(path));
  },
});

async function hasPage(mesh: Mesh, path: string): Promise<boolean> {
  if (parseUnifiedPath(path).prefix) return (await readPath(mesh, path)) !== undefined;
  const nearest = await longestNode(mesh, path);
  if (nearest?.rest === '' || (await mesh.branches(path, { limit: 1 })).length > 0) return true;
  const areas = nearest && (await areasOf(mesh, nearest.node.path, ''));
  return areas?.some(({ area }) => samePath(area, nearest?.rest ?? '')) ?? false;
}

/** Opens the one node that words clearly name. A mistyped path opens nothing. */
async function navigateByWords(mesh: Mesh, candidates: string[], isWords: boolean): Promise<ToolResult | string> {
  const wanted = candidates.at(-1) ?? '';
  const hits = await searchWords(mesh, idOf(wanted));
  const named = hits.filter(({ name }) => wordsOf(name).join(' ') === wordsOf(wanted).join(' '));
  const [best, rival] = named.length > 0 ? named : hits;
  if (isWords && best && !rival) return `Navigating to: ${best.path}.`;

  const neighbours = await Promise.all(candidates.map((candidate) => similarSiblings(mesh, candidate)));
  const closest = [...new Set([...hits.map(({ path }) => path), ...neighbours.flat()])].slice(0, MAX_CANDIDATES);
  const advice = closest.length > 0 ? `Closest candidates: ${closest.join(', ')}` : 'Search with other words.';
  return failure(`Not found: ${wanted}. Nothing was opened. ${advice}`);
}

async function searchWords(mesh: Mesh, text: string): Promise<MeshNode[]> {
  const words = text.match(/[\p{L}\p{N}]+/gu)?.slice(0, 10);
  if (!words) return [];
  return (await mesh.search(words.map((word) => `"${word}"`).join(' '), { limit: MAX_CANDIDATES })).items;
}

async function similarSiblings(mesh: Mesh, path: string): Promise<string[]> {
  const typed = pathKey(idOf(path));
  const siblings = await mesh.branches(parentOf(path), { limit: 200 });
  return siblings
    .map((id) => ({ id, edits: distance(pathKey(id), typed) }))
    .filter(({ edits }) => edits <= typed.length / 2)
    .sort((one, other) => one.edits - other.edits)
    .map(({ id }) => joinPath(parentOf(path), id));
}

export const renderAreaTool = defineTool({
  name: 'RenderArea',
  mcpName: 'render_area',
  title: 'Show a view',
  description:
    "Shows a node's interactive chart, grid or dashboard in the conversation; get {path}/layoutAreas/ lists them. " +
    'For a link use navigate_to, and for the data get {path}/area/{Name}.',
  input: z.object({ path: z.string(), areaName: z.string() }),
  effect: 'read',
  async run(input, context) {
    const path = await resolvePath(input.path, context);
    const areas = await areasOf(context.mesh, path, context.baseUrl);
    if (!areas) return failure(`Not found: ${path}`);
    const found = areas.find(({ area }) => samePath(area, input.areaName.trim()));
    if (!found) {
      const names = areas.map(({ area }) => area).join(', ');
      return failure(`Not found: ${path} has no area '${input.areaName}'. Its areas: ${names}.`);
    }
    const { area, title, url } = found;
    const uri = pageUrl('ui://mesh', `${path}/${area}`);
    return {
      before: [
        { type: 'resource', resource: { uri, mimeType: 'text/html', text: framePage(url) } },
        { type: 'resource_link', uri: url, name: title, mimeType: 'text/html' },
      ],
      text: `Open in browser: ${url}`,
    };
  },
});

function framePage(url: string): string {
  const source = url.replaceAll('&', '&amp;').replaceAll('"', '&quot;');
  return (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Meshflow</title><body style="margin:0">' +
    `<iframe src="${source}" title="Meshflow view" style="border:0;width:100%;height:100vh"></iframe></body></html>`
  );
}
