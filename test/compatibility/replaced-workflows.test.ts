import { randomUUID } from 'node:crypto';
import { expect, it } from '@jest/globals';
import { connect } from '../../src/runtime/connect.js';
import { createLogger } from '../../src/runtime/logger.js';
import { replacedWorkflows } from '../../src/runtime/migrations/open-runs/old-workflows.js';
import { createPlatform } from '../../src/runtime/platform.js';
import { readSettings } from '../../src/runtime/settings.js';
import { startUp } from '../../src/runtime/teardown.js';
import { startWorker } from '../../src/runtime/worker.js';
import { isolatedEnv } from '../support/services.js';

it('a worker starts only once the workflows that a migration replaced have ended', async () => {
  const settings = readSettings(await isolatedEnv());
  const logger = createLogger('error');
  const running = await startUp(logger, async (teardown) => {
    const connections = await connect(settings);
    teardown.defer(() => connections.close());
    // Its chores are not started, since one of them would end the workflow a moment later.
    const platform = await createPlatform({ settings, connections, logger });
    teardown.defer(() => platform.close());
    const options = { workflowId: randomUUID(), taskQueue: settings.temporal.taskQueue };
    const old = await connections.temporal.workflow.start('ofAnEarlierRelease', options);
    await replacedWorkflows(connections.db).insertOne({ _id: old.workflowId });
    teardown.add(await startWorker(platform));
    return { status: (await old.describe()).status.name };
  });
  await running.stop();
  expect(running.status).toBe('TERMINATED');
});
