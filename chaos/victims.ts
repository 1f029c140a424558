// Processes that come back by themselves, however they end.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, parseMark } from '../src/runtime/processes.js';
import { spawnNode, type Spawned } from '../test/support/process.js';
import { until } from '../test/support/work.js';

export interface Victim {
  /** Waits until there is a process to hit. */
  untilUp(): Promise<void>;
  hit(signal: NodeJS.Signals): void;
}

/** An embedded service, whose own supervisor starts it again. It may be hit while it is still recovering. */
export function embeddedVictim(folder: string): Victim {
  const mark = () => parseMark(readFileSync(join(folder, 'pid'), 'utf8'));
  let lastHit: number | undefined;
  return {
    untilUp: async () => void (await until(() => mark().pid !== lastHit && isRunning(mark()))),
    hit(signal) {
      lastHit = mark().pid;
      process.kill(lastHit, signal);
    },
  };
}

export interface Program {
  name: string;
  /** Takes its log, and is its working folder. */
  folder: string;
  env: Record<string, string>;
  /** Asked at each start. */
  args(): string[];
  /** It ended with no signal from us. A start that finds MongoDB or Temporal away does not count. */
  onDeath(signal: NodeJS.Signals | null): void;
}

const RESTART_DELAY_MS = 500;

/** A server or a worker, restarted as a container would be. */
export function keepRunning({ name, folder, env, args, onDeath }: Program): Victim & { stop(): Promise<void> } {
  let life: Spawned;
  let isStopped = false;
  const isUp = () => life.output.stdout.includes(' is ready') && !life.child.killed;

  async function live(): Promise<void> {
    while (!isStopped) {
      life = spawnNode(args(), { env, cwd: folder });
      const { stderr } = await life.exited;
      const { killed, signalCode, exitCode } = life.child;
      appendFileSync(join(folder, `${name}.log`), `${stderr}Ended with ${signalCode ?? exitCode} at ${Date.now()}\n`);
      if (isUp() || (signalCode && !killed)) onDeath(signalCode);
      await sleep(RESTART_DELAY_MS);
    }
  }

  const living = live();
  return {
    untilUp: async () => void (await until(() => isUp() && (life.child.exitCode ?? life.child.signalCode) === null)),
    hit: (signal) => void life.child.kill(signal),
    async stop() {
      isStopped = true;
      life.child.kill('SIGKILL');
      await living;
    },
  };
}
