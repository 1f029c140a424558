// `meshflow worker` with faults put in from outside, so that the product needs no switch for them.
import { readStartOptions } from '../dist/cli/platform-command.js';
import { stopOnSignal } from '../dist/runtime/lifetime.js';
import { startWorkerOnly } from '../dist/runtime/start.js';

const diesAfterCommit = process.argv.includes('--die-after-commit');
const dropsOperationKey = process.argv.includes('--no-operation-key');

const options = await readStartOptions({ logLevel: 'info' });
const running = await startWorkerOnly(options);
stopOnSignal(running, options);

const { store } = running.platform;
const openSession = store.as.bind(store);
store.as = (caller, session) => {
  if (!session?.operationKey) return openSession(caller, session);
  return openSession(caller, {
    ...session,
    operationKey: dropsOperationKey ? undefined : session.operationKey,
    // The record is stored and its step is not: the one moment at which only the key prevents a second record.
    onWrite: diesAfterCommit ? () => process.kill(process.pid, 'SIGKILL') : session.onWrite,
  });
};
console.log('The worker is ready');
