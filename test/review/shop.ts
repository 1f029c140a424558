// A small business for the tests of the engine and of review, with a model that reads plain English literally.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Card } from '../../src/review/card.js';
import type { Run } from '../../src/runs/run-schema.js';
import { defineTool } from '../../src/tools/tool.js';
import { createAll, grant, node, type } from '../mesh/fixtures.js';
import {
  isReading,
  isSorting,
  isTranslation,
  readingAnswer,
  sortingAnswer,
  translationAnswer,
  type ReadingScript,
} from '../support/answers.js';
import { say, startAnthropic, type Answer, type ApiRequest } from '../support/anthropic.js';
import { apiAt } from '../support/api-client.js';
import { startTestPlatform } from '../support/platform.js';
import { startSmtp } from '../support/smtp.js';
import { workAt } from '../support/work.js';

export const ORDER = 'Shop/Type/Order';
export const MOST = 100;

const TYPES = [
  type(ORDER, {
    numbering: { field: 'number', pattern: 'O-{number}' },
    unique: ['number'],
    owners: ['customer'],
    defaultValues: { status: 'New' },
    schema: {
      type: 'object',
      required: ['number', 'item', 'quantity', 'status'],
      properties: {
        number: { type: 'string' },
        item: { enum: ['bolts', 'nuts', 'nails', 'screws'] },
        quantity: { type: 'integer', title: 'How many', aliases: ['order'] },
        note: { type: 'string' },
        status: { enum: ['New', 'Accepted', 'Shipped'], readOnly: true },
        customer: { type: 'string' },
      },
    },
  }),
  type('Shop/Type/Stock', { shared: true, schema: { type: 'object', properties: { count: { type: 'integer' } } } }),
];

const ORDER_STEPS = [
  { extract: ORDER },
  { judge: { isGift: { ask: 'Is it a gift?', examples: ['It is a gift, so please wrap it.'] } } },
  { when: 'item: OR quantity:', reply: "We still need: {{ missingTitles | join: ', ' }}." },
  { find: { earlier: `nodeType:${ORDER} item:{{ item }}` } },
  {
    when: 'earlier:*',
    reply: 'We already have your order {{ earlier.number }} for {{ earlier.quantity }} {{ item }}.',
  },
  {
    when: `quantity:>${MOST}`,
    escalate: { reason: '{{ quantity }} is too many.', reply: 'A colleague will call you.', urgent: true },
  },
  { find: { stock: 'nodeType:Shop/Type/Stock name:{{ item }}' } },
  {
    when: 'stock:*',
    update: { path: '{{ stock.path }}', fields: { content: { count: '{{ stock.count | minus: quantity }}' } } },
  },
  { set: { status: 'Accepted' } },
  { create: { nodeType: ORDER, namespace: 'Shop/Orders' } },
  { when: 'isGift:true', call: { tool: 'Wrap', arguments: { order: '{{ created.number }}' } } },
  {
    reply: 'Thank you for writing to us. We have taken your order {{ created.number }} for {{ quantity }} {{ item }}.',
  },
];

const STATUS_STEPS = [
  { list: { orders: `nodeType:${ORDER} sort:createdDate` } },
  {
    reply: {
      en: "You have: {{ orders | map: 'quantity' | join: ' and ' }}.",
      de: 'Sie haben {{ orders.size }} Bestellungen.',
    },
  },
];

const PRICE_STEPS = [
  { call: { tool: 'Wrap', arguments: { order: 'quote' }, as: 'price' } },
  { reply: 'It costs: {{ price }}' },
];

export const instructions = (id: string, steps: object[], content = '') =>
  node(`Shop/Rules/${id}`, 'Instructions', { steps, content });
export const purpose = (id: string, ...examples: string[]) =>
  node(`Shop/Purpose/${id}`, 'Purpose', { description: examples[0], examples, instructions: `Shop/Rules/${id}` });

const RULES = [
  instructions('order', ORDER_STEPS, 'A complaint goes to a person.'),
  instructions('status', STATUS_STEPS),
  instructions('price', PRICE_STEPS),
  instructions('help', [], 'Help the customer.'),
  purpose('order', 'I order 5 bolts.', 'We want to order 20 nails.', 'Please take my order for 3 nuts.'),
  purpose('status', 'Where is my parcel?', 'Where are my things? When do they arrive?'),
  purpose('price', 'What is the price of wrapping?'),
  purpose('help', 'Help me, I am lost.'),
];

export const textOf = (request: ApiRequest): string =>
  request.messages[0]!.content.flatMap((block) => block.text ?? []).join('');

const PURPOSES = { order: /\border\b|bestelle/i, status: /^where|^wo /i, price: /price/, help: /^help/i };

/** Each paragraph is a request. */
function sorting(request: ApiRequest): string {
  const paragraphs: string[] = JSON.parse(textOf(request))
    .message.text.trim()
    .split(/\n\s*\n/);
  const purposeOf = (words: string) => Object.entries(PURPOSES).find(([, signs]) => signs.test(words))?.[0];
  return sortingAnswer(...paragraphs.map((words) => ({ purpose: purposeOf(words), words: [words] })));
}

function reading(request: ApiRequest): ReadingScript {
  const { message, thisRequest } = JSON.parse(textOf(request));
  const text: string = thisRequest?.words.join(' ') ?? message.text;
  const [, figures, item] = /(\d+(?: and \d+)?)? ?(bolts|nuts|nails|screws)/.exec(text) ?? [];
  const quantity = figures && {
    words: figures,
    value: figures.split(' and ').reduce((sum, part) => sum + Number(part), 0),
  };
  return {
    values: { [ORDER]: { ...(item && { item }), ...(quantity && { quantity }) } },
    judgements: {
      isGift: /perhaps/i.test(text) ? null : { answer: /gift/.test(text), words: /gift/.test(text) ? 'gift' : '' },
    },
    veto: /complain/.test(text) ? 'It is a complaint.' : undefined,
  };
}

export function literally(request: ApiRequest): Answer {
  if (isTranslation(request)) return say(translationAnswer(`Auf Deutsch: ${JSON.parse(textOf(request)).text}`));
  if (isSorting(request)) return say(sorting(request));
  return say(isReading(request) ? readingAnswer(reading(request)) : 'No script.');
}

export type Shop = Awaited<ReturnType<typeof openShop>>;

export async function openShop({ hasModel = true, settings = {} } = {}) {
  const wrapped: string[] = [];
  /** The orders that are wrapped, though the call fails. */
  const cutOff = new Set<string>();
  const model = {
    /** Asked first. Nothing leaves the request to the literal reader. */
    answer: (() => undefined) as (request: ApiRequest) => Answer | undefined | Promise<Answer | undefined>,
  };
  const wrap = defineTool({
    ...{ name: 'Wrap', title: 'Wrap', description: 'Has an order wrapped.', effect: 'outside' },
    input: z.object({ order: z.string() }),
    async run({ order }) {
      wrapped.push(order);
      if (cutOff.has(order)) throw new Error('The line went dead.');
      return 'three pounds';
    },
  });
  const [smtp, anthropic] = await Promise.all([
    startSmtp(),
    startAnthropic(async (request) => (await model.answer(request)) ?? literally(request)),
  ]);
  const env = hasModel ? { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_API_KEY: 'any' } : {};
  const running = await startTestPlatform({ seeds: false, env: { ...env, ...settings }, tools: [wrap] });
  const admin = running.platform.store.as(ADMIN);
  const work = workAt(running.api);

  const agent = node('Shop/Agent/Clerk', 'Agent', {
    instructions: 'Work.',
    plugins: ['Mesh', 'Version', 'Lsp', 'Wrap'],
    delegations: [{ agentPath: 'Shop/Agent/Clerk' }],
  });
  await createAll(
    admin,
    node('Shop', 'Space'),
    ...TYPES,
    ...['anna', 'ben', 'vera'].map((user) => node(user, 'User', {})),
  );
  await createAll(
    admin,
    agent,
    ...RULES,
    grant('Shop', 'anna', 'Editor'),
    grant('Shop', 'ben', 'Editor'),
    grant('Shop', 'vera', 'Viewer'),
  );
  const signIn = async (userId: string) =>
    apiAt(running.url, (await work.json('/api/tokens', { json: { label: 'Tests', userId } })).rawToken);
  const users = { anna: await signIn('anna'), ben: await signIn('ben'), vera: await signIn('vera') };

  async function addMailbox(settings: object = {}): Promise<string> {
    const path = `Shop/Mailbox/m${randomUUID().slice(0, 8)}`;
    const content = {
      address: 'shop@shop.example',
      agent: 'Shop/Agent/Clerk',
      writes: [ORDER, 'Shop/Type/Stock'],
      smtp: smtp.settings,
    };
    await admin.create(node(path, 'Mailbox', { ...content, ...settings }));
    return path;
  }
  const drafting = await addMailbox();

  return {
    ...{ ...running, ...work, admin, users, model, anthropic, smtp, wrapped, cutOff, addMailbox },
    /** A sender with records of their own. */
    customer(mailbox = drafting) {
      const from = `${randomUUID().slice(0, 8)}@example.org`;
      return {
        from,
        write: (body: string, headers?: string[]) => work.post({ from, subject: 'Hello', body, headers }, 60, mailbox),
        orders: async () =>
          (await admin.search<Record<string, unknown>>(`nodeType:${ORDER} customer:"${from}" sort:createdDate`)).items,
        received: () => smtp.received.filter(({ to }) => to.includes(from)).map(({ email }) => email.text!.trim()),
      };
    },
    card: (run: Run): Promise<Card> => workAt(users.anna).json(`/api/runs/${run.id}/review`),
    review: (run: Run, verdict: object = {}): Promise<Run> =>
      workAt(users.anna).act(run.id, 'review', { verdict: 'confirm', ...verdict }),
    /** Gives the status and the message of the answer. */
    async tryReview(run: Run, verdict: object = {}, user: keyof typeof users = 'ben') {
      const response = await users[user](`/api/runs/${run.id}/review`, { json: { verdict: 'confirm', ...verdict } });
      return `${response.status} ${JSON.stringify(await response.json())}`;
    },
    draftOf: async (run: Run): Promise<string> => (await work.node(run.replies.at(-1)!)).content.body,
    async stop() {
      await running.stop();
      await Promise.all([anthropic.close(), smtp.stop()]);
    },
  };
}
