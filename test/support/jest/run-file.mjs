// Runs a test file with Jest's own framework, but on Node's module loader and outside Jest's sandbox. The sandbox loads
// and warms up every library anew for each file, which costs more than most files' tests.
import { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const asyncHooks = require('node:async_hooks');
const runWithCircus = require('jest-circus/runner').default;
const { ModuleMocker } = require('jest-mock');
const { ModernFakeTimers } = require('@jest/fake-timers');

register('./typescript-hooks.mjs', import.meta.url);
process.setSourceMapsEnabled(true);

const TIMEOUT = Symbol.for('TEST_TIMEOUT_SYMBOL');
const EVENT_HANDLERS = Symbol.for('EVENT_HANDLERS');
let filesRun = 0;

export default async function runFile(globalConfig, config, _sandbox, _runtime, testPath, sendMessageToJest) {
  // Jest's formatter of stacks knows only the source maps of its sandbox.
  delete Error.prepareStackTrace;
  Error.stackTraceLimit = 20;
  const env = { ...process.env };
  const mocks = new ModuleMocker(globalThis);
  const timers = new ModernFakeTimers({ global: globalThis, config });
  const storages = [];
  const jest = {
    ...methodsOf(mocks, 'fn spyOn clearAllMocks resetAllMocks restoreAllMocks'),
    ...methodsOf(timers, 'useFakeTimers useRealTimers setSystemTime advanceTimersByTime advanceTimersByTimeAsync'),
    setTimeout: (milliseconds) => void (globalThis[TIMEOUT] = milliseconds),
  };
  const runtime = {
    requireInternalModule: (path) => requireAfresh(path, storages),
    requireModule: require,
    setGlobalsForRuntime: (globals) => Object.assign(globalThis, globals, { jest }),
    unstable_shouldLoadAsEsm: () => true,
    unstable_importModule: (path) => import(`${pathToFileURL(path)}?file=${++filesRun}`),
    enterTestCode() {},
    leaveTestCode() {},
  };
  try {
    return await runWithCircus(globalConfig, config, { global: globalThis }, runtime, testPath, sendMessageToJest);
  } finally {
    for (const storage of storages) storage.disable();
    mocks.restoreAllMocks();
    timers.useRealTimers();
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
    delete globalThis[TIMEOUT];
    delete globalThis[EVENT_HANDLERS];
  }
}

function methodsOf(object, names) {
  return Object.fromEntries(names.split(' ').map((name) => [name, object[name].bind(object)]));
}

/**
 * The framework keeps a file's tests in its module. It also makes an AsyncLocalStorage each time, which is collected in
 * `storages`, since each one that stays enabled slows every later promise.
 */
function requireAfresh(path, storages) {
  const original = Object.getOwnPropertyDescriptor(asyncHooks, 'AsyncLocalStorage');
  class Collected extends asyncHooks.AsyncLocalStorage {
    constructor(...args) {
      storages.push(super(...args));
    }
  }
  // On Node 24 it has only a getter, and cannot be assigned.
  Object.defineProperty(asyncHooks, 'AsyncLocalStorage', { value: Collected });
  try {
    delete require.cache[path];
    return require(path);
  } finally {
    Object.defineProperty(asyncHooks, 'AsyncLocalStorage', original);
  }
}
