import { readFile, stat } from 'node:fs/promises';
import { InvalidArgumentError, type Command } from 'commander';
import { MeshflowError, messageOf } from '../../common/errors.js';
import type { DraftEdit } from '../../mesh/mesh.js';
import type { MeshNode } from '../../mesh/node.js';
import { joinPath } from '../../mesh/paths.js';
import { isSameState } from '../../rehearsal/fields.js';
import type { Rehearsal } from '../../rehearsal/reports.js';
import { isRule } from '../../rehearsal/rules.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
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
  const edits = (await stat(source)).isDirectory()
    ? await editsInFolder(client, source, options)
    : await editsInFile(source);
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

async function editsInFile(file: string): Promise<DraftEdit[]> {
  const text = await readFile(file).then((bytes) => new TextDecoder().decode(bytes));
  try {
    const given = JSON.parse(text) as DraftEdit[] | { edits: DraftEdit[] };
    return Array.isArray(given) ? given : [...given.edits];
  } catch (error) {
    throw new MeshflowError(
      'invalid_input',
      `${file} is not a JSON list of edits (${messageOf(error)}). For edited rule files, name their folder.`,
    );
  }
}

/** The rules of the folder that differ from the mesh. A record that differs has most likely moved on since its export. */
async function editsInFolder(client: Client, dir: string, { failOnChange }: Options): Promise<DraftEdit[]> {
  const { readFolder } = await import('../../mesh/folder/index.js');
  const edits: DraftEdit[] = [];
  for await (const item of readFolder(dir)) {
    if (item.kind === 'skipped') {
      note(`Skipped ${item.source}: ${item.reason}`);
      // It may be a rule that an edit has broken, which a check must not pass.
      if (failOnChange) process.exitCode = 1;
    }
    if (item.kind !== 'node' || !isRule({ nodeType: item.node.nodeType ?? 'Markdown' })) continue;
    for (const warning of item.warnings) note(`${item.source}: ${warning}`);
    const path = joinPath(item.node.namespace, item.node.id);
    const stored = await client.node(path);
    if (!stored || !isSameState(stored, { ...item.node, path } as MeshNode))
      edits.push({ path, fields: { ...item.node } });
  }
  return edits;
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
