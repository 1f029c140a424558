// What the scripted model does, for every side alike. It decides from the request alone.
import { randomUUID } from 'node:crypto';
import { isReading, isSorting, readingAnswer } from '../../test/support/answers.js';
import { choose, resultsOf, say, turnOf, use, type Answer, type ApiRequest } from '../../test/support/anthropic.js';
import { letter } from '../../test/support/letter.js';

export const PURPOSES = ['repair', 'return', 'invoice', 'delivery', 'question'];

/** A page of steps handles it, and its reply is sent. The agent has all other purposes, and its replies are drafts. */
export const ROUTINE_PURPOSE = 'order';

export interface Case {
  /** The product whose instruction page the mail needs. */
  product: number;
  /** In place of the usual work, read a small record this many times. */
  reads?: number;
  /** Makes it a routine mail, which orders this many. */
  pieces?: number;
}

export interface Kind {
  name: string;
  modelCalls: number;
  mail(index: number): Case;
}

/** Sorting and reading. */
export const ROUTINE: Kind = {
  name: 'A routine mail',
  modelCalls: 2,
  mail: (index) => ({ product: index % 10, pieces: 2 + (index % 97) }),
};

/** Sorting, then Get, Search, Create and Reply. */
export const BY_AGENT: Kind = { name: 'An agent mail', modelCalls: 5, mail: (index) => ({ product: index % 10 }) };

export const pagePath = (product: number) => `Desk/Products/P${product}`;
export const STOCK_PATH = 'Desk/Stock';

export function mailOf(mail: Case): Buffer {
  return letter({
    From: `${randomUUID()}@example.org`,
    Subject: mail.pieces ? 'An order' : 'A fault',
    body: bodyOf(mail),
  });
}

function bodyOf({ product, reads, pieces }: Case): string {
  if (pieces) {
    return (
      `Hello,\n\nWe would like to order ${pieces} pieces of product P${product}. Please deliver them to our warehouse, ` +
      'as last time. The gate is open on weekdays from seven until four, and your driver should ring at the side ' +
      'entrance. Could you confirm the order and let me have its number for our accounts department?\n\n' +
      'Kind regards,\nAda Brook\nPurchasing, Brook & Daughters Ltd\n14 Mill Lane, Leeds'
    );
  }
  const wish = reads ? `Please check the stock ${reads} times.` : 'It stopped working on Monday. Can you help?';
  return `Hello, I am writing about product P${product}. ${wish}`;
}

export function answer(request: ApiRequest): Answer {
  const opening = JSON.stringify(request.messages[0]);
  const product = Number(/product P(\d+)\./.exec(opening)?.[1]);
  const reads = Number(/stock (\d+) times/.exec(opening)?.[1]);
  const turn = turnOf(request);
  const pieces = Number(/order (\d+) pieces/.exec(opening)?.[1]);
  if (isSorting(request)) return choose(pieces ? ROUTINE_PURPOSE : PURPOSES[product % PURPOSES.length]!);
  if (isReading(request)) {
    const Order = { product: `P${product}`, pieces: { value: pieces, words: `${pieces} pieces` } };
    return say(readingAnswer({ values: { Order } }));
  }
  if (resultsOf(request).some((text) => /^(Error|Not found)/.test(text))) throw new Error(resultsOf(request).join());
  if (reads) return turn < reads ? use('Get', { path: STOCK_PATH }) : say('Checked.');

  const rule = new RegExp(`P${product} goes to team (\\w+)`);
  const teamIn = (part: unknown) => rule.exec(JSON.stringify(part))?.[1];
  const inPrompt = teamIn(request.system);
  const content = { product: `P${product}`, team: inPrompt ?? teamIn(request.messages) };
  const work = [
    use('Search', { query: `namespace:Desk/Tickets nodeType:Ticket product:P${product}` }),
    use('Create', {
      node: JSON.stringify({ namespace: 'Desk/Tickets', nodeType: 'Ticket', name: 'A fault', content }),
    }),
    use('Reply', { body: 'Thank you. We have opened a ticket, and will be in touch.' }),
  ];
  return (inPrompt ? work : [use('Get', { path: pagePath(product) }), ...work])[turn]!;
}
