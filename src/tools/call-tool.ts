import { isObject } from '../common/json.js';
import { inSpan, markFailed } from '../common/tracing.js';
import type { ToolOffer } from '../providers/model.js';
import { checkArguments } from './arguments.js';
import { inputSchemaOf } from './input-schema.js';
import { attempt } from './replies.js';
import type { Tool, ToolContext, ToolResult } from './tool.js';

/** Checks the arguments and runs the tool. A refusal becomes an error reply; an outage or a bug is thrown. */
export function callTool(tool: Tool, rawInput: unknown, context: ToolContext): Promise<ToolResult> {
  const calledAs = context.surface === 'mcp' ? (tool.mcpName ?? tool.name) : tool.name;
  const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool.name };
  return inSpan(`execute_tool ${tool.name}`, { attributes }, async (span) => {
    const result = await attempt(async () =>
      asResult(await tool.run(checkArguments(tool, rawInput, calledAs), context)),
    );
    if (result.isError) markFailed(span, 'refused');
    return result;
  });
}

/** A tool written in JavaScript may return anything, and by then it has had its effect. */
function asResult(returned: unknown): ToolResult | string {
  const isResult = typeof returned === 'string' || (isObject(returned) && typeof returned.text === 'string');
  return isResult ? (returned as ToolResult | string) : (JSON.stringify(returned) ?? '');
}

export function offerOf(tool: Tool): ToolOffer {
  return { name: tool.name, description: tool.description, inputSchema: tool.inputSchema ?? inputSchemaOf(tool) };
}
