import type { RunCollection, RunRecord } from '../runs/run-record.js';

export type Family = [RunRecord, ...RunRecord[]];

/** A run and all that its present pass delegated or started, oldest first. */
export async function familyOf(runs: RunCollection, run: RunRecord): Promise<Family> {
  const since = run.beganAt ?? 0;
  return [run, ...(await runs.find({ ancestors: run._id, order: { $gte: since } }, { sort: { order: 1 } }).toArray())];
}

/**
 * The runs that can be repeated or undone on their own to cover those found, newest first. A delegate stands for the
 * run that delegated, and a run is left out if one that started it is in.
 */
export async function wholeRuns(
  runs: RunCollection,
  found: AsyncIterable<RunRecord>,
  { limit, accepts }: { limit: number; accepts: (run: RunRecord) => Promise<boolean> },
): Promise<{ runs: RunRecord[]; truncated: boolean }> {
  const chosen = new Map<string, RunRecord>();
  let truncated = false;
  for await (const run of found) {
    const whole = run.delegationDepth > 0 ? await runs.findOne({ _id: run.ancestors.at(-run.delegationDepth) }) : run;
    if (!whole || chosen.has(whole._id) || !(await accepts(whole))) continue;
    truncated = chosen.size === limit;
    if (truncated) break;
    chosen.set(whole._id, whole);
  }
  const outermost = [...chosen.values()].filter(({ ancestors }) => !ancestors.some((id) => chosen.has(id)));
  return { runs: outermost.sort((one, other) => other.order - one.order), truncated };
}
