import { z } from 'zod';
import { headerFault, urlFault } from '../agents/servers.js';
import { MeshflowError } from '../common/errors.js';
import { NOTICE_KINDS } from '../common/notice-kinds.js';
import { secretName } from '../common/variables.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { compileValidator } from '../mesh/types/validator.js';

const operation = z.strictObject({
  method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']),
  path: z.string().describe('Below baseUrl. {name} is filled from the arguments'),
  description: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional().describe('JSON Schema of the arguments'),
  idempotent: z
    .boolean()
    .optional()
    .describe('The service does it once for one Idempotency-Key, so it may be tried again'),
  signWith: secretName.optional(),
});
export type Operation = z.infer<typeof operation>;

const connectionSchema = z.strictObject({
  baseUrl: z.string(),
  headers: z
    .record(z.string(), z.string())
    .optional()
    .describe('A value may name a secret, as in Bearer ${MESHFLOW_SECRET_NAME}'),
  operations: z.record(z.string().regex(/^[a-zA-Z0-9][\w-]{0,21}$/), operation),
  signWith: secretName.optional().describe('Signs each call by the Standard Webhooks scheme'),
  notices: z
    .strictObject({
      operation: z.string().describe('Is called with the words as `text`'),
      arguments: z.record(z.string(), z.unknown()).optional().describe('Further ones, such as the channel'),
      kinds: z.array(z.enum(NOTICE_KINDS)).optional().describe('All by default'),
    })
    .optional()
    .describe("Carries its space's notices to a chat tool"),
  timeoutSeconds: z.number().positive().max(600).optional().describe('The time limit of one call; 60 by default'),
  enabled: z.boolean().optional().describe('True by default'),
});
export type ConnectionContent = z.infer<typeof connectionSchema>;

/** Throws `invalid_input` for one that cannot be called as written, or that stores a secret. */
export function readConnection({ path, content }: MeshNode): ConnectionContent {
  const { data, error } = connectionSchema.safeParse(content);
  const fault = data ? faultOf(data) : z.prettifyError(error);
  if (data && !fault) return data;
  throw new MeshflowError('invalid_input', `${path}: ${fault}`);
}

function faultOf({ baseUrl, headers = {}, operations, notices }: ConnectionContent): string | undefined {
  if (notices && !Object.hasOwn(operations, notices.operation))
    return `notices.operation: there is no operation '${notices.operation}'. Name one of ${Object.keys(operations).join(', ')}.`;
  for (const [name, { path, input }] of Object.entries(operations)) {
    if (!/^\/(?!\/)[^\\#]*$/.test(path) || /(?:^|\/)(?:\.|%2e){2}(?:\/|$)/i.test(path)) {
      return `operations.${name}.path must start with one slash and stay below baseUrl.`;
    }
    try {
      if (input) compileValidator(input);
    } catch (error) {
      return `operations.${name}.input is no JSON Schema: ${String(error)}`;
    }
  }
  return (
    urlFault(baseUrl)?.replace('content.url', 'content.baseUrl') ??
    Object.entries(headers).map(headerFault).find(Boolean)
  );
}

export const CONNECTION_TYPE: BuiltInType = {
  id: 'Connection',
  content: { description: 'An HTTP service whose operations are tools.', schema: z.toJSONSchema(connectionSchema) },
  isResident: true,
  hiddenWhenConfined: true,
  needsAdmin: () => true,
  check: (node) => void readConnection(node),
};
