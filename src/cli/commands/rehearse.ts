import { InvalidArgumentError, type Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { Rehearsal } from '../../hindsight/reports.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { readEdits } from '../edits.js';
import { note, print, printJson, startProgress } from '../output.js';
import { describeEstimate, describeRehearsal } from '../rehearsal-report.js';

interface Options extends ClientOptions {
  model?: string;
  limit?: number;
  budget?: number;
  estimate?: boolean;
  failOnChange?: boolean;
}

export function register(program: Command): void {
  clientCommand(program, 'rehearse [edits]')
    .summary('run past mail again under edited rules or on another model')
    .description(
      'Runs past mail again under edited rules or on another model, and reports what would differ. Nothing is saved.\n' +
        '[edits] is a folder as for `import`, changed files included, or a JSON file with [{"path": …, "fields": {…}}].',
    )
    .option('--model <name>', 'a model to try, as provider/model, or builtin for none')
    .option('--limit <n>', 'the most runs to rehearse, newest first (default: 200)', positiveInteger)
    .option('--budget <usd>', 'the most it may cost', dollars)
    .option('--estimate', 'only count the runs and state the likely cost')
    .option('--fail-on-change', 'exit with 1 if a run would differ or cannot be compared, or a file cannot be read')
    .action(rehearse);
}

export function dollars(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be an amount above 0, such as 2.50.');
  return Number(text);
}

async function rehearse(source: string | undefined, options: Options): Promise<void> {
  const { model, limit, budget: budgetUsd } = options;
  if (!source && !model)
    throw new MeshflowError('invalid_input', 'Say what to rehearse: a folder or file of edits, or --model NAME.');
  const client = await connectClient(options);
  const noteDoubt = (doubt: string): void => {
    note(doubt);
    if (options.failOnChange) process.exitCode = 1;
  };
  const edits = source ? await readEdits(client, source, noteDoubt) : [];
  if (edits.length === 0 && !model) {
    const nothing = { status: 'done', planned: 0, rehearsed: 0, changed: [], notComparable: [] };
    return options.json ? printJson(nothing) : print(`No rule or file in ${source} differs from the mesh.`);
  }
  const json = { edits, model, limit, budgetUsd };
  const estimate = await client.json<Rehearsal>('POST', '/api/rehearsals', { json: { ...json, estimateOnly: true } });
  note(describeEstimate(estimate, edits.length));
  if (options.estimate) return options.json ? printJson(estimate) : undefined;

  const report = await follow(client, await client.json<Rehearsal>('POST', '/api/rehearsals', { json }));
  if (options.json) printJson(report);
  else print(describeRehearsal(report));
  const isUnsafe = report.changed.length > 0 || report.notComparable.length > 0;
  if (report.status === 'failed' || (options.failOnChange && isUnsafe)) process.exitCode = 1;
}

async function follow(client: Client, started: Rehearsal): Promise<Rehearsal> {
  const progress = startProgress();
  let report = started;
  while (report.status === 'running') {
    progress.show(`Rehearsed ${report.rehearsed} of ${report.planned}`);
    report = await client.json<Rehearsal>('GET', `/api/rehearsals/${report.id}`, { query: { wait: 2 } });
  }
  progress.clear();
  return report;
}
