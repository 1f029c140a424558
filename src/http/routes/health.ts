import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { isUnrestricted, type Caller } from '../../mesh/caller.js';
import { engineOf, type Model, type ModelTier } from '../../providers/model.js';
import { checkTemporal } from '../../runs/workflows.js';
import { defineRoute } from '../route.js';
import type { Services } from '../services.js';

const PATIENCE_MS = 3000;
const MODEL_PATIENCE_MS = 30_000;
const TIERS: ModelTier[] = ['light', 'standard', 'heavy'];

const checksSchema = z.object({ mongodb: z.boolean(), temporal: z.boolean(), worker: z.boolean() });
export type HealthChecks = z.infer<typeof checksSchema>;

const modelCheckSchema = z.object({ tier: z.enum(TIERS), engine: z.string(), fault: z.string().optional() });
export type ModelCheck = z.infer<typeof modelCheckSchema>;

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
    id: 'checkModels',
    method: 'post',
    path: '/api/models/check',
    summary: "Asks each tier's model for one word, to try the key and the model's id. For admin only",
    response: z.object({ items: z.array(modelCheckSchema) }),
    async handle({ caller }, { model }) {
      requireAdmin(caller, 'check the models');
      return { items: await Promise.all(TIERS.map((tier) => checkModel(model, tier))) };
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

function requireAdmin(caller: Caller, action: string): void {
  if (!isUnrestricted(caller)) throw new MeshflowError('forbidden', `Only admin may ${action}.`);
}

function isMongoUp({ connections }: Services): Promise<boolean> {
  const ping = connections.db.command({ ping: 1 }, { timeoutMS: PATIENCE_MS }).then(
    () => true,
    () => false,
  );
  // The driver's timeout does not cover opening a connection to a server that hangs.
  return Promise.race([ping, sleep(PATIENCE_MS, false, { ref: false })]);
}

async function checkModel(model: Model | undefined, tier: ModelTier): Promise<ModelCheck> {
  const check = { tier, engine: engineOf(model, tier) };
  const messages = [{ role: 'user' as const, text: 'Are you there?' }];
  try {
    await model?.respond(
      { tier, system: 'Answer in one word.', tools: [], messages },
      { maxOutputTokens: 16, signal: AbortSignal.timeout(MODEL_PATIENCE_MS) },
    );
    return check;
  } catch (error) {
    return { ...check, fault: messageOf(error) };
  }
}
