export const DEFAULT_LIMIT = 1_000;
export const MAX_LIMIT = 5_000;
export const MAX_DAYS = 3_650;
/** For each mail to try, room for the team's answers and for the mail before it. The oldest go first. */
export const HELD_PER_MAIL = 4;
export const MIN_HELD = 1_000;
export const MAX_HELD_BYTES = 2 * 1024 ** 3;
export const MAX_TRIALS = 20;
export const MAX_SKIPS_LISTED = 100;
