export async function timed<Result>(work: () => Promise<Result>): Promise<{ ms: number; result: Result }> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

export function percentile(values: number[], share: number): number {
  const sorted = values.toSorted((one, other) => one - other);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? NaN;
}

export const median = (values: number[]) => percentile(values, 0.5);

/**
 * The median milliseconds of each piece of work. They take turns, so that a noisy machine slows them alike, and the
 * first tenth of the rounds is a warm-up.
 */
export async function race<Name extends string>(
  rounds: number,
  works: Record<Name, (round: number) => Promise<unknown>>,
): Promise<Record<Name, number>> {
  const entrants = (Object.keys(works) as Name[]).map((name) => ({ name, times: [] as number[] }));
  for (let round = 0; round < rounds; round += 1) {
    for (const { name, times } of round % 2 ? entrants.toReversed() : entrants) {
      times.push((await timed(() => works[name](round))).ms);
    }
  }
  const medians = entrants.map(({ name, times }) => [name, median(times.slice(Math.floor(rounds / 10)))]);
  return Object.fromEntries(medians) as Record<Name, number>;
}

/** Does a piece of work `total` times, some at once, and gives how many it did a second. */
export async function rateOf(
  total: number,
  atOnce: number,
  work: (index: number) => Promise<unknown>,
): Promise<number> {
  let next = 0;
  const takeTurns = async () => {
    while (next < total) await work(next++);
  };
  const { ms } = await timed(() => Promise.all(Array.from({ length: atOnce }, takeTurns)));
  return total / (ms / 1000);
}
