import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import type { Hindsight } from '../hindsight/index.js';
import { rehearsalRequestSchema } from '../hindsight/reports.js';
import { requiredPaths } from './path-argument.js';
import { partOf } from './replies.js';
import { defineTool, type Tool } from './tool.js';

/** Under the minute after which MCP clients give up. */
const WAIT_SECONDS = 45;

export function hindsightTools(hindsight: Hindsight): Tool[] {
  const why = defineTool({
    name: 'Why',
    mcpName: 'why',
    title: 'Why is this so?',
    description: 'Which mail and run wrote a node, under which versions of which rules, approved by whom.',
    input: z.object({ path: z.string() }),
    effect: 'read',
    run: async ({ path }, context) => (await hindsight.why(context.mesh.caller, requiredPaths(path, context)[0])).text,
  });

  const rehearse = defineTool({
    name: 'Rehearse',
    mcpName: 'rehearse',
    title: 'Rehearse a rule',
    description:
      'Reruns past mail under draft edits and reports what would differ. Saves nothing. While it is running, call again with its id.',
    input: z.object({
      edits: rehearsalRequestSchema.shape.edits.optional(),
      limit: z.int().optional(),
      estimateOnly: z.boolean().optional(),
      id: z.string().optional(),
      offset: z.int().optional(),
    }),
    effect: 'slow',
    idempotent: true,
    async run({ id, offset, ...request }, { mesh, signal, idempotencyKey }) {
      const { rehearsals } = hindsight;
      const awaited = (rehearsalId: string): Promise<unknown> =>
        rehearsals.get(mesh.caller, rehearsalId, { seconds: WAIT_SECONDS, signal });
      if (id) return partOf(JSON.stringify(await awaited(id)), offset);

      const checked = rehearsalRequestSchema.safeParse(request);
      if (!checked.success) {
        throw new MeshflowError(
          'invalid_input',
          `Give an id, or a rehearsal to start: ${z.prettifyError(checked.error)}`,
        );
      }
      const started = await rehearsals.start(mesh.caller, checked.data, idempotencyKey);
      return partOf(JSON.stringify(started.status === 'running' ? await awaited(started.id) : started), offset);
    },
  });

  return [why, rehearse];
}
