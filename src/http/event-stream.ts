import type { Tokens } from '../mesh/tokens.js';
import type { Call } from './route.js';

const KEEP_ALIVE_MS = 15_000;

/** Sends server-sent events, each named after its `type`, until they end, the client leaves or its token is revoked. */
export async function streamEvents(
  { res, signal, tokenHash }: Pick<Call, 'res' | 'signal' | 'tokenHash'>,
  tokens: Tokens,
  open: (signal: AbortSignal) => AsyncIterable<{ type: string }>,
): Promise<void> {
  const stop = new AbortController();
  const stopped = AbortSignal.any([signal, stop.signal]);
  const keepAlive = setInterval(() => {
    res.write(': still here\n\n');
    tokens.authenticateHash(tokenHash).then(
      (caller) => caller ?? stop.abort(),
      () => stop.abort(),
    );
  }, KEEP_ALIVE_MS);

  res.writeHead(200, { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' }).flushHeaders();
  try {
    for await (const event of open(stopped)) res.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  } catch (error) {
    if (!stopped.aborted) throw error;
  } finally {
    clearInterval(keepAlive);
  }
  res.end();
}
