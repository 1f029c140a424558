import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import type { MailboxContent } from '../../src/mail/index.js';
import type { ReplyRequest } from '../../src/mail/outbound/store-reply.js';
import { endpointOf, SMTP_PORTS } from '../../src/mail/servers/endpoint.js';
import { ADMIN, SYSTEM } from '../../src/mesh/caller.js';
import type { Run } from '../../src/runs/run-schema.js';
import { letter } from '../support/letter.js';
import { startSmtp, type Smtp, type Verdict } from '../support/smtp.js';
import { eventually, openRig, type Rig } from './rig.js';

type Fields = Parameters<typeof letter>[0];

let rig: Rig;
const servers: Smtp[] = [];
beforeAll(async () => void (rig = await openRig({ MESHFLOW_SECRET_SMTP: 'right', MESHFLOW_SECRET_OLD: 'wrong' })));
afterEach(() => Promise.all(servers.splice(0).map((server) => server.stop())));
afterAll(() => rig.close());

const reply = (run: Run, more: Partial<ReplyRequest> = {}) =>
  rig.mail.storeReply({
    email: run.email!,
    body: 'Thank you.',
    key: 'call',
    author: { runId: run.id },
    isReleased: true,
    ...more,
  });
const statusOf = async (path: string) => (await rig.email(path)).status;
const makeDue = (path: string) =>
  rig.db.collection('mail_dispatches').updateOne({ path }, { $set: { dueAt: new Date(0) } });
const deferLongAgo = (path: string) =>
  rig.db.collection('mail_dispatches').updateOne({ path }, { $set: { deferredSince: new Date(0) } });

async function sendingDesk(options?: Parameters<typeof startSmtp>[0], content: Partial<MailboxContent> = {}) {
  const smtp = await startSmtp(options);
  servers.push(smtp);
  const desk = await rig.addMailbox({ replies: 'send', smtp: smtp.settings, ...content });
  return {
    ...desk,
    smtp,
    released: async (fields?: Fields) => reply(await desk.post(letter(fields))),
    draft: async () => reply(await desk.post(letter()), { isReleased: false }),
  };
}

describe('a reply', () => {
  it('goes to From alone, in the thread, marked as automatic, and once', async () => {
    const desk = await sendingDesk();
    const path = await desk.released({
      'Message-ID': '<b@example.org>',
      References: '<a@example.org>',
      'Reply-To': 'eve@example.net',
      Cc: 'eve@example.net',
    });
    const other = await rig.otherProcess();
    const attempts = [rig.mail, other, rig.mail].map((mail) => mail.deliver(path).catch(({ code }) => code));
    for (const outcome of await Promise.all(attempts)) expect(['Sent', 'unavailable']).toContain(outcome);

    expect([await rig.mail.deliver(path), await statusOf(path)]).toEqual(['Sent', 'Sent']);
    expect(desk.smtp.received).toMatchObject([{ to: ['ada@example.org'] }]);
    expect(desk.smtp.received[0]!.email).toMatchObject({
      subject: 'Re: A question',
      messageId: (await rig.email(path)).internetMessageId,
      inReplyTo: '<b@example.org>',
      references: '<a@example.org> <b@example.org>',
      headers: expect.arrayContaining([expect.objectContaining({ key: 'auto-submitted', value: 'auto-replied' })]),
    });
  });

  it('takes no header from the text of the message or its own', async () => {
    const desk = await sendingDesk();
    const smuggled = '=?utf-8?q?x=0D=0ABcc:_eve@example.net=0D=0A?=';
    const run = await desk.post(
      letter({
        Subject: smuggled,
        'Message-ID': `<${smuggled}>`,
        References: smuggled,
        From: `${smuggled} <ada@example.org>`,
      }),
    );
    await rig.mail.deliver(await reply(run, { body: 'Bcc: eve@example.net\r\n.\r\nMAIL FROM:<eve@example.net>' }));
    expect(desk.smtp.received).toMatchObject([{ to: ['ada@example.org'] }]);
    expect(desk.smtp.received[0]!.email.bcc).toBeUndefined();
    expect(desk.smtp.received[0]!.email.text).toContain('MAIL FROM');
  });

  it('cannot be forged, redirected or set back by an Editor', async () => {
    const desk = await sendingDesk();
    const path = await desk.released();
    const editor = rig.store.as(await rig.grant('ed', 'Editor', desk.space));
    const forged = { ...(await rig.admin.get(path))!, id: 'forged' };
    await expect(editor.patch(path, { content: { to: 'eve@example.net' } })).rejects.toThrow('send it with a new body');
    await expect(editor.create(forged)).rejects.toThrow('send it with a new body');
    await rig.mail.deliver(path);
    await expect(editor.restore(path, 1)).rejects.toThrow('send it with a new body');
    await expect(editor.putFile(path, { name: 'raw.eml', mediaType: 'text/plain', data: letter() })).rejects.toThrow();
  });
});

describe('caps', () => {
  const forbidden = (text: string) => ({ code: 'forbidden', message: expect.stringContaining(text) });

  it('count a reply once, however often it is stored, and allow none to a no-reply address', async () => {
    const desk = await rig.addMailbox({ limits: { perThreadPerDay: 1 } });
    const run = await desk.post(letter());
    expect(await reply(run)).toBe(await reply(run));
    await expect(reply(run, { key: 'another call' })).rejects.toMatchObject(forbidden('thread'));
    await expect(reply(await desk.post(letter({ From: 'noreply@example.org' })))).rejects.toMatchObject(
      forbidden('takes no replies'),
    );
  });

  it('allow 10 replies a day to a thread, and 20 to a sender', async () => {
    const desk = await rig.addMailbox({ replies: 'send' });
    const answer = async (Subject: string) => reply(await desk.post(letter({ Subject })));
    for (let n = 0; n < 10; n += 1) await answer('Re: One');
    await expect(answer('Re: One')).rejects.toMatchObject(forbidden('thread'));
    for (let n = 0; n < 10; n += 1) await answer('Another');
    await expect(answer('Another')).rejects.toMatchObject(forbidden('sender'));
  });

  it('count no draft, and go by the writer behind a form', async () => {
    const limits = { perThreadPerDay: 1, perSenderPerDay: 2 };
    const desk = await rig.addMailbox({ limits });
    const answer = async (fields: Fields, isReleased = true) =>
      reply(await desk.post(letter({ Subject: 'Re: [#4711] One', ...fields })), { isReleased });
    for (let n = 0; n < 3; n += 1) await answer({}, false);
    await answer({});
    const byForm = (n: number) => ({ From: 'www-data@example.com', 'Reply-To': `writer${n}@example.org` });
    for (let n = 0; n < 3; n += 1) expect((await rig.email(await answer(byForm(n)))).to).toBe(`writer${n}@example.org`);
    await expect(answer(byForm(0))).rejects.toMatchObject(forbidden('thread'));
  });

  it.each<[string, (n: number) => Fields]>([
    ['a reply prefix', (n) => ({ From: `bot${n}@example.net`, Subject: 'Re: Hello', body: 'z'.repeat(n + 1) })],
    ['a ticket number', (n) => ({ From: `t@crm${n}.example`, Subject: `[#482${n}] Noted`, body: `Ticket 482${n}.` })],
  ])('stop a robot with a new address each time, that keeps only %s', async (_, fields) => {
    const desk = await sendingDesk({}, { limits: { perThreadPerDay: 3 } });
    for (let n = 0; n < 3; n += 1) await desk.released(fields(n));
    await expect(desk.released(fields(3))).rejects.toMatchObject(forbidden('mail loop'));
  });

  it('do not take many people who write alike for a robot', async () => {
    const desk = await sendingDesk({}, { limits: { perThreadPerDay: 1 } });
    for (let n = 0; n < 3; n += 1) await desk.released({ From: `person${n}@example.org`, Subject: `Order #100${n}` });
    expect((await desk.emails()).filter(({ status }) => status === 'Sending')).toHaveLength(3);
  });

  it('make replies past the hourly limit wait', async () => {
    const desk = await sendingDesk({}, { limits: { perHour: 2 } });
    const paths = [await desk.released(), await desk.released(), await desk.released()];
    const outcomes = await Promise.allSettled(paths.map(rig.mail.deliver));
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: { code: 'rate_limited' } },
    ]);
    expect(desk.smtp.received).toHaveLength(2);
    const waiting = paths[outcomes.findIndex(({ status }) => status === 'rejected')]!;
    await deferLongAgo(waiting);
    await expect(rig.mail.deliver(waiting)).rejects.toMatchObject({ code: 'rate_limited' });
    await desk.change({ limits: { perHour: 3 } });
    expect(await Promise.all(paths.map(rig.mail.deliver))).toEqual(['Sent', 'Sent', 'Sent']);
  });
});

describe('delivery', () => {
  it.each<['onRecipient' | 'onMessage', Verdict]>([
    ['onRecipient', 'drop'],
    ['onRecipient', 450],
    ['onMessage', 451],
  ])('waits after %s %s, and then sends', async (stage, verdict) => {
    const verdicts = [verdict];
    const desk = await sendingDesk({ [stage]: () => verdicts.pop() });
    const path = await desk.released();
    await expect(rig.mail.deliver(path)).rejects.toMatchObject({ code: 'unavailable' });
    expect([await statusOf(path), await rig.mail.deliver(path)]).toEqual(['Sending', 'Sent']);
    expect(desk.smtp.received).toHaveLength(1);
  });

  it.each(['onRecipient', 'onMessage'])('fails for good after %s 550', async (stage) => {
    const path = await (await sendingDesk({ [stage]: () => 550 })).released();
    expect(await rig.mail.deliver(path)).toBe('Failed');
    expect((await rig.email(path)).problem).toContain('550');
  });

  it('fails for good when the server has asked to try later for days', async () => {
    const path = await (await sendingDesk({ onMessage: () => 451 })).released();
    await deferLongAgo(path);
    expect(await rig.mail.deliver(path)).toBe('Failed');
  });

  it('is Unknown when no answer follows the message, until a person settles it', async () => {
    const verdicts: Verdict[] = ['accept', 'drop'];
    const desk = await sendingDesk({ onMessage: () => verdicts.pop()! });
    const path = await desk.released();
    expect([await rig.mail.deliver(path), await rig.mail.deliver(path)]).toEqual(['Unknown', 'Unknown']);
    expect(await rig.mail.withdraw(path)).toBe(false);
    await expect(rig.mail.send(ADMIN, path)).rejects.toMatchObject({ code: 'conflict' });
    expect(desk.smtp.received).toHaveLength(1);

    await rig.mail.resolve(ADMIN, path, false);
    expect((await rig.mail.send(ADMIN, path)).content.status).toBe('Sent');
    expect(new Set(desk.smtp.received.map(({ email }) => email.messageId)).size).toBe(1);
  });

  it('is Unknown when the sender stops renewing its claim, and Sent if it reports back after all', async () => {
    let accept: ((verdict: Verdict) => void) | undefined;
    const desk = await sendingDesk({ onMessage: () => new Promise((resolve) => (accept = resolve)) });
    const path = await desk.released();
    const sending = rig.mail.deliver(path);
    await eventually(() => expect(accept).toBeDefined());
    await expect(rig.mail.deliver(path)).rejects.toMatchObject({ code: 'unavailable' });
    await eventually(async () => {
      await makeDue(path);
      await rig.mail.sweep();
      expect(await statusOf(path)).toBe('Unknown');
    });
    accept!('accept');
    expect([await sending, await statusOf(path), desk.smtp.received.length]).toEqual(['Sent', 'Sent', 1]);
  });

  it('signs in with the named secret, and says when it is wrong or missing', async () => {
    const desk = await sendingDesk({ isValidLogin: ({ password }) => password === 'right' });
    const path = await desk.draft();
    const sendWith = async (passwordEnv: string) => {
      await desk.change({ smtp: { ...desk.smtp.settings, passwordEnv } });
      return (await rig.mail.send(ADMIN, path)).content;
    };
    expect((await sendWith('MESHFLOW_SECRET_NONE')).problem).toContain('MESHFLOW_SECRET_NONE is not set');
    expect((await sendWith('MESHFLOW_SECRET_OLD')).problem).toContain('refused the login');
    expect(await sendWith('MESHFLOW_SECRET_SMTP')).toMatchObject({ status: 'Sent' });
  });

  it('needs TLS from every host but this machine', () => {
    const needsTls = (host: string) => endpointOf({ host, secure: false }, SMTP_PORTS).needsStartTls;
    expect(['127.0.0.1', 'localhost', '::1'].map(needsTls)).toEqual([false, false, false]);
    expect(['mail.example.com', '127.0.0.1.example.com', '192.0.2.1'].map(needsTls)).toEqual([true, true, true]);
  });
});

describe('the state of a reply', () => {
  it('lets nothing send a draft, which can be rewritten until one of two rivals releases it', async () => {
    const desk = await sendingDesk();
    const path = await desk.draft();
    await makeDue(path);
    await rig.mail.sweep();
    expect([await rig.mail.deliver(path), await rig.mail.rewrite(path, ' Other words. ')]).toEqual(['Draft', true]);
    expect(await rig.email(path)).toMatchObject({ status: 'Draft', body: 'Other words.' });
    expect(desk.smtp.connections.total).toBe(0);

    const rivals = [rig.mail, await rig.otherProcess()];
    const won = await Promise.all(rivals.map((mail, n) => mail.release(path, { by: `u${n}`, body: `Text ${n}` })));
    expect([...won].sort()).toEqual([false, true]);
    expect([await rig.mail.rewrite(path, 'Too late.'), await rig.mail.deliver(path)]).toEqual([false, 'Sent']);
    const winner = won.indexOf(true);
    expect(await rig.email(path)).toMatchObject({ sentBy: `u${winner}`, body: `Text ${winner}` });
    expect(desk.smtp.received.map(({ email }) => email.text?.trim())).toEqual([`Text ${winner}`]);
    await expect(rig.mail.send(ADMIN, path)).rejects.toThrow(`u${winner} has sent it`);
  });

  it('has the sweep finish a released reply that its run left behind', async () => {
    const desk = await sendingDesk();
    const run = await desk.post(letter());
    const path = await reply(run);
    await rig.runs.cancel(ADMIN, run.id);
    await makeDue(path);
    await rig.mail.sweep();
    expect([await statusOf(path), desk.smtp.received.length, await rig.mail.runOf(path)]).toEqual(['Sent', 1, run.id]);
  });

  it('is Unknown after a restore if the backup held it as waiting, and goes out once a person finds it unsent', async () => {
    const desk = await sendingDesk();
    const path = await desk.released();
    const restored = await rig.otherProcess({ restoredAt: new Date(Date.now() + 1) });
    expect([await restored.deliver(path), desk.smtp.received.length]).toEqual(['Unknown', 0]);

    await restored.resolve(ADMIN, path, false);
    expect((await restored.send(ADMIN, path)).content.status).toBe('Sent');
    expect([await restored.deliver(await desk.released()), desk.smtp.received.length]).toEqual(['Sent', 2]);
  });

  it('is stored together with what its caller stores, or not at all', async () => {
    const run = await (await sendingDesk()).post(letter());
    const notes = await rig.db.createCollection<{ _id: string; path: string }>('notes');
    const alongside: ReplyRequest['alongside'] = async (path, session) =>
      void (await notes.insertOne({ _id: 'only', path }, { session }));
    const path = await reply(run, { alongside });
    expect([await reply(run, { alongside }), await notes.findOne()]).toEqual([path, { _id: 'only', path }]);
    await expect(reply(run, { key: 'second', alongside })).rejects.toMatchObject({ code: 11000 });
    expect(await rig.db.collection('mail_dispatches').countDocuments({ runId: run.id })).toBe(1);
  });

  it('stops a reply that is withdrawn while it connects, and its key does not bring it back', async () => {
    let accept: ((verdict: Verdict) => void) | undefined;
    const desk = await sendingDesk({ onRecipient: () => new Promise((resolve) => (accept = resolve)) });
    const run = await desk.post(letter());
    const path = await reply(run);
    const sending = rig.mail.deliver(path);
    await eventually(() => expect(accept).toBeDefined());
    expect([await rig.mail.withdraw(path), await rig.mail.withdraw(path)]).toEqual([true, true]);
    accept!('accept');
    expect([await sending, await reply(run), await rig.mail.release(path)]).toEqual(['Gone', path, false]);
    expect([await rig.admin.get(path), desk.smtp.received]).toEqual([undefined, []]);
  });

  it('sends nothing twice when an earlier version of the Email is put back', async () => {
    const desk = await sendingDesk();
    const path = await desk.draft();
    await rig.mail.send(ADMIN, path);
    await rig.store.as(SYSTEM).restore(path, 1);
    expect(await rig.mail.release(path)).toBe(false);
    await rig.store.as(SYSTEM).restore(path, 2);
    expect([await rig.mail.deliver(path), desk.smtp.received.length]).toEqual(['Unknown', 1]);
  });

  it('counts no refused message towards the hourly limit, and none that is older', async () => {
    const verdicts: Verdict[] = [550];
    const desk = await sendingDesk({ onMessage: () => verdicts.pop() ?? 'accept' }, { limits: { perHour: 1 } });
    const send = async () => rig.mail.deliver(await desk.released()).catch(({ code }) => code);
    expect([await send(), await send(), await send()]).toEqual(['Failed', 'Sent', 'rate_limited']);
    await rig.db.collection('mailbox_gates').updateMany({}, { $set: { 'sent.$[].until': new Date() } });
    expect(await send()).toBe('Sent');
  });
});

describe('a person', () => {
  it('sends an edited draft, which waits while the server is down', async () => {
    const desk = await sendingDesk({}, { replies: 'draft' });
    const path = await desk.draft();
    await servers.pop()!.stop();
    const editor = await rig.grant('ed', 'Editor', desk.space);
    const { content } = await rig.mail.send(editor, path, 'Better words.');
    expect(content).toMatchObject({
      status: 'Sending',
      sentBy: 'ed',
      problem: expect.stringContaining('No connection'),
    });

    const smtp = await startSmtp({ port: desk.smtp.settings.port });
    servers.push(smtp);
    await makeDue(path);
    await rig.mail.sweep();
    expect(await rig.email(path)).toMatchObject({ status: 'Sent', body: 'Better words.' });
    expect(smtp.received.map(({ email }) => email.text?.trim())).toEqual(['Better words.']);
  });

  it('discards a draft, which a Viewer may not', async () => {
    const desk = await sendingDesk();
    const path = await desk.draft();
    const viewer = await rig.grant('vera', 'Viewer', desk.space);
    await expect(rig.mail.send(viewer, path)).rejects.toMatchObject({ code: 'forbidden' });
    await expect(rig.mail.discard(viewer, path)).rejects.toMatchObject({ code: 'forbidden' });
    await rig.mail.discard(ADMIN, path);
    expect([await rig.admin.get(path), await rig.mail.deliver(path)]).toEqual([undefined, 'Gone']);
    expect(desk.smtp.received).toEqual([]);
  });

  it('answers a mail in their own words, once for one key, and not marked as automatic', async () => {
    const desk = await sendingDesk();
    const run = await desk.post(letter());
    await reply(run);
    await rig.mail.answer(ADMIN, run.email!, { body: 'I will call you.', key: 'once' });
    await rig.mail.answer(ADMIN, run.email!, { body: 'I will call you.', key: 'once' });
    expect(desk.smtp.received).toHaveLength(1);
    expect(desk.smtp.received[0]!.raw.toString()).not.toContain('Auto-Submitted');
  });
});
