import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  CompleteRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { isRefusal } from '../../common/errors.js';
import { VERSION } from '../../common/version.js';
import { complete } from './completions.js';
import { getPrompt, listPrompts } from './prompts.js';
import { INSTRUCTIONS } from './reference.js';
import { listResources, NODE_TEMPLATE, readResource } from './resources.js';
import type { Session } from './session.js';
import { answerToolCall, listTools } from './tools.js';

// Each server would otherwise build one of its own, which takes longer than most calls.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** The low-level `Server`, because the catalogue checks arguments in its own words and answers to two names. */
export function createServer(session: Session): Server {
  const server = new Server(
    { name: 'meshflow', title: 'Meshflow', version: VERSION },
    {
      capabilities: { tools: {}, resources: {}, prompts: {}, completions: {}, logging: {} },
      instructions: INSTRUCTIONS,
      jsonSchemaValidator,
    },
  );
  const { catalogue, store, caller } = session;
  const mesh = store.as(caller);
  const fail = (error: unknown): never => {
    throw protocolErrorOf(error, session);
  };

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(catalogue, caller) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => answerToolCall(params, session, signal));
  server.setRequestHandler(ListResourcesRequestSchema, ({ params }) => listResources(mesh, params?.cursor).catch(fail));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: [NODE_TEMPLATE] }));
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }) => readResource(params.uri, session).catch(fail));
  server.setRequestHandler(ListPromptsRequestSchema, () => listPrompts(mesh).catch(fail));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(session, params).catch(fail));
  server.setRequestHandler(CompleteRequestSchema, ({ params }) => complete(mesh, params.argument).catch(fail));
  return server;
}

function protocolErrorOf(error: unknown, session: Session): McpError {
  if (error instanceof McpError) return error;
  if (isRefusal(error)) return new McpError(ErrorCode.InvalidParams, error.message);
  return new McpError(ErrorCode.InternalError, session.explain(error));
}
