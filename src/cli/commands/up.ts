import type { Command } from 'commander';
import { messageOf } from '../../common/errors.js';
import { DEFAULT_DATA_FOLDER } from '../../runtime/data-folder.js';
import type { Platform } from '../../runtime/platform.js';
import { note, print } from '../output.js';
import { PORT_OPTION, readStartOptions } from '../platform-command.js';
import { describeRun } from '../run-report.js';

interface Options {
  data: string;
  port?: string;
  samples: boolean;
}

export function register(program: Command): void {
  program
    .command('up')
    .description('run everything, with its own MongoDB and Temporal unless their addresses are set')
    .option('--data <dir>', 'the data folder', DEFAULT_DATA_FOLDER)
    .option(...PORT_OPTION)
    .option('--no-samples', 'do not handle the sample mail on the first start')
    .action(up);
}

async function up({ data, port, samples }: Options): Promise<void> {
  const options = await readStartOptions({ port, logLevel: 'warn' });
  print(`Starting Meshflow on ${data} …`);
  const { startEverything } = await import('../../runtime/start.js');
  const { stopOnSignal } = await import('../../runtime/lifetime.js');
  const { adminSignInLink } = await import('../../http/auth/sign-in-links.js');

  const running = await startEverything({ ...options, dataFolder: data, report: print });
  stopOnSignal(running, options);
  const { platform, url } = running;
  const { baseUrl = url, temporal } = platform.settings;
  print(platform.settings.providers.describe());
  await showSamples(platform, samples);
  const lines = [
    `\nMeshflow is ready at ${url}`,
    `  Sign in:      ${await adminSignInLink(platform, baseUrl)}`,
    ...(temporal.uiUrl ? [`  Temporal UI:  ${temporal.uiUrl}`] : []),
    `The link works once. For another: npx meshflow token link${data === DEFAULT_DATA_FOLDER ? '' : ` --data "${data}"`}`,
    'Press Ctrl-C to stop.',
  ];
  print(lines.join('\n'));
}

async function showSamples(platform: Platform, wanted: boolean): Promise<void> {
  const { handleSamples } = await import('../../runtime/content/samples.js');
  try {
    for await (const run of handleSamples(platform, { wanted })) print(`\nSample mail: ${describeRun(run)}`);
  } catch (error) {
    note(`The sample mail was not handled: ${messageOf(error)}`);
  }
}
