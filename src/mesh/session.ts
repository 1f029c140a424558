import { randomUUID } from 'node:crypto';
import type { MeshflowError } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import type { KeyedQueue } from '../common/keyed-queue.js';
import type { Page } from '../common/page.js';
import { anchorOf } from './access/readable.js';
import { isUnrestricted, requireWriter, type Caller } from './caller.js';
import type { Context } from './context.js';
import {
  checkAttaching,
  checkFileName,
  infoOf,
  listFiles,
  planAttaching,
  planCopyingFiles,
  planDetaching,
} from './files.js';
import type * as contract from './mesh.js';
import type { TypeNode } from './node-type.js';
import type { MeshNode, NodeInput, NodeRef, NodeVersion } from './node.js';
import type { PassageIndex } from './passages/index.js';
import type { FoundPassage, Passage, PassageOptions, Unindexed } from './passage.js';
import { topOf, type Searching } from './passages/scope.js';
import { passageAt, searchPassages, type Held } from './passages/search.js';
import { listUnindexed } from './passages/unindexed.js';
import { idOf, isWithin, joinPath, MAX_PATH_LENGTH, pathKey } from './paths.js';
import { MAX_LIMIT } from './query/index.js';
import * as reading from './reading.js';
import { Sources } from './sources.js';
import { measure, SMALL_FILE_BYTES, type Blobs } from './storage/blobs.js';
import type { LiveStorage } from './storage/live-storage.js';
import { reportingOutages } from '../common/mongodb/outage.js';
import { BATCH_BYTES, type Attachment, type FileRef, type Job, type SubtreeAction } from './storage/storage.js';
import * as bulk from './writes/bulk.js';
import { pathOfInput, planChange, planPut, planRestore, replacement } from './writes/change.js';
import { applyPatch } from './writes/merge-patch.js';
import { checkPath, checkPathLength, checkReserved, InputFault } from './types/parse-node.js';
import { continueSubtree, startSubtree } from './writes/subtree.js';
import type { CommitWatcher } from './writes/watching.js';
import { Writer, type Planner, type WriteListener } from './writes/writer.js';

const READING: contract.Permission[] = ['Read', 'Api', 'Export'];

/** What all sessions of one store share. */
export interface Shared {
  live: LiveStorage;
  blobs: Blobs;
  /** Lines up this process's changes to one node, which would otherwise keep undoing each other's attempts. */
  inOrder: KeyedQueue;
  passageIndex: PassageIndex;
  writeListeners: WriteListener[];
  commitWatchers: CommitWatcher[];
  recycle(path: string): void;
}

/** The mesh for one caller. It holds no data: each call starts from the database. */
export class Session implements contract.Mesh {
  private readonly sources: Sources;
  private readonly writer: Writer;
  private readonly hidden: Set<string>;

  constructor(
    private readonly shared: Shared,
    readonly caller: Caller,
    private readonly options: contract.SessionOptions = {},
  ) {
    this.hidden = new Set(options.hidden?.map(pathKey));
    this.sources = new Sources(shared.live, this, options);
    this.writer = new Writer(
      this.sources,
      options,
      options.view || options.dryRun ? { writeListeners: [], commitWatchers: [] } : shared,
    );
  }

  async get<Content>(path: string): Promise<MeshNode<Content> | undefined> {
    checkPathLength(path);
    const key = pathKey(path);
    if (this.hidden.has(key)) return undefined;
    return reportingOutages(async () => {
      const storage = this.sources.storage();
      const resident = await this.sources.resident(key);
      const [found, context] = await Promise.all([
        resident ? undefined : this.sources.reader(storage).get([key]),
        isUnrestricted(this.caller)
          ? undefined
          : this.sources.context(storage, resident ? undefined : this.foreseen(key)),
      ]);
      const node = resident ?? found?.get(key)?.node;
      return node && (!context || (await context.guard.sees(node))) ? this.handOver<Content>(node) : undefined;
    });
  }

  async search<Content>(query: string, options: contract.SearchOptions = {}): Promise<Page<MeshNode<Content>>> {
    const { basePath, limit, cursor } = options;
    const page = await this.read((context) => reading.search(context, query, { basePath, limit, cursor }, this.hidden));
    return { ...page, items: page.items.map((node) => this.handOver<Content>(node)) };
  }

  passages(query: string, options: PassageOptions = {}): Promise<FoundPassage[]> {
    this.options.onSearch?.(topOf(options.basePath ?? '').top);
    return this.fromIndex(options, (searching) => searchPassages(searching, query));
  }

  async passage(place: Pick<Passage, 'path' | 'file' | 'index'>): Promise<Passage | undefined> {
    return (await this.fromIndex({ basePath: place.path }, (searching) => passageAt(searching, place)))[0];
  }

  unindexed(options: PassageOptions = {}): Promise<Unindexed[]> {
    return this.fromIndex(options, listUnindexed);
  }

  branches(path: string, { prefix = '', limit = MAX_LIMIT } = {}): Promise<string[]> {
    return this.read((context) => reading.branches(context, path, prefix, limit));
  }

  async type(nodeType: string): Promise<TypeNode | undefined> {
    const type = await this.read((context) => reading.findType(context, nodeType));
    return type && this.handOver(structuredClone(type.node));
  }

  caseTypes(): Promise<TypeNode[]> {
    return this.read(({ types }) =>
      Promise.resolve(types.all.flatMap(({ node, rules }) => (rules.parties ? { ...node, content: rules } : []))),
    );
  }

  async can(permission: contract.Permission, path: string): Promise<boolean> {
    if (this.caller.isReadOnly && !READING.includes(permission)) return false;
    if (isUnrestricted(this.caller)) return true;
    const key = pathKey(path);
    return this.read(async ({ guard, storage }) =>
      guard.can(permission, path, (await storage.get([key])).get(key)?.node),
    );
  }

  create(node: NodeInput<unknown>): Promise<MeshNode> {
    return bulk.createOne(this.writer, node, this.foreseen(isObject(node) ? node.namespace : undefined));
  }

  async createMany(
    nodes: NodeInput<unknown>[],
    { dryRun, files = [] }: contract.CreateOptions = {},
  ): Promise<(MeshNode | MeshflowError)[]> {
    if (dryRun) {
      const options = { ...this.options, dryRun, operationKey: undefined, beforeWrite: undefined, onWrite: undefined };
      return new Session(this.shared, this.caller, options).createMany(nodes, { files });
    }
    const attachments: Attachment[] = [];
    let room = BATCH_BYTES;
    for (const given of files) {
      const file = await this.upload(given, room);
      room -= file.data?.length ?? 0;
      attachments.push({ key: pathKey(given.path), file });
    }
    return bulk.createMany(this.writer, nodes, attachments);
  }

  load(nodes: NodeInput<unknown>[], options: { keepExisting?: boolean } = {}): Promise<contract.LoadResult[]> {
    return bulk.load(this.writer, nodes, options.keepExisting);
  }

  async update(node: NodeInput<unknown>, options: contract.WriteOptions = {}): Promise<contract.Change> {
    const path = pathOfInput(node);
    return this.change(path, (context) => planChange(context, path, (stored) => replacement(stored, node), options));
  }

  patch(path: string, fields: JsonObject, options: contract.WriteOptions = {}): Promise<contract.Change> {
    return this.change(path, (context) => planChange(context, path, (stored) => applyPatch(stored, fields), options));
  }

  edit(path: string, change: (node: MeshNode) => NodeInput<unknown>): Promise<contract.Change> {
    return this.change(path, (context) => planChange(context, path, change, {}));
  }

  /** Creates or replaces a node with the checks of `create`, at any path that an import could have given it. */
  put(path: string, node: unknown): Promise<contract.Change> {
    return this.change(path, (context) => planPut(context, path, node));
  }

  async restore(path: string, version: number, options: contract.WriteOptions = {}): Promise<MeshNode> {
    const { after } = await this.change(path, (context) => planRestore(context, { path, version }, options));
    return after as MeshNode;
  }

  async delete(path: string, options: contract.WriteOptions = {}): Promise<void> {
    await this.subtree({ kind: 'delete', source: path }, options);
  }

  async move(source: string, target: string): Promise<void> {
    if (source && target && (isWithin(target, source) || isWithin(source, target))) {
      throw new InputFault(
        'the target is the source, or one lies inside the other. Give a complete new path elsewhere.',
      );
    }
    await this.subtree({ kind: 'move', source, target: target.normalize('NFC') });
  }

  copy(source: string, targetNamespace: string, { force = false } = {}): Promise<number> {
    const target = joinPath(targetNamespace, idOf(source)).normalize('NFC');
    return this.subtree({ kind: 'copy', source, target, force });
  }

  /** Takes up a subtree operation where it was left. */
  async resume({ id }: Job): Promise<void> {
    await this.writer.write(id, async (context) => {
      const job = await context.storage.job(id);
      return job ? continueSubtree(context, job) : { planned: [], outcome: 0 };
    });
  }

  async recycle(path: string): Promise<void> {
    requireWriter(this.caller);
    const node = await this.read(async (context) => {
      const { node } = await reading.requireStored(context, path);
      context.guard.require('Update', anchorOf(node));
      return node;
    });
    if (!this.options.view && !this.options.dryRun) this.shared.recycle(node.path);
  }

  async versions(path: string): Promise<NodeVersion[]> {
    const versions = await this.read((context) => reading.versions(context, path));
    for (const { node } of versions) this.options.onShow?.(node);
    return versions;
  }

  async version(path: string, version: number): Promise<NodeVersion | undefined> {
    const found = await this.read((context) => reading.version(context, path, version));
    if (found) this.handOver(found.node);
    return found;
  }

  async files(path: string): Promise<contract.FileInfo[]> {
    return (await this.readFiles(path)).map(infoOf);
  }

  async file(path: string, name: string): Promise<contract.StoredFile | undefined> {
    const [file] = await this.readFiles(path, name);
    return file && { ...infoOf(file), open: () => this.shared.blobs.open(file) };
  }

  async putFile(path: string, given: contract.NewFile): Promise<contract.FileInfo> {
    const operationId = this.writer.nextOperationId();
    await this.read((context) => checkAttaching(context, path));
    const file = await this.upload(given);
    // Of two uploads under one new name, the second must see that it replaces the first.
    await this.shared.inOrder(pathKey(path), () =>
      this.writer.write(operationId, (context) => planAttaching(context, path, [file])),
    );
    return infoOf(file);
  }

  async removeFile(path: string, name: string): Promise<void> {
    await this.writer.write(this.writer.nextOperationId(), (context) => planDetaching(context, path, name));
  }

  async copyFiles(path: string, files: contract.FileCopy[]): Promise<void> {
    await this.writer.write(this.writer.nextOperationId(), (context) => planCopyingFiles(context, path, files));
  }

  /** For a rehearsed edit, whose bytes are stored already. */
  async layFiles(path: string, files: FileRef[], removed: string[]): Promise<void> {
    await this.writer.write(this.writer.nextOperationId(), (context) => planAttaching(context, path, files, removed));
  }

  /** Counts as a read of the node, whose version says which files these were. */
  private async readFiles(path: string, name?: string): Promise<FileRef[]> {
    const { node, files } = await this.read((context) => listFiles(context, path, name));
    if (node) this.options.onRead?.({ path: node.path, version: node.version });
    return files;
  }

  /** `left` is how many more bytes the commit can carry. That of a view carries none. */
  private upload({ name, mediaType, data }: contract.NewFile, left = BATCH_BYTES): Promise<FileRef> {
    const room = this.options.view ? 0 : Math.min(left, SMALL_FILE_BYTES);
    return reportingOutages(async () => ({
      name: checkFileName(name),
      mediaType,
      ...(await (this.options.dryRun ? measure(data) : this.shared.blobs.upload(data, room))),
    }));
  }

  /** Confinement is going to look at what stands at and above this path, so that can be read with the first read. */
  private foreseen(path: unknown): string | undefined {
    const isWorthIt = this.caller.confinement && !this.options.view;
    return isWorthIt && typeof path === 'string' && path.length <= MAX_PATH_LENGTH ? pathKey(path) : undefined;
  }

  private read<Result>(work: (context: Context) => Promise<Result>): Promise<Result> {
    return reportingOutages(async () => work(await this.sources.context()));
  }

  private async fromIndex<Item>(
    options: PassageOptions,
    find: (searching: Searching) => Promise<Held<Item>[]>,
  ): Promise<Item[]> {
    const { passageIndex } = this.shared;
    checkPathLength(options.basePath ?? '');
    await reportingOutages(() => passageIndex.settle(options));
    const found = await this.read((context) =>
      find({ context, options, indexing: passageIndex.indexing, hidden: this.hidden }),
    );
    for (const node of new Set(found.map(({ node }) => node))) this.handOver(node);
    return found.map(({ item }) => item);
  }

  private handOver<Content>(node: MeshNode<unknown>): MeshNode<Content> {
    const { path, version, unchecked } = node;
    this.options.onRead?.({ path, version, ...(unchecked && { unchecked }) });
    this.options.onShow?.(node);
    return node as MeshNode<Content>;
  }

  private async change(path: string, planner: Planner<NodeRef>): Promise<contract.Change> {
    const operationId = this.writer.nextOperationId();
    checkPathLength(path);
    const key = pathKey(path);
    const { outcome, changes } = await this.shared.inOrder(key, () => this.writer.write(operationId, planner, key));
    const change = changes.find((candidate) => pathKey(candidate.path) === key);
    if (change) return change;
    const node = await reportingOutages(() => reading.nodeAt(this.sources.storage(), outcome));
    if (node?.unchecked) this.handOver(node);
    return { ...outcome, operation: 'update', before: node, after: node };
  }

  private async subtree(action: SubtreeAction, options: contract.WriteOptions = {}): Promise<number> {
    const id = this.writer.nextOperationId() ?? randomUUID();
    checkPathLength(action.source);
    if (action.source === '') throw new InputFault('the path is empty. Name the top of one subtree.');
    if (action.kind !== 'delete') checkReserved(checkPath(action.target, 'target'));
    const { runId, isStep, uncheckedBy } = this.options;
    const wish = { id, action, runId, isStep, uncheckedBy };
    const { outcome } = await this.writer.write(id, async (context) => {
      const job = await context.storage.job(id);
      return job ? continueSubtree(context, job) : startSubtree(context, wish, options);
    });
    return outcome;
  }
}
