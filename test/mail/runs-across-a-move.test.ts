import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { ADMIN } from '../../src/mesh/caller.js';
import { letter } from '../support/letter.js';
import { startTestPlatform, type TestPlatform } from '../support/platform.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { eventually } from './rig.js';

const QUESTION = 'What are your opening hours?';

let meshflow: TestPlatform;
let smtp: Smtp;
beforeAll(async () => void ([meshflow, smtp] = await Promise.all([startTestPlatform(), startSmtp()])), 120_000);
afterAll(() => Promise.all([meshflow.stop(), smtp.stop()]));

it.each([
  ['in its space', 'Near', 'Near/desk', 'Near/Mailbox/desk', 'Near'],
  ['to another space', 'Far', 'Far/desk', 'Elsewhere/desk', 'Far'],
  ['with its space', 'Old', 'Old', 'New', 'New'],
])('a waiting run and a retry answer once after the mailbox has moved %s', async (_, space, from, to, rules) => {
  const { store, runs, reviews, mail } = meshflow.platform;
  const admin = store.as(ADMIN);
  const add = (id: string, nodeType: string, content: object) =>
    admin.create({ id, namespace: space, name: id, nodeType, content });
  const reaches = (id: string, status: string) =>
    eventually(async () => expect(await runs.get(ADMIN, id)).toMatchObject({ status }));
  const ask = (From: string) => mail.ingest(ADMIN, `${space}/desk`, letter({ From, body: QUESTION }));
  const [waiter, retried] = [`waiter@${space}.example`.toLowerCase(), `retried@${space}.example`.toLowerCase()];
  await admin.load([space, 'Elsewhere'].map((id) => ({ id, name: id, nodeType: 'Space' })));
  await add('desk', 'Mailbox', { address: `${space}@example.com`, replies: 'approve', smtp: smtp.settings });
  const examples = [QUESTION, 'What are the opening hours of the shop?'];
  await add('hours', 'Purpose', { description: 'Opening hours.', examples, instructions: `${space}/answer` });
  const unanswered = await ask(retried);
  await eventually(async () => expect((await runs.get(ADMIN, unanswered.id)).needsPerson).toBe(true));
  await add('answer', 'Instructions', { steps: [{ reply: 'From nine to five.' }] });
  const waiting = await ask(waiter);
  await reaches(waiting.id, 'waiting');

  await admin.move(from, to);
  await admin.patch(`${rules}/hours`, { content: { instructions: `${rules}/answer` } });
  await runs.retry(ADMIN, unanswered.id);
  await reaches(unanswered.id, 'waiting');
  for (const { id } of [waiting, unanswered]) {
    await reviews.decide(ADMIN, id, { approved: true });
    await reaches(id, 'done');
  }
  expect(smtp.received.splice(0).flatMap((message) => message.to)).toEqual([waiter, retried]);
});
