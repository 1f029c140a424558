// A lower bound on how often a purpose is right, which holds although it is looked at after every review.
//
// To rule out a rate, bet against it: a mixture of likelihood ratios is a supermartingale while the true rate is no
// higher, so by Ville's inequality it ever reaches 1 / RISK with a probability of at most RISK.

export interface Count {
  right: number;
  wrong: number;
}

const RISK = 0.05;

/** Each bet is that mistakes are only this share of those which the rate allows. The weights add up to one. */
const BETS = [
  { share: 0, weight: 0.25 },
  { share: 0.2, weight: 0.3 },
  { share: 0.5, weight: 0.25 },
  { share: 0.75, weight: 0.15 },
  { share: 0.9, weight: 0.05 },
];

/** Whether the count shows that the true rate is above this one. */
export function proves({ right, wrong }: Count, rate: number): boolean {
  let winnings = 0;
  for (const { share, weight } of BETS) {
    const lost = wrong === 0 ? 0 : wrong * Math.log(share);
    winnings += weight * Math.exp(right * Math.log((1 - share * (1 - rate)) / rate) + lost);
  }
  return winnings >= 1 / RISK;
}

/** The highest rate that the count proves, rounded down to a thousandth. */
export function lowerBound(count: Count): number {
  return (leastWith((thousandths) => thousandths >= 1000 || !proves(count, thousandths / 1000)) - 1) / 1000;
}

/** How many more in a row must be right to prove the rate, which is below one. */
export function moreNeeded({ right, wrong }: Count, rate: number): number {
  return proves({ right, wrong }, rate) ? 0 : leastWith((more) => proves({ right: right + more, wrong }, rate));
}

/** The least positive integer of which it holds, given that it holds of all above. */
function leastWith(holds: (value: number) => boolean): number {
  let [low, high] = [0, 1];
  while (!holds(high)) [low, high] = [high, high * 2];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}
