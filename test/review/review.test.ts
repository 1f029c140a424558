import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import type { Run } from '../../src/runs/run-schema.js';
import { node } from '../mesh/fixtures.js';
import { isReading, isSorting, isTranslation, sortingAnswer, translationAnswer } from '../support/answers.js';
import { say, together, turnOf, use, type Answer } from '../support/anthropic.js';
import { until, workAt } from '../support/work.js';
import { instructions, openShop, ORDER, purpose, type Shop } from './shop.js';

let shop: Shop;
let sending: string;
beforeAll(async () => {
  shop = await openShop();
  sending = await shop.addMailbox({ replies: 'send' });
});
afterEach(() => void (shop.model.answer = () => undefined));
afterAll(() => shop.stop());

const orderOf = (run: Run) => run.wrote.find(({ path }) => path.startsWith('Shop/Orders'))!.path;
const correcting = (run: Run, content: object) => ({ corrections: [{ path: orderOf(run), fields: { content } }] });
const settled = (run: Run, pass: number) =>
  until(async () => {
    const [now, steps] = [await shop.run(run.id), await shop.steps(run.id)];
    return now.status !== 'running' && steps.at(-1).id.startsWith(`${pass}/`) ? shop.run(run.id) : undefined;
  });
const agentDoes = (...turns: Answer[]) =>
  void (shop.model.answer = (request) =>
    request.tools ? turns[Math.min(turnOf(request), turns.length - 1)] : undefined);

async function counting<Result>(work: () => Promise<Result>): Promise<[Result, number]> {
  const before = shop.anthropic.requests.length;
  return [await work(), shop.anthropic.requests.length - before];
}

/** Halts the next run that makes an order, just before its commit. */
function holdNextOrder(): Promise<{ id: string; letWrite(): Promise<void> }> {
  let isHeld = false;
  return new Promise((reached) =>
    shop.platform.store.watchCommits(async ({ writes }) => {
      const id = writes.find(({ version }) => version.node.nodeType === ORDER)?.version.runId;
      if (!id || isHeld) return undefined;
      isHeld = true;
      // The pause is time enough for whatever would not wait for the write.
      return new Promise((goOn) => reached({ id, letWrite: () => sleep(1_000, undefined).then(goOn) }));
    }),
  );
}

describe('a run that is cancelled just as it writes', () => {
  test.each([
    ['undo', 0],
    ['retry', 1],
  ])('has after %s a record count of %i', async (action, count) => {
    const customer = shop.customer();
    const held = holdNextOrder();
    const writing = customer.write('I order 62 nails.');
    const { id, letWrite } = await held;
    await shop.act(id, 'cancel');
    await Promise.all([shop.act(id, action), letWrite(), writing]);
    await shop.idle();
    await until(async () => (await shop.platform.store.writtenBy(id)).length > 0);
    expect(await customer.orders()).toHaveLength(count);
  });
});

describe('a mailbox that sends', () => {
  test('has a second record in one conversation reviewed, but not one in a new conversation', async () => {
    const customer = shop.customer(sending);
    const first = await customer.write('I order 5 bolts.');
    const { internetMessageId } = (await shop.node(first.email!)).content;
    const second = await customer.write('Rather, I order 5 nuts.', [`In-Reply-To: ${internetMessageId}`]);
    expect((await shop.card(second)).reasons).toEqual([expect.stringContaining(orderOf(first))]);
    expect((await customer.write('I order 9 nails.')).review).toBeUndefined();
    expect(customer.received()).toEqual([expect.stringContaining('5 bolts'), expect.stringContaining('9 nails')]);
  });

  test('handles a routine mail in two model calls, with no review', async () => {
    const customer = shop.customer(sending);
    const [run, calls] = await counting(() => customer.write('I order 5 bolts.'));
    const [order] = await customer.orders();
    expect([run.status, run.review, calls]).toEqual(['done', undefined, 2]);
    expect(order).toMatchObject({ content: { item: 'bolts', quantity: 5, status: 'Accepted' } });
    expect(order!.unchecked).toBeUndefined();
    expect(customer.received()).toEqual([expect.stringContaining(`order ${order!.id} for 5 bolts`)]);
  });

  test('makes a record for each request, and joins the replies in order', async () => {
    const customer = shop.customer(sending);
    const run = await customer.write('I order 5 bolts for the shed.\n\nI also order 7 bolts for the gate.');
    expect([run.status, run.purposes]).toEqual(['done', ['order', 'order']]);
    expect((await customer.orders()).map(({ content }) => content!.quantity)).toEqual([5, 7]);
    expect(customer.received()).toEqual([expect.stringMatching(/for 5 bolts\.\s+Thank you.*for 7 bolts\.$/s)]);
  });

  test('does the other requests when one has no purpose, and ends escalated', async () => {
    const customer = shop.customer(sending);
    const run = await customer.write('My address has changed.\n\nI order 5 bolts.');
    expect(run).toMatchObject({
      status: 'escalated',
      needsPerson: true,
      purpose: 'order',
      summary: expect.stringContaining('My address has changed.'),
    });
    expect([(await customer.orders()).length, customer.received().length]).toEqual([1, 1]);
  });

  test('hands over with an acknowledgement, as urgent', async () => {
    const customer = shop.customer(sending);
    expect(await customer.write('I order 500 bolts.')).toMatchObject({
      status: 'escalated',
      urgent: true,
      summary: '500 is too many.',
    });
    expect([await customer.orders(), customer.received()]).toEqual([[], ['A colleague will call you.']]);
  });

  test.each([
    ['the prose says so', 'I order 5 bolts, and I complain.', 'It is a complaint.'],
    ['the model is unsure', 'I order 5 bolts, perhaps as a present.', 'unsure: Is it a gift?'],
  ])('has no effect when %s', async (_, body, reason) => {
    const customer = shop.customer(sending);
    expect(await customer.write(body)).toMatchObject({
      status: 'escalated',
      summary: expect.stringContaining(reason),
      wrote: [],
      replies: [],
    });
  });

  test('still reviews a value that was worked out, and then whatever uses its record', async () => {
    const customer = shop.customer(sending);
    const first = await customer.write('I order 5 and 6 bolts.');
    const second = await customer.write('Where is it?');
    expect([first.review, second.review, customer.received()]).toEqual(['open', 'open', []]);
    expect((await shop.card(first)).records[0]!.values).toContainEqual(
      expect.objectContaining({ name: 'quantity', value: 11, source: { kind: 'worked-out', words: '5 and 6' } }),
    );
    await shop.review(first);
    await shop.review(second);
    expect(customer.received()).toEqual([expect.stringContaining('11 bolts'), 'You have: 11.']);
  });

  test('translates a plain reply, unless that loses a value, and never rewords one given by language', async () => {
    const german = 'Guten Tag, ich bestelle hiermit für unsere Werkstatt 5 bolts und bitte um eine schnelle Lieferung.';
    const [faithful, careless] = [shop.customer(sending), shop.customer(sending)];
    expect((await counting(() => faithful.write(german)))[1]).toBe(3);
    expect(
      (
        await counting(() => faithful.write('Wo bleibt denn meine Lieferung? Ich warte schon seit einer Woche darauf.'))
      )[1],
    ).toBe(1);
    expect(faithful.received()).toEqual([
      expect.stringMatching(/^Auf Deutsch: .*5 bolts/),
      'Sie haben 1 Bestellungen.',
    ]);

    shop.model.answer = (request) =>
      isTranslation(request) ? say(translationAnswer('Danke für Ihre Bestellung.')) : undefined;
    await careless.write(german);
    expect(careless.received()).toEqual([expect.stringMatching(/^Thank you.*5 bolts/)]);
  });

  test('sends only the purposes of sendFor, and reviews a mail that has another as well', async () => {
    const customer = shop.customer(await shop.addMailbox({ sendFor: ['order'] }));
    expect((await customer.write('I order 5 bolts.')).review).toBeUndefined();
    expect((await customer.write('I order 5 nails.\n\nWhere are my bolts?')).review).toBe('open');
    expect(customer.received()).toHaveLength(1);
  });

  test('stops sending at once when it is told to', async () => {
    const mailbox = await shop.addMailbox({ replies: 'send' });
    shop.model.answer = async (request) =>
      void (isReading(request) && (await shop.admin.patch(mailbox, { content: { replies: 'draft' } })));
    const customer = shop.customer(mailbox);
    expect((await customer.write('I order 5 bolts.')).review).toBe('open');
    expect([(await customer.orders())[0]!.unchecked, customer.received()]).toEqual([true, []]);
  });
});

test('a unique field that a step sets keeps a second sender from taking the same thing, unseen by find', async () => {
  const schema = { type: 'object', properties: { slot: { type: 'string', readOnly: true }, by: { type: 'string' } } };
  const steps = [
    { set: { slot: 'Monday' } },
    { create: { nodeType: 'Shop/Type/Visit', namespace: 'Shop/Visits' } },
    { reply: 'See you then.' },
  ];
  await shop.admin.create(node('Shop/Type/Visit', 'NodeType', { owners: ['by'], unique: ['slot'], schema }));
  await shop.admin.create(instructions('visit', steps));
  await shop.admin.create(purpose('visit', 'May I come by?'));
  shop.model.answer = (request) =>
    isSorting(request) ? say(sortingAnswer({ purpose: 'visit', words: ['May I come by?'] })) : undefined;
  const mailbox = await shop.addMailbox({ replies: 'send', writes: ['Shop/Type/Visit'] });
  const [first, second] = [shop.customer(mailbox), shop.customer(mailbox)];
  await first.write('May I come by?');
  expect(await second.write('May I come by?')).toMatchObject({ needsPerson: true, wrote: [] });
  expect([first.received(), second.received()]).toEqual([['See you then.'], []]);
});

describe('confirming', () => {
  test('releases what waited: the mark, the outside call, and then the reply', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts as a gift.');
    const [order] = await customer.orders();
    expect(run).toMatchObject({ status: 'done', review: 'open', needsPerson: false });
    expect((await shop.search(`unchecked:true customer:"${customer.from}"`)).length).toBe(1);
    expect((await shop.json('/api/runs?review=open')).items[0].id).toBe(run.id);
    expect([shop.wrapped.includes(order!.id), customer.received()]).toEqual([false, []]);

    const card = await shop.card(run);
    expect(card.records[0]!.values).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          name: 'quantity',
          title: 'How many',
          value: 5,
          source: { kind: 'mail', words: '5' },
        }),
        expect.objectContaining({ name: 'status', source: { kind: 'rule', page: 'Shop/Rules/order' } }),
        expect.objectContaining({ name: 'number', source: { kind: 'mesh' } }),
      ]),
    );
    expect(card.requests[0]!.judgements).toEqual([
      { name: 'isGift', ask: 'Is it a gift?', value: true, words: 'gift', by: 'model' },
    ]);
    expect(card.next).toEqual([
      expect.stringContaining('checked'),
      expect.stringContaining('Wrap'),
      expect.stringContaining(customer.from),
    ]);

    const [confirmed, calls] = await counting(() => shop.review(run, { stamp: card.stamp }));
    expect([confirmed.status, confirmed.review, confirmed.reviewed?.by, calls]).toEqual([
      'done',
      'confirmed',
      'anna',
      0,
    ]);
    expect(shop.wrapped.filter((id) => id === order!.id)).toHaveLength(1);
    expect([(await customer.orders())[0]!.unchecked, customer.received()]).toEqual([undefined, [card.reply!.body]]);
  });

  test('holds the reply when a released call is cut off, and a retry sends it without a second call', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts as a gift.');
    const [order] = await customer.orders();
    shop.cutOff.add(order!.id);
    await shop.review(run);
    expect(await shop.run(run.id)).toMatchObject({
      needsPerson: true,
      summary: expect.stringMatching(/may or may not.*reply has not been sent/s),
    });
    expect(customer.received()).toEqual([]);

    await shop.act(run.id, 'retry');
    expect(await shop.run(run.id)).toMatchObject({ status: 'done', needsPerson: false });
    expect(shop.wrapped.filter((id) => id === order!.id)).toHaveLength(1);
    expect(customer.received()).toHaveLength(1);
  });

  test.each(['I order 5 bolts.', 'I order 5 bolts as a gift.'])(
    'by several people at once does it once: %s',
    async (body) => {
      const customer = shop.customer();
      const run = await customer.write(body);
      const answers = await Promise.all(
        (['anna', 'ben', 'anna', 'ben'] as const).map((user) => shop.tryReview(run, {}, user)),
      );
      expect(answers.map((answer) => answer.slice(0, 3)).sort()).toEqual(['200', '409', '409', '409']);
      expect(await shop.tryReview(run, { verdict: 'refuse' })).toMatch(/409.*(anna|ben) has already confirmed/);
      expect(customer.received()).toHaveLength(1);
    },
  );

  test.each(['draft', 'approve'])('is what sending the draft does, with the text given, under %s', async (replies) => {
    const customer = shop.customer(await shop.addMailbox({ replies }));
    const run = await customer.write('I order 5 bolts.');
    expect([run.status, run.review]).toEqual([replies === 'draft' ? 'done' : 'waiting', 'open']);
    const sent = await workAt(shop.users.ben).json(`/api/emails/${run.replies[0]}/send`, {
      json: { body: 'Our own words.' },
    });
    expect([sent.content.status, sent.content.sentBy, customer.received()]).toEqual([
      'Sent',
      'ben',
      ['Our own words.'],
    ]);
    expect(await shop.run(run.id)).toMatchObject({ status: 'done', review: 'corrected', needsPerson: false });
    expect((await customer.orders())[0]!.unchecked).toBeUndefined();
  });

  test('is what approving a waiting reply does, and the thread does not wait meanwhile', async () => {
    const customer = shop.customer(await shop.addMailbox({ replies: 'approve' }));
    const run = await customer.write('I order 5 bolts.');
    const { internetMessageId } = (await shop.node(run.email!)).content;
    expect((await customer.write('I order 2 nails.', [`In-Reply-To: ${internetMessageId}`])).status).toBe('waiting');
    expect(await shop.act(run.id, 'approve')).toMatchObject({ status: 'done', review: 'confirmed' });
    expect(customer.received()).toEqual([expect.stringContaining('5 bolts')]);
  });

  test('leaves the reply a draft, with its edit, where there is no SMTP server', async () => {
    const run = await shop.customer(await shop.addMailbox({ smtp: undefined })).write('I order 5 bolts.');
    expect((await shop.review(run, { reply: 'Edited.' })).review).toBe('corrected');
    expect((await shop.node(run.replies[0]!)).content).toMatchObject({ status: 'Draft', body: 'Edited.' });
  });

  test('cannot wait for a call whose answer a later step needs, so that call waits for approval', async () => {
    const customer = shop.customer();
    const run = await customer.write('What is the price?');
    expect([run.status, run.pending?.tool, shop.wrapped.includes('quote')]).toEqual(['waiting', 'Wrap', false]);
    const approved = await shop.act(run.id, 'approve');
    expect([approved.review, await shop.draftOf(approved), customer.received()]).toEqual([
      'open',
      'It costs: three pounds',
      [],
    ]);
  });

  test('is refused for a card that later events have outdated, which then says what happened', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts.');
    const { stamp, warnings } = await shop.card(run);
    await shop.patch(orderOf(run), { content: { status: 'Shipped' } });
    await workAt(shop.users.ben).json(`/api/emails/${run.email}/reply`, { json: { body: 'By hand.' } });
    await customer.write('Never mind.');
    expect([warnings, await shop.tryReview(run, { stamp })]).toEqual([[], expect.stringMatching(/^409.*has changed/)]);
    expect((await shop.card(run)).warnings).toEqual([
      expect.stringContaining('ben has answered'),
      expect.stringContaining('written again'),
      expect.stringContaining(`changed status of ${orderOf(run)}`),
    ]);
  });

  test('refuses what cannot be done, and changes nothing', async () => {
    const run = await shop.customer().write('I order 5 bolts.');
    const refusals = {
      '403.*Editor': shop.tryReview(run, {}, 'vera'),
      '400.*did not write Shop': shop.tryReview(run, { corrections: [{ path: 'Shop', fields: { name: 'Mine' } }] }),
      '4\\d\\d.*quantity': shop.tryReview(run, correcting(run, { quantity: 'many' })),
      '400.*isGift': shop.tryReview(run, { facts: [{ name: 'isGift', value: 'maybe' }] }),
      "400.*no value or judgement 'status'": shop.tryReview(run, { facts: [{ name: 'status', value: 'Shipped' }] }),
      '400.*empty': shop.tryReview(run, { reply: ' ' }),
      "400.*no purpose 'nope'.*order": shop.tryReview(run, { verdict: 'refuse', purpose: 'nope' }),
      '400.*goes with the verdict': shop.tryReview(run, { purpose: 'status' }),
    };
    for (const [expected, answer] of Object.entries(refusals)) expect(await answer).toMatch(new RegExp(`^${expected}`));
    expect((await shop.run(run.id)).review).toBe('open');
  });
});

describe('correcting', () => {
  test('runs the page again at no cost: the record keeps its number, and the stock and the reply follow', async () => {
    await shop.admin.create(node('Shop/Stock/screws', 'Shop/Type/Stock', { count: 50 }));
    const customer = shop.customer();
    const run = await customer.write('I order 5 screws.');
    const [corrected, calls] = await counting(() => shop.review(run, correcting(run, { quantity: 8 })));
    expect([corrected.status, corrected.review, calls]).toEqual(['done', 'corrected', 0]);
    const orders = await customer.orders();
    expect(orders).toMatchObject([
      { path: orderOf(run), content: { number: orders[0]!.id, quantity: 8, customer: customer.from } },
    ]);
    const stock = await shop.node('Shop/Stock/screws');
    expect([stock.content.count, stock.unchecked, orders[0]!.unchecked]).toEqual([42, undefined, undefined]);
    expect(customer.received()).toEqual([expect.stringContaining(`${orders[0]!.id} for 8 screws`)]);
    expect(await shop.admin.get(run.replies[0]!)).toBeUndefined();
    await shop.admin.delete('Shop/Stock/screws');
  });

  test('takes a judgement, a field that no fact stands for, an edit by hand, and a reply that wins', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts.');
    await shop.patch(orderOf(run), { content: { note: 'Back door' } });
    const corrections = [{ path: orderOf(run), fields: { name: 'Renamed' } }];
    await shop.review(run, { corrections, facts: [{ name: 'isGift', value: true }], reply: 'Wrapped for you.' });
    const [order] = await customer.orders();
    expect(order).toMatchObject({ name: 'Renamed', content: { note: 'Back door', quantity: 5 } });
    expect([shop.wrapped.includes(order!.id), customer.received()]).toEqual([true, ['Wrapped for you.']]);
  });

  test('supplies a value that was missing', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order some bolts.');
    expect(await shop.draftOf(run)).toBe('We still need: How many.');
    expect((await shop.card(run)).requests[0]!.values).toContainEqual({
      name: 'quantity',
      title: 'How many',
      schema: { type: 'integer' },
    });
    await shop.review(run, { facts: [{ name: 'quantity', value: 3 }] });
    expect(customer.received()).toEqual([expect.stringContaining('for 3 bolts')]);
  });

  test('past a limit releases nothing and says why, and correcting it back restores the record', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts.');
    const stopped = await shop.review(run, correcting(run, { quantity: 500 }));
    expect(stopped).toMatchObject({
      status: 'escalated',
      review: 'open',
      needsPerson: true,
      summary: '500 is too many.',
    });
    expect([await customer.orders(), customer.received()]).toEqual([[], []]);
    expect((await shop.card(run)).requests[0]!.handedOver).toBe('500 is too many.');

    expect((await shop.review(run, { facts: [{ name: 'quantity', value: 50 }] })).review).toBe('corrected');
    expect(await customer.orders()).toMatchObject([{ path: orderOf(run), content: { quantity: 50 } }]);
    expect(customer.received()).toEqual([expect.stringContaining('for 50 bolts')]);
  });

  test('into what needs approval waits for that', async () => {
    const customer = shop.customer(await shop.addMailbox({ approve: [{ tool: 'Create', when: 'quantity:>50' }] }));
    const run = await customer.write('I order 5 bolts.');
    const waiting = await shop.review(run, correcting(run, { quantity: 60 }));
    expect([waiting.status, waiting.pending?.reason, customer.received()]).toEqual([
      'waiting',
      expect.stringContaining('quantity 60'),
      [],
    ]);
    expect(await shop.act(run.id, 'approve')).toMatchObject({ status: 'done', review: 'corrected' });
    expect(await customer.orders()).toMatchObject([{ path: orderOf(run), content: { quantity: 60 } }]);
  });

  test('keeps the two records of one mail apart', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts for the shed.\n\nI also order 7 bolts for the gate.');
    const paths = (await customer.orders()).map(({ path }) => path);
    await shop.review(run, { corrections: [{ path: paths[1], fields: { content: { quantity: 9 } } }] });
    expect((await customer.orders()).map(({ path, content }) => [path, content!.quantity])).toEqual([
      [paths[0], 5],
      [paths[1], 9],
    ]);
  });

  test('tells an agent the values, so that its reply is not left behind either', async () => {
    shop.model.answer = (request) => {
      if (!request.tools) return undefined;
      const quantity = JSON.stringify(request.messages[0]).includes('A person has checked') ? 4 : 2;
      const order = {
        namespace: 'Shop/Orders',
        name: 'By the agent',
        nodeType: ORDER,
        content: { item: 'nuts', quantity },
      };
      return turnOf(request) === 0 ? use('Create', { node: order }) : use('Reply', { body: `You get ${quantity}.` });
    };
    const customer = shop.customer();
    const run = await customer.write('Help me.');
    expect((await shop.card(run)).records[0]!.values).toContainEqual(
      expect.objectContaining({ name: 'quantity', source: { kind: 'agent' } }),
    );
    await shop.review(run, correcting(run, { quantity: 4 }));
    expect(await customer.orders()).toMatchObject([{ path: orderOf(run), content: { quantity: 4 } }]);
    expect(customer.received()).toEqual(['You get 4.']);
  });
});

describe('a run that built on an unchecked record', () => {
  test('is reviewed after the first, and done again when that is corrected', async () => {
    await shop.admin.create(node('Shop/Stock/nuts', 'Shop/Type/Stock', { count: 50 }));
    const [customer, other] = [shop.customer(), shop.customer()];
    const first = await customer.write('I order 5 nuts.');
    const [asking, next] = [await customer.write('Where is it?'), await other.write('I order 10 nuts.')];
    expect((await shop.card(asking)).after).toEqual([{ id: first.id, title: 'Hello' }]);
    expect(await shop.tryReview(next)).toMatch(new RegExp(`^409.*${first.id}`));

    await shop.review(first, correcting(first, { quantity: 7 }));
    const [askedAgain, nextAgain] = [await settled(asking, 2), await settled(next, 2)];
    expect([askedAgain.review, await shop.draftOf(askedAgain), nextAgain.review]).toEqual([
      'open',
      'You have: 7.',
      'open',
    ]);
    expect((await other.orders()).map(({ path }) => path)).toEqual([orderOf(next)]);
    expect(await shop.node('Shop/Stock/nuts')).toMatchObject({ content: { count: 33 }, unchecked: true });
    await shop.review(next);
    expect((await shop.node('Shop/Stock/nuts')).unchecked).toBeUndefined();
    await shop.admin.delete('Shop/Stock/nuts');
  });

  test.each([
    ['corrected', 7, (run: Run) => shop.review(run, correcting(run, { quantity: 7 }))],
    ['refused', 0, (run: Run) => shop.review(run, { verdict: 'refuse' })],
    // An undo leaves to a person what has been changed since, as the stock has.
    ['undone', 5, (run: Run) => shop.act(run.id, 'undo')],
  ])('makes its record once if the first is %s just as it writes', async (_, taken, change) => {
    await shop.admin.create(node('Shop/Stock/screws', 'Shop/Type/Stock', { count: 500 }));
    const first = await shop.customer().write('I order 5 screws.');
    const other = shop.customer();
    const held = holdNextOrder();
    const writing = other.write('I order 61 screws.');
    const { letWrite } = await held;

    const changing = change(first);
    await until(async () => (await shop.run(first.id, 0)).review !== 'open');
    await letWrite();
    const [second] = await Promise.all([writing, changing]);
    await settled(second, 2);
    const stock = await shop.node('Shop/Stock/screws');
    await shop.admin.delete('Shop/Stock/screws');
    expect((await other.orders()).map(({ content }) => content!.quantity)).toEqual([61]);
    expect(stock.content.count).toBe(500 - taken - 61);
  });

  test('leaves nothing unchecked if it needs no review once it is done again', async () => {
    await shop.admin.create(node('Shop/Stock/nuts', 'Shop/Type/Stock', { count: 50 }));
    const first = await shop.customer().write('I order 5 nuts.');
    const writes = [ORDER, 'Shop/Type/Stock'];
    const next = await shop.customer(await shop.addMailbox({ replies: 'send', writes })).write('I order 10 nuts.');
    expect(next.review).toBe('open');
    await shop.review(first, { verdict: 'refuse' });
    expect((await settled(next, 2)).review).toBeUndefined();
    const records = [await shop.node(orderOf(next)), await shop.node('Shop/Stock/nuts')];
    await shop.admin.delete('Shop/Stock/nuts');
    expect(records.map(({ unchecked }) => unchecked)).toEqual([undefined, undefined]);
  });

  test('is done again when the first is refused, so that a repeated order is not lost with it', async () => {
    const customer = shop.customer();
    const first = await customer.write('I order 5 bolts.');
    const second = await customer.write('I order 6 bolts.');
    expect(await shop.draftOf(second)).toContain('already have');
    await shop.review(first, { verdict: 'refuse' });
    expect(await shop.draftOf(await settled(second, 2))).toContain('for 6 bolts');
    expect(await customer.orders()).toMatchObject([{ content: { quantity: 6 }, unchecked: true }]);
  });
});

describe('refusing and discarding', () => {
  test('an Editor undoes the run, and the mail is then somebody’s to answer', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts as a gift.');
    const refused = await shop.review(run, { verdict: 'refuse', note: 'A prank.' });
    expect(refused).toMatchObject({
      status: 'escalated',
      review: 'refused',
      needsPerson: true,
      summary: expect.stringContaining('A prank.'),
    });
    expect([await customer.orders(), await shop.admin.get(run.replies[0]!)]).toEqual([[], undefined]);
    expect((await shop.admin.versions(orderOf(run)))[0]).toMatchObject({ operation: 'delete', changedBy: 'anna' });
    expect(shop.wrapped).not.toContain(orderOf(run).split('/').at(-1));

    await workAt(shop.users.ben).json(`/api/emails/${run.email}/reply`, { json: { body: 'No, sorry.' } });
    expect([(await shop.run(run.id)).needsPerson, customer.received()]).toEqual([false, ['No, sorry.']]);
  });

  test('leaves a record that a person has changed, which stays unchecked until the run is handled', async () => {
    const run = await shop.customer().write('I order 5 bolts.');
    await shop.patch(orderOf(run), { content: { note: 'Mine now' } });
    expect((await shop.review(run, { verdict: 'refuse' })).summary).toContain(`${orderOf(run)} was left`);
    expect((await shop.node(orderOf(run))).unchecked).toBe(true);
    await shop.act(run.id, 'handled');
    expect((await shop.node(orderOf(run))).unchecked).toBeUndefined();
  });

  test('with a purpose handles the mail again as that, also one that had none', async () => {
    const customer = shop.customer();
    const again = await shop.review(await customer.write('I order 5 bolts.'), { verdict: 'refuse', purpose: 'status' });
    expect([again.purposes, again.review, await customer.orders()]).toEqual([['status'], 'open', []]);

    const lost = await customer.write('Kindly send 3 nails.');
    expect([lost.status, lost.review]).toEqual(['escalated', undefined]);
    expect(await shop.draftOf(await shop.review(lost, { verdict: 'refuse', purpose: 'order' }))).toContain(
      'for 3 nails',
    );
  });

  test.each(['draft', 'approve'])(
    'a discarded reply leaves the record to review and the mail to answer, under %s',
    async (replies) => {
      const customer = shop.customer(await shop.addMailbox({ replies }));
      const run = await customer.write('I order 5 bolts as a gift.');
      await (replies === 'draft'
        ? shop.json(`/api/emails/${run.replies[0]}/discard`, { json: {} })
        : shop.act(run.id, 'reject'));
      expect(await shop.run(run.id)).toMatchObject({ status: 'done', review: 'open', needsPerson: true });
      expect(await shop.review(run)).toMatchObject({ review: 'confirmed', needsPerson: true });
      expect([(await customer.orders())[0]!.unchecked, customer.received()]).toEqual([undefined, []]);
    },
  );

  test('a reply given with the verdict goes out although the draft was discarded', async () => {
    const customer = shop.customer();
    const run = await customer.write('I order 5 bolts as a gift.');
    await shop.json(`/api/emails/${run.replies[0]}/discard`, { json: {} });
    await shop.review(run, { reply: 'After all.' });
    await until(async () => !(await shop.run(run.id)).needsPerson);
    await until(() => customer.received().length);
    expect(customer.received()).toEqual(['After all.']);
  });
});

describe('an agent under review', () => {
  test('has its outside call held, and its delegate’s record marked', async () => {
    const order = {
      namespace: 'Shop/Orders',
      name: 'By a delegate',
      nodeType: ORDER,
      content: { item: 'nuts', quantity: 1 },
    };
    shop.model.answer = (request) => {
      if (isSorting(request)) return undefined;
      const turns = JSON.stringify(request.messages[0]).includes('File it')
        ? [use('Create', { node: order }), say('Filed.')]
        : [
            together(use('Wrap', { order: 'held' }), use('delegate_to_agent', { agentName: 'Clerk', task: 'File it' })),
            use('Reply', { body: 'Done.' }),
          ];
      return turns[turnOf(request)];
    };
    const customer = shop.customer();
    const run = await customer.write('Help me.');
    expect([(await customer.orders())[0]!.unchecked, shop.wrapped.includes('held')]).toEqual([true, false]);
    expect((await shop.card(run)).records).toMatchObject([{ name: 'By a delegate' }]);
    await shop.review(run);
    expect([(await customer.orders())[0]!.unchecked, shop.wrapped.includes('held')]).toEqual([undefined, true]);
  });

  test('waits for approval if it insists on an answer, and the call is then made once', async () => {
    agentDoes(use('Wrap', { order: 'insisted' }), use('Wrap', { order: 'insisted' }), use('Reply', { body: 'Done.' }));
    const run = await shop.customer().write('Help me.');
    expect(run.pending?.tool).toBe('Wrap');
    await shop.review(await shop.act(run.id, 'approve'));
    expect(shop.wrapped.filter((id) => id === 'insisted')).toHaveLength(1);
  });
});

test('a verdict that a crash has cut short is finished by the sweep', async () => {
  const customer = shop.customer();
  const run = await customer.write('I order 5 bolts.');
  const stored = { review: 'confirmed', reviewed: { by: 'anna', at: new Date().toISOString() }, settleAt: new Date() };
  await shop.platform.connections.db
    .collection<{ _id: string }>('runs')
    .updateOne({ _id: run.id }, { $set: stored, $unset: { concluded: true } });
  await Promise.all([shop.platform.reviews.sweep(), shop.platform.reviews.sweep()]);
  await until(() => customer.received().length);
  expect([(await customer.orders())[0]!.unchecked, customer.received().length]).toEqual([undefined, 1]);
});

test('the records of an erased sender can still be settled', async () => {
  const customer = shop.customer();
  const run = await customer.write('I order 5 bolts.');
  await shop.json('/api/erasures', { json: { sender: customer.from } });
  const card = await shop.json(`/api/runs/${run.id}/review`);
  expect([card.mail, card.records.length, card.run.review]).toEqual([[], 1, 'open']);
  await shop.act(run.id, 'review', { verdict: 'confirm' });
  expect((await customer.orders())[0]!.unchecked).toBeUndefined();
});
