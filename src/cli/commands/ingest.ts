import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { hasCode, MeshflowError, messageOf } from '../../common/errors.js';
import type { Run } from '../../runs/run-schema.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { followRun } from '../follow-run.js';
import { note, print, printJson, startProgress } from '../output.js';
import { describeRun } from '../run-report.js';

interface IngestOptions extends ClientOptions {
  mailbox?: string;
  wait: boolean;
}

type Outcome = { file: string } & (Run | { error: string });

export function register(program: Command): void {
  clientCommand(program, 'ingest')
    .summary('hand saved messages to a mailbox')
    .description('Hands messages to a mailbox as if they had arrived there. The same message is never handled twice.')
    .argument('<files...>', '.eml files, folders of them, or - for stdin')
    .option('--mailbox <path>', 'the Mailbox node, if there is more than one')
    .option('--no-wait', 'return once the messages are stored')
    .action(ingest);
}

async function ingest(paths: string[], options: IngestOptions): Promise<void> {
  const client = await connectClient(options);
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const progress = startProgress();

  // In order, so that a reply finds the message that it answers.
  const sent: Outcome[] = [];
  for (const file of files) {
    progress.show(`Sending ${sent.length + 1} of ${files.length}: ${file}`);
    sent.push(await send(client, file, options.mailbox));
  }
  progress.clear();

  const outcomes: Outcome[] = [];
  for (const first of sent) {
    const outcome =
      'id' in first && options.wait ? { ...(await followRun(client, first, progress)), file: first.file } : first;
    outcomes.push(outcome);
    if ('error' in outcome) note(`Error: ${outcome.file}: ${outcome.error}`);
    else if (!options.json) print(`${describeRun(outcome)}\n`);
  }
  if (options.json) printJson(outcomes);
  if (outcomes.some((outcome) => 'error' in outcome || outcome.status === 'failed')) process.exitCode = 1;
}

async function filesAt(path: string): Promise<string[]> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  if (!isFolder) return [path];
  const names = (await readdir(path)).filter((name) => /\.eml$/i.test(name));
  if (names.length === 0) throw new MeshflowError('invalid_input', `The folder ${path} holds no .eml file.`);
  return names.sort().map((name) => join(path, name));
}

/** A message that is refused does not stop the others. A fault that would hit them all does. */
async function send(client: Client, file: string, mailbox?: string): Promise<Outcome> {
  try {
    const body = await (file === '-' ? buffer(process.stdin) : readFile(file));
    const headers = { 'content-type': 'message/rfc822' };
    return { file, ...(await client.json<Run>('POST', '/api/emails', { query: { mailbox }, headers, body })) };
  } catch (error) {
    if (hasCode(error, 'unavailable', 'unauthenticated')) throw error;
    return { file, error: messageOf(error) };
  }
}
