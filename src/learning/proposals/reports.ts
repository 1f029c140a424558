// What clients give and get of proposals.
import { z } from 'zod';

export const PROPOSAL_STATUSES = ['rehearsing', 'ready', 'accepted', 'declined', 'dropped'] as const;
export type ProposalStatus = (typeof PROPOSAL_STATUSES)[number];

export const AMENDMENT_KINDS = ['examples', 'prose', 'reply', 'add_steps', 'change_step'] as const;

/** A small edit to one rule. */
export const amendmentSchema = z.object({
  kind: z.enum(AMENDMENT_KINDS),
  text: z.string().describe('Example sentences, one to a line; a line of prose or of a reply; or steps, as YAML'),
  replaces: z.string().optional().describe('The exact words of the prose or reply that `text` takes the place of'),
  judge: z.string().optional().describe("The question that gains the examples, unless they are a purpose's"),
  step: z.int().optional().describe('From 1: the step to change, or before which to add'),
});
export type Amendment = z.infer<typeof amendmentSchema>;

const mailSchema = z.object({ runId: z.string(), title: z.string(), sender: z.string().optional() });

export const proposalSchema = z.object({
  id: z.string(),
  status: z.enum(PROPOSAL_STATUSES),
  path: z.string().describe('The rule that it would change or add'),
  where: z.string().describe('The part of the rule, in words'),
  removes: z.string().optional(),
  adds: z.string(),
  reason: z.string(),
  wordedBy: z
    .string()
    .describe('`the senders` for sentences of mail; a model; or the user or mailbox whose agent suggested it'),
  fixes: z.int().describe('How many reviewed mails it puts right'),
  breaks: z.int().describe("How many it gets wrong that today's rules get right"),
  changes: z.int().describe('How many others would come out differently'),
  tried: z.int().describe('How many past mails it was held against'),
  fixed: z.array(mailSchema).describe('Each list holds up to 20 of the mails that the caller may read'),
  broken: z.array(mailSchema.extend({ fields: z.array(z.string()).optional().describe('What it gets wrong') })),
  changed: z.array(mailSchema),
  notComparable: z.array(mailSchema),
  sources: z
    .array(
      mailSchema.extend({
        email: z.string().optional(),
        words: z.array(z.string()).describe('The passages of `adds` that stand in this mail'),
        doubt: z.string().optional().describe('Why its sender may not be who the mail says'),
      }),
    )
    .describe('The mails that led to it'),
  createdAt: z.string(),
  decided: z.object({ by: z.string(), at: z.string(), note: z.string().optional() }).optional(),
  version: z.int().optional().describe('That of the rule, as it was accepted'),
  dropped: z.string().optional().describe('Why nobody is asked about it'),
});
export type Proposal = z.infer<typeof proposalSchema>;

export const proposalListSchema = z.object({
  items: z.array(proposalSchema).describe('Newest first'),
  next: z.string().optional(),
  total: z.number().describe('On all pages'),
  isLearning: z.boolean().describe('Corrections or proposals are still being worked on'),
  heldUp: z.string().optional().describe('Why that work waits'),
});
export type ProposalList = z.infer<typeof proposalListSchema>;

export const declineSchema = z.strictObject({
  note: z.string().max(4000).optional(),
  only: z
    .array(z.string())
    .max(50)
    .optional()
    .describe('The runs among its `sources` to learn nothing from. The others may lead to a new proposal'),
});
export type Decline = z.infer<typeof declineSchema>;
