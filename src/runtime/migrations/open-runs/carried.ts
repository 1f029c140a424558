import type { RunRecord } from '../../../runs/run-record.js';
import type { NewEntry } from '../../../runs/entry-log.js';
import type { OldStep } from './old-steps.js';

/** The journal with which today's engine comes to where a run of 0.1.0 stood. */
export interface Carried extends Pick<RunRecord, 'begunCalls' | 'concluded'> {
  steps: OldStep[];
  /** Bookkeeping that today's engine would have stored on its way. */
  added: NewEntry<unknown>[];
}
