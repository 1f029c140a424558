import type { RunInput } from '../execution/wire.js';
import { takeSteps } from './take-steps.js';

/** Takes one stored email to finished work. */
export function processEmail(run: RunInput): Promise<void> {
  return takeSteps(run, 'Take in the message');
}

/** Takes a user's message, a delegated task or an imported record to its final answer. */
export function processTask(run: RunInput): Promise<void> {
  return takeSteps(run, 'Take in the task');
}
