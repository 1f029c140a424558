// A business of cases. Each driver answers about when his deadline falls, so that answer and timer race.
import { setTimeout as sleep } from 'node:timers/promises';
import { json } from 'node:stream/consumers';
import { sha256 } from '../src/common/hash.js';
import type { Dovecot } from '../test/support/dovecot.js';
import { sendJson, serve } from '../test/support/http-server.js';
import { letter } from '../test/support/letter.js';
import { type Received, startSmtp } from '../test/support/smtp.js';
import { node } from './business.js';

export const HAULS = 'Yard/Hauls';
const MAILBOX = 'yard';
const DRIVER = 'driver@example.org';
const WITHIN_SECONDS = 4;
/** The answers are spread over this time, around their deadlines. */
const SPREAD_MS = 2_000;
const ANSWER_MS = 20;

export type Yard = Awaited<ReturnType<typeof startYard>>;

/** Its customers, its driver and its bookkeeper, and all that they saw. */
export async function startYard(dovecot: Dovecot, count: number) {
  const subjects = Array.from({ length: count }, (_, index) => `Haul ${index + 1}`);
  const calls: { subject: string; page: string }[] = [];
  const answers: Promise<void>[] = [];
  const write = (From: string, fields: Record<string, string | undefined>) =>
    letter({ From, To: `${MAILBOX}@example.com`, ...fields });

  async function answer({ email: { subject = '', messageId } }: Received): Promise<void> {
    await sleep(WITHIN_SECONDS * 1000 + SPREAD_MS / 2 - (parseInt(sha256(subject).slice(0, 8), 16) % SPREAD_MS));
    await dovecot.deliver(MAILBOX, [
      write(DRIVER, { Subject: `Re: ${subject}`, 'In-Reply-To': messageId, body: 'I will drive.' }),
    ]);
  }
  const smtp = await startSmtp({
    onMessage(message) {
      if (message.to.includes(DRIVER)) answers.push(answer(message));
      return sleep(ANSWER_MS, 'accept' as const);
    },
  });
  const books = await serve(async (request, response) => {
    calls.push((await json(request)) as (typeof calls)[number]);
    await sleep(ANSWER_MS);
    sendJson(response, 201, {});
  });

  let delivered = 0;
  return {
    ...{ subjects, calls, received: smtp.received },
    nodes: nodesOf({ imap: dovecot.settings(MAILBOX), smtp: smtp.settings }, books.url),
    async deliverShare(share: number): Promise<void> {
      const wave = subjects.slice(delivered, Math.ceil(share * count));
      delivered += wave.length;
      const mails = wave.map((Subject) =>
        write(`${Subject.replace(' ', '')}@example.org`, { Subject, body: 'Please haul this.' }),
      );
      await dovecot.deliver(MAILBOX, mails);
    },
    stop: () => Promise.allSettled([...answers, smtp.stop(), books.close()]).then(() => undefined),
  };
}

/** Each page counts how often it has run for the case. */
function nodesOf(servers: object, baseUrl: string): [string, object][] {
  const counting = (page: string): object => ({
    update: { path: '{{ case.path }}', fields: { content: { [page]: `{{ case.${page} | plus: 1 }}` } } },
  });
  const outcome = (page: string): [string, object] =>
    node(`Yard/Rules/${page}`, 'Instructions', {
      steps: [
        counting(page),
        { send: { to: 'customer', subject: '{{ case.subject }}', text: page } },
        { call: { tool: 'books__note', arguments: { subject: '{{ case.subject }}', page } } },
      ],
    });
  const [text, number] = [{ type: 'string' }, { type: 'number' }];
  return [
    node('Yard', 'Space', {}),
    node('NodeType/Haul', 'NodeType', {
      ...{ owners: ['customer'], parties: { customer: 'customer', driver: 'driver' } },
      schema: {
        type: 'object',
        properties: { subject: text, customer: text, driver: text, answered: number, missed: number, late: number },
      },
    }),
    node('Yard/Connection/books', 'Connection', { baseUrl, operations: { note: { method: 'POST', path: '/notes' } } }),
    outcome('answered'),
    outcome('missed'),
    node('Yard/Rules/drive', 'Instructions', { steps: [counting('late')] }),
    node('Yard/Rules/haul', 'Instructions', {
      steps: [
        { set: { subject: '{{ email.subject }}', driver: DRIVER } },
        { create: { nodeType: 'Haul', namespace: HAULS } },
        { send: { to: 'driver', subject: '{{ subject }}', text: 'Will you take it?' } },
        {
          expect: {
            from: 'driver',
            within: `${WITHIN_SECONDS}s`,
            then: 'Yard/Rules/answered',
            otherwise: 'Yard/Rules/missed',
          },
        },
      ],
    }),
    ...['haul', 'drive'].map((id) =>
      node(`Yard/Purpose/${id}`, 'Purpose', { description: `To ${id}.`, instructions: `Yard/Rules/${id}` }),
    ),
    node(`Yard/Mailbox/${MAILBOX}`, 'Mailbox', {
      ...{ address: `${MAILBOX}@example.com`, writes: ['Haul'], tools: ['books__note'], replies: 'send', ...servers },
      ...{ limits: { perHour: 1_000_000, perSenderPerDay: 1_000_000 }, dailyBudgetUsd: 1_000_000 },
    }),
  ];
}
