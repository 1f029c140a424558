import { LRUCache } from 'lru-cache';
import type { RunRecord } from '../runs/run-record.js';
import { Superseded } from '../runs/entry-log.js';
import { carryOut } from './carry-out.js';
import { Course } from './course.js';
import { Recording } from './recording.js';
import type { Services } from './services.js';
import type { DueEntry, Next } from './wire.js';
import { LiveWorld } from './worlds/live-world.js';
import { RehearsedWorld } from './worlds/rehearsed-world.js';
import type { World } from './worlds/world.js';

const KEEP_MS = 60_000;
const MAX_KEPT = 1_000;

interface Attempt {
  due: DueEntry;
  signal: AbortSignal;
  /** Nothing can have been stored for the run yet. */
  isFirst: boolean;
  /** Another worker may have made this very entry already. */
  isRepeat: boolean;
}

/** The runs that this worker has followed lately, each halted before its next entry. Losing one loses nothing. */
export class Courses {
  private readonly halted = new LRUCache<string, Course>({ max: MAX_KEPT, ttl: KEEP_MS, ttlAutopurge: true });

  constructor(private readonly services: Services) {}

  /** The run as it was last read, if its next entry only reads and so need not ask how the run stands. */
  runAboutToRead(workflow: string, due: DueEntry): RunRecord | undefined {
    const course = this.halted.peek(workflow);
    return course?.waitsFor === 'read' && course.journal.size === due.done ? course.run : undefined;
  }

  /** `workflow` names the one execution that drives the run. */
  async advanceRun(workflow: string, run: RunRecord, attempt: Attempt): Promise<Next> {
    const course = await this.courseOf(workflow, run, attempt);
    try {
      const next = await course.advance(attempt.due, attempt.signal);
      if (course.waitsFor) this.halted.set(workflow, course);
      return next;
    } catch (error) {
      if (error instanceof Superseded) return this.advanceRun(workflow, run, { ...attempt, isFirst: false });
      // What led up to the fault helps to understand it.
      await course.journal.save().catch(() => undefined);
      throw error;
    }
  }

  private async courseOf(workflow: string, run: RunRecord, { due, isFirst, isRepeat }: Attempt): Promise<Course> {
    const known = this.halted.get(workflow);
    // An attempt that overlaps with this one makes its own.
    this.halted.delete(workflow);
    if (known) known.run = run;
    if (known?.journal.size === due.done && !isRepeat) return known;

    const course = known?.journal.isSaved ? known : new Course(this.services, run, await this.worldOf(run), carryOut);
    if (known || !isFirst) await course.journal.catchUp();
    return course;
  }

  private async worldOf(run: RunRecord): Promise<World> {
    const recording = await Recording.of(this.services, run);
    return run.rehearsal ? new RehearsedWorld(run, recording) : new LiveWorld(recording);
  }
}
