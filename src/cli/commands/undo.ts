import type { Command } from 'commander';
import type { Recall } from '../../hindsight/reports.js';
import type { Run, UndoReport } from '../../runs/run-schema.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { runPath } from '../follow-run.js';
import { oneLine, print, printJson, startProgress } from '../output.js';

const UNDO_WAIT_SECONDS = 240;

const DONE = {
  delete: 'deleted',
  revert: 'reverted',
  leave: 'left alone',
  withdraw: 'withdrawn',
  again: 'handled again',
};
const PREVIEWED: typeof DONE = {
  delete: 'would delete',
  revert: 'would revert',
  leave: 'would leave',
  withdraw: 'would withdraw',
  again: 'would be handled again',
};

export function register(program: Command): void {
  clientCommand(program, 'undo <run>').description('revert what a run wrote, and withdraw its drafts').action(undo);
  clientCommand(program, 'recall <path>')
    .argument('<version>', 'the bad version of that rule', positiveInteger)
    .description('undo all runs that followed one version of a rule')
    .option('--confirm', 'do it; without this, only a preview is shown')
    .option('--handle-again', "handle their mail again under today's rules")
    .action(recall);
}

async function undo(id: string, options: ClientOptions): Promise<void> {
  const client = await connectClient(options);
  const run = await client.json<Run>('POST', `${runPath(id)}/undo`, { query: { wait: UNDO_WAIT_SECONDS } });
  if (options.json) printJson(run);
  else if (run.undone) print([`Run ${id} is undone.`, ...linesOf(run.undone, DONE)].join('\n'));
  else print(`The undo has not finished yet. \`meshflow undo ${id}\` waits for it again.`);
  if (!run.undone) process.exitCode = 1;
}

async function recall(
  path: string,
  version: number,
  options: ClientOptions & { confirm?: boolean; handleAgain?: boolean },
): Promise<void> {
  const { confirm, handleAgain } = options;
  const client = await connectClient(options);
  const progress = startProgress();
  let report = await client.json<Recall>('POST', '/api/recalls', { json: { path, version, confirm, handleAgain } });
  while (report.status === 'running') {
    progress.show(`Undone ${report.runs.length} of ${report.planned}`);
    report = await client.json<Recall>('GET', `/api/recalls/${report.id}`, { query: { wait: 2 } });
  }
  progress.clear();
  if (report.status === 'failed') process.exitCode = 1;
  if (options.json) return printJson(report);
  const words = report.status === 'preview' ? PREVIEWED : DONE;
  for (const run of report.runs) {
    print(
      [
        `${oneLine(run.title)} (run ${run.runId})`,
        ...linesOf(run, words),
        ...(run.handledAgain ? [`  ${words.again}`] : []),
      ].join('\n'),
    );
  }
  print(
    report.status === 'preview'
      ? `A preview of ${report.planned} run(s): nothing has changed. Add --confirm to recall them.`
      : `${report.runs.length} of ${report.planned} run(s) undone.`,
  );
  if (report.status === 'failed') print("The recall broke off; the worker's log says why. Recall again for the rest.");
  if (report.truncated) print('More runs remain. Recall again afterwards.');
}

function linesOf({ reverted, deleted, leftAlone, withdrawn, sent }: UndoReport, words: typeof DONE): string[] {
  const line = (label: string, text: string): string => `  ${label.padEnd(16)}${text}`;
  return [
    ...reverted.map((path) => line(deleted.includes(path) ? words.delete : words.revert, path)),
    ...leftAlone.map(({ path, reason }) => line(words.leave, `${path}: ${reason}`)),
    ...withdrawn.map((path) => line(words.withdraw, path)),
    ...sent.map((path) => line('already sent', path)),
  ];
}
