import { MeshflowError, messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { BuiltInType, JsonSchema, TypeContent, TypeNode } from '../node-type.js';
import type { MeshNode } from '../node.js';
import { pathKey } from '../paths.js';
import { bundledSchema } from './content-schema.js';
import { changedReadOnly, type Edit } from './read-only.js';
import { soundPart } from './type-definition.js';
import { HOME_PREFIX, isOfType, typeNameOf } from '../type-name.js';
import { compileValidator, type Fault, type Validator } from './validator.js';

export class BuiltIns {
  private readonly byName: Map<string, BuiltInType>;

  constructor(readonly all: BuiltInType[]) {
    this.byName = new Map(all.map((type) => [pathKey(type.id), type]));
  }

  find(nodeType: string): BuiltInType | undefined {
    return this.byName.get(typeNameOf({ nodeType }));
  }

  /** Whether the path is where a built-in type is stored. */
  occupy(path: string): boolean {
    return pathKey(path).startsWith(HOME_PREFIX) && this.find(path) !== undefined;
  }
}

/** A type, ready to judge its instances. */
export class Type {
  readonly key: string;
  readonly rules: TypeContent;
  readonly schema?: JsonSchema;
  private validator?: Validator;

  constructor(
    readonly node: TypeNode,
    readonly builtIn?: BuiltInType,
  ) {
    this.key = pathKey(node.path);
    this.rules = soundPart(isObject(node.content) ? node.content : {});
    this.schema = bundledSchema(this.rules);
  }

  faultsOf(content: unknown): Fault[] {
    return this.schema ? this.compiled(this.schema)(content) : [];
  }

  changedReadOnly(edit: Edit): string[] {
    if (!this.schema) return [];
    // A broken schema is refused as such, before its patterns are used.
    this.compiled(this.schema);
    return changedReadOnly(this.schema, edit);
  }

  private compiled(schema: JsonSchema): Validator {
    try {
      return (this.validator ??= compileValidator(schema));
    } catch (error) {
      // Only an import, which is lenient, can store such a type.
      const problem = `The schema of ${this.node.path} is broken: ${messageOf(error)}. Correct the type first.`;
      throw new MeshflowError('invalid_input', problem, { cause: error });
    }
  }
}

/** All types at one moment. */
export class TypeSet {
  private constructor(
    private readonly builtIns: BuiltIns,
    private readonly byKey: Map<string, Type>,
  ) {}

  static of(builtIns: BuiltIns, nodes: MeshNode[]): TypeSet {
    return new TypeSet(builtIns, new Map()).with(nodes.map((node) => [pathKey(node.path), node]));
  }

  /** This set with other nodes, or none, at some path keys. */
  with(changes: [key: string, node: MeshNode | undefined][]): TypeSet {
    if (changes.length === 0) return this;
    const byKey = new Map(this.byKey);
    for (const [key, node] of changes) {
      const builtIn = this.builtIns.occupy(key) ? this.builtIns.find(key) : undefined;
      if (node && isOfType(node, 'NodeType')) byKey.set(key, new Type(node as TypeNode, builtIn));
      else byKey.delete(key);
    }
    return new TypeSet(this.builtIns, byKey);
  }

  get all(): Type[] {
    return [...this.byKey.values()];
  }

  resolve(nodeType: string): Type | undefined {
    const key = pathKey(nodeType);
    if (this.builtIns.find(key)) return this.byKey.get(HOME_PREFIX + typeNameOf({ nodeType }));
    return this.byKey.get(key) ?? this.byKey.get(HOME_PREFIX + key);
  }

  /** The `nodeType` values that mean this type, lower-cased. */
  spellings(type: Type): string[] {
    return [...new Set([type.key, typeNameOf({ nodeType: type.key })])].filter(
      (name) => this.resolve(name)?.key === type.key,
    );
  }
}
