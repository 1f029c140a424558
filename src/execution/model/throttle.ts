import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';

const DEFAULT_PAUSE_MS = 5_000;
/** How long a model that has failed is passed over for its fallback, before it is tried again. */
const REST_MS = 30_000;
/** A call that is late to hear of another worker's pause is only refused, and learns of it that way. */
const LOOK_EVERY_MS = 250;

/** A model's rate limit or outage is the same for all workers, so when one meets it, all of them hold back. */
export class Throttle {
  private readonly pauses: Collection<{ _id: string; until: Date }>;
  private readonly clear = new LRUCache<string, true>({ max: 200, ttl: LOOK_EVERY_MS });

  constructor(db: Db) {
    this.pauses = db.collection('pauses');
  }

  async pause(model: string, milliseconds = DEFAULT_PAUSE_MS): Promise<void> {
    const until = new Date(Date.now() + milliseconds);
    await this.pauses.updateOne({ _id: model }, { $max: { until } }, { upsert: true });
    this.clear.delete(model);
  }

  async pass(model: string): Promise<void> {
    const left = await this.leftOf(model);
    if (left === 0) return;
    // The spread keeps the waiting calls from all returning in the same instant.
    throw new MeshflowError('rate_limited', "The model's rate limit was reached.", {
      retryAfterMs: Math.ceil(left * (1 + Math.random() / 2)),
    });
  }

  noteOutage(model: string, milliseconds = 0): Promise<void> {
    return this.pause(`down:${model}`, Math.max(REST_MS, milliseconds));
  }

  async isDown(model: string): Promise<boolean> {
    return (await this.leftOf(`down:${model}`)) > 0;
  }

  private async leftOf(key: string): Promise<number> {
    if (this.clear.has(key)) return 0;
    const left = ((await this.pauses.findOne({ _id: key }))?.until.getTime() ?? 0) - Date.now();
    if (left <= 0) this.clear.set(key, true);
    return Math.max(0, left);
  }
}
