// A block that opens with ```sh is run, unless it is about npm. Of one that opens with ```sh needs=SOMETHING, the
// `meshflow` lines are only parsed.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Command } from 'commander';
import which from 'which';
import { createProgram } from '../../src/cli/program.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { runProgram } from '../../src/runtime/processes.js';
import { useWorkplace } from '../runtime/support.js';
import { MOTOR_RULES, motorRulesFor, reportOf } from '../support/claims.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { rawMail, workAt } from '../support/work.js';
import { blocksOf, PAGES } from './pages.js';

const SHELL = `set -euo pipefail
meshflow() { "$NODE" "$MESHFLOW" "$@"; }
npx() { "$@"; }
curl() { command curl --silent --show-error --fail "$@"; }`;

const examplesOf = (page: string) =>
  blocksOf(page, /^sh$/)
    .filter((block) => !/^npm /m.test(block))
    .join('\n');
const { folder } = useWorkplace();

(which.sync('curl', { nothrow: true }) ? describe : describe.skip)('the shell examples', () => {
  let running: TestPlatform;
  let work: ReturnType<typeof workAt>;
  let runId: string;

  // What the pages take for granted.
  beforeAll(async () => {
    running = await startTestPlatform();
    work = workAt(running.api);
    runId = (await work.post(await reportOf(work, 1))).id;
    await work.patch(MOTOR_RULES, (await motorRulesFor(work, 'Vehicles')).fields);
    await work.post(await reportOf(work, 2));
    await work.put('alice', { name: 'Alice', nodeType: 'User' });
  });
  afterAll(() => running.stop());

  async function folderFor(page: string): Promise<string> {
    const cwd = join(folder, page);
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, 'some-message.eml'), rawMail({ from: 'someone@example.org', body: 'Hello.' }));
    writeFileSync(join(cwd, 'invoice.eml'), blocksOf('docs/your-own-process.md', /^text$/).at(-1)!);
    // test/seeds/guide.test.ts holds that the guide's files are these.
    cpSync('seeds/Payables', join(cwd, 'my-mesh/Payables'), { recursive: true });
    return cwd;
  }

  it.each(PAGES.filter(examplesOf))('of %s run, and print no error', async (page) => {
    const { url, token } = running;
    const script = examplesOf(page)
      .replaceAll('http://127.0.0.1:4600', url)
      .replace(/\bRUN\b/g, runId);
    const programs = { PATH: process.env.PATH, NODE: process.execPath, MESHFLOW: packagePath('dist/cli/main.js') };
    const env = { ...programs, MESHFLOW_URL: url, MESHFLOW_TOKEN: token };
    const { stdout } = await runProgram('bash', ['-c', `${SHELL}\n${script}`], { cwd: await folderFor(page), env });
    expect(stdout).toMatch(/\w/);
    expect(stdout).not.toMatch(/^Error/m);
  });

  it('leave behind what the pages say', async () => {
    expect(await work.search('nodeType:Payables/Type/Invoice')).toMatchObject([{ content: { amount: 1200 } }]);
    expect((await work.run(runId)).undone).toBeDefined();
  });
});

describe('an example that needs something from outside', () => {
  const lines = PAGES.flatMap((page) => blocksOf(page, /^sh needs=/))
    .flatMap((block) => [...block.replaceAll('\\\n', '').matchAll(/(?:^| serve )meshflow ([^#\n]*)/gm)])
    .map(([, line]) => line!.trim());

  function disarm(command: Command): Command {
    command.commands.forEach(disarm);
    return command.exitOverride().action(() => undefined);
  }

  it.each(lines)('has a command and flags that exist: %s', (line) => {
    expect(() => disarm(createProgram()).parse(line.split(/ +/), { from: 'user' })).not.toThrow();
  });
});

it('every npm script that a page names exists', () => {
  const text = PAGES.map((page) => readFileSync(page, 'utf8')).join('\n');
  const named = new Set([...text.matchAll(/npm run ([\w-]+)/g)].map(([, name]) => name));
  const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining([...named]));
});
