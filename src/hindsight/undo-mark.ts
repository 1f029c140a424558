import { withdrawalIn } from './withdrawal-mark.js';

const PREFIX = 'undo:';

/** What the versions that an undo writes carry in place of a run's id. */
export function undoMark(runId: string): string {
  return PREFIX + runId;
}

/** The run that wrote a version, or the run whose undo did. */
export function originOf({ runId }: { runId?: string }): { runId?: string; undoOf?: string } {
  if (withdrawalIn({ runId })) return {};
  return runId?.startsWith(PREFIX) ? { undoOf: runId.slice(PREFIX.length) } : { runId };
}
