import { isObject } from '../common/json.js';
import type { Mesh } from './mesh.js';
import type { TypeNode } from './node-type.js';
import type { MeshNode } from './node.js';
import { isWithin, joinPath, MAX_PATH_LENGTH, pathKey } from './paths.js';
import { soundPart } from './types/type-definition.js';
import { isOfType, TYPES_HOME } from './type-name.js';
import { searchAll } from './search-all.js';

/** The mesh as its caller would see it once some nodes are saved together. Nothing is looked up twice. */
export class Surroundings {
  private readonly coming: Map<string, MeshNode>;
  private readonly nodes = new Map<string, Promise<MeshNode | undefined>>();
  private readonly types = new Map<string, Promise<TypeNode | undefined>>();
  private readonly lists = new Map<string, Promise<MeshNode[]>>();

  constructor(
    private readonly mesh: Mesh,
    coming: MeshNode[],
  ) {
    this.coming = new Map(coming.map((node) => [pathKey(node.path), node]));
  }

  async get(path: string): Promise<MeshNode | undefined> {
    if (path === '' || path.length > MAX_PATH_LENGTH) return undefined;
    return this.coming.get(pathKey(path)) ?? once(this.nodes, path, () => this.mesh.get(path));
  }

  /** Whether there is a node at the path or below it. */
  async holdsAny(path: string): Promise<boolean> {
    if ([...this.coming.keys()].some((key) => isWithin(key, path)) || (await this.get(path))) return true;
    return (await this.mesh.branches(path, { limit: 1 })).length > 0;
  }

  /** Resolves a `nodeType` value. What is malformed in the type is left out. */
  type(name: string): Promise<TypeNode | undefined> {
    return once(this.types, name, async () => {
      const coming = [name, joinPath(TYPES_HOME, name)].map((path) => this.coming.get(pathKey(path)));
      const node = coming.find((one) => one && isOfType(one, 'NodeType')) ?? (await this.mesh.type(name));
      return node && { ...node, content: soundPart(isObject(node.content) ? node.content : {}) };
    });
  }

  /** Every active instance of a built-in type. */
  all(id: string): Promise<MeshNode[]> {
    return once(this.lists, id, async () => {
      const { nodes } = await searchAll(this.mesh, `nodeType:${id}`, { max: Infinity });
      const staying = nodes.filter(({ path }) => !this.coming.has(pathKey(path)));
      return [...staying, ...[...this.coming.values()].filter((node) => isOfType(node, id))];
    });
  }

  mayRead(path: string): Promise<boolean> {
    return this.mesh.can('Read', path);
  }
}

function once<Value>(known: Map<string, Value>, name: string, make: () => Value): Value {
  const value = known.get(pathKey(name)) ?? make();
  known.set(pathKey(name), value);
  return value;
}
