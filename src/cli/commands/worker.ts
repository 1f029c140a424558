import type { Command } from 'commander';
import { print } from '../output.js';
import { readStartOptions } from '../platform-command.js';

export function register(program: Command): void {
  program.command('worker').description('carry out runs, on the MongoDB and Temporal of the settings').action(work);
}

async function work(): Promise<void> {
  const options = await readStartOptions({ logLevel: 'info' });
  const { startWorkerOnly } = await import('../../runtime/start.js');
  const { stopOnSignal } = await import('../../runtime/lifetime.js');
  stopOnSignal(await startWorkerOnly(options), options);
  const { temporal, workerSlots } = options.settings;
  print(options.settings.providers.describe());
  print(`The worker is ready on task queue ${temporal.taskQueue}, with ${workerSlots} slots`);
}
