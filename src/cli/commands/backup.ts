import type { Command } from 'commander';
import { DEFAULT_DATA_FOLDER } from '../../runtime/data-folder.js';
import { print } from '../output.js';

export function register(program: Command): void {
  program
    .command('backup <file>')
    .description('save the data folder of a stopped `up` in one archive')
    .option('--data <dir>', 'the data folder', DEFAULT_DATA_FOLDER)
    .action(async (file: string, { data }: { data: string }) => {
      const { backUp } = await import('../../runtime/backup.js');
      const bytes = await backUp(data, file);
      print(`Saved ${data} in ${file} (${(bytes / 1e6).toFixed(1)} MB).`);
      print('It holds all mail and the keys, so keep it as safe as the mailbox. It does not hold .env.');
    });

  program
    .command('restore <file>')
    .description('make a data folder from a backup')
    .option('--data <dir>', 'the new data folder', DEFAULT_DATA_FOLDER)
    .action(async (file: string, { data }: { data: string }) => {
      const { restore } = await import('../../runtime/backup.js');
      await restore(file, data);
      print(
        `Restored ${file}. Start it with: npx meshflow up${data === DEFAULT_DATA_FOLDER ? '' : ` --data "${data}"`}`,
      );
      print(
        'Older mail and missed deadlines will wait for a review, since they may have been dealt with after the backup.',
      );
    });
}
