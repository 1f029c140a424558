import { resolve } from 'node:path';
import type { Logger } from 'pino';
import { hasCode, MeshflowError } from '../common/errors.js';
import type { Tool } from '../tools/tool.js';
import { restoredAtOf } from './backup.js';
import { adminTokenOf, claimFolder, encryptionKeyOf } from './claim-folder.js';
import { connect } from './connect.js';
import { loadManual } from './content/manual.js';
import { declineSamples } from './content/samples.js';
import { loadSeeds } from './content/seeds.js';
import { removeServerFile, writeServerFile } from './data-folder.js';
import { requireSpace } from './disk-space.js';
import { startMissingServices } from './embedded/services.js';
import { DEFAULT_PORT, listen, type Listener } from './listen.js';
import { createPlatform, type Platform } from './platform.js';
import { startServer } from './server.js';
import type { Settings } from './settings.js';
import { startUp, type Stoppable, type Teardown } from './teardown.js';
import { startTracing } from './tracing.js';

export interface StartOptions {
  settings: Settings;
  logger: Logger;
  /** Offered besides the built-in tools. */
  tools?: Tool[];
}

export interface Running extends Stoppable {
  platform: Platform;
}

export interface Serving extends Running {
  /** Where this machine reaches the server. */
  url: string;
}

/** A server and a worker in one process, on embedded services unless the settings name others. */
export function startEverything(
  options: StartOptions & { dataFolder: string; report: (line: string) => void },
): Promise<Serving & { adminToken: string }> {
  const { logger, report } = options;
  const folder = resolve(options.dataFolder);
  return startUp(logger, async (teardown) => {
    await requireSpace(folder);
    teardown.add(await claimFolder(folder));
    const listener = teardown.add(await listenWherePossible(options.settings));
    const adminToken = options.settings.adminToken ?? (await adminTokenOf(folder));
    const connected = await startMissingServices(options.settings, { folder, logger, teardown, report });
    const encryptionKey = options.settings.encryptionKey ?? (await encryptionKeyOf(folder));
    const restoredAt = options.settings.restoredAt ?? (await restoredAtOf(folder));
    const baseUrl = connected.baseUrl ?? listener.url;
    const settings = { ...connected, adminToken, encryptionKey, restoredAt, baseUrl };
    const platform = await openPlatform({ ...options, settings }, teardown);
    await loadContent(platform, { examples: true });
    teardown.add(await loadWorker(platform));
    teardown.add(startServer(platform, listener));
    await writeServerFile(folder, { url: listener.url, token: adminToken });
    teardown.defer(() => removeServerFile(folder));
    return { platform, url: listener.url, adminToken };
  });
}

/** One of any number of servers. It keeps nothing on disk, so all of them must be given the same admin token. */
export function startServerOnly(options: StartOptions): Promise<Serving> {
  const { adminToken, host, port, baseUrl } = options.settings;
  return startUp(options.logger, async (teardown) => {
    const listener = teardown.add(await listen(host, port ?? DEFAULT_PORT));
    if (!adminToken) {
      throw new MeshflowError('misconfigured', 'Set MESHFLOW_ADMIN_TOKEN to a secret of 24 characters or more.');
    }
    const settings = { ...options.settings, baseUrl: baseUrl ?? listener.url };
    const platform = await openPlatform({ ...options, settings }, teardown);
    await loadContent(platform, { examples: false });
    teardown.add(startServer(platform, listener));
    return { platform, url: listener.url };
  });
}

/** One of any number of workers. */
export function startWorkerOnly(options: StartOptions): Promise<Running> {
  const baseUrl = options.settings.baseUrl ?? `http://127.0.0.1:${options.settings.port || DEFAULT_PORT}`;
  return startUp(options.logger, async (teardown) => {
    const platform = await openPlatform({ ...options, settings: { ...options.settings, baseUrl } }, teardown);
    teardown.add(await loadWorker(platform));
    return { platform };
  });
}

export async function openPlatform({ settings, logger, tools }: StartOptions, teardown: Teardown): Promise<Platform> {
  teardown.add(await startTracing(settings.env));
  const connections = await connect(settings);
  teardown.defer(() => connections.close());
  const platform = await createPlatform({ settings, connections, logger, tools });
  teardown.defer(() => platform.close());
  platform.startBackground();
  return platform;
}

/** The worker's SDK takes a second to load, which a server is spared. */
async function loadWorker(platform: Platform): Promise<Stoppable> {
  const { startWorker } = await import('./worker.js');
  return startWorker(platform);
}

async function loadContent({ store, connections, logger }: Platform, wanted: { examples: boolean }): Promise<void> {
  if (!wanted.examples) await declineSamples(connections.db);
  await loadSeeds({ store, db: connections.db, logger }, wanted);
  await loadManual(store);
}

/** A port that was asked for must be free. The default gives way, so that two instances can run side by side. */
async function listenWherePossible({ host, port }: Settings): Promise<Listener> {
  try {
    return await listen(host, port ?? DEFAULT_PORT);
  } catch (error) {
    if (port === undefined && hasCode(error, 'conflict')) return listen(host, 0);
    throw error;
  }
}
