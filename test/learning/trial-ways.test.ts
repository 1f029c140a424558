// A trial through the built command and the portal.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { apiAt, type Api } from '../support/api-client.js';
import { msg } from '../support/containers.js';
import { spawnMeshflow } from '../support/process.js';
import { isolatedEnv, TEST_ADMIN_TOKEN } from '../support/services.js';
import { until, workAt } from '../support/work.js';
import { faultsOf } from '../web/axe.js';
import { button, confirm, link, sees, startPortal } from '../web/portal.js';
import { answerTo, mboxOf, oldMail } from './old-mail.js';

const MAILBOX = 'Office/Mailbox/desk';
const DESK = 'desk@office.example';
const ASKS = [
  'Do you have a parking space for visitors?',
  'Is there a parking space for visitors at your office?',
  'Where can visitors find a parking space?',
];

let folder: string;

/** A team in its first hour, with no purpose yet. */
async function openOffice(api: Api) {
  await workAt(api).put('Office', { name: 'Office', nodeType: 'Space' });
  await workAt(api).put(MAILBOX, { name: 'Desk', nodeType: 'Mailbox', content: { address: DESK } });
}

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'meshflow-trial-'));
  await mkdir(join(folder, 'mail/Inbox.mbox'), { recursive: true });
  const mails = Array.from({ length: 15 }, (_, index) =>
    oldMail(`p${index}@example.org`, ASKS[index % 3]!, { To: DESK, Subject: '<b>Visit</b> \x1b[2J' }),
  );
  await writeFile(
    join(folder, 'mail/Inbox.mbox/mbox'),
    mboxOf([...mails, answerTo(mails[14]!, 'Behind the house.', DESK)]),
  );
  await writeFile(join(folder, 'mail/Inbox.mbox/table_of_contents'), 'An index');
  await writeFile(join(folder, 'mail/notes.txt'), 'Buy milk');
  await writeFile(
    join(folder, 'mail/one.msg'),
    msg({ 0x37: 'Weather', 0x1000: 'Lovely weather.', 0x5d01: 'w@example.org' }),
  );
});
afterAll(() => rm(folder, { recursive: true, force: true }));

test('the command tries a folder, and its trial goes on after a crash', async () => {
  const env = await isolatedEnv();
  const up = () => spawnMeshflow(['up', '--data', join(folder, 'data'), '--no-samples'], { env });
  let server = up();
  try {
    let url = await server.ready();
    await openOffice(apiAt(url));
    const trial = (...args: string[]) =>
      spawnMeshflow(['trial', ...args], { env: { MESHFLOW_URL: url, MESHFLOW_TOKEN: TEST_ADMIN_TOKEN } }).exited;
    const { id } = JSON.parse((await trial(join(folder, 'mail'), '--mailbox', MAILBOX, '--estimate', '--json')).stdout);
    const { json } = workAt(apiAt(url));
    await json(`/api/trials/${id}/start`, { json: {} });
    await until(async () => (await json(`/api/trials/${id}`)).tried >= 2);
    await server.stop('SIGKILL');

    server = up();
    url = await server.ready();
    const { code, stdout } = await trial('--show', id, '--mails');
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /Of 16 mails, the rules would have handled 0 \(0%\)\.\n +16 {2}No purpose\n\n.*\n +15 {2}Group 1: .*parking/i,
    );
    expect(stdout).toMatch(/Not taken \(1\):\n.*notes\.txt: This cannot be read as an email/);
    expect(stdout).toContain(`${DESK} answered after 10 min: Behind the house.`);
    expect(stdout).not.toContain('\x1b');
    expect((await trial('--show', id, '--teach', '1', '--name', 'Parking')).stdout).toContain(
      'Made Office/Purpose/parking.',
    );
  } finally {
    await server.stop();
  }
});

test('the portal tries a folder, and one click makes a purpose of a group', async () => {
  const portal = await startPortal();
  try {
    const { page } = portal;
    await openOffice(portal.api);
    await page.getByRole('link', { name: 'Try old mail' }).click();
    await page.getByLabel('Mailbox', { exact: true }).selectOption(MAILBOX);
    await page.getByLabel('Choose a folder').setInputFiles(join(folder, 'mail'));
    await sees(page, /^3 files/);
    expect(await faultsOf(page)).toEqual([]);
    await button(page, 'Try this mail').click();
    await page.waitForURL(/_trials\/\w+/);
    await page.reload();
    await sees(page, 'Of 16 mails, the rules would have handled 0');
    await page.getByRole('region', { name: 'Each mail' }).getByText('<b>Visit</b>').first().click();
    await sees(page, 'Behind the house.');
    expect(await faultsOf(page)).toEqual([]);

    await page.getByLabel('Name', { exact: true }).first().fill('Parking');
    await button(page, 'Make it a purpose').first().click();
    expect(await link(page, 'Give it steps').getAttribute('href')).toBe('/Office/Rules/parking?tab=edit');
    await button(page, "Run again under today's rules").click();
    await page.getByRole('progressbar').waitFor();
    await sees(page, 'Parking. There are no steps for this yet.');
    await confirm(page, 'Delete');
    await page.waitForURL(/_trials$/);
    expect(portal.takeMishaps()).toEqual([]);
  } finally {
    await portal.stop();
  }
});
