import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../common/hash.js';
import { isObject } from '../common/json.js';
import type { ToolCall } from '../providers/model.js';
import type { RunRecord } from '../runs/record.js';
import type { CallData } from '../runs/step-data.js';
import type { StoredStep } from '../runs/step-log.js';
import type { Services } from './services.js';

/** Times of writing and the ids of runs and replies differ between any two runs, and decide nothing. */
const NOISE = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b[0-9a-f]{24}\b/g;

/** The same for two requests to a model only if the one's answer serves for the other. */
export function fingerprintOf(request: object, ...about: string[]): string {
  const sent = JSON.stringify(request, (key, value: unknown) => (key === 'native' ? undefined : value));
  return sha256(JSON.stringify([sent.replace(NOISE, ''), ...about]));
}

/** Steps that a run may take over: those of the run that it rehearses, or of its own passes before a verdict. */
export class Recording {
  private readonly used = new Set<StoredStep>();

  private constructor(private readonly steps: StoredStep[]) {}

  static async of({ steps, runs }: Services, run: RunRecord): Promise<Recording> {
    if (run.redo) {
      const earlier = (await steps.all(run._id)).filter(({ pass }) => pass < run.pass);
      return new Recording(earlier.sort((one, other) => other.pass - one.pass));
    }
    const others = run.recordings ? await runs.find({ _id: { $in: run.recordings } }).toArray() : [];
    const sources = run.original ? [run.original, ...others] : others;
    return new Recording((await Promise.all(sources.map((source) => steps.of(source)))).flat());
  }

  get isEmpty(): boolean {
    return this.steps.length === 0;
  }

  at<Data>(key: string): StoredStep<Data> | undefined {
    return this.steps.find((step) => step.key === key) as StoredStep<Data> | undefined;
  }

  all<Data>(matches: (step: StoredStep) => boolean): StoredStep<Data>[] {
    return this.steps.filter(matches) as StoredStep<Data>[];
  }

  answerTo<Data>(fingerprint: string): StoredStep<Data> | undefined {
    return this.all<Data>(
      ({ data, shown }) => isObject(data) && data.fingerprint === fingerprint && !shown?.isError,
    )[0];
  }

  /** The same call as it was made: the one in the same place, or else the first that has not been taken over. */
  call(key: string, { name, input }: Pick<ToolCall, 'name' | 'input'>): StoredStep<CallData> | undefined {
    const same = this.all<CallData>(({ shown }) => shown?.tool === name && isDeepStrictEqual(shown.input, input));
    const made = same.filter(({ data }) => !data.held);
    const found =
      made.find((step) => step.key === key) ?? made.find((step) => !this.used.has(step)) ?? made[0] ?? same[0];
    if (found) this.used.add(found);
    return found;
  }
}
