import { openApiDocument } from '../openapi.js';
import { defineRoute, jsonObject, type Route } from '../route.js';
import { AGENT_ROUTES } from './agents.js';
import { AUTONOMY_ROUTES } from './autonomy.js';
import { CASE_ROUTES } from './cases.js';
import { CONTENT_ROUTES } from './content.js';
import { DELETED_ROUTES } from './deleted.js';
import { DESK_ROUTES } from './desk.js';
import { HEALTH_ROUTES } from './health.js';
import { HINDSIGHT_ROUTES } from './hindsight.js';
import { MAIL_ROUTES } from './mail.js';
import { MAILBOX_ROUTES } from './mailboxes.js';
import { MCP_SERVER_ROUTES } from './mcp-servers.js';
import { MODEL_ROUTES } from './models.js';
import { NODE_ROUTES } from './nodes.js';
import { OAUTH_ROUTES } from './oauth.js';
import { PASSAGE_ROUTES } from './passages.js';
import { PLACE_ROUTES } from './places.js';
import { PROPOSAL_ROUTES } from './proposals.js';
import { RECORD_ROUTES } from './records.js';
import { REVIEW_ROUTES } from './review.js';
import { RUN_ROUTES } from './runs.js';
import { SIGN_IN_LINK_ROUTES } from './sign-in-links.js';
import { SIGN_IN_ROUTES } from './sign-in.js';
import { SINGLE_SIGN_ON_ROUTES } from './single-sign-on.js';
import { TOKEN_ROUTES } from './tokens.js';
import { TOOL_ROUTES } from './tools.js';
import { TRIAL_ROUTES } from './trials.js';

/** Every route of the API. Each needs a case in test/http/access/route-cases.ts. */
export const ROUTES: Route[] = [
  ...HEALTH_ROUTES,
  ...MODEL_ROUTES,
  ...MAIL_ROUTES,
  ...MAILBOX_ROUTES,
  ...RUN_ROUTES,
  ...DESK_ROUTES,
  ...REVIEW_ROUTES,
  ...AUTONOMY_ROUTES,
  ...CASE_ROUTES,
  ...HINDSIGHT_ROUTES,
  ...PROPOSAL_ROUTES,
  ...TRIAL_ROUTES,
  ...NODE_ROUTES,
  ...PASSAGE_ROUTES,
  ...DELETED_ROUTES,
  ...RECORD_ROUTES,
  ...PLACE_ROUTES,
  ...CONTENT_ROUTES,
  ...TOOL_ROUTES,
  ...AGENT_ROUTES,
  ...TOKEN_ROUTES,
  ...OAUTH_ROUTES,
  ...MCP_SERVER_ROUTES,
  ...SIGN_IN_ROUTES,
  ...SIGN_IN_LINK_ROUTES,
  ...SINGLE_SIGN_ON_ROUTES,
  defineRoute({
    id: 'getOpenApi',
    method: 'get',
    path: '/api/openapi.json',
    summary: 'This document',
    response: jsonObject,
    handle: ({ baseUrl }) => openApiDocument(ROUTES, baseUrl),
  }),
];
