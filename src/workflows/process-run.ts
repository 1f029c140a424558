import type { RunInput } from '../execution/wire.js';
import { driveRun } from './drive-run.js';

/** Takes one stored email to finished work. */
export function processEmail(run: RunInput): Promise<void> {
  return driveRun(run, 'Take in the message');
}

/** Takes a user's message, a delegated task or an imported record to its final answer. */
export function processTask(run: RunInput): Promise<void> {
  return driveRun(run, 'Take in the task');
}
