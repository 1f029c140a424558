import { z } from 'zod';

export const ACTIONS = ['extract', 'find', 'set', 'load', 'create', 'call', 'reply', 'escalate'] as const;
const MAX_STEPS = 200;

const text = z.string().min(1);

const stepSchema = z
  .strictObject({
    when: text.optional().describe('A query over the facts; the step is skipped unless it holds'),
    extract: text.optional().describe("Reads the thread's inbound mail into facts, led by this type's schema"),
    find: z.record(z.string(), text).optional().describe('Sets each fact to the first match of its query'),
    set: z.record(z.string(), z.unknown()).optional().describe('Sets facts'),
    load: text.optional().describe('Runs the steps of the node at this path'),
    create: z
      .strictObject({ nodeType: text, namespace: text, name: text.optional() })
      .optional()
      .describe('Creates a node from the facts that its schema names, and sets `created`'),
    call: z
      .strictObject({ tool: text, arguments: z.record(z.string(), z.unknown()).optional(), as: text.optional() })
      .optional()
      .describe('Calls a tool; `as` names the fact that holds its answer'),
    reply: text.optional().describe('Answers, and ends the run'),
    escalate: text.optional().describe('Hands over to a person, and ends the run'),
  })
  .refine((step) => ACTIONS.filter((action) => step[action] !== undefined).length === 1, {
    message: `a step does exactly one of ${ACTIONS.join(', ')}`,
  });

export const stepsSchema = z.array(stepSchema).max(MAX_STEPS);

export type Step = z.infer<typeof stepSchema>;
