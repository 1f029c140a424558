import { pathKey } from '../paths.js';
import type { Overlay } from './history.js';
import { LiveStorage } from './live-storage.js';
import { numbersAbove, storedAfter, type Commit, type Job, type Reader, type Storage } from './storage.js';

/** Stands in for the commits of one session. It keeps what a later call of that session is likely to build on. */
export class DryRun {
  private readonly jobs = new Map<string, Job | undefined>();
  private readonly numbers = new Map<string, number>();
  private readonly nodes: Overlay = new Map();

  /** Reads as `storage` does, and stores nothing. */
  storage(storage: Storage): Storage {
    const overrides: Partial<Storage> = {
      commit: (commit) => Promise.resolve(this.remember(commit)),
      job: (id) => Promise.resolve(this.jobs.get(id)),
      takeNumbers: async (counter, count, above) => {
        const last = Math.max(above, this.numbers.get(counter) ?? 0);
        // A view's numbers are used up only by a commit.
        if (!(storage instanceof LiveStorage)) return storage.takeNumbers(counter, count, last);
        return numbersAbove(Math.max(last, await storage.lastNumber(counter)), count);
      },
    };
    return Object.assign(this.reader(storage), overrides);
  }

  /** Finds by their paths the nodes that were written one at a time. Searches do not. */
  reader<Kind extends Reader>(reader: Kind): Kind {
    const get: Reader['get'] = async (keys) => {
      const found = await reader.get(keys);
      for (const key of keys.filter((key) => this.nodes.has(key))) {
        const stored = this.nodes.get(key);
        if (stored) found.set(key, structuredClone(stored));
        else found.delete(key);
      }
      return found;
    };
    return Object.assign(Object.create(reader) as Kind, { get });
  }

  private remember({ operationId, job, writes }: Commit): void {
    if (operationId && job) this.jobs.set(operationId, job.after);
    for (const { counter, value } of writes.flatMap(({ number }) => number ?? [])) {
      this.numbers.set(counter, Math.max(value, this.numbers.get(counter) ?? 0));
    }
    // Batches are forgotten, so that trying a large import takes no more memory than making it.
    const [only, ...others] = writes;
    if (only && others.length === 0) this.nodes.set(pathKey(only.version.path), structuredClone(storedAfter(only)));
  }
}
