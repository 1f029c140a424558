import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { secretName } from '../common/variables.js';
import type { MeshNode } from '../mesh/node.js';
import { approvalRulesSchema } from './approval-rules.js';

const unused = z.unknown().optional().describe('Accepted for MeshWeaver compatibility; unused');

const plugin = z.union([
  z.string().describe('`Mesh`, or `Mesh:Get,Search` for some of its tools'),
  z.looseObject({ name: z.string(), methods: z.array(z.string()).nullish() }),
]);
export type PluginEntry = z.infer<typeof plugin>;

export const agentContent = z.object({
  instructions: z.string().optional().describe('The system prompt, in Markdown'),
  description: z.string().optional().describe('What other agents are told when they choose a delegate'),
  baseAgent: z.string().optional().describe('Path or id of the agent that this one inherits from'),
  plugins: z
    .array(plugin)
    .optional()
    .describe('Mesh, Version, Lsp, Suggest or Snowflake. With none, the agent only reads'),
  delegations: z
    .array(z.looseObject({ agentPath: z.string(), instructions: z.string().nullish() }))
    .optional()
    .describe('Whom it may call, and when'),
  exposedInNavigator: z.boolean().optional().describe('The default agent may delegate to it without listing it'),
  modelTier: z
    .enum(['heavy', 'standard', 'light', 'utility'])
    .optional()
    .describe('Which model it asks; standard by default'),
  budget: z
    .strictObject({ tokens: z.int().nonnegative().optional(), costUsd: z.number().nonnegative().optional() })
    .optional()
    .describe('The hard limit for a run and all that it delegates or starts'),
  maxTurns: z.int().positive().optional().describe('The most model turns in one run; 100 by default'),
  approve: approvalRulesSchema,
  id: unused,
  isDefault: unused,
  contextMatchPattern: unused,
  customIconSvg: unused,
  handoffs: unused,
  maxToolCallsPerRound: unused,
});
export type AgentContent = z.infer<typeof agentContent>;

export const skillContent = z.object({
  instructions: z.string().optional().describe('The procedure, in Markdown'),
  steps: z.array(z.unknown()).optional().describe('Its routine part, as on an Instructions node'),
  autoMount: z.boolean().optional().describe('Whether prompts list the skill; true by default'),
  harness: unused,
  action: unused,
  launchesSubThread: unused,
});

export const serverContent = z.object({
  url: z.string().optional().describe('The Streamable HTTP endpoint'),
  headers: z
    .record(z.string(), z.string())
    .optional()
    .describe('A secret is named, never stored: `Authorization: Bearer ${MESHFLOW_SECRET_NAME}`'),
  oauth: z
    .strictObject({
      clientId: z.string().optional().describe('Of a client that was registered by hand'),
      clientSecretEnv: secretName.optional().describe("The variable that holds that client's secret"),
      scope: z.string().optional().describe('By default, what the server asks for'),
    })
    .optional()
    .describe('Most servers that demand OAuth need none of this, only to be connected by admin'),
  command: z.string().optional().describe('In place of `url`: the name of a command in MESHFLOW_MCP_COMMANDS'),
  enabled: z.boolean().optional().describe('True by default'),
  tools: z.array(z.string()).optional().describe('The only tools to offer, by the names that the server gives them'),
  timeoutSeconds: z.number().positive().max(600).optional().describe('The time limit of one call; 60 by default'),
});
export type ServerContent = z.infer<typeof serverContent>;

/** The importer stores content that fails its schema, so it is checked again where it is used. */
export function contentOf<Schema extends z.ZodObject>(node: MeshNode, schema: Schema): z.infer<Schema> {
  const entries = Object.entries(isObject(node.content) ? node.content : {});
  const parsed = schema.safeParse(Object.fromEntries(entries.filter(([, value]) => value !== null)));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => `content.${issue.path.join('.')}: ${issue.message}`);
  throw new MeshflowError('invalid_input', `${node.path} cannot be used until it is corrected. ${faults.join('; ')}.`);
}
