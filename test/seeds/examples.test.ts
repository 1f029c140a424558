import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import MailComposer from 'nodemailer/lib/mail-composer/index.js';
import writeWorkbook from 'write-excel-file/node';
import { readInbox } from '../../eval/inbox.js';
import type { JsonObject } from '../../src/common/json.js';
import { ADMIN } from '../../src/mesh/caller.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { describeShared, sharedPath } from '../support/shared.js';
import { until, workAt } from '../support/work.js';
import { sheet, workbook } from '../tools/records/lists.js';

const BROKER = 'claims@alderfinch.example';
const HOLDER = 'm.oberlin@briefkasten.example';

let started: TestPlatform;
beforeAll(async () => void (started = await startTestPlatform()));
afterAll(() => started.stop());

const mesh = () => started.platform.store.as(ADMIN);
const contentAt = async (path = '') => (await mesh().get<JsonObject>(path))?.content;
const finished = ({ id }: { id: string }) => started.platform.runs.wait(ADMIN, id, 100);

async function deliver(raw: Buffer) {
  const run = await finished(await started.platform.mail.ingest(ADMIN, undefined, raw));
  return { ...run, record: await contentAt(run.wrote[0]?.path), reply: (await contentAt(run.replies[0]))?.body };
}

async function send(from: string, text: string, more: object = {}) {
  const mail = { from, to: 'claims@insurer.example', date: new Date('2026-11-20T10:00Z'), text, ...more };
  return deliver(await new MailComposer(mail).compile().build());
}

/** Sends a list, and gives each new claim's status once its check has run. */
async function sendList(from: string, content: string) {
  const run = await send(from, 'Our list of new claims is attached.', { attachments: [{ filename: 'list.csv', content }] });
  return statusesAfter(run);
}

async function statusesAfter(run: { id: string; wrote: { path: string }[] }) {
  const checks = await started.platform.runs.list(ADMIN, { parent: run.id });
  await Promise.all(checks.items.map(finished));
  return Promise.all(run.wrote.map(async ({ path }) => (await contentAt(path))?.status));
}

describe('the example businesses', () => {
  it('handle the sample mail', async () => {
    const runs = [];
    for (const file of readdirSync('samples').sort()) runs.push(await deliver(readFileSync(`samples/${file}`)));
    expect(runs).toMatchObject([
      { status: 'done', record: { policyNumber: 'POL-2026-7001', lossDate: '2026-10-20', department: 'Property', amount: 1450, status: 'Open' } },
      { status: 'done', wrote: [], reply: expect.stringContaining('Ihre Versicherungsscheinnummer') },
      { status: 'done', record: { lossDate: '2026-10-25', department: 'Motor', details: { registration: 'FR-MO 412' } } },
      { purpose: 'inquiry', wrote: [], reply: expect.stringContaining(String(runs[0]?.record?.claimReference)) },
      { status: 'escalated', wrote: [], replies: [] },
      { status: 'done', record: { invoiceNumber: 'INV-20931', amount: 2380.5, invoiceDate: '2026-11-05', dueDate: '2026-12-05' } },
      { status: 'done', record: { trade: 'plumber', flat: '4 Larch Court' }, mails: [expect.any(String)] },
    ]);
  });

  it('instruct an assessor for a large loss, and remind a claimant who owes an answer', async () => {
    const { json, act, run: runOf } = workAt(started.api);
    const text = 'Am 2. November 2026 hatte ich einen Unfall mit meinem Auto, Police POL-2026-7002. Der Schaden beträgt 9.000 Euro.';
    const run = await send(HOLDER, text);
    expect(await contentAt(run.mails![0])).toMatchObject({ to: 'instructions@plumbline-assessors.example' });
    await act(run.id, 'review', { verdict: 'confirm' });
    const { waits } = await json(`/api/cases/${run.case}`);
    expect(waits.map(({ from }) => from)).toEqual(['assessor', 'claimant']);
    await json(`/api/waits/${waits[1].id}/move`, { json: { dueAt: new Date().toISOString() } });
    const { id } = await until(async () => (await json('/api/runs')).items.find(({ title }) => title.includes('no answer')));
    expect(await contentAt((await runOf(id)).mails![0])).toMatchObject({ to: HOLDER, body: expect.stringContaining('fehlen uns noch') });
  });

  it("follow an edit of a department's steps, file a loss once, and assign it by its amount", async () => {
    await mesh().edit('Insurance/Departments/Motor/Instructions', (node) => ({
      ...node,
      content: JSON.parse(JSON.stringify(node.content).replace('"department":"Motor"', '"department":"Fleet"')),
    }));
    const report = 'A lorry hit my car on 17 November, with damage of €9,000. POL-2026-7002';
    const { record } = await send(HOLDER, report);
    expect(record).toMatchObject({ department: 'Fleet', lineOfBusiness: 'Motor', contactEmail: HOLDER });
    expect(await send(HOLDER, `Again: ${report}`)).toMatchObject({ wrote: [], reply: expect.stringContaining('already') });

    const task = { task: `/assign ${record?.claimReference}`, contextPath: 'Insurance/Claims' };
    const { wrote } = await finished(await started.platform.runs.start(ADMIN, task));
    expect(await contentAt(wrote[0]?.path)).toMatchObject({ assignee: 'Motor large-loss team' });
  });

  it('import a stored list in a chat, and validate a corrected row by hand', async () => {
    const data = Buffer.from('Ref,Policy,Date,Details\nZ1,POL-2026-7999,2026-02-03,Leak');
    await mesh().putFile('Insurance/Claims', { name: 'z.csv', mediaType: 'text/csv', data });
    const chat = async (task: string) => finished(await started.platform.runs.start(ADMIN, { task, contextPath: 'Insurance/Claims' }));
    expect(await statusesAfter(await chat('/import please load Insurance/Claims/content/z.csv now'))).toEqual(['Review']);

    await mesh().patch('Insurance/Claims/Z1', { content: { policyNumber: 'POL-2026-7001' } });
    expect(await chat('/validate Z1')).toMatchObject({ status: 'done', summary: expect.stringContaining('Property') });
  });

  it.each([
    'A lorry hit my car on 2 November and smashed the door. I do not want to claim. POL-2026-7002',
    'A lorry hit my car on 3 November and smashed the door, as I told you. POL-2026-7002',
  ])('hand over what may be no new loss: %s', async (text) => {
    await send(HOLDER, 'A lorry hit my car on 17 November. POL-2026-7002');
    expect(await send(HOLDER, text)).toMatchObject({ purpose: 'claim', status: 'escalated', wrote: [] });
  });

  it('ask a supplier for what is missing in plain words', async () => {
    const text = 'Please find our invoice INV-20990. The total is €300.00.';
    const { reply } = await send('billing@cartonworks.example', text, { to: 'invoices@payables.example' });
    expect(reply).toBe('To book your invoice we still need: order number.');
  });

  it('hand over the details that the reply to a new claim asked for', async () => {
    const messageId = '<mirror@example.org>';
    const { record } = await send(HOLDER, 'A lorry hit my car on 12 November. POL-2026-7002', { messageId });
    const answer = await send(HOLDER, 'The car that the lorry hit is FR-MO 412. Its door is smashed.', { inReplyTo: messageId });
    expect(answer).toMatchObject({ status: 'escalated', summary: expect.stringContaining(String(record?.claimReference)) });
  });

  it('import a workbook as a list, unless the mail is a whole report', async () => {
    const rows = [['Ref', 'Policy', 'Date', 'Details'], ['X1', 'POL-2026-7003', '2026-02-17', 'Theft']];
    const attachments = [{ filename: 'List.XLSX', content: await writeWorkbook(rows).toBuffer() }];
    const report = await send(HOLDER, 'A lorry hit my car on 13 November. POL-2026-7002', { attachments });
    expect(report.record).toMatchObject({ lossDate: '2026-11-13' });
    expect(await statusesAfter(await send(BROKER, 'Our list of new claims is attached.', { attachments }))).toEqual(['Open']);
  });

  it('tell the sender of every row of an XLS list that was not imported', async () => {
    const broken = Array.from({ length: 53 }, (_, index) => [`Y${index}`, 'POL-2026-7003', 'soon', 'Theft', 1]);
    const rows = [['Ref', 'Policy', 'Date of loss', 'Description', 'Amount'], ...broken, ['Total', null, null, null, 53]];
    const content = workbook({ Claims: sheet(rows), Notes: sheet([['Sent by Jo']]) }, 'xls');
    const { reply } = await send(BROKER, 'Our list of new claims is attached.', { attachments: [{ filename: 'May.xls', content }] });
    expect(reply).toMatch(/Row 51: .*\n- Further rows that were not imported: 3\..*\s+Rows of totals.*: 1\.\nSheets that we did not import: Notes/);
  });

  it('hand over a loss outside the policy period', async () => {
    const run = await send(HOLDER, 'A lorry hit my car on 17 November 2025. POL-2026-7002');
    expect(run).toMatchObject({ status: 'escalated', wrote: [], summary: expect.stringContaining('outside') });
  });

  it("open a broker's good rows, and leave an unknown policy and a stranger's rows in review", async () => {
    const list = 'N° de sinistre;N° de contrat;Date de survenance;Circonstances\nB1;POL-2026-7003;14/02/2026;Vol\nB2;POL-2026-9999;15/02/2026;Feu';
    expect(await sendList(BROKER, list)).toEqual(['Open', 'Review']);
    expect(await contentAt('Insurance/Claims/B1')).toMatchObject({ department: 'Commercial', holderEmail: 'contact@vauclair.example' });
    expect(await sendList('who@example.org', 'Expediente,Póliza,Fecha,Descripción\nS1,POL-2026-7003,2026-02-16,Robo')).toEqual(['Review']);
  });
});

describeShared('the lists of the test inbox', () => {
  it('create their claims once', async () => {
    const lists = (await readInbox(sharedPath('mail', 'inbox'))).filter(({ label }) => label.importRows);
    expect(lists.length).toBeGreaterThan(0);
    for (const { raw, label } of lists) {
      expect(await statusesAfter(await deliver(raw))).toEqual(Array(label.importRows).fill('Open'));
      const again = Buffer.from(raw.toString('latin1').replace(/^Subject: /m, 'Subject: Again '), 'latin1');
      expect(await deliver(again)).toMatchObject({ status: 'done', purpose: 'claim', wrote: [] });
    }
  });
});
