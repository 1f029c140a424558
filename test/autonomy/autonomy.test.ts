import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { PurposeAutonomy } from '../../src/learning/autonomy/reports.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Run } from '../../src/runs/run-schema.js';
import { createAll, node } from '../mesh/fixtures.js';
import { instructions, openShop, ORDER, type Shop } from '../review/shop.js';
import { spawnMeshflow } from '../support/process.js';
import { until, workAt } from '../support/work.js';

let shop: Shop;
beforeAll(async () => void (shop = await openShop()));
afterAll(() => shop.stop());

const [ORDERING, ASKING] = ['I order 5 bolts.', 'Where is my parcel?'];
/** Six unchanged reviews prove this. */
const LOW = { bound: 0.5, checkEvery: 1 };

async function openMailbox(settings: object = {}) {
  const path = await shop.addMailbox(settings);
  const sweep = () => shop.platform.autonomy.sweep();
  const write = (body = ASKING) => shop.customer(path).write(body);
  return {
    ...{ path, write },
    async of(purpose = 'status'): Promise<PurposeAutonomy> {
      const { items } = await shop.json(`/api/autonomy?mailbox=${path}`);
      return items.find((item: PurposeAutonomy) => item.purpose === purpose);
    },
    confirm: (times: number, body?: string) =>
      Promise.all(Array.from({ length: times }, async () => shop.review(await write(body)))),
    /** Gives the runs as they stand once the sample is taken. */
    async send(times: number): Promise<Run[]> {
      const runs: Run[] = [];
      while (runs.length < times) runs.push(await write());
      await sweep();
      return Promise.all(runs.map(({ id }) => shop.run(id)));
    },
    async change(action: string, api = shop.api, purpose = 'status') {
      const response = await api(`/api/autonomy/${action}`, { json: { mailbox: path, purpose } });
      return { ...(await response.json()), status: response.status };
    },
    sendFor: async () => (await shop.node(path)).content.sendFor,
    /** As if its checks had waited for eight days. */
    async age() {
      const old = { unansweredSince: new Date(Date.now() - 8 * 86_400_000), dueAt: new Date() };
      await collection('autonomy_standings').updateMany({ mailboxKey: path }, { $set: old });
      await sweep();
    },
  };
}

const collection = (name: string) => shop.platform.connections.db.collection<{ _id: string }>(name);
const check = (run: Run, verdict: string, note?: string) =>
  workAt(shop.users.anna).act(run.id, 'check', { verdict, note });
async function noticesAbout(address: string, user: keyof Shop['users'] = 'anna'): Promise<string[]> {
  await shop.platform.autonomy.sweep();
  const { items } = await workAt(shop.users[user]).json('/api/notices');
  return items.map(({ text }: { text: string }) => text).filter((text: string) => text.includes(address));
}

test('a purpose earns the right, is let send, is checked, loses it, and must earn it anew', async () => {
  const address = 'story@shop.example';
  await shop.patch('ben', { content: { email: 'ben@shop.example' } });
  const mailbox = await openMailbox({ address, autonomy: LOW });
  expect(await mailbox.of()).toMatchObject({ state: 'reviewed', reviews: 0, lowerBound: 0, moreNeeded: 6 });
  await mailbox.confirm(5);
  expect(await mailbox.change('accept')).toMatchObject({
    status: 409,
    detail: expect.stringMatching(/5 of 5 .* 50% is needed. It takes 1 more/),
  });
  await mailbox.confirm(1);
  expect(await mailbox.of()).toMatchObject({ state: 'offered', reviews: 6, unchanged: 6, moreNeeded: 0 });
  expect(await noticesAbout(address)).toEqual([expect.stringContaining("'status' has earned the right to send")]);
  await mailbox.confirm(1);
  expect(await noticesAbout(address)).toHaveLength(1);
  expect(await noticesAbout(address, 'vera')).toEqual([]);
  expect(await mailbox.sendFor()).toBeUndefined();

  expect(await mailbox.change('accept')).toMatchObject({ state: 'sends', reviews: 7 });
  const [first, ...others] = (await mailbox.send(9)) as [Run, ...Run[]];
  expect(first).toMatchObject({ status: 'done', spotCheck: 'open', needsPerson: false });
  expect(first.review).toBeUndefined();
  expect((await shop.card(first)).sent).toMatchObject([{ to: first.sender, body: expect.stringMatching(/You have/) }]);
  expect(shop.smtp.received.filter(({ to }) => to.includes(first.sender!))).toHaveLength(1);
  expect(await check(first, 'right')).toMatchObject({ spotCheck: 'right', needsPerson: false });
  await expect(check(first, 'wrong', 'No.')).rejects.toThrow(/409.*anna has already checked/);
  await expect(check(others[0]!, 'wrong', ' ')).rejects.toThrow(/400.*what was wrong/);

  for (const run of others) {
    expect(await mailbox.sendFor()).toEqual(['status']);
    expect(await check(run, 'wrong', 'It has a parcel.')).toMatchObject({
      needsPerson: true,
      summary: expect.stringContaining('It has a parcel.'),
    });
  }
  const reason = expect.stringContaining("8 of 8 checks in a row found 'status' wrong");
  expect(await mailbox.of()).toMatchObject({ state: 'reviewed', reviews: 0, withdrawn: { reason } });
  expect(await mailbox.sendFor()).toBeUndefined();
  expect((await shop.platform.hindsight.why(ADMIN, mailbox.path)).text).toEqual(reason);
  expect((await noticesAbout(address))[0]).toMatch(/no longer sends/);
  expect(await mailbox.write()).toMatchObject({ review: 'open' });
  expect(await mailbox.change('accept')).toMatchObject({ status: 409 });
  await mailbox.confirm(6);
  expect(await mailbox.change('accept')).toMatchObject({ state: 'sends' });
  expect(await mailbox.change('take-back')).toMatchObject({ state: 'offered' });
  expect(await mailbox.sendFor()).toBeUndefined();
  const told = await until(() => shop.smtp.received.find(({ to }) => to.includes('ben@shop.example')));
  expect(told.email.text).toMatch(/has earned the right to send[^]*\/_autonomy/);
});

describe('the count', () => {
  const orderOf = (run: Run) => run.wrote.find(({ path }) => path.startsWith('Shop/Orders'))!.path;
  const fields = { content: { quantity: 6 } };
  const undo = (run: Run) => shop.act(run.id, 'undo');
  const FAULTS: Record<string, (run: Run) => Promise<unknown>> = {
    'a corrected value': (run) => shop.review(run, { corrections: [{ path: orderOf(run), fields }] }),
    'an edited draft': (run) => shop.review(run, { reply: 'Thanks.' }),
    'a refusal': (run) => shop.review(run, { verdict: 'refuse' }),
    'a discarded draft, although the rest is confirmed': async (run) => {
      await shop.platform.reviews.discard(ADMIN, run.replies[0]!);
      await shop.review(run);
    },
    'a record edited before the confirmation': (run) => shop.patch(orderOf(run), fields).then(() => shop.review(run)),
    'an undo after the confirmation': (run) => shop.review(run).then(undo),
    'a refusal, although a retry is confirmed': async (run) => {
      await shop.review(run, { verdict: 'refuse' });
      await shop.review(await shop.act(run.id, 'retry'));
    },
  };
  test.each(Object.keys(FAULTS))('holds %s against the purpose, once', async (fault) => {
    const mailbox = await openMailbox();
    await FAULTS[fault]!(await mailbox.write(ORDERING));
    expect(await mailbox.of('order')).toMatchObject({ reviews: 1, unchanged: 0 });
  });

  test('holds another purpose against the first, and gives the second nothing', async () => {
    const mailbox = await openMailbox();
    const again = await shop.review(await mailbox.write(ORDERING), { verdict: 'refuse', purpose: 'status' });
    expect(await shop.review(again)).toMatchObject({ purpose: 'status', review: 'confirmed' });
    expect(await mailbox.of('order')).toMatchObject({ reviews: 1, unchanged: 0 });
    expect(await mailbox.of('status')).toMatchObject({ reviews: 0 });
  });

  test('takes a mail for each of its purposes, and minds no edit after the verdict', async () => {
    const mailbox = await openMailbox();
    const [run] = await mailbox.confirm(1, `${ORDERING}\n\n${ASKING}`);
    await shop.patch(orderOf(run!), fields);
    for (const purpose of ['order', 'status'])
      expect(await mailbox.of(purpose)).toMatchObject({ reviews: 1, unchanged: 1 });
  });

  test('outlives an erasure, and keeps nothing of the sender', async () => {
    const mailbox = await openMailbox();
    const run = await shop.review(await mailbox.write(ORDERING), { reply: 'Thanks.' });
    await shop.json('/api/erasures', { json: { sender: run.sender } });
    expect((await shop.run(run.id)).title).toBe('Erased.');
    expect(await mailbox.of('order')).toMatchObject({ reviews: 1, unchanged: 0 });
    for (const name of ['autonomy_evidence', 'autonomy_standings'])
      expect(JSON.stringify(await collection(name).find().toArray())).not.toMatch(/example\.org|orders/i);
  });

  test("restarts with the purpose's own rules, and with no others", async () => {
    const mailbox = await openMailbox();
    await mailbox.confirm(1, `${ORDERING}\n\n${ASKING}`);
    const late = await mailbox.write();
    await shop.patch('Shop/Purpose/price', { content: { description: 'Prices.' } });
    await shop.patch(mailbox.path, { content: { target: '4h' } });
    expect(await mailbox.of('order')).toMatchObject({ reviews: 1 });
    await shop.patch(ORDER, { description: 'An order.' });
    expect(await mailbox.of('order')).toMatchObject({ reviews: 0, restarted: { reason: `${ORDER} was changed.` } });
    expect((await mailbox.of()).restarted).toBeUndefined();

    const file = { name: 'terms.txt', mediaType: 'text/plain', data: Buffer.from('Terms') };
    const changes: [string, () => Promise<unknown>][] = [
      ['Shop/Rules/status', () => shop.patch('Shop/Rules/status', { description: 'New.' })],
      ['Shop/Purpose/status', () => shop.patch('Shop/Purpose/status', { content: { description: 'Where is it?' } })],
      ['Shop/Agent/Clerk', () => shop.patch('Shop/Agent/Clerk', { content: { instructions: 'Work well.' } })],
      ['Shop/Rules/status', () => shop.admin.putFile('Shop/Rules/status', file)],
      ["mailbox's agent, writes", () => shop.patch(mailbox.path, { content: { writes: [ORDER] } })],
    ];
    for (const [cause, change] of changes) {
      expect(await mailbox.of()).toMatchObject({ reviews: 1 });
      await change();
      expect(await mailbox.of()).toMatchObject({ reviews: 0, restarted: { reason: expect.stringContaining(cause) } });
      await mailbox.confirm(1);
    }
    await shop.review(late);
    expect(await mailbox.of()).toMatchObject({ reviews: 1 });
  });

  test('drops the successes with the failure when the page of one branch is mended, and minds the handbook', async () => {
    const steps = [
      { when: 'email.body:*bulk*', load: 'Shop/Rules/bulk' },
      { when: 'email.body:*book*', answer: { from: 'Shop/Handbook' } },
      { reply: 'Three pounds.' },
    ];
    await createAll(
      shop.admin,
      instructions('bulk', [{ reply: 'Two pounds.' }]),
      node('Shop/Handbook', 'Markdown', 'Paper.'),
    );
    await shop.patch('Shop/Rules/price', { content: { steps } });
    const mailbox = await openMailbox();
    await mailbox.confirm(2, 'The price?');
    await shop.review(await mailbox.write('The price in bulk?'), { reply: 'One pound.' });
    expect(await mailbox.of('price')).toMatchObject({ reviews: 3, unchanged: 2 });
    await shop.patch('Shop/Rules/bulk', { content: { steps: [{ reply: 'One pound.' }] } });
    expect(await mailbox.of('price')).toMatchObject({ reviews: 0 });

    await shop.review(await mailbox.write('The price by the book?'), { verdict: 'refuse', purpose: 'status' });
    expect(await mailbox.of('price')).toMatchObject({ reviews: 1 });
    await shop.admin.create(node('Shop/Handbook/Prices', 'Markdown', 'Wrapping is free.'));
    expect((await mailbox.of('price')).restarted?.reason).toBe('Shop/Handbook/Prices was changed.');
  });

  test('restarts when another model served', async () => {
    const mailbox = await openMailbox();
    await mailbox.confirm(1);
    const run = await mailbox.write();
    await collection('runs').updateOne({ _id: run.id }, { $set: { engines: 'another' } });
    await shop.review(run);
    await mailbox.confirm(1);
    expect(await mailbox.of()).toMatchObject({ reviews: 1, restarted: { reason: expect.stringMatching(/model/) } });
  });
});

describe('the checks', () => {
  const picked = (runs: Run[]) => runs.map(({ spotCheck }) => (spotCheck ? 'x' : '-')).join('');

  test('go by a counter, and are denser with little evidence, after a mistake and after a change', async () => {
    const mailbox = await openMailbox({ autonomy: { checkEvery: 4 } });
    await mailbox.confirm(9);
    await shop.patch(mailbox.path, { content: { sendFor: ['Shop/Purpose/status'] } });
    const early = await mailbox.send(2);
    expect(picked(early)).toBe('-x');
    await check(early[1]!, 'right');
    const calm = await mailbox.send(5);
    expect(picked(calm)).toBe('---x-');
    await check(calm[3]!, 'wrong', 'Too curt.');
    expect(picked(await mailbox.send(3))).toBe('x-x');
    expect(await mailbox.of()).toMatchObject({ reviews: 11, checks: { every: 2, open: 2, right: 1, wrong: 1 } });
  });

  test('leave alone a mailbox that sends everything, or has turned them off', async () => {
    for (const settings of [
      { replies: 'send', autonomy: LOW },
      { sendFor: ['status'], autonomy: { checkEvery: 0 } },
    ])
      expect(picked(await (await openMailbox(settings)).send(1))).toBe('-');
  });

  test("take undone runs as wrong, and the withdrawal lends an Editor's mailbox no rights", async () => {
    const mailbox = await openMailbox({ smtp: undefined });
    await workAt(shop.users.anna).patch(mailbox.path, { content: { sendFor: ['status', 'price'] } });
    for (const run of await mailbox.send(3)) await shop.act(run.id, 'undo');
    await until(async () => (await shop.platform.autonomy.sweep(), (await mailbox.of()).withdrawn));
    expect(await shop.node(mailbox.path)).toMatchObject({ lastModifiedBy: 'anna', content: { sendFor: ['price'] } });
    expect((await mailbox.of()).checks.open).toBe(0);
  });

  test('that nobody answers end an accepted offer, and only warn a team that wrote `sendFor` itself', async () => {
    const accepted = await openMailbox({ autonomy: LOW });
    await accepted.confirm(6);
    await accepted.change('accept');
    await accepted.send(5);
    expect(await accepted.sendFor()).toEqual(['status']);
    await accepted.age();
    expect(await accepted.of()).toMatchObject({
      state: 'reviewed',
      withdrawn: { reason: expect.stringMatching(/^Nobody/) },
    });

    const byHand = await openMailbox({ address: 'hand@shop.example', autonomy: LOW, sendFor: ['status'] });
    const runs = await Promise.all(Array.from({ length: 22 }, () => byHand.write()));
    await shop.platform.autonomy.sweep();
    await byHand.age();
    expect(await byHand.of()).toMatchObject({ state: 'sends', checks: { open: 20, isUnwatched: true } });
    expect(await noticesAbout('hand@')).toEqual([expect.stringContaining('with nobody watching')]);
    const all = await Promise.all(runs.map(({ id }) => shop.run(id)));
    await check(
      all.find(({ spotCheck }) => spotCheck)!,
      'right',
    );
    expect((await byHand.of()).checks.isUnwatched).toBe(false);
  });
});

test('only who may change the mailbox grants or takes back, and bad input is told why', async () => {
  const mailbox = await openMailbox({ autonomy: LOW, sendFor: ['status'] });
  for (const user of [shop.users.anna, shop.users.vera])
    for (const action of ['accept', 'take-back'])
      expect(await mailbox.change(action, user)).toMatchObject({ status: 403 });
  const [run] = await mailbox.send(1);
  expect((await shop.users.vera(`/api/runs/${run!.id}/check`, { json: { verdict: 'right' } })).status).toBe(403);
  expect(await mailbox.change('accept', shop.api, 'nothing')).toMatchObject({ status: 404 });
  await expect(shop.patch(mailbox.path, { content: { autonomy: { bound: 95 } } })).rejects.toThrow(/bound/);
  const own = await openMailbox({ smtp: undefined, sendFor: ['status'] });
  expect(await own.change('take-back', shop.users.anna)).toMatchObject({ state: 'reviewed', mayChange: true });
});

test('the command line shows the figures, answers a check and takes a purpose back', async () => {
  const env = { MESHFLOW_URL: shop.url, MESHFLOW_TOKEN: shop.token };
  const meshflow = (...args: string[]) => spawnMeshflow(args, { env }).exited;
  const mailbox = await openMailbox({ autonomy: LOW, sendFor: ['status'] });
  const [{ id, sender }] = (await mailbox.send(1)) as [Run];
  expect((await meshflow('check', id)).stdout).toContain(`Sent to ${sender}\n  > You have`);
  expect((await meshflow('check', id, '--wrong', 'Too curt.')).stdout).toContain('needs a person');
  expect((await meshflow('autonomy', mailbox.path)).stdout).toMatch(/status +sends +0 of 1 +0% +50%/);
  expect((await meshflow('autonomy', mailbox.path, '--take-back', 'status')).stdout).toMatch(/status +needs review/);
  expect(await meshflow('autonomy', mailbox.path, '--accept', 'status')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has not earned'),
  });
});
