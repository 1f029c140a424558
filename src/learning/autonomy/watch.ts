// Which sent mail is checked, and when the checks show that a purpose has begun to fail.

/** The test is tuned to notice that the odds of a mistake are this many times what the bound allows. */
const WORSE_ODDS = 5;
/** At a bound of 95%, three wrong checks in a row reach it, and two do not. */
const ALARM = Math.log(50);
/** So many right verdicts in a row, under the present rules and model, end the closer watch. */
export const CALM_AFTER = 10;
const CLOSER = 3;

export interface Fall {
  /** The checks since agreement began to fall, and the wrong ones among them. */
  checks: number;
  wrong: number;
}

/** Page's CUSUM test against the bound, over whether each check was right, oldest first. */
export function fallIn(checks: boolean[], bound: number): Fall | undefined {
  const ifRight = -Math.log(bound + WORSE_ODDS * (1 - bound));
  const ifWrong = Math.log(WORSE_ODDS) + ifRight;
  let [sum, fall] = [0, { checks: 0, wrong: 0 }];
  for (const isRight of checks) {
    sum += isRight ? ifRight : ifWrong;
    fall = { checks: fall.checks + 1, wrong: fall.wrong + Number(!isRight) };
    if (sum >= ALARM) return fall;
    if (sum <= 0) [sum, fall] = [0, { checks: 0, wrong: 0 }];
  }
  return undefined;
}

/** One mail in how many is checked just now. Zero is none. */
export function checkInterval(checkEvery: number, rightInARow: number): number {
  return rightInARow >= CALM_AFTER ? checkEvery : Math.ceil(checkEvery / CLOSER);
}

/** Whether the next mail is checked, when so many have gone by since the last that was. */
export function isTurn(passed: number, interval: number): boolean {
  return interval > 0 && passed + 1 >= interval;
}
