import type { TypeContent } from '../../../src/mesh/node-type.js';
import { readingQuestion, type Extraction, type Post, type ReadingTask } from '../../../src/reading/index.js';
import { bare, inbound } from '../matcher/threads.js';

export const JOB: TypeContent = {
  owners: ['contact'],
  schema: {
    type: 'object',
    required: ['unit', 'failedOn'],
    properties: {
      unit: { type: 'string', pattern: '^LFT-\\d{3}$' },
      failedOn: { type: 'string', format: 'date', description: 'When it happened', near: ['jammed'] },
      description: { type: 'string' },
      amount: { type: 'number', minimum: 0, aliases: ['Betrag'] },
      site: { type: 'string' },
      porter: { type: 'string', format: 'email' },
      side: { enum: ['north', 'south'] },
      parts: {
        type: 'array',
        items: {
          type: 'object',
          properties: {
            name: { type: 'string' },
            count: { type: 'integer' },
            cleared: { type: 'boolean', readOnly: true },
          },
        },
      },
      status: { enum: ['Open', 'Approved'], readOnly: true },
      contact: { type: 'string' },
    },
  },
};

export type Said = [field: string, words: string, value: unknown, picture?: string];

export function taskOf(post: Post | string, more: Partial<ReadingTask> = {}): ReadingTask {
  const whole = typeof post === 'string' ? bare(inbound(post)) : post;
  return { post: whole, extracts: { Job: JOB }, judges: {}, prose: [], asksVeto: false, ...more };
}

/** What is kept of a model's answer. */
export function kept(post: Post | string, said: Said[], more: Partial<ReadingTask> = {}): Extraction {
  const values = said.map(([field, words, value, picture]) => ({ record: 'Job', field, words, value, picture }));
  const extraction = readingQuestion(taskOf(post, more)).read(JSON.stringify({ values }))?.extractions.Job;
  if (!extraction || 'fault' in extraction) throw new Error(`Nothing was extracted: ${JSON.stringify(extraction)}`);
  return extraction;
}
