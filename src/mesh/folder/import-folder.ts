import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { LoadResult, Mesh, NewFile } from '../mesh.js';
import { MAX_PATH_LENGTH } from '../paths.js';
import { isOfType } from '../type-name.js';
import { MAX_FILE_BYTES, mediaTypeOf } from '../file-reading/file-text.js';
import type { FolderNode, ReadOptions } from './node-file.js';
import { isPage, PageQueue } from './page-queue.js';
import { readFolder, type FolderItem } from './read-folder.js';

export type ImportTarget = Pick<Mesh, 'get' | 'load' | 'file' | 'putFile'>;

/** The counts are of nodes. Each warning starts with the file that it is about. */
export interface ImportSummary {
  created: number;
  updated: number;
  unchanged: number;
  skipped: number;
  warnings: string[];
  /** The files of broken pages whose stored page stayed, if there are any. They count as skipped. */
  kept?: string[];
}

export interface ImportOptions extends ReadOptions {
  /** Leaves alone the nodes and files that exist. */
  keepExisting?: boolean;
  /** Also loads the nodes that give rights. */
  access?: boolean;
  /** Hears the summary so far after each batch. */
  onProgress?(summary: ImportSummary): void;
}

type NodeItem = Extract<FolderItem, { kind: 'node' }>;
export type FileItem = Extract<FolderItem, { kind: 'file' }>;

const BATCH_NODES = 500;
const BATCH_BYTES = 4 * 1024 * 1024;
const ABOUT_PARENT = /^There is no node at its parent path/;

/** A bad file never stops the run, and a second run changes nothing. */
export async function importFolder(
  target: ImportTarget,
  dir: string,
  options: ImportOptions = {},
): Promise<ImportSummary> {
  const run = new FolderImport(target, options);
  for await (const item of readFolder(dir, options)) await run.add(item);
  await run.finish();
  return run.summary;
}

class FolderImport {
  readonly summary: ImportSummary = { created: 0, updated: 0, unchanged: 0, skipped: 0, warnings: [] };
  private batch: NodeItem[] = [];
  private batchBytes = 0;
  private readonly waiting = new PageQueue<NodeItem>();
  private readonly saidOfParents = new Set<string>();

  constructor(
    private readonly target: ImportTarget,
    private readonly options: ImportOptions,
  ) {}

  async add(item: FolderItem): Promise<void> {
    if (item.kind === 'node') await this.addNode(item);
    else if (item.kind === 'file') await this.addFile(item);
    else if (item.kind === 'warning') this.summary.warnings.push(item.message);
    else {
      this.skip(item.source, item.reason);
      if (await this.wouldBreakPage(item)) this.keep(item.source);
    }
  }

  /** The pages start a batch of their own, so that as many as possible are checked together. */
  async finish(): Promise<void> {
    await this.flush();
    for (const item of this.waiting.release()) await this.enqueue(item);
    await this.flush();
  }

  private async flush(): Promise<void> {
    const { batch } = this;
    if (batch.length === 0) return;
    this.batch = [];
    this.batchBytes = 0;
    const nodes = batch.map(({ node }) => node);
    const results = await this.target.load(nodes, { keepExisting: this.options.keepExisting });
    for (const [index, result] of results.entries()) this.count(batch[index]!, result);
    this.options.onProgress?.(this.summary);
  }

  private count({ source, warnings: fromReading }: NodeItem, { outcome, warnings, kept }: LoadResult): void {
    this.summary[outcome] += 1;
    for (const warning of [...fromReading, ...warnings]) this.warn(source, warning);
    if (kept) this.keep(source);
  }

  private async wouldBreakPage({ damaged }: { damaged?: string }): Promise<boolean> {
    if (!damaged || this.options.keepExisting || damaged.length > MAX_PATH_LENGTH) return false;
    const stored = await this.target.get(damaged);
    return stored !== undefined && isPage(stored);
  }

  private keep(source: string): void {
    (this.summary.kept ??= []).push(source);
    this.warn(source, 'not imported, so the stored page stays as it is. Correct the file and import it again.');
  }

  private async addNode(item: NodeItem): Promise<void> {
    if (isOfType(item.node, 'ApiToken')) return this.skip(item.source, 'API tokens are never imported.');
    if (givesRights(item.node) && !this.options.access) {
      return this.skip(item.source, 'it gives rights. To load such nodes, import with --access.');
    }
    if (await this.wouldBreakPage(item)) {
      // The stored page may have come from this very file, and then nothing is amiss.
      const [result] = (await this.target.load([item.node], { keepExisting: true })) as [LoadResult];
      this.count(item, result.outcome === 'skipped' ? { ...result, kept: true } : result);
    } else if (!this.waiting.holds(item)) await this.enqueue(item);
  }

  private async enqueue(item: NodeItem): Promise<void> {
    const bytes = Buffer.byteLength(JSON.stringify(item.node));
    if (this.batch.length >= BATCH_NODES || this.batchBytes + bytes > BATCH_BYTES) await this.flush();
    this.batch.push(item);
    this.batchBytes += bytes;
  }

  private async addFile(item: FileItem): Promise<void> {
    const { path, name } = item;
    await this.finish();
    try {
      const file = await fileToStore(this.target, item, this.options);
      if (file) await this.target.putFile(path, file);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.summary.warnings.push(`${path}/content/${name}: left out: ${error.message}`);
    }
  }

  private warn(source: string, warning: string): void {
    if (this.saidOfParents.has(warning)) return;
    if (ABOUT_PARENT.test(warning)) this.saidOfParents.add(warning);
    this.summary.warnings.push(`${source}: ${warning}`);
  }

  private skip(source: string, reason: string): void {
    this.summary.skipped += 1;
    this.summary.warnings.push(`${source}: skipped: ${reason}`);
  }
}

/** A policy that only takes rights away is always loaded, since leaving it out would open what it closes. */
function givesRights(node: FolderNode): boolean {
  if (isOfType(node, 'PartitionAccessPolicy')) return isObject(node.content) && Boolean(node.content.publicRead);
  return isOfType(node, 'AccessAssignment') || isOfType(node, 'GroupMembership');
}

/** Undefined if an import leaves the stored file as it is. */
export async function fileToStore(
  target: Pick<Mesh, 'file'>,
  { path, name, mediaType = mediaTypeOf(name), diskPath }: FileItem,
  { keepExisting }: ImportOptions = {},
): Promise<(NewFile & { data: Buffer }) | undefined> {
  const stored = await target.file(path, name);
  if (stored && keepExisting) return undefined;
  const data = await readAttachment(diskPath);
  const isSame = stored?.size === data.length && data.equals(await buffer(stored.open()));
  return isSame ? undefined : { name, mediaType, data };
}

async function readAttachment(diskPath: string): Promise<Buffer> {
  try {
    if ((await stat(diskPath)).size <= MAX_FILE_BYTES) return await readFile(diskPath);
  } catch (cause) {
    throw new MeshflowError('invalid_input', messageOf(cause), { cause });
  }
  throw new MeshflowError('too_large', 'A file may have at most 100 MB. Split it.');
}
