import type { Logger } from 'pino';
import type { Settings } from './settings.js';
import type { Stoppable } from './teardown.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** For closing connections and services, after the work in hand has had its time. */
const CLOSING_SECONDS = 10;

/** Ends the process, in good order, on a signal. Whatever is cut off at the deadline is retried by another worker. */
export function stopOnSignal(running: Stoppable, { settings, logger }: { settings: Settings; logger: Logger }): void {
  const stop = (signal: string): void => {
    logger.info({ signal }, 'Stopping.');
    setTimeout(
      () => {
        logger.error('Stopping took too long.');
        process.exit(1);
      },
      (settings.shutdownSeconds + CLOSING_SECONDS) * 1000,
    );
    void running.stop().then(() => process.exit(0));
  };
  // Not `once`: under `npm start` one Ctrl-C arrives twice, from the terminal and from npm.
  for (const signal of SIGNALS) process.on(signal, stop);
  process.on('unhandledRejection', (error) => logger.error({ err: error }, 'A background task failed.'));
}
