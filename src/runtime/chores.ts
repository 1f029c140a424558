import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Stoppable } from './teardown.js';

const EVERY_MS = 3_000;
/** A chore that is cut short is finished by the next process, so one that hangs in an outage is not waited for. */
const STOP_WAIT_MS = 2_000;

/** Repeats each chore on its own, so that one that is stuck or failing holds up no other. */
export function startChores(logger: Logger, chores: Record<string, () => Promise<void>>): Stoppable {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(Object.keys(chores).length, signal);

  async function repeat([chore, work]: [string, () => Promise<void>]): Promise<void> {
    while (!signal.aborted) {
      await work().catch((error: unknown) => signal.aborted || logger.warn({ chore, err: error }, 'A chore failed'));
      await sleep(EVERY_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  const running = Promise.all(Object.entries(chores).map(repeat));
  return {
    async stop() {
      stopping.abort();
      await Promise.race([running, sleep(STOP_WAIT_MS, undefined, { ref: false })]);
    },
  };
}
