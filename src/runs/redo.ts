import type { JsonObject } from '../common/json.js';
import type { Caller } from '../mesh/caller.js';
import type { ViewEdit } from '../mesh/mesh.js';

/** How a mail is handled again, after a correction, a refusal, or either of these on a run that it built on. */
export interface Redo {
  /** Whose verdict it is. Absent if it follows from another run's. */
  verdict?: { kind: 'correct' | 'refuse'; by: Caller; note?: string };
  /** In place of the sorting. */
  purpose?: string;
  /** By request: the facts that a person has fixed. */
  pinned: JsonObject[];
  /** Corrections that no fact stands for. They are made once the pages have run. */
  patches: ViewEdit[];
  reply?: string;
  /** Why the approval that led to this does not hold, and is asked for again. */
  overtaken?: string;
  /** The records that earlier passes made. The next of each request and type takes its path and number. */
  kept: { request: number; path: string; nodeType: string }[];
  /** Those that the runs which built on it made. Like the kept ones, they are not found meanwhile. */
  hidden: string[];
  /** The steps at which the reviewer saw it hand over. */
  handedOver: string[];
}

export function redoOf({ redo }: { redo?: string }): Redo | undefined {
  return redo === undefined ? undefined : (JSON.parse(redo) as Redo);
}
