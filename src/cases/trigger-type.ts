import { z } from 'zod';
import { approvalRulesSchema, checkApprovalRules } from '../agents/approval-rules.js';
import { MeshflowError, messageOf } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { timeZoneSchema } from '../common/working-time.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';
import type { Surroundings } from '../mesh/surroundings.js';
import * as KINDS from './trigger-kinds/index.js';
import type { TriggerKind } from './trigger-kinds/kind.js';

type KindName = keyof typeof KINDS;
const KIND_NAMES = Object.keys(KINDS) as KindName[];

type On = { timeZone?: string } & { [Name in KindName]?: z.output<(typeof KINDS)[Name]['schema']> };

const onSchema: z.ZodType<On> = z.strictObject({
  ...Object.fromEntries(KIND_NAMES.map((name) => [name, KINDS[name].schema.optional()])),
  timeZone: z.string().optional().describe("For the schedule. By default that of the space's calendar"),
});

const namesIn = (on: On): KindName[] => KIND_NAMES.filter((name) => on[name] !== undefined);

/** For a trigger that has no fault, and so has exactly one. */
export function kindOf(on: On): { name: KindName; kind: TriggerKind; given: unknown } {
  const name = namesIn(on)[0]!;
  return { name, kind: KINDS[name], given: on[name] };
}

const triggerSchema = z.strictObject({
  on: onSchema,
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
  if (namesIn(on).length !== 1) return `on takes exactly one of ${KIND_NAMES.join(', ')}.`;
  const { name, kind, given } = kindOf(on);
  if (!instructions && !kind.needsNoPage) return 'instructions is missing. Name the page to run.';
  if (on.timeZone !== undefined && !timeZoneSchema.safeParse(on.timeZone).success) {
    return `on.timeZone: '${on.timeZone}' is no time zone. Write one such as Europe/London.`;
  }
  try {
    kind.check?.(given);
    nextTimeOf(on, new Date(), 'UTC');
    return undefined;
  } catch (cause) {
    return `on.${name}: ${messageOf(cause)}`;
  }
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

/** Nothing for a kind that does not run on time. */
export function nextTimeOf(on: On, after: Date, spaceZone: string): Date | undefined {
  const { kind, given } = kindOf(on);
  return kind.nextTime?.(given, after, on.timeZone ?? spaceZone);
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
  needsAdmin: ({ content }) =>
    isObject(content) && isObject(content.on) && namesIn(content.on).some((name) => KINDS[name].needsAdmin),
  check: checkTrigger,
  importWarning: danglingPaths,
};
