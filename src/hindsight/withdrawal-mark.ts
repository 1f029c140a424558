const PREFIX = 'withdrawal:';

/** What the version that takes a purpose out of `sendFor` carries in place of a run's id. */
export function withdrawalMark(reason: string): string {
  return PREFIX + reason;
}

export function withdrawalIn({ runId }: { runId?: string }): string | undefined {
  return runId?.startsWith(PREFIX) ? runId.slice(PREFIX.length) : undefined;
}
