import { Option, type Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { Card, Verdict } from '../../review/card.js';
import { confirmationOf, isReleased } from '../../review/card-edits.js';
import type { Run } from '../../runs/run-schema.js';
import { readAssignment } from '../assignments.js';
import { describeCard } from '../card-report.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { followRun, runPath } from '../follow-run.js';
import { note, noteIfMore, oneLine, print, printJson, printTable, startProgress } from '../output.js';
import { describeRun, purposesOf, startOf, statusOf } from '../run-report.js';

interface Options extends ClientOptions {
  limit: number;
  confirm?: boolean;
  refuse?: boolean;
  set?: string[];
  reply?: string;
  purpose?: string;
  note?: string;
  stamp?: string;
}

/** Each option of a verdict, with the verdicts that take it. */
const NEEDS = {
  set: ['confirm'],
  reply: ['confirm'],
  purpose: ['refuse'],
  note: ['confirm', 'refuse'],
  stamp: ['confirm', 'refuse'],
} as const;

export function register(program: Command): void {
  clientCommand(program, 'review [run]')
    .description("list what waits for review, show a run's card, or give the verdict")
    .addOption(new Option('--confirm', 'release its records and its reply').conflicts('refuse'))
    .option('--refuse', 'undo it, and leave the mail to a person')
    .option(
      '--set <[record:]field=value>',
      "with --confirm: correct a value, or clear it with none; `record` is a path, an id or a request's number",
      (assignment, earlier: string[] = []) => [...earlier, assignment],
    )
    .option('--reply <text>', 'with --confirm: the text that goes out, as it stands')
    .option('--purpose <id>', 'with --refuse: handle the mail again as this')
    .option('--note <text>', 'why')
    .option('--stamp <stamp>', 'that of the card which you read; if the card has changed, nothing is done')
    .option('--limit <n>', 'how many to list', positiveInteger, 50)
    .action(review);
}

async function review(id: string | undefined, options: Options): Promise<void> {
  checkOptions(id, options);
  const client = await connectClient(options);
  if (!id) return list(client, options);
  const path = `${runPath(id)}/review`;
  const card = await client.json<Card>('GET', path);
  if (!options.confirm && !options.refuse) return options.json ? printJson(card) : print(describeCard(card));

  const settled = await client.json<Run>('POST', path, { json: verdictOf(card, options) });
  const run = await followRun(client, settled, startProgress());
  if (options.json) printJson(run);
  else print(describeRun(run));
  if (options.confirm && !isReleased(run)) {
    note(`Nothing was released: with these values the run needs a person. See \`meshflow review ${run.id}\`.`);
    process.exitCode = 1;
  }
}

function checkOptions(id: string | undefined, options: Options): void {
  for (const [name, verdicts] of Object.entries(NEEDS)) {
    if (name in options && !verdicts.some((verdict) => options[verdict]))
      throw new MeshflowError('invalid_input', `--${name} needs --${verdicts.join(' or --')}.`);
  }
  if (!id && (options.confirm || options.refuse))
    throw new MeshflowError('invalid_input', 'Name the run. `meshflow review` lists those that wait.');
}

function verdictOf(card: Card, options: Options): Verdict {
  const given = { note: options.note, stamp: options.stamp ?? card.stamp };
  if (options.refuse) return { verdict: 'refuse', purpose: options.purpose, ...given };
  if (card.run.review === 'open' && card.warnings.length > 0 && options.stamp === undefined) {
    const warnings = oneLine(card.warnings.join(' '));
    throw new MeshflowError('invalid_input', `${warnings} To confirm all the same, add --stamp ${card.stamp}`);
  }
  const edits = (options.set ?? []).map((assignment) => readAssignment(assignment, card));
  return { ...confirmationOf(card, edits, options.reply), ...given };
}

async function list(client: Client, { json, limit }: Options): Promise<void> {
  const page = await client.list<Run>('/api/runs', { review: 'open', oldestFirst: true }, limit);
  if (json) return printJson(page);
  if (page.items.length === 0) return print('Nothing is waiting for review.');
  printTable(
    ['RUN', 'STARTED (UTC)', 'STATUS', 'PURPOSE', 'FROM', 'TITLE'],
    page.items.map((run) => [run.id, startOf(run), statusOf(run), purposesOf(run), run.sender, run.title]),
  );
  noteIfMore(page);
}
