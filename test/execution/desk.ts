import { randomUUID } from 'node:crypto';
import type { Run } from '../../src/runs/run-schema.js';
import type { Scripted } from '../support/scripted.js';

export const MAILBOX = 'Desk/Mailbox/main';
export const FAULT = 'Desk/Type/Fault';

const text = { type: 'string' };
const FAULT_TYPE = {
  defaultNamespace: 'Desk/Faults',
  numbering: { field: 'ticket', pattern: 'F-{number}' },
  owners: ['contactEmail'],
  defaultValues: { status: 'Open' },
  schema: {
    type: 'object',
    required: ['ticket', 'device'],
    properties: {
      ticket: text,
      device: { ...text, aliases: ['gizmo'], near: ['broken'] },
      advice: text,
      status: { ...text, readOnly: true },
      contactEmail: text,
    },
  },
};

export const CREATE_FAULT = { create: { nodeType: FAULT, namespace: 'Desk/Faults', name: '{{ device }}' } };
export const FILING = [
  { extract: FAULT },
  CREATE_FAULT,
  { reply: 'We have filed your report about the {{ device }} as {{ created.ticket }}, and will be in touch.' },
];

/** A space with a mailbox and one type of record, to which a test adds the pages that it needs. */
export async function openDesk(work: Scripted) {
  await work.put('Desk', { name: 'Desk', nodeType: 'Space' });
  await work.put(FAULT, { name: 'Fault', nodeType: 'NodeType', content: FAULT_TYPE });
  const mailbox = { address: 'desk@example.com', writes: [FAULT] };
  await work.put(MAILBOX, { name: 'Main', nodeType: 'Mailbox', content: mailbox });

  const page = (id: string, content: string, steps?: object[]) =>
    work.put(`Desk/Pages/${id}`, { name: id, nodeType: 'Instructions', content: { content, steps } });
  return {
    page,
    /** With the page `Desk/Pages/{id}`. */
    async purpose(id: string, prose: string, steps?: object[]) {
      await page(id, prose, steps);
      const content = { description: id, instructions: `Desk/Pages/${id}` };
      await work.put(`Desk/Purpose/${id}`, { name: id, nodeType: 'Purpose', content });
    },
    /** From a sender of its own. */
    post: (body: string, wait?: number) => work.post({ from: `${randomUUID()}@example.org`, body }, wait, MAILBOX),
    repliesOf: (run: Run) => Promise.all(run.replies.map(async (path) => (await work.node(path)).content.body)),
    recordsOf: (run: Run) => Promise.all(run.wrote.map(async ({ path }) => (await work.node(path)).content)),
  };
}

export type Desk = Awaited<ReturnType<typeof openDesk>>;
