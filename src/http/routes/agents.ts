import { z } from 'zod';
import { listAgents, listSkills, scopeOf } from '../../agents/index.js';
import type { MeshNode } from '../../mesh/node.js';
import { cleanPath } from '../../mesh/paths.js';
import { defineRoute } from '../route.js';

const query = z.object({ contextPath: z.string().transform(cleanPath).optional() });

const choiceSchema = z.object({
  id: z.string(),
  path: z.string(),
  name: z.string(),
  description: z.string().optional(),
  icon: z.string().optional(),
});
const response = z.object({ items: z.array(choiceSchema) });

function choicesOf(nodes: MeshNode<unknown>[]): z.infer<typeof response> {
  return { items: nodes.map(({ id, path, name, description, icon }) => ({ id, path, name, description, icon })) };
}

export const AGENT_ROUTES = [
  defineRoute({
    id: 'listAgents',
    method: 'get',
    path: '/api/agents',
    summary: 'The agents that can be asked in a context, the default one first',
    query,
    response,
    handle: async ({ mesh, query }) => choicesOf(await listAgents(mesh, await scopeOf(mesh, query.contextPath))),
  }),
  defineRoute({
    id: 'listSkills',
    method: 'get',
    path: '/api/skills',
    summary: 'The skills of a context. A task that starts with `/{id}` uses one',
    query,
    response,
    handle: async ({ mesh, query }) => choicesOf(await listSkills(mesh, await scopeOf(mesh, query.contextPath))),
  }),
];
