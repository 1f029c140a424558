import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../common/errors.js';
import { sha256, stableId } from '../common/hash.js';

const KEPT_SECONDS = 7 * 24 * 3600;

interface KeyUse {
  _id: string;
  requestHash: string;
  firstUsedAt: Date;
}

/** Ties each `Idempotency-Key` to one request. The mesh and the runs do the rest, in their own transactions. */
export class IdempotencyKeys {
  private readonly uses: Collection<KeyUse>;
  private isIndexed = false;

  constructor(db: Db) {
    this.uses = db.collection('idempotencyKeys');
  }

  /** Returns a key that only this user's repeats of this request share. */
  async claim(userId: string, key: string, request: string): Promise<string> {
    if (!this.isIndexed) await this.uses.createIndex({ firstUsedAt: 1 }, { expireAfterSeconds: KEPT_SECONDS });
    this.isIndexed = true;

    const requestHash = sha256(request);
    const earlier = await this.uses.findOneAndUpdate(
      { _id: stableId(userId, key) },
      { $setOnInsert: { requestHash, firstUsedAt: new Date() } },
      { upsert: true },
    );
    if (earlier && earlier.requestHash !== requestHash) {
      throw new MeshflowError('conflict', 'This Idempotency-Key was used for a different request. Send a new key.');
    }
    return stableId(userId, key, requestHash);
  }
}

export const IDEMPOTENCY_HEADER = {
  'Idempotency-Key': 'A repeat with the same key takes effect once. The key cannot be used for another request.',
};
