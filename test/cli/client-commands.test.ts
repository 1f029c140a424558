import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { MeshflowError } from '../../src/common/errors.js';
import { createApp } from '../../src/http/app.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { readSettings } from '../../src/runtime/settings.js';
import { writeServerFile } from '../../src/runtime/data-folder.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { say, startAnthropic } from '../support/anthropic.js';
import { serve } from '../support/http-server.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { spawnMeshflow, spawnNode } from '../support/process.js';
import { learning } from './learning.js';

const REPORT = `From: dele.okonkwo@example.com
To: claims@insurer.example
Subject: =?utf-8?Q?Burst_pipe_=1B[2J?=
Date: Tue, 10 Mar 2026 09:00:00 +0000

I want to report a claim on policy POL-2025-0319. On 9 March 2026 a pipe burst and water flooded the kitchen of my house.
`;

let running: TestPlatform;
let folder: string;

beforeAll(async () => {
  running = await startTestPlatform();
  folder = await mkdtemp(join(tmpdir(), 'meshflow-cli-'));
  await mkdir(join(folder, '.meshflow'));
  // Every command must bear a Python environment of this name.
  await mkdir(join(folder, '.env'));
  await writeServerFile(join(folder, '.meshflow'), { url: running.url, token: running.token });
});
afterAll(async () => {
  await running.stop();
  await rm(folder, { recursive: true });
});

const meshflow = (line: string, env = {}) => spawnMeshflow(line.split(' '), { cwd: folder, env }).exited;

async function jsonOf(line: string) {
  const ended = await meshflow(`${line} --json`);
  expect(ended).toMatchObject({ code: 0 });
  return JSON.parse(ended.stdout);
}

async function write(name: string, data: string | Uint8Array) {
  await mkdir(dirname(join(folder, name)), { recursive: true });
  await writeFile(join(folder, name), data);
}

describe('work', () => {
  test('ingest shows what was read and done, and goes on past a bad file', async () => {
    await write('mail/1-empty.eml', '');
    await write('mail/2-report.eml', REPORT);
    const { code, stdout, stderr } = await meshflow('ingest mail gone.eml --mailbox Insurance/Mailbox/claims');
    expect(stdout).toMatch(/\[done\][^]*Insurance\/Claims\/Instructions \(v1\)[^]*created Insurance\/Claims\/CLM-/);
    expect(stdout).not.toContain('\x1b');
    expect(stderr).toMatch(/1-empty\.eml: .*empty[^]*gone\.eml: .*no such file/);
    expect(code).toBe(1);
  });

  test('runs lists it, and shows its steps', async () => {
    const { stdout } = await meshflow('runs --read Insurance/Claims/Instructions');
    const [, id] = /^RUN .*\n(\w+) .* done +claim +Burst pipe/.exec(stdout)!;
    expect(stdout).not.toContain('\x1b');
    expect((await jsonOf(`runs show ${id}`)).steps).toContainEqual(expect.objectContaining({ tool: 'Create' }));
  });

  test('recall previews a deletion, an undo that broke off can be made again, and runs says who undid it', async () => {
    const rule = 'Insurance/Claims/Instructions';
    expect((await meshflow(`recall ${rule} 1`)).stdout).toMatch(/would delete +Insurance\/Claims\/CLM-/);
    const { items } = await (await running.api(`/api/runs?read=${rule}`)).json();
    const fault = new MeshflowError('misconfigured', 'Broken by the test.');
    jest.spyOn(running.platform.hindsight.recalls, 'undoAt').mockRejectedValueOnce(fault);
    const undo = `undo ${items[0].id}`;
    expect(await meshflow(undo)).toMatchObject({ code: 1, stderr: expect.stringContaining('Undo the run again') });
    expect((await meshflow(undo)).stdout).toMatch(/deleted +Insurance\/Claims\/CLM-/);
    expect((await meshflow('runs')).stdout).toContain('done, undone by admin');
  });

  test('run waits for the answer', async () => {
    const run = await jsonOf('run Say hello --context Insurance');
    expect(run).toMatchObject({
      title: 'Say hello',
      finishedAt: expect.any(String),
      summary: expect.any(String),
    });
  });
});

describe('the mesh', () => {
  test('get and search print for people', async () => {
    expect((await meshflow('get @Agent/Worker')).stdout).toContain('nodeType: Agent\n');
    expect((await meshflow('search nodeType:Policy select:holderName --limit 2')).stdout).toMatch(
      /^PATH +HOLDERNAME\n.*\n.*\n$/,
    );
  });

  test('what is imported can be exported, files and all, and importing that changes nothing', async () => {
    const bytes = new Uint8Array([0, 255, 13, 10]);
    await write('in/data/Team/index.json', JSON.stringify({ name: 'Team', nodeType: 'Space' }));
    await write('in/content/Team/a b#.bin', bytes);
    await write('in/data/Team/broken.json', '{');
    await Promise.all(
      Array.from({ length: 210 }, (_, index) =>
        write(`in/data/Team/page-${index}.md`, `---\nname: Page ${index}\n---\nText`),
      ),
    );
    expect(await jsonOf('import in/data')).toMatchObject({
      created: 211,
      warnings: 1,
      messages: [expect.stringContaining('broken.json')],
    });
    expect((await jsonOf('get Team/*')).items).toHaveLength(210);

    expect(await jsonOf('export Team out')).toEqual({ nodes: 211, files: 1 });
    expect(await jsonOf('import out')).toMatchObject({ created: 0, updated: 0, unchanged: 211, warnings: 0 });
    const stored = await running.api('/api/content/Team/content/a%20b%23.bin');
    expect(new Uint8Array(await stored.arrayBuffer())).toEqual(bytes);
  });

  test('import and rehearse give each mistake in a page its line, and import keeps the stored page', async () => {
    const page = (steps: string) =>
      write('rules/Desk/Page.md', `---\nnodeType: Instructions\nname: P\nsteps:\n${steps}\n---`);
    await write('rules/Desk/index.json', JSON.stringify({ name: 'Desk', nodeType: 'Space' }));
    await page('- reply: Hello');
    expect(await jsonOf('import rules')).toMatchObject({ created: 2, warnings: 0 });

    await page('- call: { tool: Serch }\n- { when: "task > 3", reply: Bye }');
    const lines = /Desk\/Page, step 1: .*Did you mean 'Search'\?\n.*Desk\/Page, step 2: .*Write task:>3/;
    for (const command of ['rehearse rules', 'import rules']) {
      expect(await meshflow(command)).toMatchObject({ code: 1, stderr: expect.stringMatching(lines) });
    }
    const { content } = await (await running.api('/api/nodes/Desk/Page')).json();
    expect(content.steps).toEqual([{ reply: 'Hello' }]);
  });

  test('a token works through MESHFLOW_URL until it is revoked', async () => {
    const env = { MESHFLOW_URL: running.url, MESHFLOW_TOKEN: (await meshflow('token create Laptop')).stdout.trim() };
    const [, id] = /^(\w{8}) +Laptop/m.exec((await meshflow('token', env)).stdout)!;
    await meshflow(`token revoke ${id}`);
    expect(await meshflow('runs', env)).toMatchObject({ code: 1, stderr: expect.stringContaining('revoked') });
  });
});

describe('learning from reviews', () => learning(() => ({ api: running.api, folder })));

test('mailbox add connects a mailbox that has no servers, never to a folder twice, and import keeps it connected', async () => {
  const closedPort = await quietPort();
  const add = (path: string) =>
    meshflow(`mailbox add ${path} --address invoices@payables.example --imap 127.0.0.1:${closedPort} --no-test`);
  const rules = await mkdtemp(join(tmpdir(), 'meshflow-rules-'));
  await cp(packagePath('seeds/Payables/Mailbox'), join(rules, 'Payables/Mailbox'), { recursive: true });

  expect((await add('Payables/Mailbox/invoices')).stdout).toContain('Connected');
  const { content } = await (await running.api('/api/nodes/Payables/Mailbox/invoices')).json();
  expect(content).toMatchObject({ imap: { port: closedPort }, writes: [expect.any(String)] });
  expect((await add('Payables/Mailbox/second')).stderr).toContain('Payables/Mailbox/invoices reads this folder');
  expect((await meshflow(`import ${rules}`)).code).toBe(0);
  expect((await (await running.api('/api/nodes/Payables/Mailbox/invoices')).json()).content).toEqual(content);
  await running.api('/api/nodes/Payables/Mailbox/invoices', {
    method: 'PATCH',
    json: { content: { imap: null, smtp: null } },
  });
  await rm(rules, { recursive: true });
});

describe('doctor', () => {
  test('passes a healthy platform', async () => {
    const { code, stdout } = await meshflow('doctor');
    expect(stdout).toMatch(/ok +MongoDB[^]*ok +Worker[^]*built-in engine[^]*ok +Insurance\/Mailbox\/claims/);
    expect(stdout).toMatch(/ok +Scans +read by tesseract|skip +Scans .*apt install tesseract-ocr/);
    expect(code).toBe(0);
  });

  test('names a missing worker and a wrong key, each with its remedy', async () => {
    const anthropic = await startAnthropic(() => say('Yes'), { apiKey: 'right' });
    const { platform, token } = running;
    const { providers } = readSettings({ ANTHROPIC_API_KEY: 'wrong', ANTHROPIC_BASE_URL: anthropic.url });
    const settings = {
      ...platform.settings,
      providers,
      temporal: { ...platform.settings.temporal, taskQueue: 'deserted' },
    };
    const server = await serve(createApp({ ...platform, settings }));
    const { code, stdout } = await meshflow('doctor', { MESHFLOW_URL: server.url, MESHFLOW_TOKEN: token });
    await Promise.all([server.close(), anthropic.close()]);
    expect(stdout).toMatch(/FAIL +Worker .*meshflow worker[^]*FAIL +Model, light .*ANTHROPIC_API_KEY/);
    expect(code).toBe(1);
  });
});

test.each([
  ['get Nowhere/Node', {}, /Not found: Nowhere\/Node/],
  ['mailbox add Insurance/Mailbox/claims --address a@b.example', {}, /exists already\. Choose another path/],
  ['import nowhere', {}, /nowhere/],
  ['runs --limit many', {}, /whole number/],
  ['runs --data elsewhere', {}, /No server is running on the data folder elsewhere/],
  ['runs', { MESHFLOW_URL: 'localhost:4600' }, /must start with http/],
])('`%s` fails with the cause and no stack', async (line, env, cause) => {
  const { code, stdout, stderr } = await meshflow(line, env);
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(cause) });
  expect(stderr).not.toMatch(/\n +at /);
});

test('a client command loads neither MongoDB nor Temporal', async () => {
  const record = "process.on('exit', () => require('fs').writeFileSync('loaded', Object.keys(require.cache).join()))";
  await write('record.cjs', record);
  await spawnNode(['--require', './record.cjs', packagePath('dist/cli/main.js'), 'export', 'Skill', 'skills'], {
    cwd: folder,
  }).exited;
  const loaded = await readFile(join(folder, 'loaded'), 'utf8');
  expect(loaded).toContain('commander');
  expect(loaded).not.toMatch(/node_modules\/(mongodb|@temporalio)/);
});
