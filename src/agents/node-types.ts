import { z } from 'zod';
import { isObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { MeshNode } from '../mesh/node.js';
import { checkProcedure } from '../rules/index.js';
import { checkApprovalRules } from './approval-rules.js';
import { agentContent, contentOf, serverContent, skillContent } from './content.js';
import { ancestryOf } from './inheritance.js';
import { readServer } from './servers.js';

export const AGENT_TYPES: BuiltInType[] = [
  {
    id: 'Agent',
    content: { description: 'A prompt with its tools, delegates and limits.', schema: z.toJSONSchema(agentContent) },
    isRule: true,
    isResident: true,
    check: checkAgent,
  },
  {
    id: 'Skill',
    content: { description: 'A procedure that agents load when they need it.', schema: z.toJSONSchema(skillContent) },
    isRule: true,
    isResident: true,
    checkPage: checkProcedure,
  },
  {
    id: 'McpServer',
    content: { description: 'An outside MCP server whose tools agents get.', schema: z.toJSONSchema(serverContent) },
    isResident: true,
    hiddenWhenConfined: true,
    needsAdmin: ({ content }) => isObject(content) && Boolean(content.url || content.command || content.headers),
    check: (node) => void readServer(node),
  },
];

async function checkAgent(node: MeshNode, mesh: Mesh): Promise<void> {
  checkApprovalRules(contentOf(node, agentContent).approve);
  await ancestryOf(mesh, {}, node);
}
