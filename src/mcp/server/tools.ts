import type { CallToolRequest, CallToolResult, Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { requireWriter, type Caller } from '../../mesh/caller.js';
import { callTool, offerOf } from '../../tools/call-tool.js';
import type { Catalogue } from '../../tools/catalogue.js';
import { attempt, failure } from '../../tools/replies.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import { AREA_APP } from './area-app.js';
import { hintsOf, onlyReads } from './hints.js';
import type { Session } from './session.js';
import { QUOTING_TOOLS, UNTRUSTED_META, UNTRUSTED_NOTICE, watchForMail } from './untrusted.js';

export function listTools(catalogue: Catalogue, caller?: Caller): McpTool[] {
  return offeredTo(catalogue, caller).flatMap((tool) => (tool.mcpName ? [describe(tool, tool.mcpName)] : []));
}

function offeredTo(catalogue: Catalogue, caller?: Caller): Tool[] {
  return catalogue.all().filter((tool) => !caller?.isReadOnly || onlyReads(tool));
}

function describe(tool: Tool, name: string): McpTool {
  const { description, inputSchema } = offerOf(tool);
  return {
    name,
    title: tool.title,
    description,
    inputSchema: inputSchema as McpTool['inputSchema'],
    outputSchema: tool.output && outputSchemaOf(tool.output),
    annotations: hintsOf(tool),
    _meta: name === AREA_APP.tool ? { ui: { resourceUri: AREA_APP.resource.uri } } : undefined,
  };
}

function outputSchemaOf(output: z.ZodObject): McpTool['outputSchema'] {
  const { $schema, ...schema } = z.toJSONSchema(output, { io: 'input' });
  return { ...schema, properties: { ...schema.properties, untrusted: { type: 'string' } } } as McpTool['outputSchema'];
}

/** Every failure is a reply, because a model can read and act on a reply but never sees a protocol error. */
export async function answerToolCall(
  { name, arguments: input = {} }: CallToolRequest['params'],
  session: Session,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const { catalogue, caller, baseUrl } = session;
  const tool = catalogue.find(name, 'mcp');
  if (!tool) {
    const names = offeredTo(catalogue, caller).flatMap(({ mcpName }) => mcpName ?? []);
    return present(failure(`Error: unknown tool '${name}'. The tools are: ${names.join(', ')}.`));
  }
  try {
    const { mesh, hasShownMail } = watchForMail(session);
    const result = await attempt(() => {
      if (!onlyReads(tool)) requireWriter(caller);
      return callTool(tool, input, { mesh, surface: 'mcp', baseUrl, signal });
    });
    const mayQuoteMail = hasShownMail() || (!result.isError && QUOTING_TOOLS.includes(tool.mcpName ?? ''));
    return mayQuoteMail ? asUntrusted(present(result)) : present(result);
  } catch (error) {
    return present(failure(`Error: ${session.explain(error)}`));
  }
}

/** The notice comes last, since programs parse the first block. Some hosts show a model only the structured content. */
function asUntrusted({ content, structuredContent, isError }: CallToolResult): CallToolResult {
  return {
    content: [...content, { type: 'text', text: UNTRUSTED_NOTICE }],
    isError,
    structuredContent: structuredContent && { ...structuredContent, untrusted: UNTRUSTED_NOTICE },
    _meta: UNTRUSTED_META,
  };
}

function present({ text, before = [], after = [], isError = false, structured }: ToolResult): CallToolResult {
  // Clients check structured content against the output schema even when the call has failed.
  return {
    content: [...before, { type: 'text', text }, ...after],
    isError,
    structuredContent: isError ? undefined : structured,
  };
}
