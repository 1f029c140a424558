import { Worker, type WorkerOptions } from 'node:worker_threads';

/** Starts the module `name`, which lies beside `callerUrl`, in a thread that gets none of the process's environment. */
export function startThread(name: string, callerUrl: string, options: WorkerOptions): Worker {
  const isolated = { ...options, env: {}, execArgv: [] };
  if (!callerUrl.endsWith('.ts')) return new Worker(new URL(`./${name}.js`, callerUrl), isolated);

  // Run from the sources, a new thread has no TypeScript loader until it is given one.
  const url = JSON.stringify(new URL(`./${name}.ts`, callerUrl));
  const start = `require('node:module').createRequire(${url})('tsx/cjs/api').require(${url}, ${url})`;
  return new Worker(start, { ...isolated, eval: true });
}
