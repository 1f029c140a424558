import type { Command } from 'commander';
import { cleanPath } from '../../mesh/paths.js';
import type { Why } from '../../hindsight/reports.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient, encodePath } from '../client.js';
import { print, printJson } from '../output.js';

export function register(program: Command): void {
  clientCommand(program, 'why <path>').description('tell which mail, run and rules wrote a node').action(why);
}

async function why(path: string, options: ClientOptions): Promise<void> {
  const answer = await (await connectClient(options)).json<Why>('GET', `/api/why/${encodePath(cleanPath(path))}`);
  if (options.json) printJson(answer);
  else print(answer.text);
}
