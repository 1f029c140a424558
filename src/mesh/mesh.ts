import type { Readable } from 'node:stream';
import type { ClientSession } from 'mongodb';
import type { MeshflowError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { Page } from '../common/page.js';
import type { People } from './rights/people.js';
import type { Caller } from './caller.js';
import type { TypeNode } from './node-type.js';
import type { MeshNode, Moment, NodeInput, NodeRead, NodeVersion, WriteRef } from './node.js';
import type { FoundPassage, Passage, PassageOptions, Unindexed } from './passage.js';
import type { DeletionFilter } from './storage/deletions.js';
import type { FileRef } from './storage/storage.js';
import type { CommitWatcher } from './writes/watching.js';

export type Permission =
  'Read' | 'Create' | 'Update' | 'Delete' | 'Execute' | 'Thread' | 'Api' | 'Export' | 'Compile' | 'Grant';

/** The mesh as it stood at `asOf`, with edits on top. Writes are kept aside under `id`. */
export interface View {
  id: string;
  asOf: Moment;
  /** Types and other rule nodes are read as they stood at this moment instead. */
  rulesAsOf?: Moment;
  /** The run that is being repeated. The view assigns the numbers that this run was given, before any others. */
  repeats?: string;
}

export interface Change extends WriteRef {
  before?: MeshNode;
  after?: MeshNode;
}

/** Stores more in a commit's transaction, so that both stand or neither. It may be called again, and may throw to refuse. */
export type Alongside = (changes: Change[], transaction: ClientSession) => Promise<void>;

export interface SessionOptions {
  /** Recorded on every version that the session writes. */
  runId?: string;
  /**
   * Makes the session repeatable: its nth write commits together with `{operationKey}#{n}`, and a later session with
   * the same key gets that write's stored result (and `onWrite` again) instead of writing twice.
   */
  operationKey?: string;
  /** Not called in a view or a dry run, nor for a write that changes nothing. */
  alongside?: Alongside;
  /** Whom the versions name, where the platform writes at a person's word. */
  onBehalfOf?: string;
  /** A page's step makes the writes, so a confined caller may set `readOnly` fields and the further `owners`. */
  isStep?: boolean;
  /** The id of a run that a person has yet to review. What the session writes is `unchecked` until then. */
  uncheckedBy?: string;
  /** `get` and `search` do not find the nodes at these paths. Writes still meet them. */
  hidden?: string[];
  view?: View;
  /** The steps of the pages that it writes have been checked already, together with what they name. */
  trustsPages?: boolean;
  /** Types and other rule nodes are read as they stood at this moment, unless `runId` has changed them since. */
  rulesAsOf?: Moment;
  /** For a moment's reading: rights, types and a view's edits are looked up once, not for every call. */
  isBrief?: boolean;
  /** Brief sessions that are given the same object look them up once for all. */
  sharedLookup?: object;
  /** Writes are checked and reported to `onWrite`, but not stored. */
  dryRun?: boolean;
  /** Hears of every node handed to the caller, and of the type that a write was checked against. */
  onRead?(read: NodeRead): void;
  /** Hears of each path key at and below which passages are searched. */
  onSearch?(top: string): void;
  /** Sees every node that is handed to the caller, those in a list of versions too. */
  onShow?(node: MeshNode<unknown>): void;
  /** Sees each commit before it is stored, and may throw to refuse it. New files show as an update to the same version. */
  beforeWrite?(changes: Change[]): void;
  onWrite?(change: Change): void;
}

export interface SearchOptions {
  basePath?: string;
  /** 50 by default, 200 at most. */
  limit?: number;
  cursor?: string;
}

export interface WriteOptions {
  /** Fails with `conflict` unless the stored node has this version. */
  expectedVersion?: number;
}

export interface FileInfo {
  /** Within the node's files, as `dir/file.ext`. */
  name: string;
  mediaType: string;
  size: number;
}

export interface StoredFile extends FileInfo {
  open(): Readable;
}

export interface NewFile {
  name: string;
  mediaType: string;
  data: Uint8Array | Readable;
}

export interface CreateOptions {
  /** Only checks the nodes. */
  dryRun?: boolean;
  /** Each is stored in one write with the new node at its `path`, or not at all. */
  files?: (NewFile & { path: string })[];
}

/** The file `name` of the node at `path`. */
export interface FileCopy {
  path: string;
  name: string;
}

export interface LoadResult {
  path: string;
  outcome: 'created' | 'updated' | 'unchanged' | 'skipped';
  warnings: string[];
  /** It is a broken page, so the stored one stays. */
  kept?: true;
}

/**
 * The mesh as one caller sees it. Paths are plain (no `@`). Input is validated here, whatever its static type.
 * What the caller may not read looks absent; every other refusal is a `MeshflowError`, and an outage is `unavailable`.
 */
export interface Mesh {
  readonly caller: Caller;

  get<Content = JsonObject | string>(path: string): Promise<MeshNode<Content> | undefined>;
  /** Whole nodes: `select:` is for the presenter to apply. */
  search<Content = JsonObject | string>(query: string, options?: SearchOptions): Promise<Page<MeshNode<Content>>>;
  /** The passages of pages and files that fit a question best. An empty one lists them in their order, unranked. */
  passages(query: string, options?: PassageOptions): Promise<FoundPassage[]>;
  passage(place: Pick<Passage, 'path' | 'file' | 'index'>): Promise<Passage | undefined>;
  /** The texts that `passages` does not find whole. */
  unindexed(options?: PassageOptions): Promise<Unindexed[]>;
  /** The next segments below a path, bare namespaces included. `''` gives the partitions. */
  branches(path: string, options?: { prefix?: string; limit?: number }): Promise<string[]>;
  /** Resolves a `nodeType` value. */
  type(nodeType: string): Promise<TypeNode | undefined>;
  /** Those that have `parties`, whoever may read them. */
  caseTypes(): Promise<TypeNode[]>;
  can(permission: Permission, path: string): Promise<boolean>;

  create(node: NodeInput<unknown>): Promise<MeshNode>;
  /** Up to 1,000 nodes as one write. A node that is refused does not stop the others. */
  createMany(nodes: NodeInput<unknown>[], options?: CreateOptions): Promise<(MeshNode | MeshflowError)[]>;
  /** Replaces the node at `namespace` and `id`. */
  update(node: NodeInput<unknown>, options?: WriteOptions): Promise<Change>;
  /** `before.version` equals `version` when nothing changed, here as in `update` and `edit`. */
  patch(path: string, fields: JsonObject, options?: WriteOptions): Promise<Change>;
  /** Reads, changes and writes as one step. `change` may run more than once, and may throw to refuse. */
  edit(path: string, change: (node: MeshNode) => NodeInput<unknown>): Promise<Change>;
  delete(path: string, options?: WriteOptions): Promise<void>;
  move(sourcePath: string, targetPath: string): Promise<void>;
  /** Returns how many nodes were copied. */
  copy(sourcePath: string, targetNamespace: string, options?: { force?: boolean }): Promise<number>;
  /** The importer's lenient create-or-replace: faults that `create` refuses become warnings. Rights still hold. */
  load(nodes: NodeInput<unknown>[], options?: { keepExisting?: boolean }): Promise<LoadResult[]>;
  recycle(path: string): Promise<void>;

  /** Newest first, deletions included. */
  versions(path: string): Promise<NodeVersion[]>;
  version(path: string, version: number): Promise<NodeVersion | undefined>;
  restore(path: string, version: number, options?: WriteOptions): Promise<MeshNode>;

  files(path: string): Promise<FileInfo[]>;
  file(path: string, name: string): Promise<StoredFile | undefined>;
  /** Other bytes under a name that is taken make a version of the node, as a removal does. */
  putFile(path: string, file: NewFile): Promise<FileInfo>;
  removeFile(path: string, name: string): Promise<void>;
  /**
   * Gives the node at `path` the files of others, which share their bytes. One that is absent, or that the node has
   * already, is left out. None is replaced: a name that is taken gets a number.
   */
  copyFiles(path: string, files: FileCopy[]): Promise<void>;
}

export interface ViewEdit {
  path: string;
  /** As for `patch`. With `nodeType` it is the whole node, which need not exist yet. */
  fields: JsonObject;
  /** Added, or in place of those of the same name. They come from `holdFile`, never from a client. */
  files?: FileRef[];
  removeFiles?: string[];
}

/** When the rule at a key was last written, and when one last came to be there. */
export interface RuleWrites {
  key: string;
  writtenAt: Moment;
  createdAt: Moment;
}

export interface LastChange {
  path: string;
  moment: Moment;
}

/** The whole store. Only the platform holds it; tools get a `Mesh`. */
export interface MeshStore {
  /** Their ids. */
  readonly builtInTypes: string[];
  /** A search waits a moment for it, and works for it meanwhile. */
  readonly passageIndex: { chores: Record<string, () => Promise<void>>; catchUp(): Promise<void>; stop(): void };
  as(caller: Caller, options?: SessionOptions): Mesh;
  /** As of every write that has returned, in any process. */
  people(): Promise<People>;
  /** The user of this id, or all in the group at this path. */
  membersOf(name: string): Promise<Caller[]>;
  /** The path keys of the groups that the user is in. */
  groupsOf(userId: string): Promise<string[]>;
  /** All of a resident type. It is the same list until a resident changes, and must be left as it is. */
  instancesOf(builtInType: string): Promise<MeshNode[]>;
  watchCommits(watcher: CommitWatcher): void;
  /** Whether everybody who may read `place` may read all of these too. */
  mayQuote(place: string, paths: string[]): Promise<boolean>;
  /** Later than every write that has returned in this process. */
  now(): Moment;
  /** Lays edits over a view. Repeating the call changes nothing. */
  openView(view: View, edits: ViewEdit[], author: Caller): Promise<void>;
  /** With `withFiles`, the files that only it has go at once. That is not for a view with held files. */
  dropView(viewId: string, options?: { withFiles?: boolean }): Promise<void>;
  /** Stores a file for edits, until it is released or the time has come. Without `until` it is only measured. */
  holdFile(file: NewFile, until?: Date): Promise<FileRef>;
  /** Their bytes go once no view has them. */
  releaseFiles(files: FileRef[]): Promise<void>;
  /** The names of the files of version `from` that version `to` no longer has as they were. */
  filesLost(path: string, versions: { from: number; to: number }): Promise<string[]>;
  /** Oldest first. */
  writtenBy(runId: string): Promise<NodeVersion[]>;
  /** For every rule that there is or has been, the latest first. */
  ruleWrites(): Promise<RuleWrites[]>;
  /** The latest change to one of the nodes, to a Markdown page below one of the `tops`, or to the files of any of these. */
  lastChange(among: { keys: string[]; tops: string[] }): Promise<LastChange | undefined>;
  /** Marks what a run wrote before its session had `uncheckedBy`. A path with no node is passed over. */
  markUnchecked(runId: string, paths: string[]): Promise<void>;
  /** Takes the run's mark off every node, and makes no version. Safe to repeat. */
  clearUnchecked(runId: string): Promise<void>;
  /** The ids of the runs whose marks the nodes at these paths have, each once. */
  uncheckedBy(paths: string[]): Promise<string[]>;
  /** Removes subtrees for good, with their history, stored operation results, and files and all copies of those. */
  erase(paths: string[], options?: { keepsCopies?: boolean }): Promise<void>;
  /** The deletions that nothing has followed at their path, newest first, whoever may read them. */
  deletions(filter: DeletionFilter): AsyncIterable<NodeVersion>;
  /** Each node that has ever held such text, as JSON spells it. It reads the whole history. */
  holding(pattern: RegExp): Promise<MeshNode[]>;
  /** Changes a node and all its versions in place. No trigger hears of it. */
  rewrite(path: string, change: (node: MeshNode) => MeshNode): Promise<void>;
  /** Finishes interrupted subtree operations and removes orphaned files. Safe to call often, from any process. */
  repair(): Promise<void>;
  /** Hears of what this process has committed, outside views. The write returns after it, so it must not throw. */
  afterWrite(listener: (changes: Change[]) => Promise<void>): void;
  onRecycle(listener: (path: string) => void): void;
}
