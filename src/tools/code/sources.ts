import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { Mesh } from '../../mesh/mesh.js';
import type { TypeNode } from '../../mesh/node-type.js';
import type { MeshNode } from '../../mesh/node.js';
import { literal } from '../../mesh/query/index.js';
import { isOfType } from '../../mesh/type-name.js';
import { searchAll } from '../../mesh/search-all.js';
import { resolvePath } from '../path-argument.js';
import type { ToolContext } from '../tool.js';

export interface Source {
  path: string;
  code: string;
  language: 'ts' | 'js';
  isExecutable: boolean;
}

const MAX_SOURCES = 500;

const LANGUAGES = new Map<string, Source['language']>([
  ['typescript', 'ts'],
  ['ts', 'ts'],
  ['javascript', 'js'],
  ['js', 'js'],
]);

/** Nothing for code in another language, which is stored and never checked or run. */
export function sourceOf(node: MeshNode): Source | undefined {
  const { code, language, isExecutable } = isObject(node.content) ? node.content : {};
  const named = typeof language === 'string' ? language : (/\.(js|cs)$/i.exec(node.id)?.[1] ?? 'ts');
  const known = LANGUAGES.get(named.toLowerCase());
  if (!known || !isOfType(node, 'Code')) return undefined;
  return { path: node.path, code: typeof code === 'string' ? code : '', language: known, isExecutable: !!isExecutable };
}

/** The type at this path or of this name or, for an instance, its type. */
export async function typeAt(argument: string, context: ToolContext): Promise<TypeNode> {
  const { mesh } = context;
  const path = await resolvePath(argument, context);
  const node = await mesh.get(path);
  const type = await mesh.type(node && !isOfType(node, 'NodeType') ? node.nodeType : path);
  if (!type) throw new MeshflowError('not_found', `Not found: a type at ${path}. Get '@NodeType/*' lists the types.`);
  return type;
}

export async function sourcesOf(mesh: Mesh, type: TypeNode): Promise<Source[]> {
  const queries = type.content?.sources ?? [`namespace:${literal(`${type.path}/Source`)} scope:descendants`];
  const sources = new Map<string, Source>();
  for (const query of queries) {
    const code = `(${query.replaceAll('$self', type.path)}) nodeType:Code`;
    const { nodes, truncated } = await searchAll(mesh, code, { max: MAX_SOURCES });
    if (truncated) throw new MeshflowError('too_large', `${type.path} has over ${MAX_SOURCES} sources. Narrow them.`);
    for (const source of nodes.flatMap((node) => sourceOf(node) ?? [])) sources.set(source.path, source);
  }
  return [...sources.values()];
}
