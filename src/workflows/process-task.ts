import type { RunInput, RunRef } from '../execution/wire.js';
import { quick, slow } from './activities.js';
import { converse } from './converse.js';
import { supervise } from './supervise.js';

/** Takes a user's message, a delegated task or an imported record to its final answer. */
export function processTask({ turn, ...run }: RunInput): Promise<void> {
  return supervise(run, async () => {
    const isUnderWay = turn !== undefined;
    if (isUnderWay || (await findInstructions(run))) await converse(run, turn);
  });
}

async function findInstructions(run: RunRef): Promise<boolean> {
  return (
    (await quick('Take in the task').prepare(run)).next === 'go-on' &&
    // This asks outside servers for their tools.
    (await slow('Load the instructions').loadInstructions(run)).next === 'go-on'
  );
}
