import type { ClientSession } from 'mongodb';
import type { Moment, NodeRef } from '../mesh/node.js';
import type { Tally } from './run-record.js';
import {
  mailReadIn,
  MAX_WRITES,
  tallyOf,
  type NewEntry,
  type RunPass,
  type EntryHead,
  type EntryLog,
  type Entry,
} from './entry-log.js';

/**
 * One pass of a run, as the worker that carries it out knows it. An entry that only read is stored with the next one that
 * matters. Two attempts that overlap both store the same key first, so one of them is `Superseded`.
 */
export class Journal {
  private readonly heads = new Map<string, EntryHead>();
  /** Stored entries that the run has yet to come past again. */
  private readonly ahead = new Map<string, Entry>();
  private unsaved: Entry[] = [];
  private ofEarlierPasses: EntryHead[] = [];
  private firstMail?: NodeRef;

  constructor(
    private readonly log: EntryLog,
    private readonly run: RunPass,
    private readonly now: () => Moment,
  ) {}

  get size(): number {
    return this.heads.size;
  }

  get isSaved(): boolean {
    return this.unsaved.length === 0;
  }

  /** An earlier pass counts, since its answer stands in the run's thread. */
  get mailRead(): NodeRef | undefined {
    return this.firstMail;
  }

  /** Takes in what other workers have stored. */
  async catchUp(): Promise<void> {
    if (this.size === 0 && this.run.pass > 1) {
      this.ofEarlierPasses = (await this.log.heads(this.run._id)).filter(({ pass }) => pass !== this.run.pass);
      this.firstMail = mailReadIn(this.ofEarlierPasses);
    }
    for (const entry of await this.log.of(this.run, this.size)) {
      if (this.heads.has(entry.key)) continue;
      this.ahead.set(entry.key, entry);
      this.remember(entry);
    }
  }

  has(key: string): boolean {
    return this.heads.has(key);
  }

  all(): EntryHead[] {
    return [...this.heads.values()];
  }

  /** A stored entry that the run has yet to come past. */
  peek<Data>(key: string): Entry<Data> | undefined {
    return this.ahead.get(key) as Entry<Data> | undefined;
  }

  count(keyPrefix: string): number {
    return [...this.heads.keys()].filter((key) => key.startsWith(keyPrefix)).length;
  }

  /** Gives a stored entry once, so that a long run does not keep them all. */
  take<Data>(key: string): Entry<Data> | undefined {
    const entry = this.peek<Data>(key);
    this.ahead.delete(key);
    return entry;
  }

  /** Adds an entry, which is stored with the next that is saved. */
  add<Data>(entry: NewEntry<Data>): Entry<Data> {
    const stamped = this.stamp(entry);
    this.unsaved.push(stamped);
    this.remember(stamped);
    return stamped;
  }

  async save(): Promise<void> {
    await this.log.insert(this.run._id, this.unsaved);
    this.unsaved = [];
  }

  /** Stores an entry in the transaction of its effect. Call what it returns once that has committed. */
  async saveIn<Data>(transaction: ClientSession, entry: NewEntry<Data>): Promise<() => Entry<Data>> {
    const stamped = this.stamp(entry);
    await this.log.insert(this.run._id, [...this.unsaved, stamped], transaction);
    return () => {
      this.unsaved = [];
      this.remember(stamped);
      return stamped;
    };
  }

  tally(): Tally {
    return tallyOf([...this.ofEarlierPasses, ...this.heads.values()], this.run.pass);
  }

  private stamp<Data>(entry: NewEntry<Data>): Entry<Data> {
    // Through JSON, so that the run goes on with just what another worker would read.
    const data = (JSON.parse(JSON.stringify({ data: entry.data })) as { data: Data }).data;
    const wrote = entry.wrote?.length ? entry.wrote.slice(0, MAX_WRITES) : undefined;
    const read = entry.read?.length ? entry.read : undefined;
    const unchecked = entry.unchecked?.length ? entry.unchecked.slice(0, MAX_WRITES) : undefined;
    return { ...entry, data, read, wrote, unchecked, pass: this.run.pass, seq: this.size, moment: this.now() };
  }

  private remember({ shown, data, ...head }: Entry): void {
    this.heads.set(head.key, head);
    this.firstMail ??= mailReadIn([head]);
  }
}
