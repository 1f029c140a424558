import { z } from 'zod';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, idOf, isWithin, joinPath, lineageOf, parentOf, partitionOf, pathKey } from '../mesh/paths.js';
import { literal } from '../mesh/query/index.js';
import { defineTool } from './tool.js';

const MAX_RESULTS = 50;

interface Suggestion {
  label: string;
  insertText: string;
  kind: 'partition' | 'node' | 'namespace' | 'file';
  category: string;
  description: string;
}

export const autocompleteTool = defineTool({
  name: 'Autocomplete',
  mcpName: 'autocomplete',
  title: 'Complete a path',
  description: 'Completes a partial path (@/ lists partitions, @/ACME/art) or the name of a node or file (@Budg).',
  input: z.object({ query: z.string(), context: z.string().optional().describe('A path; nearer results come first') }),
  effect: 'read',
  async run({ query, context = '' }, { mesh }) {
    const typed = cleanPath(query);
    const near = cleanPath(context).replace(/\/$/, '');
    const found = await (query.includes('/') ? completePath(mesh, typed) : completeName(mesh, typed, near));
    const distinct = new Map(found.map((suggestion) => [pathKey(suggestion.insertText), suggestion]));
    const nearness = ({ insertText }: Suggestion): number =>
      lineageOf(near).filter((top) => isWithin(cleanPath(insertText), top)).length;
    const results = [...distinct.values()].sort((one, other) => nearness(other) - nearness(one)).slice(0, MAX_RESULTS);
    return JSON.stringify({ count: results.length, results });
  },
});

async function completePath(mesh: Mesh, typed: string): Promise<Suggestion[]> {
  const file = /^(.+?)\/content\/(.*)$/.exec(typed);
  return file ? filesOf(mesh, file[1] ?? '', file[2] ?? '') : branchesOf(mesh, parentOf(typed), idOf(typed));
}

async function completeName(mesh: Mesh, typed: string, near: string): Promise<Suggestion[]> {
  const places = [...new Set([near, partitionOf(near), ''])];
  const groups = await Promise.all([
    branchesOf(mesh, near, typed),
    filesOf(mesh, near, typed),
    near ? branchesOf(mesh, '', typed) : [],
    ...places.map((basePath) => nodesNamed(mesh, typed, basePath)),
  ]);
  return groups.flat();
}

async function branchesOf(mesh: Mesh, parent: string, prefix: string): Promise<Suggestion[]> {
  const ids = await mesh.branches(parent, { prefix, limit: MAX_RESULTS });
  const paths = ids.filter((id) => prefix !== '' || !id.startsWith('_')).map((id) => joinPath(parent, id));
  return Promise.all(paths.map(async (path) => suggest(path, await mesh.get(path))));
}

async function nodesNamed(mesh: Mesh, typed: string, basePath: string): Promise<Suggestion[]> {
  const text = typed && literal(typed);
  if (!text) return [];
  const { items } = await mesh.search(`${text} context:search`, { basePath, limit: MAX_RESULTS });
  const isNamed = ({ name, id }: MeshNode): boolean => pathKey(`${name}/${id}`).includes(pathKey(typed));
  return items.filter(isNamed).map((node) => suggest(node.path, node));
}

async function filesOf(mesh: Mesh, path: string, typed: string): Promise<Suggestion[]> {
  const files = path && (await mesh.get(path)) ? await mesh.files(path) : [];
  return files
    .filter(({ name }) => pathKey(name).includes(pathKey(typed)))
    .map(({ name, mediaType }) => ({
      label: idOf(name),
      insertText: `@/${path}/content/${name}`,
      kind: 'file',
      category: 'Files',
      description: mediaType,
    }));
}

function suggest(path: string, node?: MeshNode): Suggestion {
  return {
    label: node?.name ?? idOf(path),
    insertText: `@/${path}`,
    kind: parentOf(path) === '' ? 'partition' : node ? 'node' : 'namespace',
    category: node?.category ?? node?.nodeType ?? 'Namespace',
    description: node?.description ?? path,
  };
}
