import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import type { Tool } from '../../tools/tool.js';

/** These set an agent or a skill to work, which may change anything and call outside systems. */
const START_WORK = ['start_run', 'start_thread', 'submit_message', 'import_records'];
/** These can replace what is there. */
const OVERWRITE = ['copy', 'upload'];

export function onlyReads({ effect }: Tool): boolean {
  return effect === 'read' || effect === 'outside-read';
}

/** Hosts ask their user by these, so each says the most that a call can lead to. */
export function hintsOf(tool: Tool): ToolAnnotations {
  const { mcpName = '', effect } = tool;
  const startsWork = START_WORK.includes(mcpName);
  return {
    readOnlyHint: onlyReads(tool),
    destructiveHint: tool.destructive ?? (startsWork || OVERWRITE.includes(mcpName) || effect === 'outside'),
    idempotentHint: tool.idempotent ?? onlyReads(tool),
    openWorldHint: startsWork || effect.startsWith('outside'),
  };
}
