import { ADMIN } from './mesh/caller.js';
import type { Mesh } from './mesh/mesh.js';
import { DEFAULT_DATA_FOLDER } from './runtime/data-folder.js';
import { createLogger } from './runtime/logger.js';
import { readSettings } from './runtime/settings.js';
import { startEverything } from './runtime/start.js';
import type { Tool } from './tools/tool.js';

export { z } from 'zod';
export { MeshflowError } from './common/errors.js';
export type { Mesh } from './mesh/mesh.js';
export type { MeshNode } from './mesh/node.js';
export { defineTool, type Tool, type ToolContext } from './tools/tool.js';

export interface MeshflowOptions {
  /** `.meshflow` by default. */
  dataFolder?: string;
  /** Beats `MESHFLOW_PORT`. 0 takes a free one. */
  port?: number;
  /** Settings by their variables' names, on top of the environment. */
  env?: Record<string, string | undefined>;
  /** Tools of your own, made with `defineTool`. */
  tools?: Tool[];
}

export interface Meshflow {
  url: string;
  adminToken: string;
  /** The mesh, with the admin's rights. */
  mesh: Mesh;
  stop(): Promise<void>;
}

/** Starts what `meshflow up --no-samples` starts, inside your process. Signals are yours to handle. */
export async function startMeshflow(options: MeshflowOptions = {}): Promise<Meshflow> {
  const { dataFolder = DEFAULT_DATA_FOLDER, port, env, tools } = options;
  const settings = readSettings({ ...process.env, ...env, ...(port !== undefined && { MESHFLOW_PORT: String(port) }) });
  const logger = createLogger(settings.logLevel ?? 'warn');
  const running = await startEverything({ settings, logger, tools, dataFolder, report: (line) => logger.warn(line) });
  const { url, adminToken, platform } = running;
  return { url, adminToken, mesh: platform.store.as(ADMIN), stop: () => running.stop() };
}
