import type { Mesh } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { idOf, lineageOf, samePath } from '../paths.js';
import { renderQuery } from '../query-template.js';
import { areasOf, templateScope } from './areas.js';
import { readPath } from './read-path.js';
import { longestNode, parseFilePath, parseUnifiedPath } from './unified-path.js';

export const PLACE_KINDS = ['node', 'area', 'file', 'part', 'namespace', 'deleted', 'absent'] as const;

/** What the address of a page leads to. A `part` is any other unified path, such as a schema. */
export interface Place {
  kind: (typeof PLACE_KINDS)[number];
  /** Of the node or the namespace, without the area or the prefix. */
  path: string;
  node?: MeshNode;
  /** Where the node's type lives. */
  typePath?: string;
  /** Its type has parties. */
  isCase?: boolean;
  area?: string;
  areas: { area: string; title: string }[];
  /** What the node's type lists in place of its children. */
  childrenQuery?: string;
  /** From the partition down to `path`. */
  trail: { path: string; name: string }[];
}

type Found = Pick<Place, 'kind' | 'path' | 'node' | 'area'>;

export async function locate(mesh: Mesh, address: string): Promise<Place> {
  const found = await find(mesh, address.replace(/\/$/, ''));
  const { node, path } = found;
  const named = lineageOf(path).map(async (step) => ({ path: step, name: (await mesh.get(step))?.name ?? idOf(step) }));
  const [trail, areas = [], type] = await Promise.all([
    Promise.all(named),
    node && areasOf(mesh, path, ''),
    node && mesh.type(node.nodeType),
  ]);
  const template = type?.content?.childrenQuery;
  return {
    ...found,
    typePath: type?.path,
    isCase: type?.content?.parties && true,
    areas: areas.map(({ area, title }) => ({ area, title })),
    childrenQuery: node && template && renderQuery(template, templateScope(node)),
    trail,
  };
}

async function find(mesh: Mesh, path: string): Promise<Found> {
  const absent: Found = { kind: 'absent', path };
  const { address, prefix, rest } = parseUnifiedPath(path);
  if (prefix === 'area') return (await findArea(mesh, await mesh.get(address), rest || 'Overview')) ?? absent;
  if (prefix) return (await findPart(mesh, path, address)) ?? absent;

  const nearest = await longestNode(mesh, path);
  if (nearest?.rest === '') return { kind: 'node', path: nearest.node.path, node: nearest.node };
  const area = await findArea(mesh, nearest?.node, nearest?.rest ?? '');
  if (area) return area;
  if ((await mesh.branches(path, { limit: 1 })).length > 0) return { kind: 'namespace', path };
  return (await mesh.versions(path)).length > 0 ? { kind: 'deleted', path } : absent;
}

async function findArea(mesh: Mesh, node: MeshNode | undefined, name: string): Promise<Found | undefined> {
  const link = node && (await areasOf(mesh, node.path, ''))?.find(({ area }) => samePath(area, name));
  return link && { kind: 'area', path: node.path, node, area: link.area };
}

async function findPart(mesh: Mesh, path: string, address: string): Promise<Found | undefined> {
  const node = await mesh.get(address);
  const fileName = parseFilePath(path)?.name;
  if (node && fileName && (await mesh.file(address, fileName))) return { kind: 'file', path: node.path, node };
  if (!(await readPath(mesh, path, { limit: 1 }))) return undefined;
  return { kind: fileName === undefined ? 'part' : 'file', path: node?.path ?? address, node };
}
