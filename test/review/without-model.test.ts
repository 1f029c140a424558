import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openShop, type Shop } from './shop.js';

let shop: Shop;
beforeAll(async () => void (shop = await openShop({ hasModel: false })));
afterAll(() => shop.stop());

test('a judgement and prose that no model has read are reviewed even where the mailbox sends', async () => {
  const customer = shop.customer(await shop.addMailbox({ replies: 'send' }));
  const run = await customer.write('I order 5 bolts.');
  expect([run.engine, run.review, customer.received()]).toEqual(['builtin', 'open', []]);
  expect(await customer.orders()).toMatchObject([{ content: { quantity: 5 }, unchecked: true }]);
  expect((await shop.card(run)).requests[0]).toMatchObject({
    judgements: [{ ask: 'Is it a gift?', value: false, by: 'matcher' }],
    prose: [{ path: 'Shop/Rules/order', text: 'A complaint goes to a person.' }],
  });
  await shop.review(run);
  expect((await customer.write('Where is my parcel?')).review).toBeUndefined();
  expect(customer.received()).toHaveLength(2);
});

test('sendFor sends all the same', async () => {
  const customer = shop.customer(await shop.addMailbox({ sendFor: ['order'] }));
  expect((await customer.write('I order 5 bolts.')).review).toBeUndefined();
  expect(customer.received()).toHaveLength(1);
});

test('a page of prose alone goes to a person', async () => {
  expect(await shop.customer().write('Help me, I am lost.')).toMatchObject({
    status: 'escalated',
    summary: expect.stringContaining('only a language model'),
  });
});
