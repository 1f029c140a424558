import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import type { Tool } from '../../tools/tool.js';

export function onlyReads({ effect }: Tool): boolean {
  return effect === 'read' || effect === 'outside-read';
}

/** Hosts ask their user by these, so each says the most that a call can lead to. */
export function hintsOf(tool: Tool): ToolAnnotations {
  const { effect, startsWork = false } = tool;
  return {
    readOnlyHint: onlyReads(tool),
    destructiveHint: tool.destructive ?? (startsWork || effect === 'outside'),
    idempotentHint: tool.idempotent ?? onlyReads(tool),
    openWorldHint: startsWork || effect.startsWith('outside'),
  };
}
