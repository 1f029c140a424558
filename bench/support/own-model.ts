import { createLogger } from '../../src/runtime/logger.js';
import type { Platform } from '../../src/runtime/platform.js';
import { readSettings } from '../../src/runtime/settings.js';
import { startEverything } from '../../src/runtime/start.js';
import { inScratchFolder } from './services.js';

/** A scratch platform on the model that the environment selects. */
export async function withOwnModel(work: (platform: Platform) => Promise<void>): Promise<void> {
  // Never a deployment's own services: the test mail would stay in them.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(?:MONGODB|TEMPORAL)_/.test(name)));
  const settings = { ...readSettings(env), port: 0 };
  if (!settings.providers.serving) throw new Error('This needs a model. Set ANTHROPIC_API_KEY or MESHFLOW_MODEL.');
  await inScratchFolder(async (dataFolder) => {
    const running = await startEverything({
      settings,
      logger: createLogger('error'),
      dataFolder,
      report: console.error,
    });
    try {
      await work(running.platform);
    } finally {
      await running.stop();
    }
  });
}
