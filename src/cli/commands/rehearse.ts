import { InvalidArgumentError, type Command } from 'commander';
import type { Rehearsal } from '../../hindsight/reports.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { readEdits } from '../edits.js';
import { note, oneLine, print, printJson, startProgress } from '../output.js';

interface Options extends ClientOptions {
  limit?: number;
  budget?: number;
  estimate?: boolean;
  failOnChange?: boolean;
}

export function register(program: Command): void {
  clientCommand(program, 'rehearse <edits>')
    .summary('run past mail again under edited rules, without saving them')
    .description(
      'Runs past mail again under edited rules and reports what would differ. Nothing is saved.\n' +
        '<edits> is a folder as for `import`, or a JSON file with [{"path": …, "fields": {…}}].',
    )
    .option('--limit <n>', 'the most runs to rehearse, newest first (default: 200)', positiveInteger)
    .option('--budget <usd>', 'the most it may cost', dollars)
    .option('--estimate', 'only count the runs and state the likely cost')
    .option('--fail-on-change', 'exit with 1 if a run would differ or cannot be compared, or a file cannot be read')
    .action(rehearse);
}

function dollars(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be an amount above 0, such as 2.50.');
  return Number(text);
}

async function rehearse(source: string, options: Options): Promise<void> {
  const client = await connectClient(options);
  const edits = await readEdits(client, source, (doubt) => {
    note(doubt);
    if (options.failOnChange) process.exitCode = 1;
  });
  if (edits.length === 0) {
    const nothing = { status: 'done', planned: 0, rehearsed: 0, changed: [], notComparable: [] };
    return options.json ? printJson(nothing) : print(`No rule in ${source} differs from the mesh.`);
  }
  const json = { edits, limit: options.limit, budgetUsd: options.budget };
  const estimate = await client.json<Rehearsal>('POST', '/api/rehearsals', { json: { ...json, estimateOnly: true } });
  note(
    `${edits.length} edit(s) could affect ${estimate.planned} past run(s). Likely cost: at most $${estimate.estimatedCostUsd.toFixed(2)}.`,
  );
  if (options.estimate) return options.json ? printJson(estimate) : undefined;

  const report = await follow(client, await client.json<Rehearsal>('POST', '/api/rehearsals', { json }));
  if (options.json) printJson(report);
  else print(describe(report));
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

function describe({ status, rehearsed, changed, notComparable, truncated, costUsd, note: method }: Rehearsal): string {
  const shown = (value: unknown): string => (value === null ? '(none)' : oneLine(JSON.stringify(value)));
  return [
    ...changed.flatMap(({ runId, title, differences }) => [
      `${oneLine(title)} (run ${runId})`,
      ...differences.map(
        ({ path, field, before, after }) => `  ${path}  ${field}: ${shown(before)} -> ${shown(after)}`,
      ),
    ]),
    ...notComparable.map(
      ({ runId, title, reason }) => `${oneLine(title)} (run ${runId}) cannot be compared: ${oneLine(reason)}`,
    ),
    `${changed.length} of ${rehearsed} run(s) would have come out differently. It cost $${costUsd.toFixed(2)}.`,
    ...(status === 'failed' ? ["The rehearsal broke off. The worker's log says why."] : []),
    ...(truncated ? ['Older runs could be affected too. Raise --limit to include them.'] : []),
    method,
  ].join('\n');
}
