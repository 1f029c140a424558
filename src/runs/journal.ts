import type { ClientSession } from 'mongodb';
import type { Moment, NodeRef } from '../mesh/node.js';
import type { Tally } from './run-record.js';
import {
  mailReadIn,
  MAX_WRITES,
  tallyOf,
  type NewStep,
  type RunPass,
  type StepHead,
  type StepLog,
  type StoredStep,
} from './step-log.js';

/**
 * One pass of a run, as the worker that carries it out knows it. A step that only read is stored with the next one that
 * matters. Two attempts that overlap both store the same key first, so one of them is `Superseded`.
 */
export class Journal {
  private readonly heads = new Map<string, StepHead>();
  /** Stored steps that the run has yet to come past again. */
  private readonly ahead = new Map<string, StoredStep>();
  private unsaved: StoredStep[] = [];
  private ofEarlierPasses: StepHead[] = [];
  private firstMail?: NodeRef;

  constructor(
    private readonly log: StepLog,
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
    for (const step of await this.log.of(this.run, this.size)) {
      if (this.heads.has(step.key)) continue;
      this.ahead.set(step.key, step);
      this.remember(step);
    }
  }

  has(key: string): boolean {
    return this.heads.has(key);
  }

  all(): StepHead[] {
    return [...this.heads.values()];
  }

  /** A stored step that the run has yet to come past. */
  peek<Data>(key: string): StoredStep<Data> | undefined {
    return this.ahead.get(key) as StoredStep<Data> | undefined;
  }

  count(keyPrefix: string): number {
    return [...this.heads.keys()].filter((key) => key.startsWith(keyPrefix)).length;
  }

  /** Gives a stored step once, so that a long run does not keep them all. */
  take<Data>(key: string): StoredStep<Data> | undefined {
    const step = this.peek<Data>(key);
    this.ahead.delete(key);
    return step;
  }

  /** Adds a step, which is stored with the next that is saved. */
  add<Data>(step: NewStep<Data>): StoredStep<Data> {
    const stamped = this.stamp(step);
    this.unsaved.push(stamped);
    this.remember(stamped);
    return stamped;
  }

  async save(): Promise<void> {
    await this.log.insert(this.run._id, this.unsaved);
    this.unsaved = [];
  }

  /** Stores a step in the transaction of its effect. Call what it returns once that has committed. */
  async saveIn<Data>(transaction: ClientSession, step: NewStep<Data>): Promise<() => StoredStep<Data>> {
    const stamped = this.stamp(step);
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

  private stamp<Data>(step: NewStep<Data>): StoredStep<Data> {
    // Through JSON, so that the run goes on with just what another worker would read.
    const data = (JSON.parse(JSON.stringify({ data: step.data })) as { data: Data }).data;
    const wrote = step.wrote?.length ? step.wrote.slice(0, MAX_WRITES) : undefined;
    const read = step.read?.length ? step.read : undefined;
    const unchecked = step.unchecked?.length ? step.unchecked.slice(0, MAX_WRITES) : undefined;
    return { ...step, data, read, wrote, unchecked, pass: this.run.pass, seq: this.size, moment: this.now() };
  }

  private remember({ shown, data, ...head }: StoredStep): void {
    this.heads.set(head.key, head);
    this.firstMail ??= mailReadIn([head]);
  }
}
