import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../common/hash.js';
import { isObject } from '../common/json.js';
import type { ToolCall } from '../providers/model.js';
import type { RunRecord } from '../runs/run-record.js';
import type { CallData } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { Services } from './services.js';

/** Times of writing, the ids of runs and replies, and a review's marks differ between any two runs, and decide nothing. */
const NOISE = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b[0-9a-f]{24}\b|,\\"unchecked\\":true/g;

type Call = Pick<ToolCall, 'name' | 'input'>;

/** The same for two requests to a model only if the one's answer serves for the other. */
export function fingerprintOf(request: object, ...about: string[]): string {
  const sent = JSON.stringify(request, (key, value: unknown) => (key === 'native' ? undefined : value));
  return sha256(JSON.stringify([sent.replace(NOISE, ''), ...about]));
}

/** Entries that a run may take over: those of the run that it rehearses, or of its own passes before a verdict. */
export class Recording {
  private readonly used = new Set<Entry>();

  private constructor(
    private readonly entries: Entry[],
    /** Those of the original's earlier passes and of the baseline. No person has decided on their calls. */
    private readonly others: Entry[] = [],
  ) {}

  static async of(
    { entries }: Services,
    { _id, pass, redo, original, recordings = [] }: RunRecord,
  ): Promise<Recording> {
    if (redo) {
      const earlier = (await entries.all(_id)).filter((entry) => entry.pass < pass);
      return new Recording(earlier.sort((one, other) => other.pass - one.pass));
    }
    const past = original ? await entries.all(original._id) : [];
    const baseline = await Promise.all(recordings.map((id) => entries.all(id)));
    return new Recording(
      past.filter((entry) => entry.pass === original?.pass),
      [...past.filter((entry) => entry.pass !== original?.pass).reverse(), ...baseline.flat()],
    );
  }

  get isEmpty(): boolean {
    return this.entries.length + this.others.length === 0;
  }

  at<Data>(key: string): Entry<Data> | undefined {
    return this.entries.find((entry) => entry.key === key) as Entry<Data> | undefined;
  }

  all<Data>(matches: (entry: Entry) => boolean): Entry<Data>[] {
    return this.entries.filter(matches) as Entry<Data>[];
  }

  answerTo<Data>(fingerprint: string): Entry<Data> | undefined {
    return [...this.entries, ...this.others].find(
      ({ data, shown }) => isObject(data) && data.fingerprint === fingerprint && !shown?.isError,
    ) as Entry<Data> | undefined;
  }

  /** The same call as it was made: the one in the same place, or else the first that has not been taken over. */
  call(key: string, call: Call): Entry<CallData> | undefined {
    const same = this.entries.filter(isCall(call));
    const made = same.filter(({ data }) => !data.held);
    const found =
      made.find((entry) => entry.key === key) ?? made.find((entry) => !this.used.has(entry)) ?? made[0] ?? same[0];
    if (found) this.used.add(found);
    return found;
  }

  /** The same call, where it was held back for a verdict: in this place, or in another take of the run. */
  heldCall(key: string, call: Call): Entry<CallData> | undefined {
    const entries = [...this.entries.filter((entry) => entry.key === key), ...this.others];
    return entries.filter(isCall(call)).find(({ data }) => data.held);
  }
}

function isCall({ name, input }: Call): (entry: Entry) => entry is Entry<CallData> {
  return (entry): entry is Entry<CallData> =>
    entry.shown?.tool === name && isObject(entry.data) && isDeepStrictEqual(entry.shown.input, input);
}
