import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const EVERYTHING = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-everything/dist/index.js',
);

/** The reference MCP server over Streamable HTTP, in a process of its own. */
export async function startEverything(wantedPort = 0) {
  const child = fork(EVERYTHING, ['streamableHttp'], {
    env: { PORT: String(wantedPort) },
    execArgv: ['--require', fileURLToPath(new URL('loopback.cjs', import.meta.url))],
    stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
  });
  const exited = once(child, 'exit');
  const log = createInterface({ input: child.stdout! });
  const [port] = (await once(child, 'message')) as [number];
  return {
    port,
    url: `http://127.0.0.1:${port}/mcp`,
    async nextRequests(count: number) {
      for await (const [line] of on(log, 'line')) if (line.includes('POST request') && --count === 0) return;
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
