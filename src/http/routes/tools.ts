import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { answerMcpRequest } from '../../mcp/server/http.js';
import { listTools } from '../../mcp/server/tools.js';
import { callTool } from '../../tools/call-tool.js';
import { JSON_BODY } from '../body.js';
import { IDEMPOTENCY_HEADER } from '../idempotency.js';
import { problemOf } from '../problem.js';
import { defineRoute, jsonObject } from '../route.js';

const replySchema = z.object({
  text: z.string().describe("The reply's first block"),
  isError: z.boolean(),
  notes: z.array(z.string()).optional().describe('Further text blocks, such as how to get more results'),
  structured: jsonObject.optional(),
});
type ToolReply = z.infer<typeof replySchema>;

export const TOOL_ROUTES = [
  defineRoute({
    id: 'listTools',
    method: 'get',
    path: '/api/tools',
    summary: "The tools and their arguments, as in MCP's `tools/list`",
    response: z.object({
      items: z.array(z.looseObject({ name: z.string(), description: z.string(), inputSchema: jsonObject })),
    }),
    handle: (_call, { catalogue }) => ({ items: listTools(catalogue) }),
  }),
  defineRoute({
    id: 'callTool',
    method: 'post',
    path: '/api/tools/{name}',
    summary: 'Calls a tool with the body as its arguments. A call that fails is a 200 with `isError`',
    headers: IDEMPOTENCY_HEADER,
    body: jsonObject,
    response: replySchema,
    async handle({ params, body, mesh, baseUrl, signal, idempotencyKey }, { catalogue }): Promise<ToolReply> {
      const tool = catalogue.find(params.name, 'mcp');
      if (!tool) throw new MeshflowError('not_found', `There is no tool '${params.name}'. GET /api/tools lists them.`);

      const result = await callTool(tool, body, { mesh, surface: 'mcp', baseUrl, signal, idempotencyKey });
      const notes = result.after?.flatMap((block) => (block.type === 'text' ? [block.text] : []));
      return { text: result.text, isError: result.isError ?? false, notes, structured: result.structured };
    },
  }),
  defineRoute({
    id: 'mcp',
    method: 'post',
    path: '/mcp',
    summary: 'MCP over Streamable HTTP, stateless',
    // The transport reads the body itself, so that a broken one gets a JSON-RPC error.
    upload: JSON_BODY,
    response: 'application/json',
    handle({ caller, baseUrl, res }, { catalogue, store, logger }) {
      if (!res.req.get('authorization')) {
        throw new MeshflowError('unauthenticated', "MCP takes no cookie. Send 'Authorization: Bearer <token>'.");
      }
      const explain = (error: unknown): string => {
        logger.error({ err: error }, 'An MCP request failed');
        return problemOf(error).detail;
      };
      return answerMcpRequest(res.req, res, { catalogue, store, caller, baseUrl, explain }, JSON_BODY.maxBytes);
    },
  }),
];
