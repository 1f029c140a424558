// What the jobs that keep the index share.
import type { ClientSession, FindCursor } from 'mongodb';
import type { Logger } from 'pino';
import { paced } from '../../common/paced.js';
import type { Blobs } from '../storage/blobs.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import type { LiveStorage } from '../storage/live-storage.js';
import type { Embedder } from './embedder.js';
import type { Cut } from '../passage.js';
import { documentsOf, PASSAGES_IN_STRETCH, STRETCHES, type Placed } from './postings.js';
import { startingWith, type PassageCollections, type PassageDocument } from '../storage/passage-records.js';
import { sourcesOf, type Source } from './sources.js';

const PASSAGES_AT_ONCE = 300;
const LAST_STRETCH = 'passages: last stretch';
export const CUT_ONLY = { text: 1, heading: 1, page: 1, isScanned: 1 } as const;

export class Indexing {
  readonly records: PassageCollections;

  constructor(
    readonly live: LiveStorage,
    readonly blobs: Blobs,
    readonly embedder?: Embedder,
    readonly logger?: Logger,
  ) {
    this.records = live.database.collections.passages;
  }

  async sourcesAt(keys: string[]): Promise<Source[]> {
    const [stored, files] = await Promise.all([this.live.get(keys), this.live.files(keys)]);
    return sourcesOf(
      [...stored.values()].map(({ node }) => node),
      files,
      this.live.database.builtIns,
    );
  }

  /** A file that a sender brought stays theirs, on whichever node a run has put it. */
  async isQuotable(source: Source): Promise<boolean> {
    if (!source.file) return source.isQuotable;
    const { collections, builtIns } = this.live.database;
    const { blobId } = source.file;
    const first = await collections.files.findOne({ blobId }, { sort: { from: 1 }, projection: { key: 1 } });
    const origin = first && (await this.live.version(first.key, 1))?.node;
    return [source.node, origin].every((node) => !node?.mailedBy && !builtIns.find(node?.nodeType ?? '')?.platformOnly);
  }

  /** The passages of a file with the same bytes, if one has been read whole. */
  async twinOf(content: string): Promise<{ cuts: Cut[]; unreadScans?: undefined } | undefined> {
    const twin = await this.records.sources.findOne({ content, problem: { $exists: false } });
    const cuts = twin && (await this.passagesOf(twin._id).project<Cut>(CUT_ONLY).toArray());
    return cuts && cuts.length === twin.count ? { cuts } : undefined;
  }

  /** How many stretches of the index have ever been written to. */
  async stretches(): Promise<number> {
    return (await this.live.lastNumber(LAST_STRETCH)) + 1;
  }

  /** Any would be right, so an estimate will do. */
  async nextStretch(): Promise<number> {
    const last = Math.floor((await this.records.passages.estimatedDocumentCount()) / PASSAGES_IN_STRETCH) % STRETCHES;
    const { counters } = this.live.database.collections;
    if (last > 0) await counters.updateOne({ _id: LAST_STRETCH }, { $max: { last } }, { upsert: true });
    return last;
  }

  passagesOf(sourceId: string): FindCursor<PassageDocument> {
    return this.records.passages.find(startingWith([sourceId])).sort({ _id: 1 });
  }
}

/** Stores passages in batches. Storing one again changes nothing. */
export class PassageWriter {
  private batch: PassageDocument[] = [];
  private stretch?: number;
  private readonly vectors = new Map<string, Uint8Array>();

  constructor(
    private readonly indexing: Indexing,
    /** Makes each batch a transaction, and is part of it. */
    private readonly alongside?: (session: ClientSession) => Promise<void>,
  ) {}

  /** So that an edit or a move pays only for the passages that it changes. */
  async keepVectorsOf(sourceIds: string[]): Promise<void> {
    const { records, embedder } = this.indexing;
    if (!embedder || sourceIds.length === 0) return;
    const filter = { ...startingWith(sourceIds), embeddedBy: embedder.name };
    for await (const { text, vector } of records.passages.find(filter, { projection: { text: 1, vector: 1 } })) {
      if (vector) this.vectors.set(text, vector);
    }
  }

  async clear(sourceId: string): Promise<void> {
    await this.indexing.records.passages.deleteMany(startingWith([sourceId]));
  }

  async add(source: Placed, cuts: Cut[]): Promise<void> {
    this.stretch ??= await this.indexing.nextStretch();
    for await (const document of paced(documentsOf(source, cuts, () => this.stretch ?? 0))) {
      const vector = source.isQuotable ? this.vectors.get(document.text) : undefined;
      this.batch.push({ ...document, vector, embeddedBy: vector && this.indexing.embedder?.name });
      if (this.batch.length < PASSAGES_AT_ONCE) continue;
      await this.flush();
      this.stretch = await this.indexing.nextStretch();
    }
  }

  async flush(): Promise<void> {
    const { batch, alongside, indexing } = this;
    const { passages } = indexing.records;
    this.batch = [];
    if (batch.length === 0) return;
    if (!alongside) return void (await unlessDuplicate(passages.insertMany(batch, { ordered: false })));
    await indexing.live.database.client.withSession((session) =>
      session.withTransaction(async () => {
        await alongside(session);
        await passages.insertMany(batch, { session });
      }),
    );
  }
}
