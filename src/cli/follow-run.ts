import type { Run } from '../runs/run-schema.js';
import type { Client } from './client.js';
import type { Progress } from './output.js';

const POLL_SECONDS = 2;
const SUSPICIOUS_SECONDS = 20;

export function runPath(id: string): string {
  return `/api/runs/${encodeURIComponent(id)}`;
}

/** Waits until a run has ended or needs a person. */
export async function followRun(client: Client, started: Run, progress: Progress): Promise<Run> {
  let run = started;
  for (let seconds = 0; run.status === 'running' && !run.needsPerson; seconds += POLL_SECONDS) {
    const isStuck = seconds >= SUSPICIOUS_SECONDS && run.read.length === 0;
    const state = isStuck
      ? 'waiting for a worker or a model; if this lasts, `meshflow doctor` may say why'
      : `${run.read.length} read, ${run.wrote.length} written`;
    progress.show(`Running '${run.title}' (${run.summary ?? state})`);
    run = await client.json<Run>('GET', runPath(run.id), { query: { wait: POLL_SECONDS } });
  }
  progress.clear();
  return run;
}
