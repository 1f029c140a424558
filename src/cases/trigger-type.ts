import { CronExpressionParser } from 'cron-parser';
import { z } from 'zod';
import { approvalRulesSchema, checkApprovalRules } from '../agents/approval-rules.js';
import { MeshflowError, messageOf } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { secretName } from '../common/variables.js';
import { durationOf, timeZoneSchema } from '../common/working-time.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';
import { parseQuery } from '../mesh/query/index.js';
import type { Surroundings } from '../mesh/surroundings.js';
import { slipsIn } from '../rules/checks/conditions.js';

const OCCASIONS = ['schedule', 'every', 'change', 'webhook'] as const;

const triggerSchema = z.strictObject({
  on: z.strictObject({
    schedule: z.string().optional().describe('A cron line, such as 0 8 * * 1-5'),
    timeZone: z.string().optional().describe("For the schedule. By default that of the space's calendar"),
    every: z.string().optional().describe('A duration, such as 15m'),
    change: z.string().optional().describe('A query. It runs when a checked record comes to match it'),
    webhook: z.strictObject({ secretEnv: secretName }).optional(),
  }),
  instructions: z.string().optional().meta({
    description: 'The path of the page to run. A webhook that only answers waits needs none',
    pathOf: 'Instructions',
  }),
  mailbox: z
    .string()
    .optional()
    .meta({ description: 'The mailbox to send from. Its runs are reviewed as that says', pathOf: 'Mailbox' }),
  writes: z
    .array(z.string())
    .optional()
    .meta({ description: 'The node types that its runs may create and change', pathOf: 'NodeType' }),
  tools: z.array(z.string()).optional().describe('The outside tools that its runs may call'),
  agent: z.string().optional().meta({ description: 'The agent of its runs', pathOf: 'Agent' }),
  approve: approvalRulesSchema,
  enabled: z.boolean().optional().describe('True by default'),
});
export type TriggerContent = z.infer<typeof triggerSchema>;
export type Trigger = MeshNode<TriggerContent> & { content: TriggerContent };

/** An import can store a broken one. */
export function faultOfTrigger({ content }: MeshNode): string | undefined {
  const { data, error } = triggerSchema.safeParse(content);
  if (!data) return z.prettifyError(error);
  const { on, instructions } = data;
  if (OCCASIONS.filter((name) => on[name] !== undefined).length !== 1)
    return `on takes exactly one of ${OCCASIONS.join(', ')}.`;
  if (!instructions && !on.webhook) return 'instructions is missing. Name the page to run.';
  if (on.timeZone !== undefined && !timeZoneSchema.safeParse(on.timeZone).success) {
    return `on.timeZone: '${on.timeZone}' is no time zone. Write one such as Europe/London.`;
  }
  try {
    if (on.change !== undefined) parseQuery(on.change);
    else if (!on.webhook) nextTimeOf(on, new Date(), 'UTC');
  } catch (cause) {
    return on.schedule === undefined
      ? `on: ${messageOf(cause)}`
      : `on.schedule: ${messageOf(cause)}. Write five fields, such as 0 8 * * 1-5.`;
  }
  if (on.change?.trim() === '') return 'on.change is empty. Write a query, such as nodeType:Order status:Done.';
  return slipsIn(on.change ?? '', { overFacts: false }).map((slip) => `on.change: ${slip}`)[0];
}

const inForce = new WeakMap<MeshNode, boolean>();

/** For the nodes that `instancesOf` gives, which stay the same objects until one changes. */
export function isInForce(node: MeshNode): node is Trigger {
  const answer =
    inForce.get(node) ??
    (node.state === 'Active' && !faultOfTrigger(node) && (node as Trigger).content.enabled !== false);
  inForce.set(node, answer);
  return answer;
}

export function nextTimeOf(
  { schedule = '', every, timeZone }: TriggerContent['on'],
  after: Date,
  spaceZone: string,
): Date {
  if (every !== undefined) {
    const { count, unit, isWorking } = durationOf(every);
    if (isWorking) throw new Error('every takes no working time. Write a schedule instead.');
    return new Date(after.getTime() + count * unit * 1000);
  }
  if (!/^@|^(?:\S+\s+){4}\S/.test(schedule.trim())) throw new Error('It has too few fields');
  return CronExpressionParser.parse(schedule, { currentDate: after, tz: timeZone ?? spaceZone })
    .next()
    .toDate();
}

function checkTrigger(node: MeshNode): void {
  const fault = faultOfTrigger(node);
  if (fault) throw new MeshflowError('invalid_input', `${node.path}: ${fault}`);
  checkApprovalRules((node as Trigger).content.approve);
}

async function danglingPaths({ content }: MeshNode, around: Surroundings): Promise<string | undefined> {
  for (const field of ['instructions', 'mailbox']) {
    const path = isObject(content) ? content[field] : undefined;
    if (typeof path === 'string' && !(await around.get(cleanPath(path))))
      return `${field}: there is no node at ${path}. Correct the path, or add it.`;
  }
  return undefined;
}

export const TRIGGER_TYPE: BuiltInType = {
  id: 'Trigger',
  content: {
    description: 'Runs a page on a schedule, on a change or on a webhook.',
    schema: z.toJSONSchema(triggerSchema),
  },
  isResident: true,
  isRule: true,
  hiddenWhenConfined: true,
  needsAdmin: ({ content }) => isObject(content) && isObject(content.on) && content.on.webhook !== undefined,
  check: checkTrigger,
  importWarning: danglingPaths,
};
