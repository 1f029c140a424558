import type { JsonObject } from '../../../src/common/json.js';
import type { TypeContent } from '../../../src/mesh/node-type.js';
import { extract } from '../../../src/reading/matcher/extract/index.js';
import { lettersOf } from '../../../src/reading/matcher/text/letters.js';
import type { ThreadMail } from '../../../src/providers/model.js';
import type { Post } from '../../../src/reading/index.js';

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

export const bare = (...thread: ThreadMail[]): Post => ({ thread, documents: [], pictures: [] });

/** A fault in a lift, with a field of each common kind. */
export const FAULT: TypeContent = {
  schema: {
    type: 'object',
    required: ['unit', 'failedOn', 'description'],
    properties: {
      unit: { type: 'string', pattern: '^LFT-\\d{3}$' },
      failedOn: {
        type: 'string',
        format: 'date',
        description: 'When it happened',
        aliases: ['happened'],
        near: ['jammed'],
      },
      description: { type: 'string' },
      amount: { type: 'number', aliases: ['Betrag', 'importe', 'montant'] },
      currency: { type: 'string' },
    },
  },
};

export const readFault = (...thread: ThreadMail[]): JsonObject => extract(FAULT, lettersOf(thread)).values;
