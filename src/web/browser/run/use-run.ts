import { useEffect, useState } from 'preact/hooks';
import type { Run, RunEvent, Step } from '../../../runs/run-schema.js';
import { refreshAll, useGet, type Loading } from '../api/use-load.js';
import { isOpen } from './run-status.js';

/** How often a run or its card looks for what others have done. */
export const CHECK_MS = 3000;

export const runApi = (id: string, rest = ''): string => `/api/runs/${encodeURIComponent(id)}${rest}`;

export interface Progress {
  steps: Step[];
  /** What the model is writing just now. */
  text: string;
}

/** A run and its steps, as they happen. */
export function useRun(id: string): Progress & { run: Loading<Run> } {
  // Its stream ends with the run, and colleagues act on it after that.
  const run = useGet<Run>(runApi(id), { everyMs: CHECK_MS });
  const [progress, setProgress] = useState<Progress>({ steps: [], text: '' });
  const known = run.data && stateOf(run.data);

  useEffect(() => {
    if (!known) return;
    const source = new EventSource(runApi(id, '/events'));
    function onEvent({ data }: MessageEvent<string>): void {
      const event = JSON.parse(data) as RunEvent;
      if (event.type !== 'run') return setProgress((before) => advance(before, event));
      // A browser would reconnect to a stream that has ended.
      if (!isOpen(event.run)) source.close();
      if (stateOf(event.run) !== known) refreshAll();
    }
    for (const type of ['run', 'step', 'text']) source.addEventListener(type, onEvent);
    source.addEventListener('open', () => setProgress(({ steps }) => ({ steps, text: '' })));
    return () => source.close();
  }, [id, known]);

  return { run, ...progress };
}

export const stateOf = ({ status, finishedAt, pending, needsPerson, review }: Run): string =>
  [status, finishedAt, pending?.step, needsPerson, review].join();

/** Every stream starts with all the steps so far. */
function advance({ steps, text }: Progress, event: Exclude<RunEvent, { type: 'run' }>): Progress {
  if (event.type === 'text') return { steps, text: text + event.text };
  if (steps.some(({ id }) => id === event.step.id)) return { steps, text };
  return { steps: [...steps, event.step], text: event.step.kind === 'model' ? '' : text };
}
