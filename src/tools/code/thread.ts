import { Worker, type WorkerOptions } from 'node:worker_threads';

/** Starts a module of this folder in a thread of its own, which gets none of the process's environment. */
export function startThread(module: 'checker-thread' | 'sandbox-thread', options: WorkerOptions): Worker {
  const isolated = { ...options, env: {}, execArgv: [] };
  if (!import.meta.url.endsWith('.ts')) return new Worker(new URL(`./${module}.js`, import.meta.url), isolated);

  // Run from the sources, a new thread has no TypeScript loader until it is given one.
  const url = JSON.stringify(new URL(`./${module}.ts`, import.meta.url));
  const start = `require('node:module').createRequire(${url})('tsx/cjs/api').require(${url}, ${url})`;
  return new Worker(start, { ...isolated, eval: true });
}
