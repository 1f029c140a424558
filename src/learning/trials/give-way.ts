// Temporal's priorities order its queues, and leave the processor to whoever runs. So a trial also rests.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { LIVE, NEWEST_FIRST, type RunCollection } from '../../runs/run-record.js';

/** The rest, as a multiple of the work before it. It has an end, so that a busy mailbox cannot starve a trial. */
const REST = { whileAtWork: 15, whileAbout: 6 };
/** Mail comes in bursts, and the gap between two runs is no lull. */
const LULL_MS = 500;
/** For so long after a live run, the next should not find the machine in full swing. */
const ABOUT_MS = 10 * 60_000;
const POLL_MS = 250;
const SLICE_MS = 50;
const MAX_WORK_MS = 500;

export class GiveWay {
  /** All the trials of a process share one allowance. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly runs: RunCollection) {}

  /** It ends early once `isWanted` says no. */
  rest(workMs: number, signal?: AbortSignal, isWanted?: () => Promise<unknown>): Promise<void> {
    return this.inTurn(async () => {
      const start = performance.now();
      while (!signal?.aborted) {
        const left = start + workMs * (await this.factor()) - performance.now();
        if (left <= 0 || (isWanted && !(await isWanted()))) return;
        await sleep(Math.min(left, POLL_MS));
      }
    });
  }

  /** For a loop of small steps: call what it gives after each. */
  pacer(signal?: AbortSignal): () => Promise<void> {
    let since = performance.now();
    return async () => {
      signal?.throwIfAborted();
      const workMs = performance.now() - since;
      if (workMs < SLICE_MS) return;
      await this.rest(Math.min(workMs, MAX_WORK_MS), signal);
      since = performance.now();
    };
  }

  private async factor(): Promise<number> {
    const projection = { createdAt: 1, finishedAt: 1 };
    const [atWork, last] = await Promise.all([
      // A run that stands still, or is in line behind one that waits for a person, needs no processor.
      this.runs.findOne({ status: 'running', launched: true, heldUp: { $exists: false }, ...LIVE }, { projection }),
      this.runs.findOne(LIVE, { sort: NEWEST_FIRST, projection }),
    ]);
    const quietMs = Date.now() - ((last?.finishedAt ?? last?.createdAt)?.getTime() ?? 0);
    if (atWork || quietMs < LULL_MS) return REST.whileAtWork;
    return quietMs < ABOUT_MS ? REST.whileAbout : 0;
  }
}
