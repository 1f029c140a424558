import type { ClientSession } from 'mongodb';
import { inSpan } from '../common/tracing.js';
import type { Sealed } from '../mesh/caller.js';
import type { FileCopy, Mesh, SessionOptions } from '../mesh/mesh.js';
import type { NodeRef } from '../mesh/node.js';
import type { Models } from '../providers/model.js';
import { Journal } from '../runs/journal.js';
import type { Ending, RunRecord } from '../runs/run-record.js';
import type { NewEntry, EntryHead, Entry } from '../runs/entry-log.js';
import { apply, type Transition } from '../runs/transitions.js';
import { watchedForMail } from './after-mail/watch-mesh.js';
import type { Services } from './services.js';
import { openSession, type Session } from './session.js';
import { buildOn, markOf } from './under-review.js';
import { ENDED, type DueEntry, type Next } from './wire.js';
import type { World } from './worlds/world.js';

/**
 * - `read` has no effect, and is stored with the next entry that has.
 * - `quick` touches only the mesh, and takes milliseconds.
 * - `slow` reaches a model or another system, or may take long.
 */
export type Pace = 'read' | 'quick' | 'slow';

export interface Plan {
  /** For Temporal's UI, so it quotes no mail. */
  label: string;
  pace: Pace;
}

/** An entry that is yet to be stored, or one that was stored with its effect. */
export type Performed<Data> = Omit<NewEntry<Data>, 'key'> | Entry<Data>;

/** Ends the run from wherever it is thrown. */
export class Stop extends Error {
  constructor(readonly ending: Ending) {
    super('The run ends.');
  }
}

/** One activity's leave to make an entry. */
interface Leave {
  due: DueEntry;
  signal: AbortSignal;
  isUsed: boolean;
  resolve(next: Next): void;
  reject(error: unknown): void;
}

/**
 * A run is a plain program, and this is its way through the journal. An entry that is stored gives what it gave before.
 * Any other waits until the workflow asks for it, so that each is an activity of its own. A worker that has not
 * followed the run from its start runs the program again, and so comes to the same place.
 */
export class Course {
  readonly journal: Journal;
  /** That of the entry which it waits to make. Absent if it cannot go on from where it is. */
  waitsFor?: Pace;
  /** Records that the entry at hand must not find. */
  hidden: string[] = [];
  /** The files of its mail, which go with the records that it writes. */
  files: FileCopy[] = [];
  /** Its sender is a party to the case, but none of its owners. */
  isOutsideOwners = false;
  /** The values that its steps have tested and written. */
  readonly sealed: Sealed[] = [];
  /** Its brief sessions share the rights and types that they look up, until an entry has had an effect or taken long. */
  sharedLookup = {};
  /** The mail that the entry at hand has met, until it is stored with that entry. */
  metMail?: NodeRef;
  /** The paths of the pages that its agents have had run, by the key of the call. */
  readonly pagesRun = new Map<string, string>();
  private leave!: Leave;
  private goOn: () => void;
  private readonly glanced: NodeRef[] = [];

  constructor(
    readonly services: Services,
    public run: RunRecord,
    readonly world: World,
    program: (course: Course) => Promise<void>,
  ) {
    this.journal = new Journal(services.entries, { _id: run._id, pass: run.pass }, () => services.store.now());
    this.goOn = () =>
      void program(this).then(
        () => this.leave.resolve(ENDED),
        (error: unknown) => this.leave.reject(error),
      );
  }

  get signal(): AbortSignal {
    return this.leave.signal;
  }

  /** Without any, the word matcher reads mail, and prose goes to a person. */
  get models(): Models | undefined {
    const { kind, rehearsal } = this.run;
    if (kind === 'afterImport') return undefined;
    return rehearsal?.model ? this.services.providers.only(rehearsal.model) : this.services.providers.serving;
  }

  /** The node through which a user's run has met a stranger's words, if it has. */
  get mailRead(): NodeRef | undefined {
    const { caller, inheritedMail } = this.run;
    return caller.confinement ? undefined : (inheritedMail ?? this.journal.mailRead ?? this.metMail);
  }

  /** Makes one entry, and says what comes after it. */
  advance(due: DueEntry, signal: AbortSignal): Promise<Next> {
    this.waitsFor = undefined;
    return new Promise((resolve, reject) => {
      this.leave = { due, signal, isUsed: false, resolve, reject };
      this.goOn();
    });
  }

  /** What `perform` throws fails the activity and never reaches the program, which is run again for the next try. */
  async enter<Data>(key: string, plan: Plan, perform: () => Promise<Performed<Data>>): Promise<Entry<Data>> {
    await this.awaitLeave(plan, () => this.journal.has(key));
    const entry = this.journal.take<Data>(key) ?? (await this.perform(key, plan, perform));
    if (entry.unchecked?.length) await buildOn(this, entry.unchecked);
    return entry;
  }

  /** Waits until the workflow asks for an entry of this pace, or there is no more need of one. */
  async awaitLeave({ label, pace }: Plan, isNeedless = (): boolean => false): Promise<void> {
    while (!isNeedless()) {
      const { leave, journal } = this;
      // Another worker has made this entry, and had not stored it yet.
      if (pace === 'read' && journal.size < leave.due.done) return;
      if (!leave.isUsed && (leave.due.isSlow || pace !== 'slow')) {
        leave.isUsed = true;
        return;
      }
      this.waitsFor = pace;
      await new Promise<void>((goOn) => {
        this.goOn = goOn;
        leave.resolve({ next: 'step', due: { label, isSlow: pace === 'slow', done: journal.size } });
      });
    }
  }

  /** Adds an entry that takes no doing, unless it is there. */
  note<Data>(entry: NewEntry<Data>): void {
    if (!this.journal.has(entry.key)) this.journal.add(entry);
  }

  /** Hands back to the workflow for a long time. The program is run again afterwards, so this never returns. */
  leaveFor(next: Next): Promise<never> {
    this.leave.resolve(next);
    return new Promise(() => undefined);
  }

  /** Whether a person has retried the run since this entry, which therefore must not end it again. */
  isOverruled({ moment }: EntryHead): boolean {
    return moment < (this.run.resumed?.moment ?? 0);
  }

  /** Makes an entry, and again under another key for each time that it failed and a person retried the run. */
  async retrying<Taken extends EntryHead>(
    key: string,
    hasFailed: (entry: Taken) => boolean,
    take: (key: string) => Promise<Taken>,
  ): Promise<Taken> {
    const entry = await take(key);
    return hasFailed(entry) && this.isOverruled(entry) ? this.retrying(`${key}+`, hasFailed, take) : entry;
  }

  change(transition: Transition): Promise<boolean> {
    return apply(this.services.runs, this.run, transition);
  }

  traced<Result>(label: string, work: () => Promise<Result>): Promise<Result> {
    return inSpan(label, { below: this.run.trace, attributes: { 'meshflow.run.id': this.run._id } }, work);
  }

  session(options: SessionOptions = {}): Session {
    const { hidden, sharedLookup } = this;
    const own = { hidden, sharedLookup, view: this.world.view, uncheckedBy: markOf(this.run) };
    const session = openSession(this.services.store, this.run, { ...own, ...options });
    return { ...session, mesh: watchedForMail(this, session.mesh, options.isStep) };
  }

  /** For what is the same whenever it is read, and so needs no entry. The next entry counts it as read. */
  glance(): Mesh {
    return this.session({ isBrief: true, onRead: ({ path, version }) => this.glanced.push({ path, version }) }).mesh;
  }

  /** Stores an entry in the transaction of its effect. Call what it returns once that has committed. */
  saveIn<Data>(transaction: ClientSession, entry: NewEntry<Data>): Promise<() => Entry<Data>> {
    return this.journal.saveIn(transaction, this.withGlances(entry));
  }

  private async perform<Data>(
    key: string,
    { label, pace }: Plan,
    work: () => Promise<Performed<Data>>,
  ): Promise<Entry<Data>> {
    try {
      const performed = await this.traced(label, work);
      const entry = 'seq' in performed ? performed : this.journal.add(this.withGlances({ ...performed, key }));
      this.glanced.length = 0;
      if (pace === 'read') return entry;
      await this.journal.save();
      this.sharedLookup = {};
      return entry;
    } catch (error) {
      if (error instanceof Stop) throw error;
      this.leave.reject(error);
      return new Promise(() => undefined);
    }
  }

  private withGlances<Data>(entry: NewEntry<Data>): NewEntry<Data> {
    const { read = [] } = entry;
    const unnamed = new Map(this.glanced.map((node) => [node.path, node]));
    for (const { path } of read) unnamed.delete(path);
    const mailRead = this.journal.mailRead ? undefined : this.metMail;
    return { ...entry, read: [...read, ...unnamed.values()], mailRead };
  }
}
