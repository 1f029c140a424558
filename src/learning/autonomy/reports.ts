// What clients get and give.
import { z } from 'zod';

const event = z.object({ at: z.string(), reason: z.string() });

export const purposeAutonomySchema = z.object({
  mailbox: z.string(),
  address: z.string(),
  purpose: z.string(),
  state: z.enum(['reviewed', 'offered', 'sends']).describe('With `sends` it is in `sendFor`'),
  reviews: z.int().describe('The verdicts under the present rules and model, those on sent mail included'),
  unchanged: z.int().describe('Those that found nothing to change'),
  lowerBound: z.number().describe('It is right at least this often, with 95% confidence however often one looks'),
  bound: z.number().describe('What that must reach for an offer'),
  moreNeeded: z.int().describe('How many more unchanged reviews in a row that takes'),
  restarted: event.optional().describe('When and why counting last started afresh'),
  withdrawn: event.optional().describe('When and why the platform last took it out of `sendFor`'),
  checks: z.object({
    every: z.int().describe('One sent mail in so many is checked just now. 0 is none'),
    open: z.int(),
    right: z.int(),
    wrong: z.int().describe('Undone runs included'),
    isUnwatched: z.boolean().describe('It sends, and nobody answers its checks'),
  }),
  sendsAll: z.boolean().describe('The mailbox has `replies: send`, and so sends whatever `sendFor` says'),
  mayChange: z.boolean().describe('Whether the caller may change the mailbox'),
});
export type PurposeAutonomy = z.infer<typeof purposeAutonomySchema>;

export const choiceSchema = z.strictObject({
  mailbox: z.string().min(1).max(1000).describe('Its path'),
  purpose: z.string().min(1).max(1000).describe('Its id'),
});
export type Choice = z.infer<typeof choiceSchema>;

export const checkSchema = z.strictObject({
  verdict: z.enum(['right', 'wrong']),
  note: z.string().trim().max(4000).optional().describe('`wrong` needs one, for whoever puts it right'),
});
export type Check = z.infer<typeof checkSchema>;
