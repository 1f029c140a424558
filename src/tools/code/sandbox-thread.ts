import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from 'quickjs-emscripten-core';
import type { QuickJSSyncVariant } from 'quickjs-emscripten-core';
import { messageOf } from '../../common/errors.js';
import type { SandboxInput, SandboxMessage } from './sandbox.js';

// Node has it, but its type comes only with the browser's.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer } };

const PAGES_PER_MB = 16;
const STACK_BYTES = 256 * 1024;
const MAX_LINE_CHARS = 2000;
const MAX_LOG_CHARS = 100_000;

/** Runs inside the sandbox. Only strings cross its edge. */
const PRELUDE = `(ask, write, end) => {
  const call = (method) => (...args) => {
    const { value, error } = JSON.parse(ask(JSON.stringify([method, ...args.filter((arg) => arg !== undefined)])));
    if (error) throw Object.assign(new Error(error.message), { code: error.code });
    return value ?? null;
  };
  const show = (value) => (typeof value === 'object' && !(value instanceof Error) ? JSON.stringify(value) : String(value));
  const log = (...values) => write(values.map(show).join(' '));
  globalThis.console = { log, info: log, warn: log, error: log };
  globalThis.mesh = Object.fromEntries(['get', 'search', 'create', 'update', 'patch', 'delete'].map((name) => [name, call(name)]));
  return (script) => script().then(
    (value) => { if (value !== undefined) log(value); end(''); },
  ).catch((error) => end(show(error) || 'Error'));
}`;

const { source, memoryMb, replies, hasReply } = workerData as SandboxInput;
// QuickJS's own memory limit misses large strings and buffers; the size of its memory cannot be passed.
const memory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
let logCharsLeft = MAX_LOG_CHARS;

function post(message: SandboxMessage): void {
  parentPort?.postMessage(message);
}

/** Blocks this thread until the host has answered, so that scripts may await the mesh but need not. */
function ask(call: string): string {
  post({ kind: 'call', call });
  Atomics.wait(hasReply, 0, 0);
  Atomics.store(hasReply, 0, 0);
  return receiveMessageOnPort(replies)?.message as string;
}

function write(text: string): undefined {
  if (logCharsLeft <= 0) return;
  const line = text.slice(0, MAX_LINE_CHARS);
  logCharsLeft -= Math.max(line.length, 100);
  post({ kind: 'log', text: logCharsLeft > 0 ? line : 'The log is full. Further output is dropped.' });
}

/** The host heeds only the first end. */
function end(error: string): undefined {
  // Without memory, QuickJS may not even be able to make the error, and throws null.
  const hasGrown = memory.buffer.byteLength > (memoryMb / 2) * 1024 * 1024;
  const isFull = /out of memory/i.test(error) || (hasGrown && error === 'null');
  const failure = isFull
    ? `The script ran out of memory: the limit is ${memoryMb} MB.`
    : error.slice(0, MAX_LINE_CHARS);
  post({ kind: 'end', failure: failure || undefined });
}

async function javaScript(): Promise<string> {
  if (source.language === 'js') return source.code;
  const { default: ts } = await import('typescript');
  const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Preserve };
  const { outputText, diagnostics } = ts.transpileModule(source.code, { compilerOptions, reportDiagnostics: true });
  const [fault] = diagnostics ?? [];
  if (!fault) return outputText;
  const line = (fault.file?.getLineAndCharacterOfPosition(fault.start ?? 0).line ?? 0) + 1;
  throw new Error(`SyntaxError in line ${line}: ${ts.flattenDiagnosticMessageText(fault.messageText, ' ')}`);
}

async function newSandbox(): Promise<QuickJSContext> {
  const variant = (await import('@jitl/quickjs-wasmfile-release-sync')).default as unknown as QuickJSSyncVariant;
  const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory: memory }));
  return quickJs.newRuntime({ maxStackSizeBytes: STACK_BYTES }).newContext();
}

/** No handle is disposed of, since the whole thread is. */
async function run(): Promise<void> {
  const [vm, code] = await Promise.all([newSandbox(), javaScript()]);
  const bridges = [ask, write, end].map((bridge) =>
    vm.newFunction(bridge.name, (text) => vm.newString(bridge(vm.getString(text)) ?? '')),
  );
  const start = vm.callFunction(vm.evalCode(PRELUDE).unwrap(), vm.undefined, bridges).unwrap();

  post({ kind: 'started' });
  const script = vm.evalCode(`(async () => {${code}\n})`, source.path, { type: 'global' });
  if (script.error) {
    const { name, message, lineNumber } = vm.dump(script.error) as Record<string, string>;
    return end(`${name} in line ${lineNumber}: ${message}`);
  }
  vm.callFunction(start, vm.undefined, script.value).unwrap();
  vm.runtime.executePendingJobs().unwrap();
  end('The script waits for a promise that nothing can settle.');
}

run().catch((error: unknown) => end(messageOf(error) || 'Error'));
