import { z } from 'zod';
import { CALLBACK_PATH, serverAnswerSchema, serverStateSchema } from '../../mcp/outside/oauth/connections.js';
import { cleanPath } from '../../mesh/paths.js';
import { defineRoute } from '../route.js';

const serverBody = z.strictObject({ path: z.string().transform(cleanPath).describe('Of an McpServer node') });

export const MCP_SERVER_ROUTES = [
  defineRoute({
    id: 'listMcpServers',
    method: 'get',
    path: '/api/mcp-servers',
    summary: 'The outside MCP servers that could be connected by OAuth, each with its state; for admin only',
    response: z.object({ items: z.array(serverStateSchema) }),
    handle: async ({ caller }, { serverConnections }) => ({ items: await serverConnections.list(caller) }),
  }),
  defineRoute({
    id: 'connectMcpServer',
    method: 'post',
    path: '/api/mcp-servers/connect',
    summary: "The address of an outside MCP server's consent page; for admin only",
    body: serverBody,
    response: z.object({ url: z.string() }),
    handle: async ({ caller, body, baseUrl }, { serverConnections }) => ({
      url: await serverConnections.begin(caller, body.path, baseUrl),
    }),
  }),
  defineRoute({
    id: 'finishMcpServerConsent',
    method: 'get',
    path: CALLBACK_PATH,
    summary: 'Where that page sends the browser back. Stores the tokens, encrypted',
    query: serverAnswerSchema,
    response: 'text/html',
    async handle({ caller, query, res }, { serverConnections }) {
      await serverConnections.finish(caller, query);
      res.redirect(303, '/_settings/mcp');
    },
  }),
  defineRoute({
    id: 'disconnectMcpServer',
    method: 'post',
    path: '/api/mcp-servers/disconnect',
    summary: "Forgets an outside MCP server's tokens, and asks it to revoke them; for admin only",
    body: serverBody,
    response: z.object({ isRevoked: z.boolean().describe('Whether the other side has confirmed that') }),
    handle: async ({ caller, body }, { serverConnections }) => ({
      isRevoked: await serverConnections.disconnect(caller, body.path),
    }),
  }),
];
