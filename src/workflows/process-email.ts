import type { RunInput, RunRef } from '../execution/wire.js';
import { quick, slow } from './activities.js';
import { converse } from './converse.js';
import { supervise } from './supervise.js';

/** Takes one stored email to finished work. */
export function processEmail({ turn, ...run }: RunInput): Promise<void> {
  return supervise(run, async () => {
    const isUnderWay = turn !== undefined;
    // In its turns the agent establishes the context, follows the instructions deeper, and acts.
    if (isUnderWay || (await findInstructions(run))) await converse(run, turn);
  });
}

async function findInstructions(run: RunRef): Promise<boolean> {
  return (
    (await quick('Take in the message').prepare(run)).next === 'go-on' &&
    (await slow('Detect the purpose').detectPurpose(run)).next === 'go-on' &&
    (await quick('Load the instructions').loadInstructions(run)).next === 'go-on'
  );
}
