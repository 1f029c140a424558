import { afterAll, beforeAll, expect, it } from '@jest/globals';
import type { EmailContent, MailboxContent } from '../../../src/mail/index.js';
import { ADMIN, SYSTEM } from '../../../src/mesh/caller.js';
import { pendingArrivals } from '../../../src/runtime/migrations/pending-arrivals.js';
import { replyStates } from '../../../src/runtime/migrations/reply-states.js';
import { openRig, type Rig } from '../../mail/rig.js';
import { letter } from '../../support/letter.js';
import { startSmtp, type Smtp } from '../../support/smtp.js';

let rig: Rig;
let smtp: Smtp;
beforeAll(async () => void ([rig, smtp] = await Promise.all([openRig(), startSmtp()])));
afterAll(() => Promise.all([rig.close(), smtp.stop()]));

const collection = (name: string) => rig.db.collection<{ _id: string }>(name);
const release = { by: 'ed', at: new Date() };
const attempt = { id: 'a', at: new Date() };
const textsSince = (count: number) => smtp.received.slice(count).map(({ email }) => email.text?.trim());

async function oldDesk(content?: Partial<MailboxContent>) {
  const desk = await rig.addMailbox({ smtp: smtp.settings, ...content });
  const run = await desk.post(letter());
  const store = (key: string) =>
    rig.mail.storeReply({ email: run.email!, body: key, key, author: { runId: run.id }, isReleased: false });
  /** A reply as 0.1.0 left it. */
  async function old(key: string, dispatch: object, email: Partial<EmailContent> = {}) {
    const path = await store(key);
    await collection('mail_dispatches').updateOne({ path }, { $set: { slot: path, ...dispatch } });
    await rig.store.as(SYSTEM).patch(path, { content: email });
    return path;
  }
  return { store, old };
}

it('gives each reply of 0.1.0 the state of its dispatch, and sends only the released ones', async () => {
  const { old, store } = await oldDesk();
  await collection('mail_dispatches').createIndex({ slot: 1 }, { unique: true, sparse: true });
  const dueAt = new Date(0);
  const paths = [
    await old('draft', { status: 'Draft' }),
    await old('retracted', { status: 'Draft', dueAt }, { status: 'Sending' }),
    await old('released', { status: 'Draft', release, dueAt }, { status: 'Sending', sentBy: 'ed' }),
    await old('to edit', { status: 'Draft', release, editedBody: 'edited', dueAt }),
    await old('under way', { status: 'Sending', attempt, dueAt }),
    await old('sent', { status: 'Sent', attempt, dueAt }, { status: 'Sending', problem: 'Later.' }),
    await old('unknown', { status: 'Unknown', attempt }, { status: 'Unknown' }),
    await old('failed', { status: 'Failed', attempt, problem: 'Refused.' }),
    await old('withdrawn', { status: 'Withdrawn' }),
  ];
  const unwritten = await old('unwritten', { status: 'Draft' });
  await rig.store.erase([unwritten]);

  await replyStates.run(rig);
  await replyStates.run(rig);
  await rig.mail.sweep();

  expect(textsSince(0).sort()).toEqual(['edited', 'released']);
  expect((await Promise.all(paths.map(rig.mail.deliver))).join(' ')).toBe(
    'Draft Draft Sent Sent Unknown Sent Unknown Failed Gone',
  );
  expect(await rig.email(paths[3])).toMatchObject({ body: 'edited', sentBy: 'ed' });
  expect([(await rig.email(paths[5])).problem, (await rig.email(paths[7])).problem]).toEqual([undefined, 'Refused.']);
  expect(await Promise.all(paths.slice(4, 7).map(rig.mail.withdraw))).toEqual([false, false, false]);
  expect(await store('unwritten')).toBe(unwritten);
  for (const path of [paths[0]!, paths[7]!, unwritten]) await rig.mail.send(ADMIN, path);
  expect(textsSince(2)).toEqual(['draft', 'failed', 'unwritten']);
  expect(await collection('mail_dispatches').indexExists('slot_1')).toBe(false);
});

it('counts what 0.1.0 sent in the last hour', async () => {
  const { old } = await oldDesk({ limits: { perHour: 2 } });
  await old('long ago', { status: 'Sent', attempt: { id: 'a', at: new Date(0) } });
  await old('just now', { status: 'Sent', attempt });
  const drafts = [await old('one', { status: 'Draft' }), await old('two', { status: 'Draft' })];
  await replyStates.run(rig);
  expect((await rig.mail.send(ADMIN, drafts[0]!)).content.status).toBe('Sent');
  expect((await rig.mail.send(ADMIN, drafts[1]!)).content.problem).toContain('2 replies for this hour');
});

it('gives a run to each message whose intake 0.1.0 left unfinished', async () => {
  const [desk, deleted] = [await rig.addMailbox(), await rig.addMailbox()];
  const unstoredMail = letter({ From: 'unstored@example.org' });
  const [started, stored, automatic, unstored, orphan] = [
    await desk.post(letter({ From: 'started@example.org' })),
    await desk.post(letter({ From: 'stored@example.org' })),
    await desk.post(letter({ 'Auto-Submitted': 'auto-replied' })),
    await desk.post(unstoredMail),
    await deleted.post(letter()),
  ];
  const ids = [started, stored, automatic, unstored, orphan].map(({ id }) => id);
  await collection('mail_arrivals').updateMany({ _id: { $in: ids } }, { $set: { pendingSince: new Date() } });
  await collection('runs').deleteMany({ _id: { $in: ids.slice(1) } });
  await rig.store.erase([unstored.email!, unstored.thread!]);
  await rig.admin.delete(deleted.path);

  await pendingArrivals.run(rig);
  await pendingArrivals.run(rig);

  expect(await desk.runs()).toMatchObject([
    { id: started.id },
    { id: stored.id, status: 'running', email: stored.email, sender: 'stored@example.org' },
    { id: automatic.id, status: 'done', setAside: automatic.setAside },
  ]);
  expect(await collection('runs').findOne({ _id: stored.id })).toMatchObject({
    lane: expect.any(String),
    launched: false,
  });
  expect(await rig.runs.get(ADMIN, orphan.id)).toMatchObject({ status: 'failed', needsPerson: true });
  expect((await rig.email((await desk.post(unstoredMail)).email)).from).toBe('unstored@example.org');
  expect(await collection('mail_arrivals').countDocuments({ pendingSince: { $exists: true } })).toBe(0);
});
