import { on } from 'node:events';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { isRefusal, MeshflowError, messageOf } from '../../common/errors.js';
import { startThread } from '../../common/thread.js';
import type { Source } from './sources.js';

export interface ScriptLimits {
  /** The script's own work, without its waiting for the mesh. */
  computeSeconds: number;
  totalSeconds: number;
  memoryMb: number;
  meshCalls: number;
}

export const SCRIPT_LIMITS: ScriptLimits = { computeSeconds: 10, totalSeconds: 300, memoryMb: 64, meshCalls: 10_000 };

const MAX_CALL_CHARS = 8_000_000;
/** Of the thread around the sandbox, which holds the TypeScript compiler and what crosses the edge. */
const THREAD_HEAP_MB = 384;

export interface SandboxInput {
  source: Source;
  memoryMb: number;
  replies: MessagePort;
  hasReply: Int32Array;
}

export type SandboxMessage =
  | { kind: 'started' }
  | { kind: 'log'; text: string }
  | { kind: 'call'; call: string }
  | { kind: 'end'; failure?: string };

export interface SandboxHost {
  /** A refusal that it throws is thrown in the script. Anything else ends the attempt. */
  call(call: unknown): Promise<unknown>;
  log(text: string): void;
  limits: ScriptLimits;
  signal?: AbortSignal;
}

/** Runs a script in QuickJS, in a thread that can be ended whatever it is doing. Returns why it failed, if it did. */
export async function runSandboxed(source: Source, host: SandboxHost): Promise<string | undefined> {
  const { limits } = host;
  const { port1: replies, port2 } = new MessageChannel();
  const hasReply = new Int32Array(new SharedArrayBuffer(4));
  const thread = startThread('sandbox-thread', import.meta.url, {
    workerData: { source, memoryMb: limits.memoryMb, replies: port2, hasReply } satisfies SandboxInput,
    transferList: [port2],
    resourceLimits: { maxOldGenerationSizeMb: THREAD_HEAP_MB },
  });
  const clock = scriptClock(limits);
  const signal = AbortSignal.any([clock.signal, ...(host.signal ? [host.signal] : [])]);
  let crash: unknown;
  thread.on('error', (error) => (crash = error));

  let calls = 0;
  try {
    for await (const [message] of on(thread, 'message', { signal }) as AsyncIterable<[SandboxMessage]>) {
      if (message.kind === 'end') return message.failure;
      if (message.kind === 'log') host.log(message.text);
      if (message.kind === 'started') clock.resume();
      if (message.kind !== 'call') continue;
      if (++calls > limits.meshCalls) return `The script passed the limit of ${limits.meshCalls} mesh calls.`;
      clock.pause();
      replies.postMessage(await replyTo(message.call, host));
      Atomics.store(hasReply, 0, 1);
      Atomics.notify(hasReply, 0);
      clock.resume();
    }
    return undefined;
  } catch (error) {
    host.signal?.throwIfAborted();
    if (clock.signal.aborted) return String(clock.signal.reason);
    if (crash) return `The sandbox stopped: ${messageOf(crash)}`;
    throw error;
  } finally {
    clock.stop();
    replies.close();
    await thread.terminate();
  }
}

async function replyTo(call: string, host: SandboxHost): Promise<string> {
  try {
    const reply = JSON.stringify({ value: await host.call(parseCall(call)) });
    if (reply.length <= MAX_CALL_CHARS) return reply;
    throw new MeshflowError('too_large', `The result is over ${MAX_CALL_CHARS} characters. Search with a lower limit.`);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return JSON.stringify({ error: { code: error.code, message: error.message } });
  }
}

/** A script can replace `JSON`, so this is as untrusted as the rest of it. */
function parseCall(call: string): unknown {
  if (call.length > MAX_CALL_CHARS)
    throw new MeshflowError('too_large', `A call is over ${MAX_CALL_CHARS} characters.`);
  try {
    return JSON.parse(call);
  } catch (error) {
    throw new MeshflowError('invalid_input', 'The arguments of a mesh call must be JSON values.', { cause: error });
  }
}

/** Aborts, with the words for the log, when either time limit is passed. */
function scriptClock(limits: ScriptLimits): { signal: AbortSignal; resume(): void; pause(): void; stop(): void } {
  const controller = new AbortController();
  const expire = (milliseconds: number, limit: string): NodeJS.Timeout =>
    setTimeout(() => controller.abort(`The script was stopped at its time limit of ${limit}.`), milliseconds);
  const total = expire(limits.totalSeconds * 1000, `${limits.totalSeconds} s in all`);
  let compute: NodeJS.Timeout | undefined;
  let left = limits.computeSeconds * 1000;
  let since = 0;
  return {
    signal: controller.signal,
    resume() {
      clearTimeout(compute);
      since = performance.now();
      compute = expire(Math.max(0, left), `${limits.computeSeconds} s of computing`);
    },
    pause() {
      clearTimeout(compute);
      left -= performance.now() - since;
    },
    stop() {
      clearTimeout(compute);
      clearTimeout(total);
    },
  };
}
