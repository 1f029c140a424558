// What the scripted model does, for every side alike. It decides from the request alone.
import { choose, resultsOf, say, turnOf, use, type Answer, type ApiRequest } from '../../test/support/anthropic.js';

export const PURPOSES = ['repair', 'return', 'invoice', 'delivery', 'question'];

/** The purpose, then Get, Search, Create, Reply and a closing word. */
export const MODEL_CALLS_PER_MAIL = 6;

export interface Case {
  /** The product whose instruction page the mail needs. */
  product: number;
  /** In place of the usual work, read a small record this many times. */
  reads?: number;
}

export const pagePath = (product: number) => `Desk/Products/P${product}`;
export const STOCK_PATH = 'Desk/Stock';

export function bodyOf({ product, reads }: Case): string {
  const wish = reads ? `Please check the stock ${reads} times.` : 'It stopped working on Monday. Can you help?';
  return `Hello, I am writing about product P${product}. ${wish}`;
}

export function answer(request: ApiRequest): Answer {
  const opening = JSON.stringify(request.messages[0]);
  const product = Number(/product P(\d+)\./.exec(opening)?.[1]);
  const reads = Number(/stock (\d+) times/.exec(opening)?.[1]);
  const turn = turnOf(request);
  if (!request.tools) return choose(PURPOSES[product % PURPOSES.length]!);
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
    say('Opened a ticket.'),
  ];
  return (inPrompt ? work : [use('Get', { path: pagePath(product) }), ...work])[turn]!;
}
