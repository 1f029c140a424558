import type { Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { Erasure } from '../../mail/index.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient } from '../client.js';
import { print, printJson } from '../output.js';

export function register(program: Command): void {
  clientCommand(program, 'erase <sender>')
    .description("remove one sender's mail, threads and transcripts for good")
    .option('--yes', 'confirm that this cannot be undone')
    .action(erase);
}

async function erase(sender: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  if (!options.yes) {
    throw new MeshflowError('invalid_input', `Erasing the mail of ${sender} cannot be undone. Add --yes to go ahead.`);
  }
  const client = await connectClient(options);
  const erased = await client.json<Erasure>('POST', '/api/erasures', { json: { sender } });
  if (options.json) return printJson(erased);
  if (erased.messages + erased.replies + erased.runs === 0) {
    return print(`Nothing was erased: no mail of ${sender} is stored. Check the address.`);
  }
  print(`Erased for ${sender}: messages ${erased.messages}, replies ${erased.replies}, runs ${erased.runs}.`);
  print('Business records, and the mail on the IMAP server, are still there.');
}
