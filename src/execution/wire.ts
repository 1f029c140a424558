// What crosses between workflows and activities. Temporal stores all of it, so it holds ids and labels, never text.

export interface RunRef {
  runId: string;
  execution: number;
  /** Answers may be on record, and taking one from there is a quick step. */
  isRehearsal?: boolean;
}

export interface RunInput extends RunRef {
  /** Set when the conversation is already under way: after a retry, or when continuing as new. */
  turn?: number;
}

export interface TurnRef extends RunRef {
  turn: number;
}

export interface CallRef extends TurnRef {
  call: number;
}

export interface PlannedCall {
  label: string;
  /** It touches only the mesh and takes milliseconds. */
  quick: boolean;
}

/** An activity that ends the run stores the ending itself, and then says so. */
export type Ended = { next: 'ended' };

export type Progress = Ended | { next: 'go-on' };

export type TurnOutcome = Ended | { next: 'go-on'; calls: PlannedCall[] };

export type CallOutcome =
  | Progress
  | { next: 'wait' }
  | { next: 'send-reply' }
  | { next: 'await-child'; child: RunRef }
  | { next: 'end-after-turn' };

export const ENDED: Ended = { next: 'ended' };
export const GO_ON: Progress = { next: 'go-on' };
