import type { CommandStartedEvent } from 'mongodb';
import { afterAll, expect, it } from '@jest/globals';
import { deskNodes, MAILBOX } from '../../bench/runs/desk.js';
import { answer, mailOf, ROUTINE } from '../../bench/runs/script.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';
import { connect } from '../../src/runtime/connect.js';
import { loadSeeds } from '../../src/runtime/content/seeds.js';
import { createLogger } from '../../src/runtime/logger.js';
import { createPlatform } from '../../src/runtime/platform.js';
import { readSettings } from '../../src/runtime/settings.js';
import { Teardown } from '../../src/runtime/teardown.js';
import { startWorker } from '../../src/runtime/worker.js';
import { startAnthropic } from '../support/anthropic.js';
import { isolatedEnv } from '../support/services.js';
import { startSmtp } from '../support/smtp.js';

const logger = createLogger('error');
const teardown = new Teardown(logger);
afterAll(() => teardown.stop());

/** Up to five of them renew caches that go by the clock. */
const MOST = 67;

it('a routine mail takes no more commands than it does today, from its intake until its reply is sent', async () => {
  const [env, model, smtp] = await Promise.all([isolatedEnv(), startAnthropic(answer), startSmtp()]);
  teardown.defer(() => Promise.all([model.close(), smtp.stop()]));
  const uri = new URL(env.MONGODB_URI!);
  uri.searchParams.set('monitorCommands', 'true');
  const settings = readSettings({
    ...env,
    MONGODB_URI: uri.href,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'any',
  });
  const connections = await connect(settings);
  teardown.defer(() => connections.close());
  // Without its chores, whose commands go by the clock.
  const platform = await createPlatform({ settings, connections, logger });
  teardown.defer(() => platform.close());
  await loadSeeds({ store: platform.store, db: connections.db, logger }, { examples: false });
  for (const [path, node] of deskNodes(0, smtp.settings)) {
    await platform.store.as(ADMIN).create({ id: idOf(path), namespace: parentOf(path), ...node } as NodeInput);
  }
  teardown.add(await startWorker(platform));

  async function handle(index: number) {
    const { id } = await platform.mail.ingest(ADMIN, MAILBOX, mailOf(ROUTINE.mail(index)));
    await connections.temporal.workflow.getHandle(id).result();
    return id;
  }
  // The first fills the caches.
  await handle(0);
  const commands: string[] = [];
  connections.mongo.on('commandStarted', ({ commandName, command }: CommandStartedEvent) =>
    commands.push(`${commandName} ${command[commandName]}`),
  );
  const id = await handle(1);
  // On a busy machine more caches run out, so the best of three counts.
  const counts = [commands.splice(0)];
  for (const index of [2, 3]) counts.push(await handle(index).then(() => commands.splice(0)));
  const [counted = []] = counts.sort((one, other) => one.length - other.length);

  expect(await platform.runs.get(ADMIN, id)).toMatchObject({ status: 'done', wrote: [{ path: 'Desk/Orders/O-0002' }] });
  expect(model.requests).toHaveLength(4 * ROUTINE.modelCalls);
  expect(smtp.received[1]?.email.text).toContain('3 pieces of P1 has the number O-0002');
  expect(counted.length > MOST ? counted : []).toEqual([]);
});
