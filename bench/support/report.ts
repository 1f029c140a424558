export const count = (value: number) => value.toLocaleString('en');

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
}

export function section(title: string): void {
  console.log(`\n${title}`);
}

/** A figure with no target. */
export function note(label: string, figure: string): void {
  console.log(`       ${label.padEnd(44)} ${figure}`);
}

/** A figure with a target. A miss makes the benchmark exit with 1. */
export function check(label: string, figure: string, met: boolean): void {
  console.log(`  ${met ? 'ok  ' : 'MISS'} ${label.padEnd(44)} ${figure}`);
  if (!met) process.exitCode = 1;
}

export function checkRatio(label: string, ms: number, baselineMs: number, atMost: number): void {
  const ratio = ms / baselineMs;
  check(
    label,
    `${duration(ms)} / ${duration(baselineMs)} = ${ratio.toFixed(2)}x (at most ${atMost}x)`,
    ratio <= atMost,
  );
}

export const perSecond = (rate: number) => `${rate.toFixed(2)}/s`;

export function size(bytes: number): string {
  return bytes >= 2 ** 20 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${(bytes / 2 ** 10).toFixed(1)} KB`;
}

/** Sets one figure against another. `show` writes each with its unit. */
export function compare(
  label: string,
  [figure, baseline]: [number, number],
  show: (value: number) => string,
  { atLeast, atMost }: { atLeast?: number; atMost?: number } = {},
): void {
  const ratio = figure / baseline;
  const text = `${show(figure)} / ${show(baseline)} = ${ratio.toPrecision(3)}x`;
  const targets = [atLeast && `at least ${atLeast}x`, atMost && `at most ${atMost}x`].filter(Boolean);
  if (targets.length === 0) note(label, text);
  else check(label, `${text} (${targets.join(', ')})`, ratio >= (atLeast ?? 0) && ratio <= (atMost ?? Infinity));
}
