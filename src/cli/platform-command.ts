import type { StartOptions } from '../runtime/start.js';

export const PORT_OPTION = ['--port <number>', 'the port to listen on; 0 takes a free one (default: 4600)'] as const;

/** The settings and the logger of a command that runs the platform. */
export async function readStartOptions(defaults: { port?: string; logLevel: string }): Promise<StartOptions> {
  const { readSettings } = await import('../runtime/settings.js');
  const settings = readSettings({ ...process.env, MESHFLOW_PORT: defaults.port ?? process.env.MESHFLOW_PORT });
  const { createLogger } = await import('../runtime/logger.js');
  return { settings, logger: createLogger(settings.logLevel ?? defaults.logLevel) };
}
