export type { ServerContent } from './content.js';
export { include } from './include.js';
export { AGENT_TYPES } from './node-types.js';
export { renderProcedure, systemPrompt } from './prompt.js';
export { listAgents } from './registry.js';
export { resolveAgent } from './resolve-agent.js';
export { scopeOf } from './scope.js';
export { headersOf, listServers, readServer } from './servers.js';
export { findSkill, listSkills, parseSlashCommand } from './skills.js';
