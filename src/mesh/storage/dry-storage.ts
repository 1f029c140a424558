import { LiveStorage } from './live-storage.js';
import { numbersAbove, type Commit, type Job, type Storage } from './storage.js';

/** Reads as `storage` does, and stores nothing. It remembers only how far a subtree operation has come. */
export function withoutWrites(storage: Storage, jobs: Map<string, Job | undefined>): Storage {
  const overrides: Partial<Storage> = {
    commit({ operationId, job }: Commit) {
      if (operationId && job) jobs.set(operationId, job.after);
      return Promise.resolve();
    },
    job: (id) => Promise.resolve(jobs.get(id)),
    async takeNumbers(counter, count, above) {
      // A view's numbers are used up only by a commit.
      if (!(storage instanceof LiveStorage)) return storage.takeNumbers(counter, count, above);
      return numbersAbove(Math.max(above, await storage.lastNumber(counter)), count);
    },
  };
  return Object.assign(Object.create(storage) as Storage, overrides);
}
