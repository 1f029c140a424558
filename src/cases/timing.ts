export const SWEEP_BATCH = 50;
/** How long a sweep leaves what is due to its timer. */
export const OVERDUE_MS = 10_000;
const PAUSE_MS = { least: 1_000, most: 60_000 };

/** When to look again at what has stood since then. What a person sets going is looked at anyway. */
export function laterBy(since: Date): Date {
  const pause = Math.min(Math.max((Date.now() - since.getTime()) / 4, PAUSE_MS.least), PAUSE_MS.most);
  return new Date(Date.now() + pause);
}
