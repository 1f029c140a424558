import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../../src/runs/run-schema.js';
import type { Api } from './api-client.js';

export interface Letter {
  from: string;
  subject?: string;
  body: string;
  headers?: string[];
}

export const CLAIMS_MAILBOX = 'Insurance/Mailbox/claims';

export function rawMail({ from, subject = 'A report', body, headers = [] }: Letter): string {
  const head = [
    `From: ${from}`,
    'To: claims@insurer.example',
    `Subject: ${subject}`,
    'Date: Mon, 15 Jun 2026 10:00:00 +0000',
  ];
  const rest = [`Message-ID: <${randomUUID()}@sender.example>`, 'Content-Type: text/plain; charset=utf-8', ...headers];
  return [...head, ...rest, '', body].join('\r\n');
}

/** Posts work to a server and reads what came of it. Any answer but a success fails the test. */
export function workAt(api: Api) {
  async function json(path: string, init?: Parameters<Api>[1]) {
    const response = await api(path, init);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  }
  const postRaw = (body: string | Buffer, wait = 60, mailbox = CLAIMS_MAILBOX): Promise<Run> =>
    json(`/api/emails?mailbox=${mailbox}&wait=${wait}`, { body, headers: { 'content-type': 'message/rfc822' } });
  return {
    json,
    postRaw,
    post: (letter: Letter, wait?: number, mailbox?: string) => postRaw(rawMail(letter), wait, mailbox),
    start: (request: object, wait = 60): Promise<Run> => json(`/api/runs?wait=${wait}`, { json: request }),
    run: (id: string, wait = 60): Promise<Run> => json(`/api/runs/${id}?wait=${wait}`),
    act: (id: string, action: string, body = {}): Promise<Run> =>
      json(`/api/runs/${id}/${action}?wait=60`, { json: body }),
    steps: async (id: string) => (await json(`/api/runs/${id}/steps`)).items,
    node: (path: string) => json(`/api/nodes/${path}`),
    put: (path: string, node: object) => json(`/api/nodes/${path}`, { method: 'PUT', json: node }),
    patch: (path: string, fields: object) => json(`/api/nodes/${path}`, { method: 'PATCH', json: fields }),
    search: async (query: string) => (await json(`/api/search?limit=200&q=${encodeURIComponent(query)}`)).items,
    idle: () => until(async () => (await json('/api/runs?status=running&limit=1')).items.length === 0),
  };
}

export async function until<Value>(look: () => Promise<Value> | Value): Promise<NonNullable<Value>> {
  for (const began = Date.now(); Date.now() < began + 90_000;) {
    const value = await look();
    if (value) return value;
    // Looking costs processor time too, so a long wait looks less often.
    await sleep(Math.min(20 + (Date.now() - began) / 20, 250));
  }
  throw new Error(`It never came true: ${look}`);
}
