import type { Command } from 'commander';
import type { Run } from '../../runs/run-schema.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { readEdits } from '../edits.js';
import { describeTest, testResultOf } from '../examples-report.js';
import { runPath } from '../follow-run.js';
import { note, print, printJson } from '../output.js';
import { dollars, estimateRehearsal, runRehearsal } from '../rehearsing.js';

const DEFAULT_LIMIT = 2_000;

interface TestOptions extends ClientOptions {
  limit: number;
  budget?: number;
}

export function register(program: Command): void {
  clientCommand(program, 'test [folder]')
    .summary('run all reviewed mail under the rules in a folder')
    .description(
      "Runs all reviewed mail under the rules in [folder], or under the mesh's own. Nothing is saved or sent.\n" +
        'It exits with 1 if a mail that must hold is wrong or cannot be compared, or if a file cannot be read.',
    )
    .option('--limit <n>', 'the most mails to run, the pinned and the newest first', positiveInteger, DEFAULT_LIMIT)
    .option('--budget <usd>', 'the most it may cost', dollars)
    .action(test);
  clientCommand(program, 'pin <run>')
    .description("keep a reviewed mail as an example beyond its mailbox's keepDays")
    .option('--remove', 'take the pin away')
    .action(pin);
}

async function test(source: string | undefined, options: TestOptions): Promise<void> {
  const client = await connectClient(options);
  const unread: string[] = [];
  const noteDoubt = (doubt: string): void => {
    note(doubt);
    unread.push(doubt);
  };
  const edits = source ? await readEdits(client, source, noteDoubt) : [];
  if (source && edits.length === 0) note(`No rule or file in ${source} differs from the mesh.`);
  const request = { edits, examples: 'all' as const, limit: options.limit, budgetUsd: options.budget };
  const estimate = await estimateRehearsal(client, request);
  if (estimate.estimatedCostUsd > 0) note(`Likely cost: at most $${estimate.estimatedCostUsd.toFixed(2)}.`);

  const result = testResultOf(estimate.planned > 0 ? await runRehearsal(client, request) : estimate, unread);
  if (options.json) printJson(result);
  else print(describeTest(result, edits.length));
  if (!result.ok) process.exitCode = 1;
}

async function pin(id: string, options: ClientOptions & { remove?: boolean }): Promise<void> {
  const client = await connectClient(options);
  const run = await client.json<Run>('POST', `${runPath(id)}/pin`, { json: { pinned: !options.remove } });
  if (options.json) printJson(run);
  else if (run.pinned)
    print(`Run ${run.id} is pinned: it outlives keepDays, and \`meshflow test\` fails if it is wrong.`);
  else print(`Run ${run.id} is not pinned, so it goes when its mailbox's keepDays are over.`);
}
