import { Option, type Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { PurposeAutonomy } from '../../learning/autonomy/reports.js';
import { percent } from '../../learning/autonomy/wording.js';
import type { Card } from '../../review/card.js';
import type { Run } from '../../runs/run-schema.js';
import { describeCard } from '../card-report.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { runPath } from '../follow-run.js';
import { note, noteIfMore, oneLine, print, printJson, printTable } from '../output.js';
import { purposesOf, startOf } from '../run-report.js';

const STATES = { reviewed: 'needs review', offered: 'offered', sends: 'sends' };

interface Options extends ClientOptions {
  accept?: string;
  takeBack?: string;
}

interface CheckOptions extends ClientOptions {
  limit: number;
  right?: boolean;
  wrong?: string;
}

export function register(program: Command): void {
  clientCommand(program, 'autonomy [mailbox]')
    .description('show how far each purpose has earned the right to send, grant it, or take it back')
    .addOption(new Option('--accept <purpose>', 'let a purpose that has earned it send').conflicts('takeBack'))
    .option('--take-back <purpose>', 'have its mail reviewed again')
    .action(autonomy);
  clientCommand(program, 'check [run]')
    .description('list the sent mail that waits for a check, show one, or give the verdict')
    .addOption(new Option('--right', 'it was handled as it should be').conflicts('wrong'))
    .option('--wrong <note>', 'say what was wrong, and leave the mail to a person')
    .option('--limit <n>', 'how many to list', positiveInteger, 50)
    .action(check);
}

async function autonomy(mailbox: string | undefined, options: Options): Promise<void> {
  const purpose = options.accept ?? options.takeBack;
  if (purpose !== undefined && !mailbox)
    throw new MeshflowError('invalid_input', 'Name the mailbox. `meshflow autonomy` lists them.');
  const client = await connectClient(options);
  if (purpose !== undefined) {
    const path = `/api/autonomy/${options.accept === undefined ? 'take-back' : 'accept'}`;
    const item = await client.json<PurposeAutonomy>('POST', path, { json: { mailbox, purpose } });
    return options.json ? printJson(item) : show([item]);
  }
  const page = await client.json<{ items: PurposeAutonomy[] }>('GET', '/api/autonomy', { query: { mailbox } });
  if (options.json) printJson(page);
  else if (page.items.length > 0) show(page.items);
  else print('No mailbox has a purpose yet.');
}

function show(items: PurposeAutonomy[]): void {
  printTable(
    ['MAILBOX', 'PURPOSE', 'STATE', 'UNCHANGED', 'AT LEAST', 'NEEDED', 'MORE IN A ROW', 'OPEN CHECKS'],
    items.map((item) => [
      ...[item.mailbox, item.purpose, `${STATES[item.state]}${item.sendsAll ? ' (replies: send)' : ''}`],
      ...[`${item.unchanged} of ${item.reviews}`, percent(item.lowerBound), percent(item.bound)],
      ...[item.moreNeeded, item.checks.open],
    ]),
  );
  note(
    'AT LEAST is the share of right mail that the reviews prove. At NEEDED, the purpose is offered to send by itself.',
  );
  for (const { mailbox, purpose, state, restarted, withdrawn, checks } of items) {
    const remarks = [
      state !== 'sends' && withdrawn && `Withdrawn on ${withdrawn.at.slice(0, 10)}. ${withdrawn.reason}`,
      restarted && `Counted since ${restarted.at.slice(0, 10)}. ${restarted.reason}`,
      checks.isUnwatched && 'Nobody answers its checks.',
    ].filter(Boolean);
    if (remarks.length > 0) print(oneLine(`${mailbox}, ${purpose}: ${remarks.join(' ')}`));
  }
}

async function check(id: string | undefined, options: CheckOptions): Promise<void> {
  const verdict = options.right ? 'right' : options.wrong !== undefined && 'wrong';
  if (verdict && !id) throw new MeshflowError('invalid_input', 'Name the run. `meshflow check` lists those that wait.');
  const client = await connectClient(options);
  if (id && verdict) {
    const run = await client.json<Run>('POST', `${runPath(id)}/check`, { json: { verdict, note: options.wrong } });
    return options.json
      ? printJson(run)
      : print(`Run ${run.id} was ${verdict === 'right' ? 'right' : 'wrong, and needs a person'}.`);
  }
  if (id) {
    const card = await client.json<Card>('GET', `${runPath(id)}/review`);
    return options.json ? printJson(card) : print(describeCard(card));
  }
  const page = await client.list<Run>('/api/runs', { spotCheck: 'open', oldestFirst: true }, options.limit);
  if (options.json) return printJson(page);
  if (page.items.length === 0) return print('Nothing is waiting for a check.');
  printTable(
    ['RUN', 'STARTED (UTC)', 'PURPOSE', 'FROM', 'TITLE'],
    page.items.map((run) => [run.id, startOf(run), purposesOf(run), run.sender, run.title]),
  );
  noteIfMore(page);
}
