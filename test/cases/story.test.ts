import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Api } from '../support/api-client.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot } from '../support/dovecot.js';
import { multipart, part } from '../support/letter.js';
import { startTestPlatform } from '../support/platform.js';
import { startSmtp } from '../support/smtp.js';
import { until } from '../support/work.js';
import { answering, FAULT, type Homes, MAILBOX, mailOf, moveIn, PLUMBER, SECRETS } from './homes.js';

let api: Api;
let homes: Homes;
let stop: () => Promise<unknown>;
beforeAll(async () => {
  const [running, smtp] = await Promise.all([
    startTestPlatform({ env: { ...SECRETS, MESHFLOW_SECRET_IMAP: IMAP_PASSWORD } }),
    startSmtp({ onRecipient: (address) => (address.startsWith('gone@') ? 550 : 'accept') }),
  ]);
  api = running.api;
  homes = await moveIn(running.api, smtp);
  stop = () => running.stop().then(() => Promise.all([smtp.stop(), homes.leave()]));
});
afterAll(() => stop());

const contentAt = async (path: string) => (await homes.node(path)).content;

(hasDovecot ? describe : describe.skip)('the Homes story, with no model', () => {
  test('goes from a leaking tap to the accounts system, through IMAP, SMTP and HTTP', async () => {
    const dovecot = await startDovecot();
    await homes.patch(MAILBOX, { content: { imap: { ...dovecot.settings('repairs'), since: 'all' } } });
    async function receive(...mail: Parameters<typeof mailOf>) {
      const known = new Set((await homes.runs()).map(({ id }) => id));
      await dovecot.deliver('repairs', [mailOf(...mail)]);
      return homes.run(
        (await until(async () => (await homes.runs()).find(({ id, email }) => email && !known.has(id)))).id,
      );
    }
    try {
      const [tenant, partner] = ['imogen@tarbuck.example', 'noor@tarbuck.example'];
      const photo = part(
        'image/jpeg; name=tap.jpg',
        Buffer.alloc(30_000, 'photo').toString('base64'),
        'Content-Transfer-Encoding: base64',
        'Content-Disposition: attachment; filename=tap.jpg',
      );
      const request = await receive(tenant, '', multipart('mixed', part('text/plain', FAULT), photo));
      expect(request).toMatchObject({ status: 'done', review: 'open', purpose: 'repair' });
      const path = request.case!;
      const { ticket } = await contentAt(path);
      expect((await homes.caseAt(path)).waits).toEqual([expect.not.objectContaining({ dueAt: expect.anything() })]);
      expect(homes.smtp.received).toEqual([]);

      await homes.confirm(request);
      const job = await homes.arrival(PLUMBER, ticket);
      expect(job.email).toMatchObject({
        subject: `Job ${ticket}: 4 Larch Court`,
        attachments: [{ filename: 'tap.jpg' }],
      });
      expect(job.raw.toString()).not.toContain(tenant);
      const acknowledged = await homes.arrival(tenant, ticket);

      const chase = await homes.missDeadline(path);
      expect(chase).toMatchObject({ status: 'done', review: 'open' });
      await homes.confirm(chase);
      expect((await homes.arrival(PLUMBER, ticket, 2)).email.references).toContain(job.email.messageId);
      expect(await homes.runningWait(path)).toMatchObject({ missed: 1 });

      const quote = await receive(PLUMBER, 'Our price is £640.', answering(job));
      expect(quote).toMatchObject({ status: 'waiting', case: path, party: 'contractor' });
      expect(await contentAt(path)).not.toHaveProperty('quote');
      await homes.confirm(await homes.act(quote.id, 'approve'));
      expect((await homes.arrival(tenant, 'agreed the price')).email.references).toContain(
        acknowledged.email.messageId,
      );
      await until(() => homes.booked.length > 0);

      const day = await receive(
        PLUMBER,
        'We can come on 14 March 2031.',
        answering(await homes.arrival(PLUMBER, 'We accept')),
      );
      expect(day).toMatchObject({ status: 'done', approvals: [] });
      await homes.confirm(day);
      await homes.arrival(tenant, 'Friday, 14 March');
      expect(await contentAt(path)).toMatchObject({ status: 'Agreed', quote: 640, visitDate: '2031-03-14' });

      await homes.confirm(await receive(partner, 'Is there any news on our repair?'));
      await homes.arrival(partner, `${ticket}: our plumber will come`);

      await homes.idle();
      expect(homes.booked).toEqual([{ key: expect.any(String), body: { ticket, flat: '4 Larch Court', amount: 640 } }]);
      const { timeline, waits } = await homes.caseAt(path);
      expect(waits).toEqual([]);
      const mail = timeline
        .filter(({ kind }) => kind === 'mail')
        .map(({ direction, party }) => `${direction} ${party}`);
      expect(mail.filter((line) => line.startsWith('Inbound'))).toEqual([
        'Inbound tenant',
        'Inbound contractor',
        'Inbound contractor',
      ]);
      expect(mail).toHaveLength(10);
    } finally {
      await homes.patch(MAILBOX, { content: { imap: null } });
      await dovecot.stop();
    }
  });
});

test('the metrics count a review and a wait as they change', async () => {
  const names = [
    'open_reviews',
    'recent_verdicts{verdict="confirmed"}',
    'open_waits{state="set"}',
    'open_waits{state="running"}',
  ];
  const figures = async () => {
    const text = await (await api('/metrics')).text();
    return names.map((name) => parseFloat(text.split(`\nmeshflow_${name} `)[1]!));
  };
  const before = await figures();
  const change = async () => (await figures()).map((figure, index) => figure - before[index]!);
  const run = await homes.mail((await homes.newTenant()).tenant, FAULT);
  expect(await change()).toEqual([1, 0, 1, 0]);
  expect(await (await api('/metrics')).text()).toMatch(/oldest_review_seconds (?!0\n)\d/);
  await homes.confirm(run);
  await homes.runningWait(run.case!);
  expect(await change()).toEqual([0, 1, 0, 1]);
});

describe('a wait', () => {
  test('tells the office at the second deadline, and a late answer still reaches the case', async () => {
    const { path, ticket, job } = await homes.order();
    await homes.confirm(await homes.missDeadline(path));
    expect(await homes.missDeadline(path)).toMatchObject({ status: 'done' });
    expect((await homes.json('/api/notices')).items).toContainEqual(
      expect.objectContaining({ case: path, text: expect.stringContaining(`not answered about ${ticket}`) }),
    );
    const late = await homes.mail(PLUMBER, 'Our quote for the job is £180, parts and labour.', answering(job));
    expect(late).toMatchObject({ status: 'done', purpose: 'answer', case: path });
    expect(await contentAt(path)).toMatchObject({ quote: 180 });
  });

  test('is answered by a fresh mail that cites the number, but not by an absence notice', async () => {
    const { path, ticket, job, wait } = await homes.order();
    await homes.mail(PLUMBER, 'I am away until Monday.', { ...answering(job), 'Auto-Submitted': 'auto-replied' });
    expect((await homes.caseAt(path)).waits).toEqual([wait]);
    expect(await homes.mail(PLUMBER, 'We can come on 14 March 2031.', { Subject: ticket.toLowerCase() })).toMatchObject(
      { case: path, status: 'done' },
    );
    expect((await homes.caseAt(path)).waits).toEqual([]);
  });

  test('goes on after an answer that settles nothing', async () => {
    const { path, job } = await homes.order();
    const run = await homes.mail(PLUMBER, 'Thanks, will look into it.', answering(job));
    expect(run).toMatchObject({ needsPerson: true });
    await homes.confirm(run);
    expect(await homes.runningWait(path)).toMatchObject({ from: 'contractor' });
  });

  test('ends once the case matches its until', async () => {
    const { path } = await homes.order();
    await homes.patch(path, { content: { status: 'Done' } });
    await until(async () =>
      (await homes.caseAt(path)).timeline.some(({ text }) => text === 'The case no longer needs it.'),
    );
    expect((await homes.caseAt(path)).waits).toEqual([]);
  });

  test('ends with a bounce, which goes to a person', async () => {
    const { path, job } = await homes.order();
    const status = `Reporting-MTA: dns; mx.example\r\n\r\nFinal-Recipient: rfc822; ${PLUMBER}\r\nAction: failed\r\nStatus: 5.1.1`;
    const report = multipart(
      'report; report-type=delivery-status',
      part('text/plain', 'Undelivered.'),
      part('message/delivery-status', status),
      part('message/rfc822', job.raw),
    );
    expect(await homes.mail('mailer-daemon@mx.example', '', report)).toMatchObject({ needsPerson: true, case: path });
    expect((await homes.caseAt(path)).waits).toEqual([]);
  });

  test('does not begin if its mail is discarded, and a person is told', async () => {
    const run = await homes.mail((await homes.newTenant()).tenant, FAULT);
    await homes.json(`/api/emails/${run.mails![0]}/discard`, { json: {} });
    const told = await until(async () =>
      (await homes.runs()).find((other) => other.case === run.case && other.id !== run.id),
    );
    expect(told).toMatchObject({ needsPerson: true, summary: expect.stringContaining('discarded') });
  });

  test('does not begin if its mail is refused, and the tenant is not told that it went', async () => {
    await homes.patch('Homes/Contractors/electrician', { content: { email: 'gone@brightwire.example' } });
    const { tenant } = await homes.newTenant();
    const run = await homes.confirm(await homes.mail(tenant, 'The sockets in the kitchen are broken and do not work.'));
    expect(await homes.run(run.id)).toMatchObject({ needsPerson: true });
    expect((await homes.caseAt(run.case!)).waits[0].dueAt).toBeUndefined();
    expect(homes.sentTo(tenant)).toEqual([]);
  });

  test('follows its case when that is moved', async () => {
    const { path, ticket, job } = await homes.order();
    await homes.json('/api/tools/Move', { json: { sourcePath: path, targetPath: `Homes/Archive/${ticket}` } });
    expect(await homes.mail(PLUMBER, 'We can come on 14 March 2031.', answering(job))).toMatchObject({
      case: `Homes/Archive/${ticket}`,
      status: 'done',
    });
  });
});

describe('an approval', () => {
  test('holds up no other event of its case, and is checked again on the case as it is then', async () => {
    const { path, job, tenant } = await homes.order();
    const quote = await homes.mail(PLUMBER, 'Our price is £640.', answering(job));
    await homes.confirm(await homes.mail(PLUMBER, 'Our engineer will visit on 14 March 2031.', answering(job)));
    expect(await contentAt(path)).toMatchObject({ visitDate: '2031-03-14' });
    await homes.act(quote.id, 'approve');
    await homes.confirm(await homes.run(quote.id));
    expect(await contentAt(path)).toMatchObject({ quote: 640, status: 'Agreed' });
    expect((await homes.caseAt(path)).waits).toEqual([]);
    expect(homes.sentTo(tenant, 'will tell you the day')).toHaveLength(1);
  });
});

test('an approval asks once more before it overwrites a newer value, and accounts hear of each price', async () => {
  const { path, job, ticket } = await homes.order();
  const old = await homes.mail(PLUMBER, 'Our price is £900.', answering(job));
  await homes.confirm(await homes.mail(PLUMBER, 'Our price is £90.', answering(job)));
  const amounts = () => homes.booked.filter(({ body }) => body.ticket === ticket).map(({ body }) => body.amount);
  await until(async () => (await contentAt(path)).isBooked);
  expect((await homes.act(old.id, 'approve')).pending?.reason).toContain('quote is now 90');
  await homes.confirm(await homes.act(old.id, 'approve'));
  expect(await until(() => amounts().length > 1 && amounts())).toEqual([90, 900]);
});

describe('a review', () => {
  test('that refuses an answer brings its wait back', async () => {
    const { path, job, wait } = await homes.order();
    const answer = await homes.mail(PLUMBER, 'We can come on 14 March 2031.', answering(job));
    await homes.act(answer.id, 'review', { verdict: 'refuse' });
    expect((await homes.caseAt(path)).waits).toEqual([wait]);
    await homes.act(answer.id, 'retry');
    expect((await homes.caseAt(path)).waits).toEqual([]);
  });

  test.each(['refused after the deadline', 'confirmed and undone'])(
    'of a change that met until brings the wait back if it is %s',
    async (way) => {
      const { path, tenant, run, wait } = await homes.order();
      const steps = [{ update: { path, fields: { content: { status: 'Done' } } } }, { reply: 'It is called off.' }];
      const purpose = { description: 'Off', examples: ['Forget it, withdraw everything.'], instructions: 'Homes/Off' };
      await homes.put('Homes/Off', { name: 'Off', nodeType: 'Instructions', content: { steps } });
      await homes.put('Homes/Purpose/off', { name: 'Off', nodeType: 'Purpose', content: purpose });
      const off = await homes.mail(tenant, 'Forget it, withdraw everything.');
      const hasEnded = async () =>
        (await homes.caseAt(path)).timeline.some(({ text }) => text === 'The case no longer needs it.');

      if (way === 'confirmed and undone') {
        await homes.confirm(off);
        await until(hasEnded);
        await homes.act(off.id, 'undo');
        expect((await homes.caseAt(path)).waits).toEqual([wait]);
      } else {
        await homes.json(`/api/waits/${wait.id}/move`, { json: { dueAt: new Date().toISOString() } });
        await until(hasEnded);
        await homes.act(off.id, 'review', { verdict: 'refuse' });
        const chase = await until(async () =>
          (await homes.runs()).find((other) => other.case === path && ![run.id, off.id].includes(other.id)),
        );
        expect((await homes.run(chase.id)).mails).toHaveLength(1);
      }
    },
  );

  test('of a chase says that the party has answered since', async () => {
    const { path, job } = await homes.order();
    const chase = await homes.missDeadline(path);
    await homes.mail(PLUMBER, 'We can come on 14 March 2031.', answering(job));
    const { warnings, next } = await homes.json(`/api/runs/${chase.id}/review`);
    expect([warnings[0], next.join()]).toEqual([
      `${PLUMBER} has written about this case since.`,
      expect.not.stringContaining('waits'),
    ]);
  });

  test('sends the text that the reviewer gave a mail', async () => {
    const run = await homes.mail((await homes.newTenant()).tenant, FAULT);
    const { mails } = await homes.json(`/api/runs/${run.id}/review`);
    expect(mails).toEqual([expect.objectContaining({ to: PLUMBER })]);
    expect(await homes.confirm(run, { mails: [{ path: mails[0].path, body: 'Bring a ladder.' }] })).toMatchObject({
      review: 'corrected',
    });
    await homes.arrival(PLUMBER, 'Bring a ladder.');
  });

  test('that corrects the trade sends the job to the other contractor alone', async () => {
    await homes.patch('Homes/Contractors/electrician', { content: { email: 'office@brightwire.example' } });
    const run = await homes.mail((await homes.newTenant()).tenant, FAULT);
    await homes.confirm(run, { corrections: [{ path: run.case, fields: { content: { trade: 'electrician' } } }] });
    const { ticket } = await contentAt(run.case!);
    await homes.arrival('office@brightwire.example', ticket);
    await homes.runningWait(run.case!);
    expect(homes.sentTo(PLUMBER, ticket)).toEqual([]);
  });
});

describe('somebody who is no party', () => {
  test.each(['Message-ID', 'number'])('gets nowhere by quoting its %s, until a person admits them', async (way) => {
    const { path, ticket, job, wait } = await homes.order();
    const colleague = `colleague.${ticket}@ballcock.example`.toLowerCase();
    const run = await homes.mail(
      colleague,
      'We can come on 14 March 2031.',
      way === 'number' ? { Subject: ticket } : answering(job),
    );
    expect(run).toMatchObject({ needsPerson: true, outsiderTo: path, wrote: [], replies: [] });
    expect((await homes.caseAt(path)).waits).toEqual([wait]);
    await homes.act(run.id, 'admit', { role: 'contractor' });
    expect(await homes.run(run.id)).toMatchObject({ status: 'done', party: 'contractor', needsPerson: false });
    expect(await contentAt(path)).toMatchObject({ visitDate: '2031-03-14' });
  });

  const forward = (tenant: string) =>
    `See below.\n\n---------- Forwarded message ---------\nFrom: A Tenant <${tenant}>\nDate: Mon, 3 Mar 2031\nSubject: Tap\nTo: clerk@homes.example\n\n${FAULT}`;

  test('has a forwarded mail handled for its writer, with review, only if they are staff', async () => {
    const { tenant } = await homes.newTenant();
    await homes.put('clerk', { name: 'Clerk', nodeType: 'User', content: { email: 'clerk@homes.example' } });
    await homes.put('Homes/_Access/clerk_Access', {
      name: 'Clerk',
      nodeType: 'AccessAssignment',
      content: { accessObject: 'clerk', roles: [{ role: 'Editor' }] },
    });
    await homes.patch(MAILBOX, { content: { sendFor: ['repair'] } });
    const [own, foreign] = await Promise.all(
      ['clerk@homes.example', 'anyone@else.example'].map((from) =>
        homes.mail(from, forward(tenant), { Subject: 'Fwd: Tap' }),
      ),
    );
    await homes.patch(MAILBOX, { content: { sendFor: null } });
    expect(own).toMatchObject({ sender: tenant, forwardedBy: 'clerk@homes.example', review: 'open', status: 'done' });
    expect(await contentAt(own!.case!)).toMatchObject({ tenantEmail: tenant, trade: 'plumber' });
    expect(foreign).toMatchObject({ sender: 'anyone@else.example', wrote: [] });
  });
});

describe('hindsight', () => {
  test('rehearses a changed chase rule on past cases, and sends nothing', async () => {
    const { path } = await homes.order();
    const chase = await homes.confirm(await homes.missDeadline(path));
    await homes.runningWait(path);
    const sent = homes.smtp.received.length;
    const { steps } = await contentAt('Homes/Repairs/Chase');
    steps[0].send = { to: 'tenant', text: 'We are chasing the contractor.' };
    steps[1].expect.within = '1 working day';
    const report = await homes.json('/api/rehearsals?wait=100', {
      json: { edits: [{ path: 'Homes/Repairs/Chase', fields: { content: { steps } } }] },
    });
    expect(report.notComparable).toEqual([]);
    const { differences } = report.changed.find(({ runId }) => runId === chase.id);
    expect(differences.map(({ field }) => field).sort()).toEqual(['mail.text', 'mail.to', 'wait.dueAt', 'wait.within']);
    expect(homes.smtp.received).toHaveLength(sent);
    expect(await homes.runningWait(path)).toMatchObject({ within: '2 working days' });
  });

  test("undo ends a run's wait and withdraws its unsent mail", async () => {
    const { path } = await homes.order();
    const chase = await homes.missDeadline(path);
    await homes.json(`/api/runs/${chase.id}/undo?wait=60`, { json: {} });
    expect((await homes.run(chase.id)).undone).toMatchObject({ withdrawn: chase.mails, sent: [] });
    expect((await homes.caseAt(path)).waits).toEqual([]);
  });

  test("erasure takes a tenant's mail and what was passed on from it, and ends its wait", async () => {
    const { path, tenant } = await homes.order();
    await homes.json('/api/erasures', { json: { sender: tenant } });
    const { timeline, waits } = await homes.caseAt(path);
    expect([timeline.filter(({ kind }) => kind === 'mail'), waits]).toEqual([[], []]);
  });
});

test('the morning list names the open orders', async () => {
  const { ticket } = await homes.order();
  const { nextRunAt } = await until(async () => {
    const standing = await homes.json('/api/standing/Homes/Trigger/morning');
    return standing.nextRunAt && standing;
  });
  expect(new Date(nextRunAt).toLocaleTimeString('en-GB', { timeZone: 'Europe/London' })).toBe('08:00:00');
  await homes.patch('Homes/Trigger/morning', { content: { on: { schedule: null, every: '1s' } } });
  await until(async () =>
    (await homes.json('/api/notices')).items.some(
      ({ text }) => text.startsWith('Open repairs') && text.includes(ticket),
    ),
  );
  await homes.patch('Homes/Trigger/morning', { content: { enabled: false } });
});

test.each([{ reply: '{{ case.qoute }}' }, { expect: { within: '1d', until: 'stauts:Done' } }])(
  'a page with the misspelt field in %j is refused',
  async (step) => {
    const page = { name: 'Refused', nodeType: 'Instructions', content: { steps: [step] } };
    await expect(homes.put('Homes/Refused', page)).rejects.toThrow(/Did you mean '(quote|status)'/);
  },
);
