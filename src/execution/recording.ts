import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../common/hash.js';
import { isObject } from '../common/json.js';
import type { ToolCall } from '../providers/model.js';
import type { RunRecord } from '../runs/run-record.js';
import type { CallData } from '../runs/step-data.js';
import type { StoredStep } from '../runs/step-log.js';
import type { Services } from './services.js';

/** Times of writing, the ids of runs and replies, and a review's marks differ between any two runs, and decide nothing. */
const NOISE = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b[0-9a-f]{24}\b|,\\"unchecked\\":true/g;

type Call = Pick<ToolCall, 'name' | 'input'>;

/** The same for two requests to a model only if the one's answer serves for the other. */
export function fingerprintOf(request: object, ...about: string[]): string {
  const sent = JSON.stringify(request, (key, value: unknown) => (key === 'native' ? undefined : value));
  return sha256(JSON.stringify([sent.replace(NOISE, ''), ...about]));
}

/** Steps that a run may take over: those of the run that it rehearses, or of its own passes before a verdict. */
export class Recording {
  private readonly used = new Set<StoredStep>();

  private constructor(
    private readonly steps: StoredStep[],
    /** Those of the original's earlier passes and of the baseline. No person has decided on their calls. */
    private readonly others: StoredStep[] = [],
  ) {}

  static async of({ steps }: Services, { _id, pass, redo, original, recordings = [] }: RunRecord): Promise<Recording> {
    if (redo) {
      const earlier = (await steps.all(_id)).filter((step) => step.pass < pass);
      return new Recording(earlier.sort((one, other) => other.pass - one.pass));
    }
    const past = original ? await steps.all(original._id) : [];
    const baseline = await Promise.all(recordings.map((id) => steps.all(id)));
    return new Recording(
      past.filter((step) => step.pass === original?.pass),
      [...past.filter((step) => step.pass !== original?.pass).reverse(), ...baseline.flat()],
    );
  }

  get isEmpty(): boolean {
    return this.steps.length + this.others.length === 0;
  }

  at<Data>(key: string): StoredStep<Data> | undefined {
    return this.steps.find((step) => step.key === key) as StoredStep<Data> | undefined;
  }

  all<Data>(matches: (step: StoredStep) => boolean): StoredStep<Data>[] {
    return this.steps.filter(matches) as StoredStep<Data>[];
  }

  answerTo<Data>(fingerprint: string): StoredStep<Data> | undefined {
    return [...this.steps, ...this.others].find(
      ({ data, shown }) => isObject(data) && data.fingerprint === fingerprint && !shown?.isError,
    ) as StoredStep<Data> | undefined;
  }

  /** The same call as it was made: the one in the same place, or else the first that has not been taken over. */
  call(key: string, call: Call): StoredStep<CallData> | undefined {
    const same = this.steps.filter(isCall(call));
    const made = same.filter(({ data }) => !data.held);
    const found =
      made.find((step) => step.key === key) ?? made.find((step) => !this.used.has(step)) ?? made[0] ?? same[0];
    if (found) this.used.add(found);
    return found;
  }

  /** The same call, where it was held back for a verdict: in this place, or in another take of the run. */
  heldCall(key: string, call: Call): StoredStep<CallData> | undefined {
    const steps = [...this.steps.filter((step) => step.key === key), ...this.others];
    return steps.filter(isCall(call)).find(({ data }) => data.held);
  }
}

function isCall({ name, input }: Call): (step: StoredStep) => step is StoredStep<CallData> {
  return (step): step is StoredStep<CallData> =>
    step.shown?.tool === name && isObject(step.data) && isDeepStrictEqual(step.shown.input, input);
}
