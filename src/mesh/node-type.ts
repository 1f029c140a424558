import type { JsonObject } from '../common/json.js';
import type { Mesh } from './mesh.js';
import type { MeshNode } from './node.js';
import type { Surroundings } from './surroundings.js';

export type JsonSchema = JsonObject;

export type Area = { title?: string } & (
  | { kind: 'fields'; fields?: string[] }
  | { kind: 'markdown'; template: string }
  | { kind: 'table'; query: string; columns?: string[] }
  | { kind: 'chart'; query: string; groupBy: string; sum?: string }
);

/** The content of a `NodeType` node. */
export interface TypeContent {
  schema?: JsonSchema;
  schemas?: Record<string, JsonSchema>;
  areas?: Record<string, Area>;
  numbering?: { field: string; pattern: string };
  afterImport?: string;
  unique?: string[];
  owners?: string[];
  /** By role: the field that holds its address. */
  parties?: Record<string, string | { field: string; reads?: string[]; writes?: string[] }>;
  shared?: boolean;
  description?: string;
  defaultValues?: JsonObject;
  creatableTypes?: string[];
  restrictedToNamespaces?: string[];
  defaultNamespace?: string;
  childrenQuery?: string;
  sources?: string[];
  configuration?: string;
}

export type TypeNode = MeshNode<TypeContent>;

/** A type that ships with the platform. It is stored at `NodeType/{id}` and kept current at every start. */
export interface BuiltInType {
  id: string;
  content: TypeContent;
  /** Instances instruct runs, so a session with `rulesAsOf` reads them as they then stood. */
  isRule?: boolean;
  /** Instances are few, seldom written and often searched, so every process keeps them in memory. */
  isResident?: boolean;
  /** Confined callers never see instances. */
  hiddenWhenConfined?: boolean;
  /** Only the platform writes instances; the text tells anyone else what to do instead. */
  platformOnly?: string;
  /** Whether only `admin` may write this node. Asked of it both as it stands and as it would be. */
  needsAdmin?(node: MeshNode): boolean;
  /** What an import stores in place of an instance, given its file. Throws a refusal to leave the instance alone. */
  imported?(before: MeshNode, file: MeshNode): MeshNode;
  /** The content of an instance that is moved. `follow` gives the new place of a path that moves with it. */
  moved?(node: MeshNode, follow: (path: string) => string): MeshNode['content'];
  /** Something that no two active instances may have, and the refusal for the second. `holder` is unset if it is hidden. */
  exclusive?: { field: string; valueIn(node: MeshNode): string | undefined; problem(holder?: string): string };
  /** Checks what a schema cannot, before a save. Throws `invalid_input` with the place of the fault. */
  check?(node: MeshNode, mesh: Mesh): Promise<void> | void;
  /** Instances are pages of steps. As `check`, but among the nodes that are saved together. */
  checkPage?(node: MeshNode, around: Surroundings, before?: MeshNode): Promise<void>;
  /** What an import should warn of, although a save may leave it for later. */
  importWarning?(node: MeshNode, around: Surroundings): Promise<string | undefined>;
}
