import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { requireAdmin } from '../../mesh/caller.js';
import { checkTemporal } from '../../runs/workflows.js';
import { defineRoute } from '../route.js';
import type { Services } from '../services.js';

const PATIENCE_MS = 3000;

const checksSchema = z.object({ mongodb: z.boolean(), temporal: z.boolean(), worker: z.boolean() });
export type HealthChecks = z.infer<typeof checksSchema>;

export const HEALTH_ROUTES = [
  defineRoute({
    id: 'getHealth',
    method: 'get',
    path: '/api/health',
    summary:
      '200 when MongoDB and Temporal answer, a worker polls and no disk is full; otherwise 503, with the same `checks`',
    isPublic: true,
    response: z.object({ status: z.literal('ok'), checks: checksSchema }),
    async handle(_call, services) {
      const { connections, settings, disks } = services;
      const [mongodb, temporal] = await Promise.all([
        isMongoUp(services),
        checkTemporal(connections.temporal, settings.temporal.taskQueue),
      ]);
      const checks = { mongodb, ...temporal };
      const down = Object.entries(checks).flatMap(([name, isUp]) => (isUp ? [] : [name]));
      const fullDisk = disks.problem;
      if (fullDisk) throw new MeshflowError('unavailable', fullDisk, { details: { checks, fullDisk } });
      if (down.length === 0) return { status: 'ok', checks };
      const detail = `No answer from: ${down.join(', ')}. \`meshflow doctor\` says what to do.`;
      throw new MeshflowError('unavailable', detail, { details: { checks } });
    },
  }),
  defineRoute({
    id: 'getMetrics',
    method: 'get',
    path: '/metrics',
    summary: 'Metrics for Prometheus. For admin only',
    response: 'text/plain',
    async handle({ caller, res }, { metrics }) {
      requireAdmin(caller, 'read the metrics');
      const text = await metrics.metrics();
      res.type(metrics.contentType).send(text);
    },
  }),
];

function isMongoUp({ connections }: Services): Promise<boolean> {
  const ping = connections.db.command({ ping: 1 }, { timeoutMS: PATIENCE_MS }).then(
    () => true,
    () => false,
  );
  // The driver's timeout does not cover opening a connection to a server that hangs.
  return Promise.race([ping, sleep(PATIENCE_MS, false, { ref: false })]);
}
