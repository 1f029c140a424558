import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { GridFSBucket, ObjectId, type Db } from 'mongodb';
import { HOUR_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';
import type { Collections } from './collections.js';
import type { FileRef } from './storage.js';

export const MAX_FILE_BYTES = 100 * 1024 * 1024;

/** A smaller file is stored with its commit. */
export const SMALL_FILE_BYTES = 1024 * 1024;

const BUCKET = 'blobs';
const PIECE_BYTES = 4 * 1024 * 1024;
/** An upload that no commit has claimed for this long was abandoned. */
const UPLOAD_GRACE_MS = HOUR_MS;

export type Blob = Pick<FileRef, 'blobId' | 'size' | 'hash' | 'isSmall' | 'data'>;

export async function measure(data: Uint8Array | Readable): Promise<Blob> {
  const blob = emptyBlob();
  for await (const chunk of measuring(data, blob)) void chunk;
  return blob;
}

function emptyBlob(): Blob {
  return { blobId: new ObjectId().toHexString(), size: 0, hash: '' };
}

/** Copying, hashing and encoding a large file at one go would keep the process from all other work. */
async function* piecesOf(data: Uint8Array): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < data.length; start += PIECE_BYTES) {
    if (start > 0) await yieldTurn();
    yield data.subarray(start, start + PIECE_BYTES);
  }
}

/** Passes the bytes on, and leaves their size and hash in `blob`. */
async function* measuring(data: Uint8Array | Readable, blob: Blob): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  for await (const piece of data instanceof Readable ? data : piecesOf(data)) {
    const chunk = Buffer.from(piece as Uint8Array);
    blob.size += chunk.length;
    if (blob.size > MAX_FILE_BYTES) throw new MeshflowError('too_large', 'A file may hold at most 100 MB. Split it.');
    hash.update(chunk);
    yield chunk;
  }
  blob.hash = hash.digest('hex');
}

async function* resumed(start: Buffer[], rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield* start;
  yield* rest;
}

/**
 * The bytes of files. They never change, so copies and old versions share them. Large ones are in GridFS, which takes
 * no part in transactions: a blob is noted as loose before it is written, and the commit that refers to it removes
 * the note.
 */
export class Blobs {
  private readonly bucket: GridFSBucket;

  constructor(
    private readonly db: Db,
    private readonly collections: Collections,
  ) {
    // With less, a MongoDB that restarts between the upload and its commit keeps the file and loses its bytes.
    this.bucket = new GridFSBucket(db, { bucketName: BUCKET, writeConcern: { w: 'majority' } });
  }

  /** Fewer bytes than `room` are not written here. They come back in `data`, for the commit to store. */
  async upload(data: Uint8Array | Readable, room: number): Promise<Blob> {
    const blob = emptyBlob();
    const chunks = measuring(data, blob);
    const start: Buffer[] = [];
    while (blob.size < room) {
      const next = await chunks.next();
      if (next.done) return { ...blob, isSmall: true, data: Buffer.concat(start) };
      start.push(next.value);
    }
    await this.collections.looseBlobs.insertOne({ _id: blob.blobId, since: new Date() }, { writeConcern: { w: 1 } });
    await pipeline(resumed(start, chunks), this.bucket.openUploadStreamWithId(new ObjectId(blob.blobId), blob.blobId));
    return blob;
  }

  open({ blobId, isSmall }: Blob): Readable {
    if (!isSmall) return this.bucket.openDownloadStream(new ObjectId(blobId));
    return Readable.from(this.readSmall(blobId), { objectMode: false });
  }

  private async *readSmall(blobId: string): AsyncGenerator<Uint8Array> {
    const holder = await this.collections.files.findOne({ blobId, data: { $exists: true } }, { promoteBuffers: true });
    if (!holder?.data) throw new MeshflowError('not_found', 'The file was erased while it was being read.');
    yield holder.data;
  }

  /**
   * Call it before removing what refers to the blobs, so that a crash in between leaves them to `sweep`.
   * That spares them until an hour after `since`.
   */
  async loosen(blobIds: string[], since = new Date()): Promise<void> {
    const notes = blobIds.map((_id) => ({
      replaceOne: { filter: { _id }, replacement: { since }, upsert: true },
    }));
    if (notes.length > 0) await this.collections.looseBlobs.bulkWrite(notes);
  }

  /** Removes those of the loose blobs that nothing refers to. */
  async discard(blobIds: string[]): Promise<void> {
    if (blobIds.length === 0) return;
    const { files, looseBlobs } = this.collections;
    const used = new Set(await files.distinct('blobId', { blobId: { $in: blobIds } }));
    const unused = { $in: blobIds.filter((id) => !used.has(id)).map((id) => new ObjectId(id)) };
    // The bucket's own delete throws for an upload that never finished.
    await this.db.collection(`${BUCKET}.files`).deleteMany({ _id: unused });
    await this.db.collection(`${BUCKET}.chunks`).deleteMany({ files_id: unused });
    await looseBlobs.deleteMany({ _id: { $in: blobIds } });
  }

  async sweep(): Promise<void> {
    const { looseBlobs, viewCommits } = this.collections;
    const old = await looseBlobs.distinct('_id', { since: { $lt: new Date(Date.now() - UPLOAD_GRACE_MS) } });
    if (old.length === 0) return;
    const inViews = new Set(await viewCommits.distinct('blobIds', { blobIds: { $in: old } }));
    await this.discard(old.filter((id) => !inViews.has(id)));
  }
}
