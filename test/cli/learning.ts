import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { Run } from '../../src/runs/run-schema.js';
import type { Api } from '../support/api-client.js';
import { HOURS, openLibrary, RENEW, RENEWING, type Library } from '../support/library.js';
import { spawnMeshflow } from '../support/process.js';

/** One story: each test goes on from the one before. `folder` knows the server. */
export function learning(setting: () => { api: Api; folder: string }): void {
  let library: Library;
  let renewal: Run;
  let wedding: Run;
  const meshflow = (line: string) => spawnMeshflow(line.split(' '), { cwd: setting().folder }).exited;
  const ended = (code: number, pattern: RegExp) => ({ code, stdout: expect.stringMatching(pattern) });
  const refusal = (cause: RegExp) => ({ code: 1, stderr: expect.stringMatching(cause) });

  beforeAll(async () => void (library = await openLibrary(setting().api)));

  test('`test` passes with no examples, and with a correction that is not learnt yet', async () => {
    expect(await meshflow('test')).toMatchObject(ended(0, /There are no examples/));
    renewal = await library.confirmed('My novel', 'Please renew my book.');
    await library.confirmed('Opening', 'When are you open?');
    wedding = await library.refused('A wedding', 'When are you open for a wedding?');
    expect(await meshflow('test')).toMatchObject(
      ended(0, /not learnt yet.*\n +A wedding .*\n +needs a person: expected true, got false\n\n2 of 3 example/),
    );
  });

  test('`test` fails on a pinned example that is wrong, which goes first when there is a limit', async () => {
    expect(await meshflow(`pin ${renewal.id}x`)).toMatchObject(refusal(/no run/i));
    expect(await meshflow(`pin ${wedding.id}`)).toMatchObject(ended(0, /is pinned/));
    await library.confirmed('Newer', 'I would like to extend my loan.');
    expect(await meshflow('test --limit 1')).toMatchObject(ended(1, /though pinned.*\n +A wedding[^]*only 1 were run/));
    expect(JSON.parse((await meshflow('runs --pinned --json')).stdout).items).toMatchObject([{ id: wedding.id }]);
    expect(await meshflow(`pin ${wedding.id} --remove`)).toMatchObject(ended(0, /is not pinned/));
  });

  test('`test` and `rehearse` say what a folder breaks, and `test` fails on a file that does not parse', async () => {
    await meshflow('export Library library --rules');
    expect(JSON.parse((await meshflow('rehearse library --json')).stdout)).toMatchObject({ fixes: 0, breaks: 0 });
    const torn = join(setting().folder, 'library/Library/new.md');
    await writeFile(torn, '---\nname: New\ndescription: [\n---\nWords.\n');
    const unread = await meshflow('test library --json');
    expect(unread).toMatchObject(refusal(/new\.md/));
    expect(JSON.parse(unread.stdout)).toMatchObject({ ok: false, failures: [], notLearnt: [{ runId: wedding.id }] });
    await rm(torn);

    const page = join(setting().folder, `library/${RENEWING}.md`);
    await writeFile(page, (await readFile(page, 'utf8')).replace('reply:', 'escalate:'));
    const [tested, rehearsed] = await Promise.all([meshflow('test library'), meshflow('rehearse library')]);
    expect(tested).toMatchObject(
      ended(1, /^Broken by[^]*My novel .*\n.*expected false, got true[^]*fix 0 and break 2/),
    );
    expect(rehearsed).toMatchObject(ended(0, /^It fixes 0 and breaks 2 of \d reviewed mail/));
  });

  test('`proposals` lists one, shows where its words came from, and accepts it once', async () => {
    const mail = await library.resorted(
      '=?utf-8?Q?Atlas_=1B[2J?=',
      'Are you open to letting me keep the atlas longer?',
    );
    const { id } = await library.proposalFor(RENEW);
    const [listed, shown] = await Promise.all([meshflow('proposals'), meshflow(`proposals ${id}`)]);
    expect(listed.stdout).toMatch(new RegExp(`${id} +${RENEW} +1 +0 `));
    expect(shown.stdout).toMatch(
      new RegExp(`^\\+ .*keep the atlas[^]*from ${mail.sender}: Atlas.*\n +its words: "`, 'm'),
    );
    expect(listed.stdout + shown.stdout).not.toContain('\x1b');
    expect(await meshflow(`proposals ${id} --accept`)).toMatchObject(ended(0, /Accepted by admin, as version 2/));
    expect(await meshflow(`proposals ${id} --decline`)).toMatchObject(refusal(/already accepted/));
    expect((await library.node(RENEW)).content.examples.join()).toContain('keep the atlas');
  });

  test('`proposals` does not accept one that breaks a mail unasked, and declines it with a note', async () => {
    const { id } = await library.suggestHandingOver('Ask the librarian.');
    expect(await meshflow(`proposals ${id} --accept`)).toMatchObject(refusal(/breaks 1 .* add --anyway/));
    expect(await meshflow(`proposals ${id} --note No`)).toMatchObject(refusal(/--note needs --decline/));
    expect(await meshflow(`proposals ${id} --decline --note No`)).toMatchObject(ended(0, /Declined by admin: No/));
    expect((await library.node(HOURS)).version).toBe(1);
  });
}
