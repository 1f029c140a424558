import type { ToolOffer } from '../models/model.js';
import { checkArguments } from './arguments.js';
import { inputSchemaOf } from './input-schema.js';
import { attempt } from './replies.js';
import type { Tool, ToolContext, ToolResult } from './tool.js';

/** Checks the arguments and runs the tool. A refusal becomes an error reply; an outage or a bug is thrown. */
export function callTool(tool: Tool, rawInput: unknown, context: ToolContext): Promise<ToolResult> {
  const calledAs = context.surface === 'mcp' ? (tool.mcpName ?? tool.name) : tool.name;
  return attempt(() => tool.run(checkArguments(tool, rawInput, calledAs), context));
}

export function offerOf(tool: Tool): ToolOffer {
  return { name: tool.name, description: tool.description, inputSchema: tool.inputSchema ?? inputSchemaOf(tool) };
}
