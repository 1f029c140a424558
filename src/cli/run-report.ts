import { idOf, parentOf } from '../mesh/paths.js';
import type { Run } from '../runs/run-schema.js';
import { oneLine } from './output.js';

const LISTED = 10;
const PAST = { create: 'created', update: 'updated', delete: 'deleted' };

/** What a run read and did, for a person. */
export function describeRun(run: Run): string {
  const rows: [string, (string | undefined)[]][] = [
    ['From', [run.sender]],
    ['Thread', [run.relatedThread]],
    ['Purpose', [purposesOf(run)]],
    ['Read', bySiblings(run.read)],
    ['Wrote', run.wrote.map(({ path, version, operation }) => `${PAST[operation]} ${path} (v${version})`)],
    ['Replied', run.replies],
    ['Waits for', [run.pending && `approval of ${run.pending.tool}: ${run.pending.reason}`]],
    ['Call', [run.pending?.input === undefined || run.review ? undefined : JSON.stringify(run.pending.input)]],
    ['Decide', [decisionOf(run)]],
    ['Review', [reviewOf(run)]],
    [
      'Cost',
      [
        run.models || run.usage.costUsd > 0
          ? `$${run.usage.costUsd.toFixed(4)} (${run.models?.join(', ') ?? run.engine})`
          : undefined,
      ],
    ],
    ['Run', [run.id]],
  ];
  const lines = rows.flatMap(([label, values]) =>
    labelled(label, shortened(values.filter((value) => value !== undefined))),
  );
  const summary = labelled('Outcome', run.summary?.trim().split('\n') ?? []);
  return [`${oneLine(run.title)} [${statusOf(run)}]`, ...lines, ...summary].join('\n');
}

export const purposesOf = ({ purpose, purposes }: Run): string | undefined => purposes?.join(', ') || purpose;

export const startOf = ({ createdAt }: Run): string => createdAt.slice(0, 16).replace('T', ' ');

function decisionOf({ id, pending, waitingDelegate, review }: Run): string | undefined {
  if (waitingDelegate) return `meshflow runs show ${waitingDelegate}`;
  return pending?.mayApprove && !review ? `meshflow runs approve ${id}, or meshflow runs reject ${id}` : undefined;
}

function reviewOf({ id, review, reviewed }: Run): string | undefined {
  if (review === 'open') return `open: meshflow review ${id}`;
  return review && reviewed ? `${review} by ${reviewed.by}${reviewed.note ? `: ${reviewed.note}` : ''}` : review;
}

/** With what a person has done about the run since it ended. */
export function statusOf({ status, undone, handled, setAside, needsPerson, urgent, waitingDelegate }: Run): string {
  if (waitingDelegate) return 'waiting';
  if (setAside) return 'set aside';
  if (urgent && needsPerson) return `${status}, urgent`;
  if (status === 'running' && needsPerson) return 'running, held up';
  if (status === 'done' && needsPerson && !undone) return 'done, needs a person';
  if (undone) return `${status}, undone by ${undone.by}`;
  return handled ? `${status}, handled by ${handled.by}` : status;
}

/** A line for each folder, on which only the first node has its whole path. */
function bySiblings(read: Run['read']): string[] {
  const lines = new Map<string, string[]>();
  for (const { path, version } of read) {
    const line = lines.get(parentOf(path)) ?? [];
    lines.set(parentOf(path), [...line, `${line.length > 0 ? idOf(path) : path} (v${version})`]);
  }
  return [...lines.values()].map((line) => shortened(line).join(', '));
}

function shortened(values: string[]): string[] {
  const shown = values.slice(0, LISTED).map(oneLine);
  return values.length > LISTED ? [...shown, `and ${values.length - LISTED} more`] : shown;
}

function labelled(label: string, values: string[]): string[] {
  return values.map((value, index) => `  ${(index === 0 ? label : '').padEnd(10)}${value}`);
}
