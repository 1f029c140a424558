import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunCollection } from './run-record.js';

const FIRST_POLL_MS = 50;
const POLL_MS = 150;

/** Waits for runs to stop running. However many wait, the process asks MongoDB one question at a time. */
export class Waiters {
  /** An event's name is a run's id. */
  private readonly waiting = new EventEmitter().setMaxListeners(0);
  private isPolling = false;

  constructor(private readonly runs: RunCollection) {}

  /** Also returns when the time is up, the signal aborts or MongoDB fails, so read the run afterwards. */
  untilStopped(runId: string, milliseconds: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const leave = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', leave);
        this.waiting.off(runId, leave);
        resolve();
      };
      const timer = setTimeout(leave, milliseconds);
      signal?.addEventListener('abort', leave);
      this.waiting.on(runId, leave);
      if (!this.isPolling) void this.poll();
    });
  }

  /** Spares those who wait in this process the next poll. */
  announce(runId: string): void {
    this.waiting.emit(runId);
  }

  private awaited(): string[] {
    return this.waiting.eventNames().map(String);
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    for (let pause = FIRST_POLL_MS; this.awaited().length > 0; pause = Math.min(pause * 1.2, POLL_MS)) {
      await sleep(pause);
      const ids = this.awaited();
      if (ids.length === 0) break;
      const running = await this.runs.distinct('_id', { _id: { $in: ids }, status: 'running' }).catch(() => []);
      const goesOn = new Set(running);
      for (const id of ids) if (!goesOn.has(id)) this.announce(id);
    }
    this.isPolling = false;
  }
}
