import type { ThreadMail } from '../../../src/models/model.js';

export const DESK = 'desk@example.com';

/** By default written on Thursday, 12 March 2026. */
export function inbound(body: string, more: Partial<ThreadMail> = {}): ThreadMail {
  return {
    path: 'S/_Email/1',
    direction: 'Inbound',
    from: 'a@example.net',
    to: [DESK],
    date: '2026-03-12T10:00:00+01:00',
    body,
    ...more,
  };
}

export function outbound(body: string): ThreadMail {
  return { path: 'S/_Email/2', direction: 'Outbound', from: DESK, body };
}
