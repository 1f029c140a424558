import { quick } from './activities.js';

/** It is started with a delay, so that it needs no worker until its time has come. */
export function timer(input: { timer: string }): Promise<void> {
  return quick('Do what is due').ringTimer(input.timer);
}
