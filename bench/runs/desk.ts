// A help desk with one page of instructions for each product.
import { pagePath, PURPOSES, ROUTINE_PURPOSE, STOCK_PATH } from './script.js';

const PAGE_CHARACTERS = 300 * 4;
const ADVICE = 'Ask for the serial number and the day of purchase if the fault is one that the warranty covers. ';

export const INSTRUCTIONS =
  'The mail names a product, such as P7. Its rules are on its page, such as @/Desk/Products/P7. ' +
  'Look for a ticket on that product, open one for the team that the rules name, and reply.';

export function pageText(product: number, team = 'blue'): string {
  return `P${product} goes to team ${team}. `.padEnd(PAGE_CHARACTERS, ADVICE);
}

export const MAILBOX = 'Desk/Mailbox/desk';

const text = { type: 'string' };

const ORDER_STEPS = [
  { extract: 'Order' },
  { find: { earlier: 'namespace:Desk/Orders nodeType:Order product:{{ product }}' } },
  { when: 'earlier:*', escalate: 'This may repeat {{ earlier.reference }}.' },
  { create: { nodeType: 'Order', namespace: 'Desk/Orders' } },
  { reply: 'Thank you. Your order of {{ pieces }} pieces of {{ product }} has the number {{ created.reference }}.' },
];

/** By path, in an order in which they can be saved. */
export function deskNodes(pages: number, smtp?: object): [string, object][] {
  const node = (path: string, nodeType: string, content: object): [string, object] => [
    path,
    { name: path.split('/').at(-1), nodeType, content },
  ];
  return [
    node('Desk', 'Space', {}),
    node('NodeType/Ticket', 'NodeType', {
      numbering: { field: 'reference', pattern: 'T-{number}' },
      owners: ['contact'],
      schema: { type: 'object', properties: { reference: text, contact: text, product: text, team: text } },
    }),
    node('NodeType/Order', 'NodeType', {
      numbering: { field: 'reference', pattern: 'O-{number}' },
      owners: ['contact'],
      schema: {
        type: 'object',
        properties: { reference: text, contact: text, product: text, pieces: { type: 'integer' } },
      },
    }),
    node('Desk/Ordering', 'Instructions', { steps: ORDER_STEPS }),
    node(`Desk/Purpose/${ROUTINE_PURPOSE}`, 'Purpose', {
      description: 'It orders goods.',
      instructions: 'Desk/Ordering',
    }),
    node('Desk/Agent/Clerk', 'Agent', { baseAgent: 'Agent/Mail', maxTurns: 10_000 }),
    node(MAILBOX, 'Mailbox', {
      ...{ address: 'desk@example.com', agent: 'Clerk', writes: ['Ticket', 'Order'] },
      ...(smtp && { smtp, sendFor: [ROUTINE_PURPOSE], limits: { perHour: 1_000_000 } }),
    }),
    node('Desk/Instructions', 'Instructions', { content: INSTRUCTIONS }),
    node(STOCK_PATH, 'Markdown', { content: 'Twelve are in stock.' }),
    ...PURPOSES.map((id) =>
      node(`Desk/Purpose/${id}`, 'Purpose', { description: `It is about a ${id}.`, instructions: 'Desk/Instructions' }),
    ),
    ...Array.from({ length: pages }, (_, product) =>
      node(pagePath(product), 'Instructions', { content: pageText(product) }),
    ),
  ];
}
