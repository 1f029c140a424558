import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Option, type Command } from 'commander';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { isBookkeeping, piecesOf } from '../../common/mbox.js';
import type { Page } from '../../common/page.js';
import { DEFAULT_LIMIT, MAX_LIMIT } from '../../learning/trials/limits.js';
import type { MadePurpose, Trial, TrialHead, TriedMail } from '../../learning/trials/reports.js';
import { progressOf } from '../../learning/trials/wording.js';
import { MAX_MESSAGE_BYTES } from '../../mail/email.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, encodePath, type Client } from '../client.js';
import { note, print, printJson, printTable, startProgress } from '../output.js';
import { describeEstimate, describeTrial, describeTriedMail } from '../trial-report.js';
import { dollars } from '../rehearsing.js';

interface Options extends ClientOptions {
  days?: number;
  mailbox?: string;
  limit?: number;
  budget?: number;
  estimate?: boolean;
  mails?: boolean;
  list?: boolean;
  show?: string;
  run?: string;
  stop?: string;
  delete?: string;
  teach?: number;
  name?: string;
  description?: string;
  example?: string[];
}

const ABOUT_OLD_ONES = ['list', 'show', 'run', 'stop', 'delete'] as const;

export function register(program: Command): void {
  const ofNew = (flags: string, help: string): Option => new Option(flags, help).conflicts([...ABOUT_OLD_ONES]);
  clientCommand(program, 'trial [paths...]')
    .summary('show what the rules would have done with old mail')
    .description(
      "Takes old mail through today's rules, and shows the outcome beside what people answered. Nothing is written or sent.\n" +
        '[paths] are mbox, .eml or .msg files, or folders of them.',
    )
    .addOption(
      ofNew('--days <n>', 'in place of files, the last days of the connected mailbox').argParser(positiveInteger),
    )
    .addOption(ofNew('--mailbox <path>', 'the Mailbox node, if there is more than one'))
    .addOption(
      ofNew(
        '--limit <n>',
        `the most mails to try, newest first, up to ${MAX_LIMIT} (default: ${DEFAULT_LIMIT})`,
      ).argParser(positiveInteger),
    )
    .option('--budget <usd>', 'the most it may cost', dollars)
    .option('--estimate', 'only take the mail and state the likely cost; --run starts it')
    .option('--mails', 'also print each mail, beside its answers')
    .option('--list', 'list your trials')
    .option('--show <id>', 'follow a trial, and print its report')
    .option('--run <id>', "run a trial again, under today's rules")
    .option('--stop <id>', 'stop a trial')
    .option('--delete <id>', 'delete a trial and its mail')
    .option('--teach <group>', 'with --show, turn a group into a purpose', positiveInteger)
    .option('--name <text>', 'with --teach, in place of the proposed name')
    .option('--description <text>', 'with --teach, in place of the proposed description')
    .option('--example <text...>', 'with --teach, in place of the proposed examples')
    .action(trial);
}

const urlOf = (id: string): string => `/api/trials/${encodeURIComponent(id)}`;

async function trial(paths: string[], options: Options): Promise<void> {
  const asked = [paths.length > 0, options.days, ...ABOUT_OLD_ONES.map((name) => options[name])].filter(Boolean);
  if (asked.length !== 1)
    throw new MeshflowError(
      'invalid_input',
      'Give files or folders, or one of --days, --list, --show, --run, --stop and --delete.',
    );
  if (options.teach ? !options.show : (options.name ?? options.description ?? options.example))
    throw new MeshflowError('invalid_input', 'A purpose is made with --show ID --teach GROUP.');
  const client = await connectClient(options);
  if (options.list) return list(client, options);
  if (options.delete) {
    await client.json('DELETE', urlOf(options.delete));
    return options.json ? printJson({ deleted: options.delete }) : print('The trial and its mail are deleted.');
  }
  if (options.show && options.teach) return teach(client, options.show, options);
  if (options.stop) await client.json('POST', `${urlOf(options.stop)}/stop`);

  const id = options.show ?? options.stop ?? options.run ?? (await create(client, paths, options));
  let report = await client.json<Trial>('GET', urlOf(id));
  const mayStart = !options.show && !options.stop;
  if (mayStart || report.status === 'ready') {
    note(describeEstimate(report, options.budget));
    if (options.estimate || !mayStart)
      return options.json ? printJson(report) : print(`Start it with: meshflow trial --run ${id}`);
    report = await client.json<Trial>('POST', `${urlOf(id)}/start`, { json: { budgetUsd: options.budget } });
    note(`It goes on if you leave. To stop it: meshflow trial --stop ${id}`);
  }
  report = await follow(client, report);
  const mails = options.mails ? (await client.list<TriedMail>(`${urlOf(id)}/mails`, {})).items : undefined;
  if (options.json) printJson({ ...report, mails });
  else print([...(mails ?? []).map(describeTriedMail), describeTrial(report)].join('\n\n'));
  if (report.status === 'failed' || (report.status === 'done' && report.tried === 0)) process.exitCode = 1;
}

async function create(client: Client, paths: string[], { mailbox, days, limit }: Options): Promise<string> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const { id } = await client.json<Trial>('POST', '/api/trials', { json: { mailbox, days, limit } });
  const progress = startProgress();
  for (const [index, name] of files.entries()) {
    try {
      for await (const { bytes: body, before } of piecesOf(createReadStream(name), MAX_MESSAGE_BYTES)) {
        progress.show(
          `Sending file ${index + 1} of ${files.length}${before > 0 ? `, message ${before}` : ''}: ${name}`,
        );
        await client.json('POST', `${urlOf(id)}/files`, { query: { name, before }, body });
      }
    } catch (error) {
      if (error instanceof MeshflowError) throw error;
      note(`Error: ${name} cannot be read: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  progress.clear();
  return id;
}

async function filesAt(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined);
  if (!found) throw new MeshflowError('not_found', `There is no file or folder ${path}.`);
  if (!found.isDirectory()) return [path];
  const files: string[] = [];
  for (const name of (await readdir(path, { recursive: true })).sort()) {
    const file = join(path, name);
    if (!isBookkeeping(basename(name)) && (await stat(file).catch(() => undefined))?.isFile()) files.push(file);
  }
  if (files.length === 0) throw new MeshflowError('invalid_input', `The folder ${path} holds no mail.`);
  return files;
}

async function follow(client: Client, started: Trial): Promise<Trial> {
  const progress = startProgress();
  let report = started;
  while (report.status === 'running') {
    progress.show([progressOf(report), report.problem].filter(Boolean).join('. '));
    report = await client.json<Trial>('GET', urlOf(report.id), { query: { wait: 2 } });
  }
  progress.clear();
  return report;
}

async function list(client: Client, { json }: Options): Promise<void> {
  const { items } = await client.json<Page<TrialHead>>('GET', '/api/trials');
  if (json) return printJson(items);
  const rows = items.map(({ id, status, mailbox, createdAt }) => [id, status, mailbox, createdAt.slice(0, 10)]);
  printTable(['Trial', 'Status', 'Mailbox', 'Made'], rows);
}

async function teach(client: Client, id: string, options: Options): Promise<void> {
  const json = { name: options.name, description: options.description, examples: options.example };
  const made = await client.json<MadePurpose>('POST', `${urlOf(id)}/groups/${options.teach}/purpose`, { json });
  if (options.json) return printJson(made);
  print(`Made ${made.purpose}. Its mail goes to a person until you give its page steps:`);
  print(`${client.server.url}/${encodePath(made.instructions)}?tab=edit`);
  print(`To try the same mail again: meshflow trial --run ${id}`);
}
