// What clients get from why, rehearsal, undo and recall.
import { z } from 'zod';
import { fileChangesSchema } from '../mesh/node-schema.js';
import { passageSchema } from '../mesh/passage.js';
import { REVIEW_STATES, runSchema, undoReportSchema } from '../runs/run-schema.js';
import { sourceSchema } from '../runs/value-source.js';

const jobStatus = z.enum(['running', 'done', 'failed']);

export const whySchema = z.object({
  path: z.string(),
  text: z.string().describe('The whole answer in plain words'),
  versions: z
    .array(
      z.object({
        path: z.string().describe('Where the node was then'),
        version: z.int(),
        operation: z.enum(['create', 'update', 'delete']),
        moved: z.boolean().optional().describe('This creation or deletion is one half of a move'),
        at: z.string(),
        by: z.string(),
        fields: z.array(z.string()).describe('The fields that an update changed'),
        files: fileChangesSchema.optional(),
        proposal: z
          .object({ id: z.string(), reason: z.string(), mails: z.int(), fixes: z.int(), breaks: z.int() })
          .optional()
          .describe('The proposal that a person accepted, and the number of mails that led to it'),
        withdrawal: z.string().optional().describe('Why the platform took a purpose out of `sendFor`'),
        undoOf: z.string().optional().describe('The run whose undo wrote this version'),
        run: runSchema
          .pick({
            id: true,
            title: true,
            agent: true,
            engine: true,
            models: true,
            email: true,
            sender: true,
            purpose: true,
            approvals: true,
          })
          .extend({ undone: z.object({ by: z.string(), at: z.string() }).optional() })
          .optional(),
        sources: z
          .array(
            sourceSchema.extend({
              field: z.string(),
              value: z.unknown(),
              by: z.string().optional().describe('The reviewer who gave it'),
            }),
          )
          .optional()
          .describe('Where the values that a run wrote came from'),
        passages: z.array(passageSchema).optional().describe('Those that the answer of the run rests on'),
        review: z
          .object({
            state: z.enum(REVIEW_STATES),
            by: z.string().optional(),
            at: z.string().optional(),
            note: z.string().optional(),
          })
          .optional()
          .describe('The verdict on the run as it wrote this version'),
        rules: z.array(z.object({ path: z.string(), version: z.int() })).describe('The rules that the run followed'),
      }),
    )
    .describe('Oldest first: the first version and the latest 50'),
});
export type Why = z.infer<typeof whySchema>;

export const MAX_REHEARSED_RUNS = 2_000;

const editSchema = z
  .strictObject({
    path: z.string().min(1),
    fields: z.record(z.string(), z.unknown()).optional(),
    files: z
      .array(z.strictObject({ name: z.string(), base64Content: z.string(), mediaType: z.string().max(255).optional() }))
      .max(200)
      .optional(),
    removeFiles: z.array(z.string()).max(200).optional(),
  })
  .refine(({ fields, files, removeFiles }) => fields ?? (files?.length || removeFiles?.length), {
    error: 'Give `fields`, `files` or `removeFiles`',
    path: ['fields'],
  });
export type RequestedEdit = z.infer<typeof editSchema>;

export const rehearsalRequestSchema = z
  .strictObject({
    edits: z
      .array(editSchema)
      .max(200)
      .optional()
      .describe('`fields` as for patch; with `nodeType`, the whole node, which may be new'),
    model: z.string().trim().min(1).max(300).optional().describe('A model to try on past mail, as `provider/model`'),
    examples: z
      .enum(['affected', 'all'])
      .optional()
      .describe('Only reviewed mail: that which the edits could affect, or all of it'),
    limit: z
      .int()
      .min(1)
      .max(MAX_REHEARSED_RUNS)
      .optional()
      .describe('The most runs to rehearse, newest first; 200 by default'),
    budgetUsd: z.number().positive().optional().describe("The most it may cost; by default a run's budget"),
    estimateOnly: z.boolean().optional().describe('Only count the runs and state the likely cost'),
  })
  .refine(({ edits, model, examples }) => edits ?? model ?? examples, {
    error: 'Give `edits`, a `model`, or both',
    path: ['edits'],
  });
export type RehearsalRequest = z.infer<typeof rehearsalRequestSchema>;

const differenceSchema = z.object({
  path: z.string(),
  field: z.string(),
  before: z.unknown().describe("Under today's rules"),
  after: z.unknown().describe('With the edit, or on the model'),
});
export type Difference = z.infer<typeof differenceSchema>;

const changedSchema = z.array(
  z.object({ runId: z.string(), title: z.string(), differences: z.array(differenceSchema) }),
);

const missedSchema = changedSchema.element.extend({
  differences: z.array(
    differenceSchema.extend({
      before: z.unknown().describe('What the person confirmed'),
      after: z.unknown().describe('What the rules make of it instead'),
    }),
  ),
});

export const rehearsalSchema = z.object({
  id: z.string(),
  status: jobStatus,
  planned: z.int().describe('How many past runs are rehearsed'),
  truncated: z.boolean().describe('More runs could be affected than `limit` allows'),
  rehearsed: z.int().describe('How many are finished'),
  changed: changedSchema,
  fixes: z.int().describe('How many reviewed mails the edit puts right'),
  breaks: z.int().describe("How many it gets wrong in something that today's rules get right"),
  examples: z.object({
    tried: z.int().describe('How many of the compared mails a person has reviewed'),
    right: z.int().describe('With the edit'),
    rightToday: z.int(),
    fixed: z.array(missedSchema).describe("With what today's rules get wrong"),
    broken: z.array(missedSchema),
    wrong: z
      .array(missedSchema.extend({ mustHold: z.boolean().describe('It is pinned, or was confirmed unchanged') }))
      .describe('All that are wrong with the edit'),
  }),
  notComparable: z.array(z.object({ runId: z.string(), title: z.string(), reason: z.string() })),
  estimatedCostUsd: z
    .number()
    .describe('What the same runs cost at the time or, for a `model`, their tokens at its prices'),
  model: z
    .object({
      name: z.string(),
      costUsd: z.number().describe('What its own answers cost'),
      costPerMailUsd: z.number(),
      secondsPerMail: z.number().describe('The mean, with up to eight at work at once'),
      confirmed: z.int().describe('How many of the compared mails a person has confirmed or corrected'),
      agrees: z.int().describe('On how many of those it decides the same'),
      agreesToday: z.int().describe('The same for the models that serve'),
      misses: changedSchema.describe('The others; `before` is what the person confirmed'),
    })
    .optional(),
  budgetUsd: z.number().optional(),
  costUsd: z.number(),
  note: z.string(),
});
export type Rehearsal = z.infer<typeof rehearsalSchema>;

export const recallRequestSchema = z.strictObject({
  path: z.string().min(1).describe('The rule'),
  version: z.int().min(1).describe('Its bad version'),
  confirm: z.boolean().optional().describe('Without it, nothing changes and the answer is a preview'),
  handleAgain: z.boolean().optional().describe("Handles the mail again under today's rules"),
});
export type RecallRequest = z.infer<typeof recallRequestSchema>;

export const recallSchema = z.object({
  id: z.string().optional().describe('Absent in a preview'),
  status: z.enum(['preview', ...jobStatus.options]),
  planned: z.int(),
  truncated: z.boolean().describe('More runs remain; recall again'),
  runs: z.array(undoReportSchema.extend({ runId: z.string(), title: z.string(), handledAgain: z.boolean() })),
});
export type Recall = z.infer<typeof recallSchema>;
