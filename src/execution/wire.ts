// What crosses between workflows and activities. Temporal stores all of it, so it holds ids and labels, never text.

export interface RunRef {
  runId: string;
  execution: number;
}

/** The entry that a run is about to make. */
export interface DueEntry {
  label: string;
  /** It reaches a model, a mail server or an outside tool, or may take long. */
  isSlow: boolean;
  /** How many entries lie behind it. */
  done: number;
}

export interface RunInput extends RunRef {
  /** Set when continuing as new. */
  due?: DueEntry;
}

/** What the workflow does next. An activity that ends the run stores the ending itself, and then says so. */
export type Next =
  | { next: 'step'; due: DueEntry }
  | { next: 'wait'; done: number }
  | { next: 'delegates'; delegates: RunRef[]; done: number }
  | { next: 'ended' };

export const ENDED: Next = { next: 'ended' };
