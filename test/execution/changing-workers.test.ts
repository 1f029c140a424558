// One Temporal worker hands each step to a platform of the test's choice. Platforms share nothing but the database.
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { Context } from '@temporalio/activity';
import { z } from 'zod';
import type { Activities } from '../../src/activities/index.js';
import { createPlatform, type Platform } from '../../src/runtime/platform.js';
import { defineTool } from '../../src/tools/tool.js';
import { say, together, use } from '../support/anthropic.js';
import { startScripted, type Scripted } from '../support/scripted.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { CREATE_FAULT, FAULT, FILING, MAILBOX, openDesk, type Desk } from './desk.js';

type AdvanceRun = Activities['advanceRun'];

let work: Scripted;
let desk: Desk;
let smtp: Smtp;
let other: Platform;
let advanceRun: AdvanceRun;
let orders = 0;
let steps = 0;

const tools = [
  defineTool({
    name: 'Order',
    title: 'Order',
    description: 'Orders a part from another system.',
    input: z.object({}),
    effect: 'outside',
    run: () => Promise.resolve(`Order ${++orders}`),
  }),
];

const ownStep: AdvanceRun = (...step) => work.platform.activities.advanceRun(...step);
const WAYS: Record<string, AdvanceRun> = {
  'one worker': ownStep,
  'two workers in turn': (...step) => (steps++ % 2 ? other.activities.advanceRun(...step) : ownStep(...step)),
  async 'a worker that remembers nothing'(...step) {
    const fresh = await createPlatform({ ...work.platform, tools });
    return fresh.activities.advanceRun(...step).finally(() => fresh.close());
  },
  async 'a worker that is asked again for each slow step that another has taken'(...step) {
    if (!step[1].isSlow || Context.current().info.attempt > 1) return other.activities.advanceRun(...step);
    await ownStep(...step);
    throw new Error('Its answer is lost.');
  },
};

beforeAll(async () => {
  smtp = await startSmtp();
  work = await startScripted({
    tools,
    activities: (own) => ({ ...own.activities, advanceRun: (...step) => advanceRun(...step) }),
  });
  other = await createPlatform({ ...work.platform, tools });
  desk = await openDesk(work);
  const content = { baseAgent: 'Agent/Mail', plugins: ['Order'], delegations: [{ agentPath: 'Agent/Researcher' }] };
  await work.put('Desk/Agent/Clerk', { name: 'Clerk', nodeType: 'Agent', content });
  await work.patch(MAILBOX, { content: { agent: 'Desk/Agent/Clerk', replies: 'send', smtp: smtp.settings } });
  await desk.page('filing', '', FILING);
  await desk.purpose('route', 'Use @/Desk/Pages/filing.');
  await desk.purpose('fault', 'Anything that smokes goes to a person.', [
    { extract: FAULT },
    { find: { earlier: `nodeType:${FAULT}` } },
    { when: 'earlier.ticket:*', escalate: 'It has been reported before.' },
    CREATE_FAULT,
    { call: { tool: 'Order' } },
    { update: { path: '{{ created.path }}', fields: { content: { status: 'Ordered' } } } },
    { reply: 'Thank you for your report. We have ordered a part for the {{ device }}.' },
  ]);
});
afterAll(() => Promise.all([work.stop(), other.close(), smtp.stop()]));

it.each(Object.keys(WAYS))('%s: each effect takes place once, and each answer is paid for once', async (way) => {
  advanceRun = WAYS[way]!;
  const before = { orders, sent: smtp.received.length };
  const parts = ['Unser Drucker ist seit gestern kaputt.', 'Und wir können mit dem Scanner nicht mehr arbeiten.'];
  const task = work.script(say('Nothing is known.'));
  const cue = work.scriptAll({
    requests: ['route', 'fault'].map((purpose, at) => ({ purpose, words: [parts[1 - at]!] })),
    // Each request may use only the value that stands in its own words.
    reading: { values: { [FAULT]: { device: 'Drucker' }, other: { device: 'Scanner' } } },
    turns: [
      together(use('delegate_to_agent', { agentName: 'Researcher', task }), use('Order', {})),
      use('RunPage', { path: 'Desk/Pages/filing' }),
      use('Reply', { body: 'Der Scanner ist notiert.' }),
    ],
    translation: 'Wir haben ein Teil für den Drucker bestellt.',
  });
  const { id } = await desk.post(`${parts.join(' ')}\n\n${cue}`);
  const run = await work.run(id);

  expect(run).toMatchObject({ status: 'done', needsPerson: false });
  expect(run.wrote.map(({ operation, version }) => `${operation} ${version}`)).toEqual([
    ...['create 1', 'create 1', 'update 2'],
  ]);
  expect((await desk.recordsOf(run)).slice(0, 2)).toMatchObject([
    { device: 'Scanner', status: 'Open' },
    { device: 'Drucker', status: 'Ordered' },
  ]);
  expect(await desk.repliesOf(run)).toEqual([
    'Der Scanner ist notiert.\n\nWir haben ein Teil für den Drucker bestellt.',
  ]);
  expect([orders - before.orders, smtp.received.length - before.sent]).toEqual([2, 1]);
  // The purposes, three turns, two readings and the translation; and the delegate's one turn.
  expect([work.requestsOf(cue).length, work.requestsOf(task).length]).toEqual([7, 1]);
  expect((await work.steps(run.id)).flatMap(({ tool }) => tool ?? [])).toEqual([
    ...['Order', 'delegate_to_agent', 'Create', 'RunPage', 'Search', 'Create', 'Order', 'Patch', 'Reply'],
  ]);
});
