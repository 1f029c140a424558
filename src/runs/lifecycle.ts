import type { NodeRef } from '../mesh/node.js';
import { pathKey } from '../mesh/paths.js';
import type { Dispatcher } from './dispatcher.js';
import { isOpen, type Ending, type Pending, type RunCollection, type RunRecord, type Tally } from './run-record.js';
import type { EntryLog } from './entry-log.js';
import type { Threads } from './threads.js';
import * as to from './transitions.js';
import { apply, type Transition } from './transitions.js';
import type { Waiters } from './waiters.js';

/** The changes of status that a run makes itself, with all that follows from them. Each is safe to repeat. */
export class Lifecycle {
  constructor(
    private readonly runs: RunCollection,
    private readonly entries: EntryLog,
    private readonly threads: Threads,
    private readonly dispatcher: Dispatcher,
    private readonly waiters: Waiters,
  ) {}

  /** The first ending stands. `isConcluded` says that nothing is left but what a confirmation releases. */
  async finish(run: RunRecord, ending: Ending, known?: { tally: Tally; isConcluded?: boolean }): Promise<void> {
    if (!isOpen(run)) return this.recount(run);
    const tally = known?.tally ?? (await this.entries.tally(run));
    // The thread comes first, so that whoever sees the run ended finds its answer there.
    if (run.kind === 'task')
      await this.threads.addAnswer({ ...run, ...tally }, ending, await this.entries.all(run._id));
    await this.leave(run, to.finish(run, ending, tally, known?.isConcluded));
  }

  /** Makes a run whose work is done wait for the verdict on it. */
  awaitReview(run: RunRecord, pending: Pending, tally: Tally, ending: Ending): Promise<void> {
    return this.leave(run, to.awaitReview(pending, tally, ending));
  }

  /** For a run that has ended, since a call that was under way at its cancellation may have finished. */
  async recount(run: RunRecord): Promise<void> {
    if (!run.undone) await apply(this.runs, run, to.recount(run, await this.entries.tally(run)));
  }

  /**
   * Makes the run wait for a person, and lets the mail of other threads pass it meanwhile. The nodes that the reason
   * quotes count as read, so that it is shown only to those who may read them.
   */
  async pause(run: RunRecord, pending: Pending, tally: Tally, quoted: NodeRef[] = []): Promise<void> {
    const unread = quoted.filter(({ path }) => !tally.read.some(({ key }) => key === pathKey(path)));
    const read = [...tally.read, ...unread.map((node) => ({ ...node, key: pathKey(node.path) }))];
    await apply(this.runs, run, to.pause(pending, { ...tally, read }));
    this.waiters.announce(run._id);
    await this.dispatcher.letPass([run._id, ...run.ancestors.slice(run.ancestors.length - run.delegationDepth)]);
  }

  private async leave(run: RunRecord, transition: Transition): Promise<void> {
    const { lane } = run;
    await apply(this.runs, run, transition);
    this.waiters.announce(run._id);
    if (lane) await this.dispatcher.advance(lane);
  }
}
