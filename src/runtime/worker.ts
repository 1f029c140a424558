import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, type NativeConnection } from '@temporalio/worker';
import { connectWorker } from './connect.js';
import { packagePath } from './package-path.js';
import type { Platform } from './platform.js';
import type { Stoppable } from './teardown.js';
import { adoptTemporalRuntime } from './temporal-logs.js';

const RESTART_DELAY_MS = 2_000;

/** Runs workflows and activities until stopped. `stop` lets the activities in hand finish, for a while. */
export async function startWorker(platform: Platform): Promise<Stoppable> {
  const { settings, logger } = platform;
  adoptTemporalRuntime(logger);
  // Otherwise Temporal offers it their tasks, and each fails with an error in the log.
  await platform.endReplacedWorkflows();
  const connection = await connectWorker(settings);
  let first: Worker | undefined = await createWorker(platform, connection).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');

  // The SDK outlasts a Temporal that is down, but gives up on one that refuses it, as one that is starting may.
  async function keepWorking(): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        const worker = first ?? (await createWorker(platform, connection));
        first = undefined;
        await worker.runUntil(stopped);
      } catch (error) {
        if (stopping.signal.aborted) return;
        logger.error({ err: error }, 'The worker failed; starting it again.');
        await sleep(RESTART_DELAY_MS);
      }
    }
  }

  const working = keepWorking();
  return {
    async stop() {
      stopping.abort();
      await working;
      await connection.close();
    },
  };
}

function createWorker({ settings, activities }: Platform, connection: NativeConnection): Promise<Worker> {
  const { temporal, workerSlots, shutdownSeconds } = settings;
  return Worker.create({
    connection,
    namespace: temporal.namespace,
    taskQueue: temporal.taskQueue,
    workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') },
    activities,
    maxConcurrentActivityTaskExecutions: workerSlots,
    maxConcurrentLocalActivityExecutions: workerSlots,
    // By default the cache grows with the heap limit, to thousands of runs that wait for a person.
    maxCachedWorkflows: Math.max(200, 2 * workerSlots),
    // How long a run waits for the worker that has it cached, which may be dead.
    stickyQueueScheduleToStartTimeout: '3s',
    shutdownGraceTime: shutdownSeconds * 1000,
    shutdownForceTime: (shutdownSeconds + 2) * 1000,
  });
}
