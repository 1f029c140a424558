// The passage index of one store: keeps it current, and answers from it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Filter } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import { escapeRegex } from '../../common/escape-regex.js';
import { followChanges } from './follow-changes.js';
import type { Indexing } from './indexing.js';
import { embedNext } from './meaning.js';
import type { PassageOptions } from '../passage.js';
import { queueUnreadScans, readNextFile } from './read-files.js';
import { prefixWithin, startingWith, type SourceDocument } from '../storage/passage-records.js';
import { topOf } from './scope.js';

const PATIENCE_MS = { search: 2_000, quoting: 20_000 };
const POLL_MS = 50;

type Job = 'changes' | 'files' | 'scans' | 'vectors';

export class PassageIndex {
  private readonly running = new Map<Job, Promise<void>>();
  private hasQueuedScans = false;
  private isStopped = false;

  constructor(readonly indexing: Indexing) {}

  /** Each works off one queue. Any number of processes may call them at any time. */
  get chores(): Record<string, () => Promise<void>> {
    const jobs: Job[] = ['changes', 'files', 'scans', 'vectors'];
    return Object.fromEntries(jobs.map((job) => [`passages: ${job}`, () => this.workOff(job)]));
  }

  /** Works off all queues, in their order. */
  async catchUp(): Promise<void> {
    for (const chore of Object.values(this.chores)) await chore().then(chore);
  }

  stop(): void {
    this.isStopped = true;
  }

  /** Gives the index a moment to take in what has been written there, and does the work if no other process does. */
  async settle({ basePath = '', toQuote }: PassageOptions): Promise<void> {
    const { due, sources } = this.indexing.records;
    const deadline = Date.now() + (toQuote ? PATIENCE_MS.quoting : PATIENCE_MS.search);
    const { top } = topOf(basePath);
    const earlier = { at: { $lte: new Date() }, ...(top && { keys: new RegExp(`^${escapeRegex(top)}(/|$)`) }) };
    const unread = {
      ...startingWith([prefixWithin(top)]),
      waitsFor: { $in: toQuote ? ['reading', 'scanning'] : ['reading'] },
      isQuotable: true,
    } as Filter<SourceDocument>;
    const only = { projection: { _id: 1 } };
    while ((await due.findOne(earlier, only)) ?? (await sources.findOne(unread, { ...only, hint: 'waiting' }))) {
      if (Date.now() > deadline) {
        if (toQuote) throw new MeshflowError('unavailable', `Documents at ${basePath} are still being indexed.`);
        return;
      }
      // A failure shows where the chores repeat it.
      for (const job of ['changes', 'files', 'scans'] as const) this.workOff(job).catch(() => undefined);
      await sleep(POLL_MS);
    }
  }

  private workOff(job: Job): Promise<void> {
    const work = async (): Promise<void> => {
      while (!this.isStopped && (await this.next(job)));
    };
    const running = this.running.get(job) ?? work().finally(() => this.running.delete(job));
    this.running.set(job, running);
    return running;
  }

  private async next(job: Job): Promise<boolean> {
    const { indexing } = this;
    if (job === 'changes') return followChanges(indexing);
    if (job === 'vectors') return embedNext(indexing);
    if (job === 'scans' && !this.hasQueuedScans) await queueUnreadScans(indexing);
    this.hasQueuedScans ||= job === 'scans';
    return readNextFile(indexing, job === 'files' ? 'reading' : 'scanning');
  }
}
