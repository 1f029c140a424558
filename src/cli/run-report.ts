import type { Run } from '../runs/run.js';
import { oneLine } from './output.js';

const LISTED = 10;
const PAST = { create: 'created', update: 'updated', delete: 'deleted' };

/** What a run read and did, for a person. */
export function describeRun(run: Run): string {
  const rows: [string, (string | undefined)[]][] = [
    ['From', [run.sender]],
    ['Purpose', [run.purpose]],
    ['Read', run.read.map(({ path, version }) => `${path} (v${version})`)],
    ['Wrote', run.wrote.map(({ path, version, operation }) => `${PAST[operation]} ${path} (v${version})`)],
    ['Replied', run.replies],
    ['Waits for', [run.pending && `approval of ${run.pending.tool}: ${run.pending.reason}`]],
    ['Cost', [run.usage.costUsd > 0 ? `$${run.usage.costUsd.toFixed(4)} (${run.engine})` : undefined]],
    ['Run', [run.id]],
  ];
  const lines = rows.flatMap(([label, values]) =>
    labelled(label, shortened(values.filter((value) => value !== undefined))),
  );
  const summary = labelled('Outcome', run.summary?.trim().split('\n') ?? []);
  return [`${oneLine(run.title)} [${run.status}]`, ...lines, ...summary].join('\n');
}

function shortened(values: string[]): string[] {
  const shown = values.slice(0, LISTED).map(oneLine);
  return values.length > LISTED ? [...shown, `and ${values.length - LISTED} more`] : shown;
}

function labelled(label: string, values: string[]): string[] {
  return values.map((value, index) => `  ${(index === 0 ? label : '').padEnd(10)}${value}`);
}
