import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../common/errors.js';

const DEFAULT_PAUSE_MS = 5_000;
const MODEL = 'model';

/** A rate limit belongs to the account, so when one worker meets it, all of them wait. */
export class Throttle {
  private readonly pauses: Collection<{ _id: string; until: Date }>;

  constructor(db: Db) {
    this.pauses = db.collection('pauses');
  }

  async pause(milliseconds = DEFAULT_PAUSE_MS): Promise<void> {
    await this.pauses.updateOne(
      { _id: MODEL },
      { $max: { until: new Date(Date.now() + milliseconds) } },
      { upsert: true },
    );
  }

  async pass(): Promise<void> {
    const left = ((await this.pauses.findOne({ _id: MODEL }))?.until.getTime() ?? 0) - Date.now();
    if (left <= 0) return;
    // The spread keeps the waiting calls from all returning in the same instant.
    throw new MeshflowError('rate_limited', "The model's rate limit was reached.", {
      retryAfterMs: Math.ceil(left * (1 + Math.random() / 2)),
    });
  }
}
