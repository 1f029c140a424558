import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { spawnNode } from '../../test/support/process.js';

export interface Program {
  url: string;
  residentBytes(): Promise<number>;
}

export const beside = (file: string) => fileURLToPath(new URL(file, import.meta.url));

/** Runs `work` while a Node program runs in a process of its own. The first group of `ready` is its address. */
export async function withProgram<Result>(
  args: string[],
  work: (program: Program) => Promise<Result>,
  { env, ready = /Listening at (\S+)\n/ }: { env?: Record<string, string>; ready?: RegExp } = {},
): Promise<Result> {
  const spawned = spawnNode(args, { env });
  spawned.child.stderr.pipe(process.stderr);
  const residentBytes = async () =>
    1024 * Number((await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(spawned.child.pid)])).stdout);
  try {
    const [, url = ''] = await spawned.waitFor(ready);
    return await work({ url, residentBytes });
  } finally {
    await spawned.stop();
  }
}

/** The program's resident memory, about once a second while `work` runs and at its end. */
export async function memoryDuring(program: Program, work: () => Promise<unknown>): Promise<number[]> {
  const samples: Promise<number>[] = [];
  const timer = setInterval(() => samples.push(program.residentBytes()), 1000);
  await work().finally(() => clearInterval(timer));
  return Promise.all([...samples, program.residentBytes()]);
}
