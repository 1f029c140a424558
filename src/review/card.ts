// What a reviewer is shown, and what they answer.
import { z } from 'zod';
import { passageSchema } from '../mesh/passage.js';
import { runSchema } from '../runs/run-schema.js';
import { sourceSchema } from '../runs/value-source.js';

const json = z.record(z.string(), z.unknown());

const valueSchema = z.object({
  name: z.string().describe('A field of the content, with dots for one inside another, or a fact'),
  title: z.string(),
  value: z.unknown().optional().describe('Absent if it is missing'),
  before: z.unknown().optional().describe('What a changed record had'),
  source: sourceSchema.optional(),
  schema: json.optional().describe('For a value that can be corrected: its `type`, `format`, `enum` and `pattern`'),
});
export type CardValue = z.infer<typeof valueSchema>;

export const cardSchema = z.object({
  run: runSchema,
  stamp: z.string().describe('Differs once anything on the card does. Give it back with the verdict'),
  mail: z
    .array(
      z.object({
        path: z.string(),
        direction: z.enum(['Inbound', 'Outbound']),
        from: z.string().optional(),
        fromName: z.string().optional(),
        subject: z.string().optional(),
        date: z.string(),
        body: z.string(),
        attachments: z.array(z.object({ name: z.string(), mediaType: z.string(), size: z.int(), path: z.string() })),
      }),
    )
    .describe("The thread, oldest first, ending with the run's own mail"),
  reasons: z.array(z.string()).describe('Why it is reviewed'),
  warnings: z.array(z.string()).describe('What has happened since, and may have made the reply untrue'),
  after: z.array(z.object({ id: z.string(), title: z.string() })).describe('The runs to review first'),
  requests: z.array(
    z.object({
      purpose: z.string().optional(),
      words: z.array(z.string()).describe('Its own passages, if the mail holds several requests'),
      values: z.array(valueSchema).describe('What was read or is missing, and is in none of the records'),
      judgements: z.array(
        z.object({
          name: z.string(),
          ask: z.string(),
          value: z.union([z.boolean(), z.string()]).optional(),
          choices: z.array(z.string()).optional(),
          words: z.string().optional(),
          by: z.enum(['model', 'matcher', 'person']),
        }),
      ),
      prose: z.array(z.object({ path: z.string(), text: z.string() })).describe('Rules that no model has read'),
      passages: z
        .array(passageSchema.extend({ isUsed: z.boolean().describe('The reply rests on it') }))
        .describe("Of the team's documents: the sources of its answer, or what was found for a person to quote"),
      handedOver: z.string().optional().describe('Why this request needs a person'),
    }),
  ),
  records: z
    .array(
      z.object({
        path: z.string(),
        name: z.string(),
        nodeType: z.string(),
        operation: z.enum(['create', 'update']),
        values: z.array(valueSchema),
      }),
    )
    .describe('The first 20 that it wrote'),
  moreRecords: z.int(),
  reply: z.object({ path: z.string(), to: z.string(), body: z.string() }).optional().describe('Its draft'),
  mails: z
    .array(
      z.object({
        path: z.string(),
        to: z.string(),
        cc: z.string().optional(),
        subject: z.string().optional(),
        body: z.string(),
        files: z.array(z.string()),
      }),
    )
    .describe('Its drafts to other parties'),
  sent: z
    .array(z.object({ path: z.string(), to: z.string(), body: z.string() }))
    .optional()
    .describe('For a `spotCheck`: its reply and its other mail, as they went out'),
  canSend: z.boolean().describe('Whether the mailbox has an SMTP server'),
  next: z.array(z.string()).describe('What confirming does'),
  purposes: z.array(z.object({ id: z.string(), description: z.string() })).describe('What it can be handled as'),
});
export type Card = z.infer<typeof cardSchema>;

export const verdictSchema = z.strictObject({
  verdict: z.enum(['confirm', 'refuse']),
  corrections: z
    .array(z.strictObject({ path: z.string().min(1), fields: json }))
    .max(200)
    .optional()
    .describe('With `confirm`: changes to records that the run wrote, with `fields` as for Patch'),
  facts: z
    .array(z.strictObject({ request: z.int().min(0).default(0), name: z.string().min(1), value: z.unknown() }))
    .max(200)
    .optional()
    .describe("With `confirm`: other values for a request's `values` and `judgements`. Null makes one missing"),
  reply: z.string().optional().describe('With `confirm`: the text that goes out'),
  mails: z
    .array(z.strictObject({ path: z.string(), body: z.string() }))
    .max(200)
    .optional()
    .describe('With `confirm`: other texts for its drafts to other parties'),
  purpose: z.string().optional().describe('With `refuse`: handles the mail again as this'),
  note: z.string().max(4000).optional(),
  stamp: z.string().optional().describe('That of the card which the person saw. If it has changed, nothing is done'),
});
export type Verdict = z.infer<typeof verdictSchema>;
