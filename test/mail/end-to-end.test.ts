import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { EmailContent, MailboxHealth } from '../../src/mail/index.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Run } from '../../src/runs/run-schema.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { documentsWith } from '../support/database.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot, type Dovecot } from '../support/dovecot.js';
import { bulkyLetter, letter, multipart, part } from '../support/letter.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { spawnMeshflow } from '../support/process.js';
import { describeShared, sharedPath } from '../support/shared.js';
import { startSmtp, type Received, type Smtp, type Verdict } from '../support/smtp.js';
import { eventually } from './rig.js';

const QUESTION = 'What are your opening hours?';
const CLAIMS = 'Insurance/Mailbox/claims';

let meshflow: TestPlatform;
let smtp: Smtp;
let onMessage: (message: Received) => Verdict | Promise<Verdict> = () => 'accept';

beforeAll(async () => {
  smtp = await startSmtp({ onMessage: (message) => onMessage(message) });
  meshflow = await startTestPlatform({ env: { MESHFLOW_SECRET_IMAP: IMAP_PASSWORD } });
}, 120_000);
afterAll(() => Promise.all([meshflow.stop(), smtp.stop()]));

const admin = () => meshflow.platform.store.as(ADMIN);
const emailAt = async (path?: string) => (await admin().get<EmailContent>(path!))!.content!;
const postRaw = (raw: Buffer, mailbox: string) =>
  meshflow.api(`/api/emails?wait=60&mailbox=${mailbox}`, {
    body: new Uint8Array(raw),
    headers: { 'content-type': 'message/rfc822' },
  });
const post = async (raw: Buffer, mailbox: string) => (await (await postRaw(raw, mailbox)).json()) as Run;
const runsOf = async (mailbox: string) =>
  (await meshflow.platform.runs.list(ADMIN, { limit: 200 })).items
    .filter((run) => run.mailbox === mailbox && !run.parent)
    .reverse();
const ended = (id: string) =>
  eventually(async () => {
    const run = await meshflow.platform.runs.get(ADMIN, id);
    expect(['running', 'waiting']).not.toContain(run.status);
    return run;
  });
const sentTo = (address: string) => smtp.received.filter(({ to }) => to.includes(address));
const cli = (...args: string[]) =>
  spawnMeshflow(args, { env: { MESHFLOW_URL: meshflow.url, MESHFLOW_TOKEN: meshflow.token } }).exited;

/** A space that answers one question, and asks it back. */
async function addShop(space: string, content: object = {}) {
  const examples = [QUESTION, 'What are the opening hours of the shop?'];
  const nodes = {
    desk: ['Mailbox', { address: `${space.toLowerCase()}@example.com`, smtp: smtp.settings, ...content }],
    hours: ['Purpose', { description: 'A question about opening hours.', examples, instructions: `${space}/answer` }],
    answer: ['Instructions', { steps: [{ reply: `From nine to five. And yours? ${QUESTION}` }] }],
  } as const;
  await admin().create({ id: space, name: space, nodeType: 'Space' });
  for (const [id, [nodeType, content]] of Object.entries(nodes)) {
    await admin().create({ id, namespace: space, name: id, nodeType, content });
  }
  return `${space}/desk`;
}
const question = (From: string) => letter({ From, Subject: 'Opening hours', body: QUESTION });

describe('POST /api/emails', () => {
  it.each([
    ['an empty body', () => Buffer.alloc(0), CLAIMS, 400, 'it is empty'],
    ['bytes that are not mail', () => Buffer.from('%PDF-1.4\n\0\xff'), CLAIMS, 400, 'cannot be read as an email'],
    ['an unknown mailbox', letter, 'Nowhere/desk', 404, CLAIMS],
    ['a message over 50 MB', () => bulkyLetter(51), CLAIMS, 413, '50 MB'],
  ])('refuses %s', async (_, raw, mailbox, status, detail) => {
    const response = await postRaw(raw(), mailbox);
    expect([response.status, await response.json()]).toMatchObject([
      status,
      { detail: expect.stringContaining(detail) },
    ]);
  });
});

describe('replies', () => {
  it('stay drafts until a person sends them, and a person can add their own', async () => {
    const run = await post(question('draft@example.org'), await addShop('Drafts'));
    expect([run.status, (await emailAt(run.replies[0])).status, sentTo('draft@example.org')]).toEqual([
      'done',
      'Draft',
      [],
    ]);
    await meshflow.api(`/api/emails/${run.replies[0]}/send`, { json: { body: 'Edited.' } });
    await meshflow.api(`/api/emails/${run.email}/reply`, { json: { body: 'My own.' } });
    expect(sentTo('draft@example.org').map(({ email }) => email.text?.trim())).toEqual(['Edited.', 'My own.']);
  });

  it('make the run wait for approval, which sending or discarding the draft also gives', async () => {
    const desk = await addShop('Approvals', { replies: 'approve' });
    const choices = {
      approved: (run: Run) => `/api/runs/${run.id}/approve`,
      sent: (run: Run) => `/api/emails/${run.replies[0]}/send`,
      discarded: (run: Run) => `/api/emails/${run.replies[0]}/discard`,
    };
    for (const [name, route] of Object.entries(choices)) {
      const run = await post(question(`${name}@example.org`), desk);
      expect([run.status, sentTo(`${name}@example.org`)]).toEqual(['waiting', []]);
      expect((await meshflow.api(route(run), { json: {} })).ok).toBe(true);
      await ended(run.id);
      expect(sentTo(`${name}@example.org`)).toHaveLength(name === 'discarded' ? 0 : 1);
    }
  });

  it('that failed are sent by a retry, which does not end as done before that', async () => {
    onMessage = () => 550;
    const { id, summary } = await post(question('refused@example.org'), await addShop('Refused', { replies: 'send' }));
    expect(summary).toContain('550');
    const retried = async () => {
      await meshflow.api(`/api/runs/${id}/retry`, { json: {} });
      return ended(id);
    };
    expect((await retried()).status).toBe('escalated');
    onMessage = () => 'accept';
    const run = await retried();
    expect([run.status, (await emailAt(run.replies[0])).status]).toEqual(['done', 'Sent']);
  });

  it('go to a person when their fate is unknown', async () => {
    onMessage = () => 'drop';
    const run = await post(question('unsure@example.org'), await addShop('Unsure', { replies: 'send' }));
    onMessage = () => 'accept';
    expect([run.status, (await emailAt(run.replies[0])).status]).toEqual(['escalated', 'Unknown']);
    await meshflow.api(`/api/emails/${run.replies[0]}/resolve`, { json: { wasSent: true } });
    expect([(await emailAt(run.replies[0])).status, sentTo('unsure@example.org').length]).toEqual(['Sent', 1]);
  });

  it.each([
    ['Kept', 1, (raw: string) => raw],
    ['Stripped', 1, (raw: string) => raw.replace(/^(Auto-Submitted|X-Auto-Response-Suppress):.*\r\n/gim, '')],
    [
      'Disguised',
      5,
      (raw: string, hop: number) =>
        letter({
          From: `relay${hop}@relay${hop}.example`,
          Subject: 'Re: Opening hours',
          body: raw.split('\r\n\r\n')[1],
        }),
    ],
  ])('between two mailboxes fall silent through a relay: %s', async (name, replies, relay) => {
    const settings = { replies: 'send', limits: { perThreadPerDay: 2 } };
    const desks = [await addShop(`${name}A`, settings), await addShop(`${name}B`, settings)];
    const before = smtp.received.length;
    let run = await post(question('first@example.org'), desks[0]!);
    for (let hop = 1; run.replies.length > 0 && hop < 10; hop += 1) {
      run = await post(Buffer.from(relay(smtp.received.at(-1)!.raw.toString(), hop)), desks[hop % 2]!);
    }
    expect(smtp.received.length - before).toBe(replies);
  });
});

describe('erasure', () => {
  const placesOf = (text: string) => documentsWith(meshflow.platform.connections.db, text);

  it('leaves nothing of a sender in the database, and their mail is not handled again', async () => {
    const desk = await addShop('Private', { replies: 'send' });
    const parts = [part('text/plain', `${QUESTION} zanzibar`), part('text/vcard; name=zanzibar.vcf', 'zanzibar')];
    const raw = letter({
      From: 'Zanzibar <zanzibar@example.org>',
      Subject: 'Opening hours, zanzibar',
      ...multipart('mixed', ...parts),
    });
    const [run, other] = [await post(raw, desk), await post(question('other@example.org'), desk)];
    expect((await placesOf('zanzibar')).length).toBeGreaterThan(3);

    expect((await cli('erase', 'zanzibar@example.org')).stderr).toContain('--yes');
    expect((await cli('erase', 'zanzibra@example.org', '--yes')).stdout).toContain('Nothing was erased');
    const { stdout } = await cli('erase', 'Zan <Zanzibar@example.org>', '--yes', '--json');
    expect(JSON.parse(stdout)).toEqual({ messages: 1, replies: 1, runs: 1 });
    expect((await post(raw, desk)).id).toBe(run.id);
    expect(await placesOf('zanzibar')).toEqual([]);
    expect([sentTo('zanzibar@example.org').length, (await emailAt(other.email)).from]).toEqual([
      1,
      'other@example.org',
    ]);
  });
});

(hasDovecot ? describe : describe.skip)('through Dovecot', () => {
  let dovecot: Dovecot;
  beforeAll(async () => void (dovecot = await startDovecot()));
  afterAll(() => dovecot.stop());

  it('a mailbox added from the command line turns a message into a claim', async () => {
    const path = 'Insurance/Mailbox/second';
    const add = (port: number) =>
      cli(
        ...['mailbox', 'add', path, '--address', 'second@insurer.example', '--imap', `127.0.0.1:${port}`],
        ...['--password-env', 'MESHFLOW_SECRET_IMAP', '--writes', 'Claim,Request', '--since', 'all'],
      );
    expect(await add(await quietPort())).toMatchObject({ code: 1, stdout: expect.stringContaining('IMAP: failed') });
    expect(await add(dovecot.port)).toMatchObject({ code: 0, stdout: expect.stringContaining(`Added ${path}`) });

    const body = 'I want to make a claim on policy POL-2022-0731. On 2 March 2026 a storm blew tiles off my roof.';
    await dovecot.deliver('second@insurer.example', [
      letter({ From: 'wfinchley@example.net', Subject: 'Storm damage', body }),
    ]);
    const run = await ended(await eventually(async () => (await runsOf(path))[0]!.id));
    expect((await admin().get(run.wrote[0]!.path))!.content).toMatchObject({
      policyNumber: 'POL-2022-0731',
      lossDate: '2026-03-02',
      lineOfBusiness: 'Property',
      department: 'Property',
    });
    const instructions = ['Insurance/Claims/Instructions', 'Insurance/Departments/Property/Instructions'];
    expect(run.read).toEqual(expect.arrayContaining(instructions.map((path) => ({ path, version: 1 }))));
    const { items } = JSON.parse((await cli('mailbox', 'list', '--json')).stdout) as { items: MailboxHealth[] };
    expect(items).toContainEqual(expect.objectContaining({ path, state: 'watching' }));
  }, 120_000);

  describeShared('outside mail', () => {
    const collapsed = (text = '') => text.replace(/\s+/g, ' ').trim();

    it.each(['public', 'tricky'])(
      'of %s is read as expected, ends in finished runs, and is not answered if automated',
      async (folder) => {
        const read = (file: string) => readFileSync(sharedPath('mail', folder, file));
        const cases = Object.entries<Record<string, unknown>>(JSON.parse(read('expected.json').toString()));
        const content = { ...(await admin().get<object>(CLAIMS))!.content, imap: dovecot.settings(folder) };
        const { path } = await admin().create({
          id: folder,
          namespace: 'Insurance',
          name: folder,
          nodeType: 'Mailbox',
          content,
        });
        await dovecot.deliver(
          folder,
          cases.map(([file]) => read(file)),
        );
        await eventually(async () => expect(await runsOf(path)).toHaveLength(cases.length), 120_000);

        for (const [file, { subject, from, attachments, bodyPhrase = '', automated, importRows }] of cases) {
          // The same message by another route gives the run that IMAP started.
          const run = await post(read(file), path);
          const email = await emailAt(run.email);
          expect({
            file,
            status: run.status,
            subject: collapsed(email.subject),
            from: email.from,
            attachments: email.attachments.map(({ name }) => name),
            body: collapsed(email.body),
            automated: email.automated,
            replies: run.replies,
            imported: run.wrote.length,
          }).toMatchObject({
            file,
            status: expect.stringMatching(/done|escalated/),
            body: expect.stringContaining(bodyPhrase as string),
            ...JSON.parse(
              JSON.stringify({ subject, from, attachments, imported: importRows, automated: automated ?? undefined }),
            ),
            ...(automated === true && { replies: [], imported: 0 }),
          });
        }
        expect(await runsOf(path)).toHaveLength(cases.length);
      },
      240_000,
    );
  });
});
