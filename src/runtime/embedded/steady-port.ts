import { readFile, writeFile } from 'node:fs/promises';
import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** A free port, and if possible the one that `file` remembers from last time, so that links keep working. */
export async function steadyPort(file: string): Promise<number> {
  const last = Number(await readFile(file, 'utf8').catch(() => ''));
  const port = await getPort({ host: LOOPBACK, port: last || undefined });
  await writeFile(file, String(port));
  return port;
}
