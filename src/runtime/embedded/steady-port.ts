import { randomInt } from 'node:crypto';
import { readFile, realpath, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** Below those that the system hands to any program, which could take one while its service restarts. */
const QUIET_PORTS = [20_000, 27_000] as const;
const TRIES = 20;

export function quietPort(preferred?: number): Promise<number> {
  const others = Array.from({ length: TRIES }, () => randomInt(...QUIET_PORTS));
  return getPort({ host: LOOPBACK, port: preferred ? [preferred, ...others] : others });
}

const textOf = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');

/**
 * A free port, and if possible the one that `file` remembers from last time, so that links keep working. A copy of the
 * folder takes a new one, or it could race with its original and be answered by the original's service.
 */
export async function steadyPort(file: string): Promise<number> {
  const [home, homeFile] = [await realpath(dirname(file)), `${file}-home`];
  const last = (await textOf(homeFile)) === home ? Number(await textOf(file)) : 0;
  const port = await quietPort(last);
  await writeFile(file, String(port));
  await writeFile(homeFile, home);
  return port;
}
