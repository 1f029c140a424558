import type { Progress, RunInput, RunRef } from '../execution/wire.js';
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
    (await detectPurpose(run)).next === 'go-on' &&
    (await quick('Load the instructions').loadInstructions(run)).next === 'go-on'
  );
}

async function detectPurpose(run: RunRef): Promise<Progress> {
  const label = 'Detect the purpose';
  const replayed = run.isRehearsal ? await quick(label).replayPurpose(run) : undefined;
  return replayed ?? slow(label).detectPurpose(run);
}
