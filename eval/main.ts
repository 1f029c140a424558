// Scores a labelled inbox on a platform of its own, with the engine that the environment selects.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../src/common/errors.js';
import { engineOf } from '../src/providers/model.js';
import { createLogger } from '../src/runtime/logger.js';
import { readSettings } from '../src/runtime/settings.js';
import { startEverything } from '../src/runtime/start.js';
import { type Cost, deliver, loadPolicies, readInbox } from './inbox.js';
import { score, type Outcome, type Score } from './score.js';

type Result = Score & { engine: string; perMessage: Cost };

async function evaluate(folder: string): Promise<Result> {
  const inbox = await readInbox(folder);
  const dataFolder = await mkdtemp(join(tmpdir(), 'meshflow-eval-'));
  // Never a deployment's own services: the test claims would stay in them.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(?:MONGODB|TEMPORAL)_/.test(name)));
  const settings = { ...readSettings(env), port: 0 };
  const running = await startEverything({ settings, logger: createLogger('error'), dataFolder, report: console.error });
  try {
    await loadPolicies(running.platform, folder);
    const outcomes: (Outcome & Cost)[] = [];
    for (const message of inbox) {
      outcomes.push(await deliver(running.platform, message));
      if (process.stderr.isTTY) process.stderr.write(`${outcomes.length} of ${inbox.length}\r`);
    }
    const mean = (of: keyof Cost): number => outcomes.reduce((sum, outcome) => sum + outcome[of], 0) / outcomes.length;
    const perMessage = { calls: mean('calls'), inputTokens: mean('inputTokens') };
    return { engine: engineOf(running.platform.settings.providers.serving), perMessage, ...score(outcomes) };
  } finally {
    await running.stop();
    await rm(dataFolder, { recursive: true, force: true });
  }
}

function print({ engine, perMessage, purposes, completeClaims, wrongClaims, faults }: Result): void {
  const share = (part: number, whole: number): string => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;
  for (const fault of faults) console.log(fault);
  console.log(`\nEngine: ${engine}`);
  console.log(`Purposes right: ${share(purposes.right, purposes.of)}`);
  if (completeClaims.of > 0) console.log(`Complete claims filed: ${share(completeClaims.filed, completeClaims.of)}`);
  console.log(`Wrong claims: ${wrongClaims}`);
  const { calls, inputTokens } = perMessage;
  if (calls > 0) console.log(`For a message: ${calls.toFixed(2)} model calls, ${Math.round(inputTokens)} input tokens`);
}

const program = new Command('npm run eval --')
  .description('Scores a labelled inbox through the real workflow. Fails if a wrong claim is filed.')
  .argument('<folder>', '.eml files with labels.json, or a JSON file of rows with a text and a purpose')
  .option('--json', 'print the score as JSON')
  .action(async (folder: string, { json }: { json?: boolean }) => {
    const result = await evaluate(resolve(process.env.INIT_CWD ?? '.', folder));
    if (json) console.log(JSON.stringify(result, null, 2));
    else print(result);
    process.exitCode = result.wrongClaims > 0 ? 1 : 0;
  });

await program.parseAsync().catch((error: unknown) => program.error(messageOf(error)));
