import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { PDFDocument } from 'pdf-lib';
import { reportOf } from '../support/claims.js';
import { letter, multipart, part } from '../support/letter.js';
import { describeOcr, scanOf } from '../support/scans.js';
import { describeShared, sharedPath } from '../support/shared.js';
import { startClaimsDesk } from './claims-desk.js';

const DESK = 'claims@insurer.example';
const GROUP = { Precedence: 'list', 'List-Id': '<claims.insurer.example>', 'List-Post': `<mailto:${DESK}>` };
const NEWSLETTER = {
  Subject: 'Spring sale',
  body: 'Unsubscribe from our offers. Discount on garden chairs this week.',
};

let desk: Awaited<ReturnType<typeof startClaimsDesk>>;
let post;
let holders = 0;

beforeAll(async () => {
  desk = await startClaimsDesk();
  post = await desk.addMailbox({ replies: 'send' });
});
afterAll(() => desk.stop());

/** A new holder's whole report of a loss, as the fields of a letter. */
async function report() {
  const { from, subject, body } = await reportOf(desk, ++holders, 'Property');
  return { From: from, To: DESK, Subject: subject, Date: 'Mon, 15 Jun 2026 10:00:00 +0000', body };
}
const sentTo = (address: string) => desk.smtp.received.filter(({ to }) => to.includes(address));
const idsOf = async (filter: string) => (await desk.json(`/api/runs?limit=200&${filter}`)).items.map(({ id }) => id);
const attached = (name: string, type: string, data: Uint8Array | string) =>
  part(`${type}; name="${name}"`, Buffer.from(data).toString('base64'), 'Content-Transfer-Encoding: base64');
const withFile = ({ body, ...fields }, file: string) =>
  letter({ ...fields, ...multipart('mixed', part('text/plain', body), file) });

async function pdf(text?: string) {
  const document = await PDFDocument.create();
  const page = document.addPage();
  if (text) page.drawText(text);
  return document.save();
}

describe('mail that looks automated', () => {
  it('is a request whatever its text says of being away', async () => {
    const fields = await report();
    const body = `I am away until 10 January with limited access to email.\n\n${fields.body}`;
    expect(await post(letter({ ...fields, body }))).toMatchObject({ status: 'done', wrote: [{ operation: 'create' }] });
    expect(sentTo(fields.From)).toHaveLength(1);
  });

  it('is handled if it has a purpose, and answered unless its sender takes no replies', async () => {
    const [listed, generated] = [await report(), await report()];
    expect((await post(letter({ ...listed, Precedence: 'bulk' }))).wrote).toHaveLength(1);
    expect(await post(letter({ ...generated, 'Auto-Submitted': 'auto-generated' }))).toMatchObject({
      status: 'done',
      wrote: [{ operation: 'create' }],
      replies: [],
      needsPerson: false,
      summary: expect.stringContaining('No reply was sent'),
    });
    expect([sentTo(listed.From).length, sentTo(generated.From).length]).toEqual([1, 0]);
  });

  it('goes to a person if it lacks something that its sender cannot be asked for', async () => {
    const body = 'I want to make a claim. The storm blew tiles off my roof.';
    const run = await post(letter({ From: 'noreply@portal.example', Subject: 'Storm damage', body }));
    expect(run).toMatchObject({ purpose: 'claim', wrote: [], replies: [], needsPerson: true });
  });

  it('is not answered by itself if it is bulk mail that has led to nothing', async () => {
    const run = await post(
      letter({ ...(await report()), Precedence: 'bulk', body: 'Make a claim for storm damage today!' }),
    );
    expect((await desk.contentOf(run.replies[0])).status).toBe('Draft');
  });

  it('goes to a person with no purpose if its text names a writer, as a form does', async () => {
    const body = `Email: visitor@example.net\n${NEWSLETTER.body}`;
    expect(await post(letter({ ...NEWSLETTER, From: 'noreply@forms.example', body }))).toMatchObject({
      needsPerson: true,
    });
  });

  it('goes to a person if rows of its list were rejected and its sender cannot be told', async () => {
    const rows =
      'Reference,Policy,Date of loss,Description\nN-1,POL-2026-7001,2026-05-03,Gate\nN-2,POL-2026-7001,,Shed';
    const fields = {
      From: 'noreply@broker.example',
      Subject: 'New claims',
      body: 'Our list of new claims is attached.',
    };
    expect(await post(withFile(fields, attached('claims.csv', 'text/csv', rows)))).toMatchObject({
      wrote: [{ operation: 'create' }],
      needsPerson: true,
      summary: expect.stringMatching(/Part of a list was not taken[^]*Row 3/),
    });
  });

  it('is listed with the reason if it is set aside, and can be handled anyway', async () => {
    const notice = await post(letter({ ...(await report()), 'Auto-Submitted': 'auto-replied' }));
    const news = await post(letter({ ...NEWSLETTER, 'List-Id': '<offers.shop.example>' }));
    expect(notice).toMatchObject({
      status: 'done',
      wrote: [],
      needsPerson: false,
      setAside: expect.stringContaining('automatic reply'),
    });
    expect(news.setAside).toBe('It is list or bulk mail, and no purpose matches it.');
    expect(await idsOf('setAside=true')).toEqual([news.id, notice.id]);

    expect(await desk.act(notice.id, 'retry')).toMatchObject({ wrote: [{ operation: 'create' }], replies: [] });
    expect(await desk.act(news.id, 'retry')).toMatchObject({ status: 'escalated', needsPerson: true });
    expect(await idsOf('setAside=true')).toEqual([]);
  });
});

describe('mail through a relay', () => {
  const rewritten = ({ From, ...fields }) => letter({ ...fields, ...GROUP, From: DESK, 'X-Original-From': From });

  it('waits for a person before it writes or answers, and is then handled for its writer', async () => {
    const fields = await report();
    const run = await post(rewritten(fields));
    expect(run).toMatchObject({ status: 'waiting', sender: fields.From, wrote: [], replies: [] });
    expect(run.pending.reason).toContain(`through ${DESK}`);
    expect(await desk.contentOf(run.email)).toMatchObject({ from: fields.From, via: DESK, automated: false });
    expect(await desk.act(run.id, 'approve')).toMatchObject({ status: 'done', wrote: [{ operation: 'create' }] });
    expect([sentTo(fields.From).length, sentTo(DESK).length]).toEqual([1, 0]);
  });

  it('needs nobody once the relay is listed, and keeps its writers apart', async () => {
    const postListed = await desk.addMailbox({ replies: 'send', relays: [DESK] });
    const fields = await report();
    const stranger = await postListed(rewritten({ ...fields, From: 'stranger@example.net' }));
    expect(stranger).toMatchObject({ status: 'escalated', wrote: [] });
    expect(await postListed(rewritten(fields))).toMatchObject({ status: 'done', needsPerson: false });
    expect(sentTo(fields.From)).toHaveLength(1);
  });
});

it("a forged message does not get its way through the true sender's next one", async () => {
  const fields = await report();
  const forged = await post(letter({ ...fields, 'Authentication-Results': 'mx.example; dmarc=fail' }));
  await desk.act(forged.id, 'reject');
  const next = await post(letter({ ...fields, Subject: `Re: ${fields.Subject}`, body: 'It was 3 June 2026.' }));
  expect(next).toMatchObject({ status: 'waiting', thread: forged.thread, wrote: [] });
  expect(next.pending.reason).toContain('An earlier message of this thread may be forged');
  const raw = letter({ ...fields, Subject: `Re: ${fields.Subject}`, body: 'Hello?' });
  expect((await desk.postRaw(raw, 0, next.mailbox)).summary).toContain('In line behind an earlier run');
  await desk.act(next.id, 'cancel');
});

it('a second report of the same day goes to a person, unless it is the same report', async () => {
  const fields = await report();
  await post(letter(fields));
  const answered = { wrote: [], replies: [expect.any(String)] };
  expect(await post(letter(fields))).toMatchObject({ ...answered, needsPerson: false });
  const body = fields.body.replace('a branch fell in the storm', 'burglars *broke in*');
  expect(await post(letter({ ...fields, body }))).toMatchObject({ ...answered, needsPerson: true });
});

describe('an answer from another address', () => {
  it.each(['the first mail', 'our reply'])('to %s goes to a person with the thread', async (answered) => {
    const { body, ...fields } = await report();
    const id = `<first${holders}@example.org>`;
    const first = await post(letter({ ...fields, 'Message-ID': id, body: body.replace('On 3 June 2026', '') }));
    const parent = answered === 'our reply' ? (await desk.contentOf(first.replies[0])).internetMessageId : id;
    const answer = { ...fields, Subject: 'Re: Storm damage', References: parent, body: 'It was on 3 June 2026.' };
    const colleagues = await post(
      letter({ ...answer, From: 'colleague@example.org', 'Message-ID': `<c${id.slice(1)}` }),
    );
    expect(colleagues).toMatchObject({ status: 'escalated', relatedThread: first.thread, wrote: [], replies: [] });
    // The holder's own answer is still theirs, although it now follows the colleague's.
    const own = await post(letter({ ...answer, References: `${parent} <c${id.slice(1)}` }));
    expect(own).toMatchObject({ status: 'done', thread: first.thread, wrote: [{ operation: 'create' }] });
  });
});

describe('a delivery report', () => {
  async function answered() {
    const fields = await report();
    const run = await post(letter(fields));
    return { run, address: fields.From, raw: sentTo(fields.From)[0]!.raw };
  }
  function statusReport({ address, raw }, action: string) {
    const status = `Final-Recipient: rfc822; ${address}\r\nAction: ${action}\r\nDiagnostic-Code: smtp; 552 5.2.2\r\n Mailbox full`;
    const parts = [
      part('text/plain', 'See below.'),
      part('message/delivery-status', status),
      part('message/rfc822', raw),
    ];
    const fields = multipart('report; report-type=delivery-status', ...parts);
    return letter({ From: 'postmaster@example.org', Subject: 'Report', ...fields });
  }

  it('of a failure marks our reply as failed, tells a person, and lets them send it again', async () => {
    const sent = await answered();
    const [reply] = sent.run.replies;
    const run = await post(statusReport(sent, 'failed'));
    expect(run).toMatchObject({ needsPerson: true, relatedThread: sent.run.thread, replies: [], wrote: [] });
    expect(await desk.contentOf(reply)).toMatchObject({
      status: 'Failed',
      problem: 'It came back undelivered. 552 5.2.2 Mailbox full',
    });
    expect((await desk.json(`/api/emails/${reply}/send`, { json: {} })).content.status).toBe('Sent');
  });

  it('that names only the address finds the reply too', async () => {
    const { run, address } = await answered();
    const body = `The address ${address} does not exist.`;
    expect((await post(letter({ From: 'mailer-daemon@example.org', body }))).needsPerson).toBe(true);
    expect((await desk.contentOf(run.replies[0])).status).toBe('Failed');
  });

  it('of a delay is set aside, and fails nothing', async () => {
    const sent = await answered();
    expect((await post(statusReport(sent, 'delayed'))).setAside).toContain('delivery report');
    expect((await desk.contentOf(sent.run.replies[0])).status).toBe('Sent');
  });
});

it('a question beside a request keeps the reply from going out unread', async () => {
  const fields = await report();
  const run = await post(letter({ ...fields, body: `Is your office open on Saturdays?\n${fields.body}` }));
  expect((await desk.json(`/api/runs/${run.id}/review`)).reasons).toEqual([expect.stringContaining('on Saturdays?"')]);
  expect(sentTo(fields.From)).toEqual([]);
});

describe('a file that was not read', () => {
  const FILES = {
    'scan.pdf': async () => attached('scan.pdf', 'application/pdf', await pdf()),
    'damaged.pdf': async () => attached('damaged.pdf', 'application/pdf', '%PDF-1.4 and no more'),
    'voice.amr': async () => attached('voice.amr', 'audio/amr', '#!AMR\n\0\0'),
  };
  const photo = (name: string) => attached(name, 'image/png', '\x89PNG');
  const short = { body: 'I want to make a claim for storm damage. The details are attached.' };

  it.each(Object.entries(FILES))('goes to a person, and the sender is asked nothing: %s', async (name, file) => {
    const needing = { needsPerson: true, summary: expect.stringContaining(`"${name}"`) };
    const [incomplete, complete] = [await report(), await report()];
    expect(await post(withFile({ ...incomplete, ...short }, await file()))).toMatchObject({ ...needing, replies: [] });

    const run = await post(withFile(complete, await file()));
    expect(run).toMatchObject({ ...needing, wrote: [{ operation: 'create' }] });
    expect([(await desk.contentOf(run.replies[0])).status, sentTo(complete.From)]).toEqual(['Draft', []]);
  });

  it('needs nobody if it is a photo or a sound PDF that is kept with the record, or a logo', async () => {
    for (const file of [photo('roof.png'), attached('quote.pdf', 'application/pdf', await pdf('Quote'))]) {
      expect(await post(withFile(await report(), file))).toMatchObject({
        needsPerson: false,
        replies: [expect.any(String)],
      });
    }
    const lacking = { ...(await report()), ...short };
    expect(await post(withFile(lacking, `Content-ID: <logo@example.org>\r\n${photo('logo.png')}`))).toMatchObject({
      needsPerson: false,
      replies: [expect.any(String)],
    });
    expect(await post(withFile(lacking, photo('form.png')))).toMatchObject({ needsPerson: true, replies: [] });
  });

  it('keeps mail from a no-reply address from being set aside', async () => {
    const fields = { ...NEWSLETTER, From: 'noreply@copier.example' };
    expect((await post(withFile(fields, await FILES['scan.pdf']()))).needsPerson).toBe(true);
  });
});

describeOcr('a scan, with no model', () => {
  const body = 'I want to make a claim for storm damage. The details are attached.';
  const scanned = async (...lines: string[]) => attached('form.pdf', 'application/pdf', await scanOf(...lines));

  it('gives its values, and is reviewed though the mailbox sends by itself', async () => {
    const fields = await report();
    const policy = /POL-[\d-]+/.exec(fields.body)![0];
    const run = await post(
      withFile({ ...fields, body }, await scanned(`Policy number: ${policy}`, 'Date of loss: 3 June 2026')),
    );
    expect([run.review, sentTo(fields.From)]).toEqual(['open', []]);
    const card = await desk.json(`/api/runs/${run.id}/review`);
    expect(JSON.stringify(card)).toContain('OCR misreads digits');
    expect(card.records[0].values).toContainEqual(
      expect.objectContaining({
        value: policy,
        source: expect.objectContaining({ file: expect.stringMatching(/form\.pdf$/) }),
      }),
    );
  });

  it('goes to a person if its text gives no value', async () => {
    const run = await post(withFile({ ...(await report()), body }, await scanned('Please fill in with a pen')));
    expect(run).toMatchObject({ needsPerson: true, replies: [], summary: expect.stringContaining('"form.pdf"') });
  });
});

it('no mail from a person ends unseen, however it comes and whatever it says', async () => {
  const route = fc.constantFrom(
    (From: string) => ({ From }),
    (From: string) => ({ From, ...GROUP }),
    (From: string) => ({ From: DESK, ...GROUP, 'X-Original-From': From }),
    (From: string) => ({ From: DESK, 'Reply-To': From }),
    (From: string) => ({ From: 'noreply@insurer.example', 'Reply-To': From, 'Auto-Submitted': 'auto-generated' }),
    (From: string) => ({ From: 'www-data@host.example', 'Reply-To': From, Precedence: 'bulk' }),
    (From: string) => ({ From, 'X-Auto-Response-Suppress': 'All' }),
    (From: string) => ({ From, 'Authentication-Results': 'mx.example; dmarc=fail' }),
    () => ({ From: 'wordpress@insurer.example' }),
  );
  const Subject = fc.constantFrom(
    'Storm damage',
    'Out of office',
    'Re: Your letter',
    'Delivery failure',
    'Recall: x',
    '',
  );
  const opening = fc.constantFrom(
    '',
    'I am away until 10 January with limited access to email.',
    'This is an automated message.',
    'Ich bin bis Montag nicht im Büro. Ihre Mail wird nicht weitergeleitet.',
    'Your request (4711) has been received.',
    'The server said 550 5.1.1 user unknown.',
  );
  const matter = fc.constantFrom(
    'report',
    'My neighbour says water is leaking.',
    'Thanks!',
    'Any news on my claim?',
    '',
  );
  const file = fc.constantFrom(undefined, undefined, attached('voice.amr', 'audio/amr', '#!AMR\n\0\0'));
  const samples = fc.sample(fc.record({ route, Subject, opening, matter, file }), { seed: 20_261_229, numRuns: 45 });

  const outcomes = await Promise.all(
    samples.map(async ({ route, Subject, opening, matter, file }) => {
      const { From, body, ...rest } = await report();
      const fields = { ...rest, ...route(From), Subject, body: `${opening}\n\n${matter === 'report' ? body : matter}` };
      const run = await post(file ? withFile(fields, file) : letter(fields));
      const isDealtWith = !file && (sentTo(From).length === 1 || run.wrote.length === 1);
      return { fields, id: run.id, isDealtWith };
    }),
  );
  const listed = [...(await idsOf('needsPerson=true')), ...(await idsOf('review=open'))];
  expect(outcomes.filter(({ id, isDealtWith }) => !isDealtWith && !listed.includes(id))).toEqual([]);
  expect(outcomes.filter(({ isDealtWith }) => isDealtWith)).not.toHaveLength(0);
});

describeShared('faults reported against other software', () => {
  const read = (file: string) => readFileSync(sharedPath('mail/reported', file));
  const cases = process.env.MESHFLOW_SHARED ? JSON.parse(read('expected.json').toString()) : [{}];

  beforeAll(async () => {
    for (const content of JSON.parse(readFileSync(sharedPath('mail/policies.json'), 'utf8'))) {
      await desk.put(`Insurance/Policies/${content.policyNumber}`, { name: 'Policy', nodeType: 'Policy', content });
    }
  });

  async function outcomeOf(run) {
    await desk.idle();
    const records = await Promise.all(run.wrote.map(({ path }) => desk.node(path)));
    const claims = records.filter(({ nodeType }) => nodeType === 'Claim').map(({ content }) => content);
    const { body, attachments } = await desk.contentOf(run.email);
    const get = (path: string) => desk.json('/api/tools/get', { json: { path } }).catch(() => '');
    const files = await Promise.all(attachments.map(({ path }) => get(path)));
    const replyTo = run.replies[0] && (await desk.contentOf(run.replies[0])).to;
    const { needsPerson, summary } = run;
    return {
      records: records.length,
      claims,
      needsPerson,
      summary,
      replyTo,
      text: JSON.stringify([body, files, claims]),
    };
  }

  function holds({ after, claims, fields = {}, textIncludes = [], ...same }, outcome) {
    return (
      (claims === undefined || claims === outcome.claims.length) &&
      outcome.claims.every((claim) =>
        Object.entries(fields).every(([name, value]) => (claim[name] ?? null) === value),
      ) &&
      textIncludes.every((words) => outcome.text.includes(words)) &&
      Object.entries(same).every(([name, value]) => outcome[name] === value)
    );
  }

  it.each(cases)('$kind', async ({ file, check, or }) => {
    if (check.after) await desk.postRaw(read(check.after));
    const outcome = await outcomeOf(await desk.postRaw(read(file)));
    expect([check, or].some((wanted) => wanted && holds(wanted, outcome)) ? 'right' : outcome).toBe('right');
  });
});
