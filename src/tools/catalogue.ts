import { MeshflowError } from '../common/errors.js';
import type { Tool, ToolContext } from './tool.js';

export interface Catalogue {
  all(): Tool[];
  /** Agents call a tool by its name. MCP has only the tools with an `mcpName`, and answers to both names. */
  find(name: string, surface: ToolContext['surface']): Tool | undefined;
}

export function createCatalogue(tools: Tool[]): Catalogue {
  const bySurface = {
    agent: indexBy(tools, (tool) => [tool.name]),
    mcp: indexBy(tools, (tool) => (tool.mcpName ? [tool.mcpName, tool.name] : [])),
  };
  return {
    all: () => [...tools],
    find: (name, surface) => bySurface[surface].get(name),
  };
}

function indexBy(tools: Tool[], namesOf: (tool: Tool) => string[]): Map<string, Tool> {
  const index = new Map<string, Tool>();
  for (const tool of tools) {
    for (const name of new Set(namesOf(tool))) {
      if (index.has(name)) throw new MeshflowError('misconfigured', `Two tools are called '${name}'. Rename one.`);
      index.set(name, tool);
    }
  }
  return index;
}
