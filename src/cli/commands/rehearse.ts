import type { Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { readEdits } from '../edits.js';
import { note, print, printJson } from '../output.js';
import { describeEstimate, describeRehearsal } from '../rehearsal-report.js';
import { dollars, estimateRehearsal, runRehearsal } from '../rehearsing.js';

interface Options extends ClientOptions {
  model?: string;
  limit?: number;
  budget?: number;
  estimate?: boolean;
  failOnChange?: boolean;
}

const NOTHING = {
  ...{ status: 'done', planned: 0, rehearsed: 0, changed: [], notComparable: [], fixes: 0, breaks: 0 },
  examples: { tried: 0, right: 0, rightToday: 0, fixed: [], broken: [], wrong: [] },
};

export function register(program: Command): void {
  clientCommand(program, 'rehearse [edits]')
    .summary('run past mail under edited rules or on another model')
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
    return options.json ? printJson(NOTHING) : print(`No rule or file in ${source} differs from the mesh.`);
  }
  const json = { edits, model, limit, budgetUsd };
  const estimate = await estimateRehearsal(client, json);
  note(describeEstimate(estimate, edits.length));
  if (options.estimate) return options.json ? printJson(estimate) : undefined;

  const report = await runRehearsal(client, json);
  if (options.json) printJson(report);
  else print(describeRehearsal(report));
  const isUnsafe = report.changed.length > 0 || report.notComparable.length > 0;
  if (report.status === 'failed' || (options.failOnChange && isUnsafe)) process.exitCode = 1;
}
