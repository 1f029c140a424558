// What the API takes and gives for a trial.
import { z } from 'zod';
import { DEFAULT_LIMIT, MAX_DAYS, MAX_LIMIT } from './limits.js';

const text = z.string().trim().min(1);

export const trialRequestSchema = z.strictObject({
  mailbox: text.optional().describe('Its path, if there are several'),
  days: z
    .int()
    .min(1)
    .max(MAX_DAYS)
    .optional()
    .describe('Takes this many days from the IMAP server, in place of files'),
  limit: z.int().min(1).max(MAX_LIMIT).default(DEFAULT_LIMIT).describe('The most mails to try, newest first'),
});
export type TrialRequest = z.infer<typeof trialRequestSchema>;

export const trialStartSchema = z.strictObject({
  budgetUsd: z.number().positive().optional().describe("The most it may cost; the last round's, or a run's budget"),
});

export const outcomeSchema = z.enum(['handled', 'handedOver', 'noPurpose', 'setAside', 'unknown']);
export type TrialOutcome = z.infer<typeof outcomeSchema>;

export const newPurposeSchema = z.strictObject({
  name: text.max(100),
  description: text.max(2_000),
  examples: z.array(text.max(2_000)).max(200),
});
export type NewPurpose = z.infer<typeof newPurposeSchema>;

export const madePurposeSchema = z.object({ purpose: z.string(), instructions: z.string() });
export type MadePurpose = z.infer<typeof madePurposeSchema>;

const heading = { id: z.string(), from: z.string().optional(), subject: z.string(), date: z.string().optional() };

const groupSchema = z.object({
  number: z.int(),
  count: z.int(),
  draft: newPurposeSchema.describe('The purpose that it would become'),
  samples: z.array(z.object({ ...heading, text: z.string() })),
  made: madePurposeSchema.optional(),
});
export type TrialGroup = z.infer<typeof groupSchema>;

const countsSchema = z.record(outcomeSchema, z.int());
export type Counts = z.infer<typeof countsSchema>;

export const trialHeadSchema = z.object({
  id: z.string(),
  mailbox: z.string(),
  days: z.int().optional(),
  limit: z.int(),
  status: z.enum(['ready', 'running', 'done', 'stopped', 'failed']).describe('It is `ready` until it is first started'),
  createdAt: z.string(),
  expiresAt: z.string(),
});
export type TrialHead = z.infer<typeof trialHeadSchema>;

export const trialSchema = trialHeadSchema.extend({
  phase: z.enum(['gathering', 'trying', 'grouping']).optional(),
  problem: z.string().optional().describe('Why it failed, or what holds it up'),
  messages: z.int().describe("Those that it holds, with the team's own"),
  planned: z.int().describe('The inbound mails to try. Before the start, about as many'),
  tried: z.int(),
  own: z.int().describe("The team's own messages, which are not tried"),
  older: z.int().describe('The messages that were left out for the limit'),
  duplicates: z.int(),
  skipped: z.object({ count: z.int(), items: z.array(z.object({ name: z.string(), reason: z.string() })) }),
  counts: countsSchema,
  before: countsSchema.optional().describe('Those of the last round that came to its end'),
  costUsd: z.number(),
  budgetUsd: z.number().optional(),
  estimatedCostUsd: z.number().optional().describe('Of one more round, if a model is set up'),
  findings: z
    .object({
      purposes: z.array(z.object({ purpose: z.string(), handled: z.int(), handedOver: z.int() })),
      reasons: z.array(z.object({ outcome: outcomeSchema, reason: z.string(), count: z.int() })),
      groups: z.array(groupSchema).describe('Of the mail with no purpose, largest first'),
      ungrouped: z.int(),
      answered: z.int().describe('The mails to which it holds an answer by a person'),
      medianAnswerSeconds: z.number().optional(),
      withheld: z.int().describe('The mails whose runs used nodes that you may not read. They are only in `counts`'),
    })
    .optional()
    .describe('Once it has ended'),
});
export type Trial = z.infer<typeof trialSchema>;

export const triedMailSchema = z.object({
  ...heading,
  text: z.string().describe('Its beginning'),
  outcome: outcomeSchema,
  isWithheld: z.boolean().optional(),
  wasHandled: z.boolean().optional().describe('Meshflow has had it, so it met the records as they stood before that'),
  reason: z.string().optional(),
  purposes: z.array(z.string()),
  records: z.array(z.object({ path: z.string(), created: z.boolean(), values: z.record(z.string(), z.unknown()) })),
  replies: z.array(z.string()),
  calls: z.array(z.string()).describe('Outside calls, mail to others, waits and notices'),
  costUsd: z.number(),
  group: z.int().optional(),
  answers: z.array(
    z.object({
      from: z.string().optional(),
      text: z.string(),
      afterSeconds: z.number().optional(),
      byMeshflow: z.boolean().optional(),
    }),
  ),
});
export type TriedMail = z.infer<typeof triedMailSchema>;
