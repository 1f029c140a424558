import { LRUCache } from 'lru-cache';
import type { RunRecord } from '../runs/record.js';
import { BEFORE_TURNS, type StepLog, type StoredStep } from '../runs/step-log.js';
import { Transcript } from './step-data.js';

const KEEP_MS = 60_000;
const MAX_CHARACTERS = 30_000_000;
/** About what the prompt and the tools add to the text of the steps. */
const SETUP_CHARACTERS = 50_000;

interface Known {
  firstTurn: number;
  steps: StoredStep[];
}

/**
 * Reads a run's steps without reading the old ones over and over. Steps never change, and a turn begins only when all
 * before it is stored, so whichever workers took part, only the last turn seen and later ones can hold anything new.
 */
export class Transcripts {
  private readonly known = new LRUCache<string, Known>({
    ttl: KEEP_MS,
    ttlAutopurge: true,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ steps }) =>
      steps.reduce((sum, { shown }) => sum + (shown?.text?.length ?? 0), SETUP_CHARACTERS),
  });

  constructor(private readonly log: StepLog) {}

  /** All that a turn and its calls depend on. */
  async upTo(run: RunRecord, turn: number): Promise<Transcript> {
    const firstTurn = Math.min(run.compactedAt ?? 0, turn - 1);
    const known = this.known.get(keyOf(run));
    const steps =
      known && known.firstTurn <= firstTurn
        ? await this.caughtUp(run, known.steps, firstTurn)
        : await this.log.fromTurn(run, firstTurn);
    this.known.set(keyOf(run), { firstTurn, steps });
    return new Transcript(steps);
  }

  /** The steps of the run that this one rehearses. There are none for a live run. */
  async recording(run: RunRecord): Promise<Transcript> {
    if (!run.original) return new Transcript([]);
    const key = recordingKeyOf(run);
    const known = this.known.get(key) ?? { firstTurn: 0, steps: await this.log.fromTurn(run.original, 0) };
    this.known.set(key, known);
    return new Transcript(known.steps);
  }

  forget(run: RunRecord): void {
    this.known.delete(keyOf(run));
    this.known.delete(recordingKeyOf(run));
  }

  private async caughtUp(run: RunRecord, known: StoredStep[], firstTurn: number): Promise<StoredStep[]> {
    const lastSeen = known.reduce((last, { turn }) => Math.max(last, turn), 0);
    const settled = known.filter(({ turn }) => turn === BEFORE_TURNS || (turn >= firstTurn && turn < lastSeen));
    return [...settled, ...(await this.log.since(run, lastSeen))];
  }
}

/** A retry and an erasure both count up `execution`, which leaves the old entry out of reach. */
function keyOf({ _id, execution }: RunRecord): string {
  return `${_id}/${execution}`;
}

function recordingKeyOf(run: RunRecord): string {
  return `${keyOf(run)}/recording`;
}
