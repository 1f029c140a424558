// `meshflow worker` with faults put in from outside, so that the product needs no switch for them.
import { readStartOptions } from '../dist/cli/platform-command.js';
import { stopOnSignal } from '../dist/runtime/lifetime.js';
import { startWorkerOnly } from '../dist/runtime/start.js';

const diesAfterCommit = process.argv.includes('--die-after-commit');
const commitsApart = process.argv.includes('--no-joint-commit');

const options = await readStartOptions({ logLevel: 'info' });
const running = await startWorkerOnly(options);
stopOnSignal(running, options);

const { store } = running.platform;
const openSession = store.as.bind(store);
store.as = (caller, session) => {
  // Only a run's own writes store a step alongside.
  if (!session?.alongside || !session.runId) return openSession(caller, session);
  return openSession(caller, {
    ...session,
    alongside: commitsApart ? undefined : session.alongside,
    // The record is stored and Temporal has not heard of it, so only the step in the same commit prevents a second.
    onWrite: diesAfterCommit ? () => process.kill(process.pid, 'SIGKILL') : session.onWrite,
  });
};
console.log('The worker is ready');
