import { z } from 'zod';
import { accessSchema } from '../../mcp/oauth/consents.js';
import { grantInfoSchema } from '../../mcp/oauth/grants.js';
import { defineRoute } from '../route.js';

export const OAUTH_ROUTES = [
  defineRoute({
    id: 'answerOAuthRequest',
    method: 'post',
    path: '/api/oauth/requests/{id}',
    summary: "Answers an MCP client's consent page, and gives the address that takes the answer back to it",
    body: z.strictObject({ access: accessSchema }),
    response: z.object({ url: z.string() }),
    handle: async ({ caller, params, body }, { oauth }) => ({
      url: await oauth.consents.answer(caller, params.id, body.access),
    }),
  }),
  defineRoute({
    id: 'listOAuthGrants',
    method: 'get',
    path: '/api/oauth/grants',
    summary: "The MCP clients that the caller has let in. Admin sees everybody's",
    response: z.object({ items: z.array(grantInfoSchema) }),
    handle: async ({ caller }, { oauth }) => ({ items: await oauth.grants.list(caller) }),
  }),
  defineRoute({
    id: 'revokeOAuthGrant',
    method: 'delete',
    path: '/api/oauth/grants/{id}',
    summary: "Ends an MCP client's access at once",
    handle: ({ caller, params }, { oauth }) => oauth.grants.revoke(caller, params.id),
  }),
];
