// A lending library with two purposes and no model, for the tests of examples and proposals in the clients.
import { randomUUID } from 'node:crypto';
import type { Proposal } from '../../src/learning/proposals/reports.js';
import type { Run } from '../../src/runs/run-schema.js';
import type { Api } from './api-client.js';
import { until, workAt } from './work.js';

export const RENEW = 'Library/Purpose/renew';
export const RENEWING = 'Library/Rules/renew';
export const HOURS = 'Library/Rules/hours';
const MAILBOX = 'Library/Mailbox/desk';

export type Library = Awaited<ReturnType<typeof openLibrary>>;

export async function openLibrary(api: Api) {
  const work = workAt(api);
  async function addPurpose(id: string, reply: string, examples: string[]) {
    const instructions = `Library/Rules/${id}`;
    await work.put(instructions, { name: id, nodeType: 'Instructions', content: { steps: [{ reply }] } });
    const content = { description: examples[0], examples, instructions };
    await work.put(`Library/Purpose/${id}`, { name: id, nodeType: 'Purpose', content });
  }
  await work.put('Library', { name: 'Library', nodeType: 'Space' });
  await addPurpose('renew', 'It is renewed.', ['Please renew my book.', 'I would like to extend my loan.']);
  await addPurpose('hours', 'From nine to five.', ['When are you open?', 'What are your opening hours on Sunday?']);
  await work.put(MAILBOX, { name: 'Desk', nodeType: 'Mailbox', content: { address: 'desk@library.example' } });

  async function reviewed(subject: string, body: string, verdict: object): Promise<Run> {
    const { id } = await work.post({ from: `${randomUUID().slice(0, 8)}@example.org`, subject, body }, 60, MAILBOX);
    return work.act(id, 'review', verdict);
  }
  const proposalFor = (path: string, sources = 1): Promise<Proposal> =>
    until(async () => {
      const { items, isLearning } = await work.json('/api/proposals?status=ready');
      return !isLearning && items.find((one: Proposal) => one.path === path && one.sources.length >= sources);
    });
  return {
    ...work,
    proposalFor,
    confirmed: (subject: string, body: string) => reviewed(subject, body, { verdict: 'confirm' }),
    /** A person says that it needs a person. */
    refused: (subject: string, body: string) => reviewed(subject, body, { verdict: 'refuse' }),
    /** A person says that it is a renewal. */
    resorted: (subject: string, body: string) => reviewed(subject, body, { verdict: 'refuse', purpose: 'renew' }),
    /** It fixes a refused question about the hours, and breaks a confirmed one. */
    async suggestHandingOver(reason: string): Promise<Proposal> {
      const json = { path: HOURS, kind: 'add_steps', step: 1, text: `escalate: ${reason}`, reason };
      await work.json('/api/tools/suggest_edit', { json });
      return proposalFor(HOURS);
    },
  };
}
