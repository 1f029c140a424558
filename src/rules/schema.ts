import { z } from 'zod';
import { isObject } from '../common/json.js';
import type { MeshNode } from '../mesh/node.js';
import * as KINDS from './steps/index.js';
import { text, type StepKind } from './steps/kind.js';

export type Action = keyof typeof KINDS;
export const ACTIONS = Object.keys(KINDS) as Action[];

export type Step = { when?: string; comment?: string } & {
  [Name in Action]?: z.output<(typeof KINDS)[Name]['schema']>;
};

const MAX_STEPS = 200;

export const kindOf = (action: Action): StepKind => KINDS[action];

/** The one thing that a step does, and what the step says of it. */
export function actionOf(step: Step): { action: Action; kind: StepKind; given: unknown } {
  const action = ACTIONS.find((name) => step[name] !== undefined)!;
  return { action, kind: kindOf(action), given: step[action] };
}

const stepSchema = z
  .strictObject({
    when: text.optional().describe('A query over the facts; the step is skipped unless it holds'),
    comment: z.string().optional().describe('For whoever reads the page'),
    ...Object.fromEntries(ACTIONS.map((action) => [action, kindOf(action).schema.optional()])),
  })
  .refine((step: Step) => ACTIONS.filter((action) => step[action] !== undefined).length === 1, {
    message: `a step does exactly one of ${ACTIONS.join(', ')}. Give each its own line that starts with a dash.`,
  });

export const stepsSchema: z.ZodArray<z.ZodType<Step>> = z
  .array(stepSchema, 'they must be a list. Start each step with a dash, and put quotes around a text with {{ … }}.')
  .max(MAX_STEPS, `a page has at most ${MAX_STEPS} steps. Move some to another page, and load that.`);

export function hasSteps({ content }: Pick<MeshNode, 'content'>): boolean {
  return isObject(content) && Array.isArray(content.steps) && content.steps.length > 0;
}
