import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { DISK_REMEDY, isDiskFull, MONGODB_FULL } from '../common/mongodb/outage.js';
import { isFull, MIN_FREE_BYTES } from './disk-space.js';

const ASK_MONGODB_EVERY_MS = 10_000;
const REMIND_EVERY_MS = 60_000;

const FULL = {
  folder: `The disk of the data folder is full. ${DISK_REMEDY}`,
  mongodb: MONGODB_FULL,
};
type Disk = keyof typeof FULL;

/** Names a full disk, which the services themselves show only by failing or crashing. */
export class DiskWatch {
  /** With the time at which each was last logged. */
  private readonly full = new Map<Disk, number>();
  private askAgainAt = 0;

  constructor(
    private readonly db: Db,
    private readonly logger: Logger,
    private readonly dataFolder?: string,
  ) {}

  /** The cause and the remedy, while a disk is full. */
  get problem(): string | undefined {
    if (this.full.has('folder')) return FULL.folder;
    return this.full.has('mongodb') ? FULL.mongodb : undefined;
  }

  async lookAtFolder(): Promise<void> {
    if (this.dataFolder) this.note('folder', await isFull(this.dataFolder));
  }

  /** While MongoDB is away the last finding stands, since a full disk may be what stopped it. */
  async lookAtMongoDb(): Promise<void> {
    if (Date.now() < this.askAgainAt && !this.full.has('mongodb')) return;
    this.askAgainAt = Date.now() + ASK_MONGODB_EVERY_MS;
    const isMongoDbFull = await this.askMongoDb().catch(
      (error: unknown) => isDiskFull(error) || this.full.has('mongodb'),
    );
    this.note('mongodb', isMongoDbFull);
  }

  /** A hosted MongoDB may keep its figures to itself, and only refuse to write. */
  private async askMongoDb(): Promise<boolean> {
    const { fsTotalSize, fsUsedSize } = (await this.db.stats()) as { fsTotalSize?: number; fsUsedSize?: number };
    if (fsTotalSize) return fsTotalSize - (fsUsedSize ?? 0) < MIN_FREE_BYTES;
    const probes = this.db.collection<{ _id: string; at: Date }>('probes');
    await probes.updateOne({ _id: 'disk' }, { $set: { at: new Date() } }, { upsert: true });
    return false;
  }

  private note(disk: Disk, isFullNow: boolean): void {
    if (!isFullNow) {
      if (this.full.delete(disk)) this.logger.warn({ disk }, 'The disk has room again.');
    } else if (Date.now() - (this.full.get(disk) ?? 0) >= REMIND_EVERY_MS) {
      this.full.set(disk, Date.now());
      this.logger.error({ disk, outage: 'full_disk' }, FULL[disk]);
    }
  }
}
