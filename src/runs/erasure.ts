import type { Filter } from 'mongodb';
import type { Jobs } from './jobs.js';
import {
  hadPerson,
  hasMandate,
  isOpen,
  isUnderReview,
  newRecord,
  type RunCollection,
  type RunRecord,
} from './run-record.js';
import type { Steering } from './steering.js';
import type { EntryLog } from './entry-log.js';
import type { Threads } from './threads.js';

const ERASED = 'Erased.';
const ERASED_UNCHECKED = 'Its mail was erased before anybody had checked its records.';

interface ErasureParts {
  runs: RunCollection;
  entries: EntryLog;
  steering: Steering;
  jobs: Jobs;
  threads: Threads;
}

export async function eraseSender(parts: ErasureParts, sender: string): Promise<void> {
  await parts.jobs.eraseSender(sender);
  await emptyRuns(parts, { sender: { $eq: sender } });
}

/** Each run keeps its id, which is a hash, and its cost. The run itself goes last, so a second call finishes a broken one. */
export async function emptyRuns(
  { runs, entries, steering, jobs, threads }: ErasureParts,
  filter: Filter<RunRecord>,
  summary = ERASED,
): Promise<void> {
  for await (const run of runs.find(filter, { sort: { order: -1 } })) {
    if (isOpen(run)) await steering.stop(run, ERASED);
    const { wrote } = await entries.tally(run);
    await entries.remove([run._id]);
    await jobs.eraseRun(run);
    if (run.kind === 'task') await threads.erase(run);
    const { _id, kind, engine, order, usage, createdAt, rehearsal } = run;
    await runs.replaceOne(
      { _id },
      newRecord({
        home: run.space,
        ...{ _id, kind, engine, order, usage, createdAt, rehearsal },
        caller: { userId: run.caller.userId },
        status: isOpen(run) ? 'cancelled' : run.status,
        execution: run.execution + 1,
        // Its records are still unchecked, and somebody must be able to settle that.
        ...(hasMandate(run) &&
          isUnderReview(run) &&
          !run.undone &&
          wrote.length > 0 && { review: 'open', toReview: [ERASED_UNCHECKED] }),
        title: ERASED,
        summary,
        hadPerson: hadPerson(run),
        // They hold nothing of the sender's, and an erasure must not improve a purpose's figures.
        verdicts: run.verdicts,
        finishedAt: run.finishedAt ?? new Date(),
      }),
    );
  }
}
