import type { Caller } from '../mesh/caller.js';
import { Recalls, type Settle } from './recalls.js';
import { Rehearsals } from './rehearsals.js';
import type { Why } from './reports.js';
import type { Services } from './services.js';
import { why, type ProposalBehind } from './why.js';

/** What the record of past runs makes possible: asking why, rehearsing a rule, and undoing. */
export interface Hindsight {
  why(caller: Caller, path: string): Promise<Why>;
  rehearsals: Rehearsals;
  recalls: Recalls;
}

export function createHindsight(
  services: Services,
  { settle, proposalBehind }: { settle: Settle; proposalBehind: ProposalBehind },
): Hindsight {
  return {
    why: (caller, path) => why({ ...services, proposalBehind }, caller, path),
    rehearsals: new Rehearsals(services),
    recalls: new Recalls(services, settle),
  };
}
