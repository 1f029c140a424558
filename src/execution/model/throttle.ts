import type { Collection, Db } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';

const DEFAULT_PAUSE_MS = 5_000;
/** A call that is late to hear of another worker's pause is only refused, and learns of it that way. */
const LOOK_EVERY_MS = 250;
const MODEL = 'model';

/** A rate limit belongs to the account, so when one worker meets it, all of them wait. */
export class Throttle {
  private readonly pauses: Collection<{ _id: string; until: Date }>;
  private lookAgainAt = 0;

  constructor(db: Db) {
    this.pauses = db.collection('pauses');
  }

  async pause(milliseconds = DEFAULT_PAUSE_MS): Promise<void> {
    await this.pauses.updateOne(
      { _id: MODEL },
      { $max: { until: new Date(Date.now() + milliseconds) } },
      { upsert: true },
    );
    this.lookAgainAt = 0;
  }

  async pass(): Promise<void> {
    if (Date.now() < this.lookAgainAt) return;
    const left = ((await this.pauses.findOne({ _id: MODEL }))?.until.getTime() ?? 0) - Date.now();
    if (left <= 0) {
      this.lookAgainAt = Date.now() + LOOK_EVERY_MS;
      return;
    }
    // The spread keeps the waiting calls from all returning in the same instant.
    throw new MeshflowError('rate_limited', "The model's rate limit was reached.", {
      retryAfterMs: Math.ceil(left * (1 + Math.random() / 2)),
    });
  }
}
