import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { Run } from '../../src/runs/run-schema.js';
import type { Api } from '../support/api-client.js';
import { sendJson, serve } from '../support/http-server.js';
import { letter } from '../support/letter.js';
import type { Received, Smtp } from '../support/smtp.js';
import { until, workAt } from '../support/work.js';

export const MAILBOX = 'Homes/Mailbox/repairs';
export const ORDER = 'Homes/Type/Order';
export const PLUMBER = 'jobs@ballcock.example';
export const SECRETS = { MESHFLOW_SECRET_ACCOUNTS: 'books-token' };
export const FAULT = 'The kitchen tap is leaking. Please send someone to repair it.';

type Fields = Parameters<typeof letter>[0];

export const mailOf = (From: string, body: string, fields: Fields = {}) =>
  letter({ From, To: 'repairs@homes.example', Subject: 'Our home', Date: new Date().toUTCString(), body, ...fields });

/** The fields of an answer to a mail of ours. */
export const answering = ({ email }: Received): Fields => ({
  Subject: `Re: ${email.subject}`,
  'In-Reply-To': email.messageId,
  References: email.messageId,
});

export type Homes = Awaited<ReturnType<typeof moveIn>>;

/** Connects the Homes example to an SMTP server and to an accounts system of its own. */
export async function moveIn(api: Api, smtp: Smtp) {
  const work = workAt(api);
  const booked: { key?: string | string[]; body: Record<string, unknown> }[] = [];
  const accounts = await serve(async (request, response) => {
    if (request.headers.authorization !== 'Bearer books-token') return sendJson(response, 401, {});
    booked.push({ key: request.headers['idempotency-key'], body: JSON.parse(await text(request)) });
    sendJson(response, 201, { id: booked.length });
  });
  await work.patch('Homes/Connection/accounts', { content: { baseUrl: `${accounts.url}/api` } });
  await work.patch(MAILBOX, { content: { smtp: smtp.settings, limits: { perSenderPerDay: 1000 } } });

  const mail = (from: string, body: string, fields?: Fields) => work.postRaw(mailOf(from, body, fields), 60, MAILBOX);
  const confirm = (run: Run, more = {}) => work.act(run.id, 'review', { verdict: 'confirm', ...more });
  const sentTo = (address: string, about = '') =>
    smtp.received.filter(({ to, email }) => to.includes(address) && `${email.subject} ${email.text}`.includes(about));
  const arrival = (address: string, about = '', count = 1) => until(() => sentTo(address, about)[count - 1]);
  const caseAt = (path: string) => work.json(`/api/cases/${path}`);
  const runningWait = (path: string) => until(async () => (await caseAt(path)).waits.find(({ dueAt }) => dueAt));
  const runs = async (): Promise<Run[]> => (await work.json('/api/runs?limit=200')).items;

  async function newTenant() {
    const id = randomUUID().slice(0, 8);
    const [tenant, partner] = [`t.${id}@tenant.example`, `p.${id}@tenant.example`];
    const content = { flat: `Flat ${id}`, household: [tenant, partner] };
    await work.put(`Homes/Tenancies/${id}`, { name: id, nodeType: 'Homes/Type/Tenancy', content });
    return { tenant, partner, flat: content.flat };
  }

  return {
    ...work,
    ...{ booked, mail, confirm, sentTo, arrival, caseAt, runningWait, runs, newTenant, smtp },
    /** A confirmed order whose job has reached the plumber. */
    async order(body = FAULT) {
      const home = await newTenant();
      const run = await mail(home.tenant, body);
      if (run.review === 'open') await confirm(run);
      const path = run.case!;
      const ticket = path.split('/').at(-1)!;
      return { ...home, run, path, ticket, job: await arrival(PLUMBER, ticket), wait: await runningWait(path) };
    },
    /** Brings the case's deadline forward to now, and gives the run that follows. */
    async missDeadline(path: string): Promise<Run> {
      const known = new Set((await runs()).map(({ id }) => id));
      await work.json(`/api/waits/${(await runningWait(path)).id}/move`, { json: { dueAt: new Date().toISOString() } });
      return work.run(
        (await until(async () => (await runs()).find((run) => run.case === path && !known.has(run.id)))).id,
      );
    },
    leave: accounts.close,
  };
}
