import { join } from 'node:path';
import { pino } from 'pino';
import { startMissingServices } from '../src/runtime/embedded/services.js';
import { quietPort } from '../src/runtime/embedded/steady-port.js';
import { packagePath } from '../src/runtime/package-path.js';
import { readSettings } from '../src/runtime/settings.js';
import type { Teardown } from '../src/runtime/teardown.js';
import { IMAP_PASSWORD } from '../test/support/dovecot.js';
import { TEST_ADMIN_TOKEN } from '../test/support/services.js';
import type { Blow, Kind } from './plan.js';
import { embeddedVictim, keepRunning, type Victim } from './victims.js';

export interface FleetOptions {
  folder: string;
  servers: number;
  workers: number;
  jointCommit: boolean;
}

export interface Hit extends Pick<Blow, 'kind' | 'signal'> {
  at: number;
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

const CLI = packagePath('dist/cli/main.js');
const FAULTY_WORKER = packagePath('chaos/worker.mjs');

/** A deployment of its own. Until one of them has, its workers die just after their first commit of a record. */
export async function startFleet(
  { folder, servers, workers, jointCommit }: FleetOptions,
  modelUrl: string,
  teardown: Teardown,
) {
  const env = { ...(await startServices(folder, teardown)), ANTHROPIC_BASE_URL: modelUrl, ANTHROPIC_API_KEY: 'any' };
  const hits: Hit[] = [];
  const crashes: string[] = [];
  let hasDiedAfterCommit = false;

  function workerArgs(): string[] {
    const faults = [
      ...(hasDiedAfterCommit ? [] : ['--die-after-commit']),
      ...(jointCommit ? [] : ['--no-joint-commit']),
    ];
    return faults.length > 0 ? [FAULTY_WORKER, ...faults] : [CLI, 'worker'];
  }

  function start(kind: Kind, instance: number, args: () => string[]): Victim {
    const name = `${kind}-${instance + 1}`;
    const onDeath = (signal: string | null) => {
      if (kind !== 'worker' || signal !== 'SIGKILL') return void crashes.push(name);
      hasDiedAfterCommit = true;
      hits.push({ kind, signal, at: Date.now() });
    };
    return teardown.add(keepRunning({ name, folder, env, args, onDeath }));
  }

  const ports = await Promise.all(Array.from({ length: servers }, () => quietPort()));
  const victims: Record<Kind, Victim[]> = {
    mongodb: [embeddedVictim(join(folder, 'mongodb'))],
    temporal: [embeddedVictim(join(folder, 'temporal'))],
    server: ports.map((port, instance) => start('server', instance, () => [CLI, 'serve', '--port', String(port)])),
    worker: Array.from({ length: workers }, (_, instance) => start('worker', instance, workerArgs)),
  };

  return {
    urls: ports.map((port) => `http://127.0.0.1:${port}`),
    hits,
    crashes,
    untilUp: () => Promise.all([...victims.server, ...victims.worker].map((victim) => victim.untilUp())),
    async strike({ kind, instance, signal }: Blow): Promise<void> {
      const victim = victims[kind][instance]!;
      await victim.untilUp();
      victim.hit(signal);
      hits.push({ kind, signal, at: Date.now() });
      // A rolling restart goes on to the next process only when this one is back.
      if (signal === 'SIGTERM') await victim.untilUp();
    },
  };
}

/** Of the developer's own settings it takes only where the programs are, so it can kill nothing of theirs. */
async function startServices(folder: string, teardown: Teardown): Promise<Record<string, string>> {
  const settings = { ...readSettings({}), env: process.env };
  const context = { folder, teardown, logger: pino({ level: 'error' }), report: console.error };
  const { mongodbUri, temporal } = await startMissingServices(settings, context);
  return {
    MONGODB_URI: mongodbUri!,
    TEMPORAL_ADDRESS: temporal.address!,
    MESHFLOW_ADMIN_TOKEN: TEST_ADMIN_TOKEN,
    MESHFLOW_SECRET_IMAP: IMAP_PASSWORD,
  };
}
