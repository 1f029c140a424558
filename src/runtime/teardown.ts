import type { Logger } from 'pino';

export interface Stoppable {
  stop(): Promise<void>;
}

/** Collects what must be undone, and undoes it once, last first. A step that fails does not hold up the others. */
export class Teardown implements Stoppable {
  private readonly steps: (() => unknown)[] = [];
  private stopped?: Promise<void>;

  constructor(private readonly logger: Logger) {}

  defer(step: () => unknown): void {
    this.steps.unshift(step);
  }

  add<Part extends { stop(): unknown }>(part: Part): Part {
    this.defer(() => part.stop());
    return part;
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.runSteps());
  }

  private async runSteps(): Promise<void> {
    for (const step of this.steps) {
      try {
        await step();
      } catch (error) {
        this.logger.warn({ err: error }, 'A part did not stop cleanly.');
      }
    }
  }
}

/** Runs a start-up, and takes down what it had started if it fails. */
export async function startUp<Started>(
  logger: Logger,
  start: (teardown: Teardown) => Promise<Started>,
): Promise<Started & Stoppable> {
  const teardown = new Teardown(logger);
  try {
    return { ...(await start(teardown)), stop: () => teardown.stop() };
  } catch (error) {
    await teardown.stop();
    throw error;
  }
}
