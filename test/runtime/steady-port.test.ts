import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { steadyPort } from '../../src/runtime/embedded/steady-port.js';

function unusedPort(): Promise<number> {
  const server = createServer();
  return new Promise((resolve) =>
    server.listen(0, '127.0.0.1', () => {
      const { port } = server.address() as { port: number };
      server.close(() => resolve(port));
    }),
  );
}

it('a folder takes its port again, and its copy does not', async () => {
  const root = await mkdtemp(join(tmpdir(), 'meshflow-port-'));
  const [original, copy] = [join(root, 'original'), join(root, 'copy')];
  await mkdir(original);
  await steadyPort(join(original, 'port'));
  // The library hands out no port twice in one process, so the folder is given another to remember.
  const remembered = await unusedPort();
  await writeFile(join(original, 'port'), String(remembered));
  await cp(original, copy, { recursive: true });
  expect(await steadyPort(join(copy, 'port'))).not.toBe(remembered);
  expect(await steadyPort(join(original, 'port'))).toBe(remembered);
  await rm(root, { recursive: true });
});
