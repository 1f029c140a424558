import type { SortingTask } from '../reading/index.js';
import { LIVE, NEWEST_FIRST, type RunCollection, type RunRecord } from './run-record.js';

/** Those of the mail before it in its thread, newest first. */
export function earlierRuns(runs: RunCollection, run: RunRecord): Promise<RunRecord[]> {
  const before = { thread: run.thread, kind: 'mail' as const, order: { $lt: run.original?.order ?? run.order } };
  return runs.find({ ...before, ...LIVE }, { sort: NEWEST_FIRST, limit: 50 }).toArray();
}

export function howItWent(earlier: RunRecord[]): SortingTask['earlier'] {
  if (earlier.length === 0) return undefined;
  return {
    purpose: earlier.find(({ purpose }) => purpose)?.purpose,
    wroteRecords: earlier.some(({ wrote, undone }) => wrote.length > 0 && !undone),
  };
}
