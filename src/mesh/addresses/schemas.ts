import { z } from 'zod';
import { hasCode } from '../../common/errors.js';
import type { Mesh } from '../mesh.js';
import { nodeSchema } from '../node-schema.js';
import type { JsonSchema, TypeNode } from '../node-type.js';
import type { MeshNode } from '../node.js';
import { isWithin, lineageOf, partitionOf, pathKey, samePath } from '../paths.js';
import { literal } from '../query/index.js';
import { bundledSchema } from '../types/content-schema.js';
import { isOfType } from '../type-name.js';
import { searchAll } from '../search-all.js';

const ANY_OBJECT = { type: 'object' };
const MAX_TYPES = 1000;

export interface ModelEntry {
  name: string;
  displayName: string;
  description?: string;
  /** The type node that defines it. */
  address?: string;
  schema: JsonSchema;
}

const MESH_NODE: ModelEntry = {
  name: 'MeshNode',
  displayName: 'Mesh node',
  description: 'The shape of every node',
  schema: z.toJSONSchema(nodeSchema),
};

/** The schema of a node's content, of a type's instances, or else of the children. */
export async function schemaAt(mesh: Mesh, address: string): Promise<JsonSchema> {
  const node = await mesh.get(address);
  const type = await typeDescribing(mesh, node);
  if (type && (type.content?.schema || isType(node))) return schemaOf(type);

  const types = await Promise.all((await childTypes(mesh, address)).map((nodeType) => mesh.type(nodeType)));
  const schemas = new Map(types.flatMap((child) => (child?.content?.schema ? [[child.path, schemaOf(child)]] : [])));
  const [only = ANY_OBJECT, ...others] = schemas.values();
  return others.length > 0 ? { anyOf: [only, ...others] } : only;
}

export async function namedSchemaAt(mesh: Mesh, address: string, name: string): Promise<JsonSchema | undefined> {
  const id = literal(name);
  if (id === undefined) return undefined;
  const entries = await reachableTypes(mesh, address, `nodeType:NodeType id:${id}`);
  return entries.find((entry) => samePath(entry.name, name))?.schema;
}

/** Every type that `namedSchemaAt` can reach from the address. */
export async function modelAt(mesh: Mesh, address: string): Promise<ModelEntry[]> {
  const byName = new Map<string, ModelEntry>();
  for (const entry of await reachableTypes(mesh, address, 'nodeType:NodeType')) {
    if (!byName.has(pathKey(entry.name))) byName.set(pathKey(entry.name), entry);
  }
  return [...byName.values()];
}

/** In order of precedence: the own type's named schemas, the partition's types, the platform's. */
async function reachableTypes(mesh: Mesh, address: string, query: string): Promise<ModelEntry[]> {
  const typesIn = async (basePath: string): Promise<TypeNode[]> =>
    basePath ? ((await searchAll(mesh, query, { basePath, max: MAX_TYPES })).nodes as TypeNode[]) : [];
  const own = await typeDescribing(mesh, await mesh.get(address));
  const local = nearestFirst(await typesIn(partitionOf(address)), address);
  const platform = await typesIn('NodeType');
  return [...(own ? namedSchemasOf(own) : []), ...[...local, ...platform].map(entryOf), MESH_NODE];
}

function isType(node?: MeshNode): boolean {
  return node !== undefined && isOfType(node, 'NodeType');
}

async function typeDescribing(mesh: Mesh, node?: MeshNode): Promise<TypeNode | undefined> {
  return node && (isType(node) ? (node as TypeNode) : mesh.type(node.nodeType));
}

function schemaOf(type: TypeNode): JsonSchema {
  return bundledSchema(type.content ?? {}) ?? ANY_OBJECT;
}

function entryOf(type: TypeNode): ModelEntry {
  const description = type.description ?? type.content?.description;
  return { name: type.id, displayName: type.name, description, address: type.path, schema: schemaOf(type) };
}

function namedSchemasOf(type: TypeNode): ModelEntry[] {
  return Object.entries(type.content?.schemas ?? {}).map(([name, schema]) => ({
    name,
    displayName: typeof schema.title === 'string' ? schema.title : name,
    description: typeof schema.description === 'string' ? schema.description : undefined,
    address: type.path,
    schema,
  }));
}

function nearestFirst(types: TypeNode[], address: string): TypeNode[] {
  const sharedDepth = ({ path }: TypeNode): number => lineageOf(address).filter((top) => isWithin(path, top)).length;
  const depth = ({ path }: TypeNode): number => lineageOf(path).length;
  return types.toSorted((one, other) => sharedDepth(other) - sharedDepth(one) || depth(one) - depth(other));
}

/** Each round leaves out the types already seen, so that a long list is not paged through. */
async function childTypes(mesh: Mesh, address: string): Promise<string[]> {
  const seen = new Set<string>();
  try {
    for (let more = true; more && seen.size < 20;) {
      const unseen = [...seen].map((nodeType) => `-nodeType:"${nodeType}"`).join(' ');
      const { items, next } = await mesh.search(`namespace:${address && literal(address)} ${unseen}`);
      for (const { nodeType } of items) seen.add(nodeType);
      more = next !== undefined;
    }
  } catch (error) {
    // Proving that a huge list holds no other type is not worth failing for.
    if (seen.size === 0 || !hasCode(error, 'too_slow')) throw error;
  }
  return [...seen];
}
