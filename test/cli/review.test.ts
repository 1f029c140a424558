import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Run } from '../../src/runs/run-schema.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { spawnMeshflow } from '../support/process.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { repairOf, startWorkshop, type Workshop } from '../support/workshop.js';

let running: TestPlatform;
let workshop: Workshop;
let smtp: Smtp;

beforeAll(async () => {
  [workshop, smtp] = await Promise.all([startWorkshop(), startSmtp()]);
  running = await startTestPlatform({ env: workshop.env });
  await workshop.moveInto(running.api, smtp.settings);
});
afterAll(async () => {
  await running.stop();
  await Promise.all([workshop.stop(), smtp.stop()]);
});

const review = (...args: string[]) =>
  spawnMeshflow(['review', ...args], { env: { MESHFLOW_URL: running.url, MESHFLOW_TOKEN: running.token } }).exited;

const sentTo = ({ sender }: Run) =>
  smtp.received.filter(({ to }) => to.includes(sender!)).map(({ email }) => email.text?.trim());

const refusal = (cause: RegExp) => ({ code: 1, stderr: expect.stringMatching(cause) });

test('lists what waits, shows its card, confirms it with corrections, and does so once', async () => {
  const [sum, pickup] = ['£380 and another £290', 'Could you fetch it?'];
  const run = await workshop.mail(
    { readings: [repairOf({ item: 'harp', price: { value: 670, words: sum } }, pickup)] },
    { Subject: 'Strings', body: `Please mend my harp for ${sum}. ${pickup}\nWhen you confirm\x1b[2J` },
  );
  expect((await review()).stdout).toMatch(new RegExp(`${run.id} .* repair +${run.sender} +Strings`));
  const { stdout } = await review(run.id);
  expect(stdout).toContain('item = harp  (from "harp")');
  expect(stdout).toContain(`price = 670  (WORKED OUT from "${sum}")`);
  expect(stdout).toMatch(/collect the item\?\n +needsPickup = true[^]*> We will mend your harp for 670/);
  expect(stdout.match(/^When you confirm/gm)).toHaveLength(1);
  expect(stdout).not.toContain('\x1b');

  const corrected = await review(run.id, '--confirm', '--set', 'price=650', '--set', 'needsPickup=no');
  expect(corrected).toMatchObject({ code: 0, stdout: expect.stringContaining('corrected by admin') });
  expect(await review(run.id, '--confirm')).toMatchObject(refusal(/admin has already corrected/));
  expect(sentTo(run)).toEqual([expect.stringMatching(/^We will mend your harp for 650/)]);
  expect(workshop.collected).toEqual([]);
});

test('confirms a draft that may be untrue only with the stamp of the card that says so', async () => {
  const run = await workshop.repair('kettle');
  await running.api(`/api/nodes/${run.wrote[0]!.path}`, { method: 'PATCH', json: { content: { price: 200 } } });
  const warned = await review(run.id, '--confirm');
  expect(warned).toMatchObject(refusal(/admin has changed .*price/));
  expect(sentTo(run)).toEqual([]);
  const [, stamp] = /--stamp (\w+)/.exec(warned.stderr)!;
  expect(await review(run.id, '--confirm', '--stamp', stamp!, '--reply', 'It is 200.')).toMatchObject({ code: 0 });
  expect(sentTo(run)).toEqual(['It is 200.']);
});

test('fails when a correction passes a limit, and a refusal leaves the mail to a person', async () => {
  const run = await workshop.repair('organ');
  expect(await review(run.id, '--confirm', '--set', 'price=5000')).toMatchObject({
    ...refusal(/Nothing was released/),
    stdout: expect.stringContaining('needs the foreman'),
  });
  const { stdout } = await review(run.id, '--refuse', '--note', 'Too big', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ review: 'refused', needsPerson: true, reviewed: { note: 'Too big' } });
  expect(sentTo(run)).toEqual([]);
});

test('says what is wrong with a verdict, and changes nothing', async () => {
  const { id } = await workshop.repair('lamp');
  expect(await review(id, '--set', 'price=1')).toMatchObject(refusal(/--set needs --confirm/));
  expect(await review(id, '--confirm', '--set', 'colour=red')).toMatchObject(refusal(/It has item, price/));
  expect(await review(id, '--confirm', '--set', 'price=much')).toMatchObject(refusal(/price is a number/));
  expect(await review(id, '--refuse', '--purpose', 'lunch')).toMatchObject(refusal(/There are: hours, repair/));
  expect(await (await running.api(`/api/runs/${id}`)).json()).toMatchObject({ review: 'open' });
});
