import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { isQuotaAnswer } from '../../src/mail/servers/smtp-quota.js';
import { ADMIN } from '../../src/mesh/caller.js';
import { letter } from '../support/letter.js';
import { startSmtp, type Smtp, type Verdict } from '../support/smtp.js';
import { eventually, openRig, type Rig } from './rig.js';

const GMAIL = '550 5.4.5 Daily user sending limit exceeded. - gsmtp';
const MICROSOFT = '554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException; Failed to process message';

let rig: Rig;
const servers: Smtp[] = [];
beforeAll(async () => void (rig = await openRig()));
afterEach(() => Promise.all(servers.splice(0).map((server) => server.stop())));
afterAll(() => rig.close());

async function deskWithDrafts(count: number, options?: Parameters<typeof startSmtp>[0], isReleased = true) {
  const smtp = await startSmtp(options);
  servers.push(smtp);
  const desk = await rig.addMailbox({ replies: 'send', smtp: smtp.settings });
  const drafts: string[] = [];
  for (let n = 0; n < count; n += 1) {
    const run = await desk.post(letter({ From: `person${n}@example.org` }));
    const reply = { email: run.email!, body: 'Thank you.', key: 'call', author: { runId: run.id } };
    drafts.push(await rig.mail.storeReply({ ...reply, isReleased }));
  }
  return { ...desk, smtp, drafts };
}

const gates = () => rig.db.collection<{ _id: string }>('mailbox_gates');
const endPauses = () => gates().updateMany({ pause: { $exists: true } }, { $set: { 'pause.until': new Date(0) } });
const deliverAll = (paths: string[], ...processes: Rig['mail'][]) =>
  Promise.all(paths.map((path, n) => processes[n % processes.length]!.deliver(path).catch(({ code }) => code)));

describe('a quota', () => {
  it.each([
    GMAIL,
    MICROSOFT,
    '550 5.7.1 Daily SMTP relay sending limit exceeded for this customer.',
    '554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException.MapiExceptionShutoffQuotaExceeded',
    '550 5.7.233 Your tenant exceeded its daily limit for sending email to external recipients',
    '454 Throttling failure: Daily message quota exceeded',
    '421 4.4.2 Message submission rate for this client has exceeded the configured limit',
    '550 5.4.6 mail rate exceeded limit',
  ])('is meant by "%s"', (answer) => expect(isQuotaAnswer(answer)).toBe(true));

  it.each([
    '554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException.MapiExceptionSendAsDenied',
    '552 5.2.2 The email account that you tried to reach is over quota',
    '552 5.3.4 Outgoing message size limit exceeded',
    "550 5.2.121 Recipient's per hour message receive limit from specific sender exceeded",
    '432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded',
    '550 5.1.1 <SubmissionQuotaExceeded@example.org>: no such user',
  ])('is not meant by "%s"', (answer) => expect(isQuotaAnswer(answer)).toBe(false));

  it.each<['onRecipient' | 'onMessage', Verdict]>([
    ['onRecipient', GMAIL],
    ['onMessage', MICROSOFT],
  ])('pauses the mailbox (%s), is probed by one reply, and then all go out once', async (stage, quota) => {
    let verdict = quota;
    const desk = await deskWithDrafts(5, { [stage]: () => verdict });
    const processes = [rig.mail, await rig.otherProcess()];
    const waiting = Array(5).fill('rate_limited');
    await rig.db.collection('mail_dispatches').updateMany({}, { $set: { deferredSince: new Date(0) } });

    await expect(rig.mail.deliver(desk.drafts[0]!)).rejects.toMatchObject({ code: 'rate_limited' });
    expect([await deliverAll(desk.drafts, ...processes), desk.smtp.connections.total]).toEqual([waiting, 1]);
    const problem = expect.stringMatching(/Sending is paused.*5\.[24]\.[05]/);
    expect(await desk.health()).toMatchObject({ problem, sendingPausedUntil: expect.any(String) });
    expect(await rig.email(desk.drafts[4])).toMatchObject({ status: 'Sending', problem });

    await endPauses();
    expect([await deliverAll(desk.drafts, ...processes), desk.smtp.connections.total]).toEqual([waiting, 2]);

    verdict = 'accept';
    await endPauses();
    expect(await deliverAll(desk.drafts, ...processes)).toEqual(Array(5).fill('Sent'));
    expect(new Set(desk.smtp.received.flatMap(({ to }) => to)).size).toBe(5);
    expect(desk.smtp.received).toHaveLength(5);
    expect(await gates().countDocuments({ pause: { $exists: true } })).toBe(0);
  });

  it("holds a person's reply too, and ends with another server", async () => {
    const desk = await deskWithDrafts(1, { onMessage: () => GMAIL }, false);
    expect((await rig.mail.send(ADMIN, desk.drafts[0]!)).content.status).toBe('Sending');
    const other = await deskWithDrafts(0);
    await desk.change({ smtp: other.smtp.settings });
    expect([(await desk.health()).problem, await rig.mail.deliver(desk.drafts[0]!)]).toEqual([undefined, 'Sent']);
  });
});

describe("a mailbox's connections", () => {
  it('are three at most among all processes, and a burst waits for them without an error', async () => {
    let isFull = false;
    const desk = await deskWithDrafts(12, {
      async onMessage() {
        while (!(isFull ||= desk.smtp.connections.open >= 3)) await sleep(10);
        return 'accept' as const;
      },
    });
    const processes = [rig.mail, await rig.otherProcess(), await rig.otherProcess()];
    const [outcomes, check] = await Promise.all([
      deliverAll(desk.drafts, ...processes),
      rig.mail.check(ADMIN, desk.path),
    ]);
    expect([outcomes, check.ok]).toEqual([Array(12).fill('Sent'), true]);
    expect([desk.smtp.connections.most, desk.smtp.received.length]).toEqual([3, 12]);
  });

  it('stay taken while they are in use, which fails no reply', async () => {
    const answers: ((verdict: Verdict) => void)[] = [];
    const desk = await deskWithDrafts(4, {
      onMessage: () => (answers.length < 3 ? new Promise((resolve) => answers.push(resolve)) : 'accept'),
    });
    const [last, ...others] = desk.drafts;
    const sending = deliverAll(others, await rig.otherProcess({ sendTiming: { leaseMs: 1000 } }));
    await eventually(() => expect(answers).toHaveLength(3));
    const impatient = await rig.otherProcess({ sendTiming: { waitMs: 1200 } });
    await expect(impatient.deliver(last!)).rejects.toMatchObject({ code: 'rate_limited' });
    for (const answer of answers) answer('accept');
    expect([...(await sending), await impatient.deliver(last!)]).toEqual(Array(4).fill('Sent'));
  });

  it('are free again once the leases of a killed process have run out', async () => {
    const desk = await deskWithDrafts(1);
    const until = new Date(Date.now() + 300);
    await gates().insertOne({
      _id: desk.path.toLowerCase(),
      ...{ places: ['a', 'b', 'c'].map((id) => ({ id, until })) },
    });
    expect(await rig.mail.deliver(desk.drafts[0]!)).toBe('Sent');
    expect(Date.now()).toBeGreaterThanOrEqual(until.getTime());
  });
});
