import type { Activities } from '../../src/activities/index.js';
import { loadSeeds } from '../../src/runtime/content/seeds.js';
import { listen } from '../../src/runtime/listen.js';
import { createLogger } from '../../src/runtime/logger.js';
import type { Platform } from '../../src/runtime/platform.js';
import { startServer } from '../../src/runtime/server.js';
import { readSettings, type Environment } from '../../src/runtime/settings.js';
import { openPlatform } from '../../src/runtime/start.js';
import { startUp } from '../../src/runtime/teardown.js';
import { startWorker } from '../../src/runtime/worker.js';
import type { Tool } from '../../src/tools/tool.js';
import { apiAt } from './api-client.js';
import { isolatedEnv } from './services.js';

interface Options {
  /** Whether to load `seeds/`. Without them the mesh has no agent. */
  seeds?: boolean;
  env?: Environment;
  tools?: Tool[];
  /** What the worker runs in place of the platform's own activities. */
  activities?: (platform: Platform) => Activities;
}

export type TestPlatform = Awaited<ReturnType<typeof startTestPlatform>>;

/** A server and a worker in this process, on a database and a task queue of their own. */
export async function startTestPlatform({ seeds = true, env, tools, activities }: Options = {}) {
  const given = readSettings({ ...(await isolatedEnv()), MESHFLOW_SHUTDOWN_SECONDS: '1', ...env });
  const logger = createLogger(given.logLevel ?? process.env.MESHFLOW_LOG_LEVEL ?? 'error');
  return startUp(logger, async (teardown) => {
    const listener = teardown.add(await listen(given.host, given.port ?? 0));
    const settings = { ...given, baseUrl: given.baseUrl ?? listener.url };
    const platform = await openPlatform({ settings, logger, tools }, teardown);
    if (seeds) await loadSeeds({ store: platform.store, db: platform.connections.db, logger });
    teardown.add(await startWorker({ ...platform, activities: activities?.(platform) ?? platform.activities }));
    teardown.add(startServer(platform, listener));
    const token = settings.adminToken!;
    return { platform, url: listener.url, token, api: apiAt(listener.url, token) };
  });
}
