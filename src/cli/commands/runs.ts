import type { Command } from 'commander';
import type { Run, Step } from '../../runs/run-schema.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { followRun, runPath } from '../follow-run.js';
import { noteIfMore, print, printJson, printTable, startProgress } from '../output.js';
import { describeRun, purposesOf, startOf, statusOf } from '../run-report.js';

interface WaitOptions extends ClientOptions {
  wait: boolean;
}

interface RunOptions extends WaitOptions {
  agent?: string;
  context?: string;
  thread?: string;
  model?: string;
}

interface ListOptions extends ClientOptions {
  limit: number;
  status?: string;
  review?: string;
  read?: string;
  wrote?: string;
  needsPerson?: boolean;
  setAside?: boolean;
  pinned?: boolean;
}

const ACTIONS = {
  approve: 'let the waiting call go ahead',
  reject: 'refuse the waiting call',
  cancel: 'stop a run',
  retry: 'take a failed run up again, or handle set-aside mail anyway',
  handled: 'record that a person has dealt with a run',
};
const KEEP_A_NOTE = ['approve', 'reject', 'handled'];

export function register(program: Command): void {
  clientCommand(program, 'run')
    .description('give an agent a task, and wait for the answer')
    .argument('<task...>', 'what to do; it may begin with /skill')
    .option('--agent <name>', "an agent's id or path")
    .option('--context <path>', 'the node that the task is about')
    .option('--thread <path>', 'continue this thread')
    .option('--model <id>', "a model in place of the agent's own")
    .option('--no-wait', 'return once the run has started')
    .action(start);

  const runs = program.command('runs').description('list, inspect and steer runs');
  clientCommand(runs, 'list', { isDefault: true })
    .description('list runs, newest first (the default)')
    .option('--status <status>', 'running, waiting, done, escalated, failed or cancelled')
    .option('--review <state>', 'open, confirmed, corrected or refused')
    .option('--needs-person', 'waiting, held up, or escalated or failed and not yet handled')
    .option('--set-aside', "machines' answers, and bulk mail with no purpose")
    .option('--pinned', 'the examples that outlive keepDays')
    .option('--read <path>', 'runs that read this node')
    .option('--wrote <path>', 'runs that wrote this node')
    .option('--limit <n>', 'how many', positiveInteger, 50)
    .action(list);
  clientCommand(runs, 'show <id>').description('show a run and its steps').action(show);
  for (const [action, description] of Object.entries(ACTIONS)) {
    const command = clientCommand(runs, `${action} <id>`).description(description);
    if (KEEP_A_NOTE.includes(action)) command.option('--note <text>', 'why');
    command
      .option('--no-wait', 'do not wait for what follows')
      .action((id: string, options: WaitOptions) => steer(id, action, options));
  }
  clientCommand(runs, 'admit <id> <role>')
    .description("let a mail's sender speak for a role of the case that it is about")
    .option('--no-wait', 'do not wait for what follows')
    .action((id: string, role: string, options: WaitOptions) => steer(id, 'admit', { ...options, role }));
}

async function start(words: string[], options: RunOptions): Promise<void> {
  const client = await connectClient(options);
  const { agent: agentName, context: contextPath, thread: threadPath, model: modelId } = options;
  const json = { task: words.join(' '), agentName, contextPath, threadPath, modelId };
  const run = await report(client, await client.json<Run>('POST', '/api/runs', { json }), options);
  if (run.status === 'failed' || run.status === 'cancelled') process.exitCode = 1;
}

async function steer(
  id: string,
  action: string,
  options: WaitOptions & { note?: string; role?: string },
): Promise<void> {
  const { note, role } = options;
  const client = await connectClient(options);
  const steered = await client.json<Run>('POST', `${runPath(id)}/${action}`, { json: { note, role } });
  const run = await report(client, steered, options);
  if (run.status === 'failed' && !run.handled) process.exitCode = 1;
}

async function report(client: Client, started: Run, options: WaitOptions): Promise<Run> {
  const run = options.wait ? await followRun(client, started, startProgress()) : started;
  if (options.json) printJson(run);
  else print(describeRun(run));
  return run;
}

async function list({ data, json, limit, ...filter }: ListOptions): Promise<void> {
  const page = await (await connectClient({ data })).list<Run>('/api/runs', filter, limit);
  if (json) return printJson(page);
  if (page.items.length === 0) return print('No runs. `meshflow ingest` and `meshflow run` start them.');
  printTable(
    ['RUN', 'STARTED (UTC)', 'STATUS', filter.setAside ? 'REASON' : 'PURPOSE', 'TITLE', 'REVIEW'],
    page.items.map((run) => [
      run.id,
      startOf(run),
      statusOf(run),
      filter.setAside ? run.setAside : purposesOf(run),
      run.title,
      run.review,
    ]),
  );
  noteIfMore(page);
}

async function show(id: string, options: ClientOptions): Promise<void> {
  const client = await connectClient(options);
  const run = await client.json<Run>('GET', runPath(id));
  const { items: steps } = await client.json<{ items: Step[] }>('GET', `${runPath(id)}/steps`);
  if (options.json) return printJson({ ...run, steps });
  print(`${describeRun(run)}\n`);
  printTable(
    ['TIME (UTC)', 'STEP', 'RESULT'],
    steps.map((step) => [step.at.slice(11, 19), step.model ? `${step.label} (${step.model})` : step.label, step.text]),
  );
}
