import type { RunCollection } from '../../runs/run-record.js';

const WRITE_EVERY_MS = 100;

/** Shows a turn's text as it is written. It goes through MongoDB, since the reader may be in any process. */
export function liveText(
  runs: RunCollection,
  runId: string,
  turn: number,
): { add(delta: string): void; stop(): Promise<void> } {
  let text = '';
  let timer: NodeJS.Timeout | undefined;
  let writing: Promise<unknown> = Promise.resolve();

  function write(): void {
    timer = undefined;
    // The stored entry carries the whole text, so a preview that fails or is dropped loses nothing.
    writing = writing
      .then(() => runs.updateOne({ _id: runId, status: 'running' }, { $set: { live: { turn, text } } }))
      .catch(() => undefined);
  }

  return {
    add(delta) {
      text += delta;
      timer ??= setTimeout(write, WRITE_EVERY_MS);
    },
    async stop() {
      clearTimeout(timer);
      await writing;
    },
  };
}
