import type { Command } from 'commander';
import { print } from '../output.js';
import { PORT_OPTION, readStartOptions } from '../platform-command.js';

export function register(program: Command): void {
  program
    .command('serve')
    .description('serve HTTP and watch the mailboxes, on the MongoDB and Temporal of the settings')
    .option(...PORT_OPTION)
    .action(serve);
}

async function serve({ port }: { port?: string }): Promise<void> {
  const options = await readStartOptions({ port, logLevel: 'info' });
  const { startServerOnly } = await import('../../runtime/start.js');
  const { stopOnSignal } = await import('../../runtime/lifetime.js');
  const running = await startServerOnly(options);
  stopOnSignal(running, options);
  print(`${options.settings.providers.describe()}\nMeshflow is ready at ${running.url}`);
}
