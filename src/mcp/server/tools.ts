import type { CallToolRequest, CallToolResult, Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { callTool, offerOf } from '../../tools/call-tool.js';
import type { Catalogue } from '../../tools/catalogue.js';
import { failure } from '../../tools/replies.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import { AREA_APP } from './area-app.js';
import type { Session } from './session.js';

export function listTools(catalogue: Catalogue): McpTool[] {
  return catalogue.all().flatMap((tool) => (tool.mcpName ? [describe(tool, tool.mcpName)] : []));
}

function describe(tool: Tool, name: string): McpTool {
  const { description, inputSchema } = offerOf(tool);
  const readOnlyHint = tool.effect === 'read' || tool.effect === 'outside-read';
  return {
    name,
    title: tool.title,
    description,
    inputSchema: inputSchema as McpTool['inputSchema'],
    outputSchema: tool.output && outputSchemaOf(tool.output),
    annotations: {
      readOnlyHint,
      destructiveHint: tool.destructive ?? false,
      idempotentHint: tool.idempotent ?? readOnlyHint,
      openWorldHint: tool.effect.startsWith('outside'),
    },
    _meta: name === AREA_APP.tool ? { ui: { resourceUri: AREA_APP.resource.uri } } : undefined,
  };
}

function outputSchemaOf(output: z.ZodObject): McpTool['outputSchema'] {
  const { $schema, ...schema } = z.toJSONSchema(output, { io: 'input' });
  return schema as McpTool['outputSchema'];
}

/** Every failure is a reply, because a model can read and act on a reply but never sees a protocol error. */
export async function answerToolCall(
  { name, arguments: input = {} }: CallToolRequest['params'],
  session: Session,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const { catalogue, mesh, baseUrl } = session;
  const tool = catalogue.find(name, 'mcp');
  if (!tool) {
    const names = catalogue.all().flatMap(({ mcpName }) => mcpName ?? []);
    return present(failure(`Error: unknown tool '${name}'. The tools are: ${names.join(', ')}.`));
  }
  try {
    return present(await callTool(tool, input, { mesh, surface: 'mcp', baseUrl, signal }));
  } catch (error) {
    return present(failure(`Error: ${session.explain(error)}`));
  }
}

function present({ text, before = [], after = [], isError = false, structured }: ToolResult): CallToolResult {
  // Clients check structured content against the output schema even when the call has failed.
  return {
    content: [...before, { type: 'text', text }, ...after],
    isError,
    structuredContent: isError ? undefined : structured,
  };
}
