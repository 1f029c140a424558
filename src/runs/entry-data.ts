// What the entries of a run keep, as far as a review reads it too.
import { isObject, type JsonObject } from '../common/json.js';
import type { MeshNode } from '../mesh/node.js';
import type { Passage } from '../mesh/passage.js';
import type { ToolOffer } from '../providers/model.js';
import type { Prose, Request } from '../reading/index.js';
import type { Finding, HandOver, Origins } from '../rules/effects.js';
import type { ReviewState, Run } from './run-schema.js';
import type { Entry } from './entry-log.js';

export const SORTING_KEY = 'sorting';
export const OUTCOME_KEY = 'outcome';
export const VERDICT_KEY = 'verdict';

export interface SortedRequest extends Request {
  /** The path that its purpose points to. */
  instructions?: string;
  /** A wait has named its page, and no purpose. */
  isAnswer?: boolean;
}

export interface SortingData {
  requests: SortedRequest[];
  /** The sender's. */
  language?: string;
}

export interface ReadingData {
  /** The prose that no model was there to read. */
  unreadProse?: Prose[];
}

export interface FindingsData {
  findings?: Finding[];
}

export interface SourcesData {
  /** Those that an answer rests on, or else those that are left for a person. */
  sources?: (Passage & { isUsed: boolean })[];
}

export interface CallData {
  /** The record that a step has made or changed. */
  node?: Pick<MeshNode, 'path' | 'content'>;
  origins?: Origins;
  /** What the call has to say to the sender. */
  reply?: string;
  /** The call hands over, for this reason. */
  handOver?: string;
  /** It may have taken effect, so not even a retry makes it again. */
  isUnknown?: boolean;
  /** It was not made, and waits for the verdict on the run. */
  held?: ToolOffer;
  /** A page's step has asked for the held call. */
  isStep?: boolean;
  /** The key of the held call that it makes, or takes the place of. */
  releases?: string;
  /** The mail, the wait or the notice that it stands for. */
  act?: JsonObject;
  /** The pages that the rules which it read point to. */
  pointers?: string[];
}

/** The verdict on the pass before, for which this one is made. */
export type VerdictData = NonNullable<Run['reviewed']> & { state: ReviewState };

export interface OutcomeData {
  handOvers: HandOver[];
}

/** The first request has none, since most mail has no other. */
export function prefixOf(request: number): string {
  return request === 0 ? '' : `request-${request + 1}/`;
}

export function requestOf(key: string): number {
  return Number(/^request-(\d+)\//.exec(key)?.[1] ?? 1) - 1;
}

/** The calls that still wait for a verdict. */
export function heldCalls(entries: Entry[]): (Entry<CallData> & { data: { held: ToolOffer } })[] {
  const calls = entries as Entry<CallData | undefined>[];
  const replaced = calls.flatMap(({ key, data }) =>
    data?.releases && !key.startsWith(`${data.releases}/`) ? data.releases : [],
  );
  return calls.filter(({ key, data }) => data?.held && !replaced.includes(key)) as ReturnType<typeof heldCalls>;
}

/** A correction takes back what these calls wrote, and makes them anew. What any other has done stands. */
export function isRedoneCall({ shown }: Entry): boolean {
  return ['Create', 'Patch', 'Send', 'Expect'].includes(shown?.tool ?? '');
}

export function sortingOf(entries: Entry[]): SortingData | undefined {
  return entries.find(({ key, shown }) => key.startsWith(SORTING_KEY) && !shown?.isError)?.data as
    SortingData | undefined;
}

/** Of several with one name, the last. */
export function findingsOf(entries: Entry[], request: number): Finding[] {
  const own = (entries as Entry<FindingsData | null>[]).filter(({ key }) => requestOf(key) === request);
  return [
    ...new Map(own.flatMap(({ data }) => data?.findings ?? []).map((finding) => [finding.name, finding])).values(),
  ];
}

/** Those of its answers and, if it ended in want of one, those that were last found for it. */
export function passagesOf(entries: Entry[], request?: number): NonNullable<SourcesData['sources']> {
  const own = (entries as Entry<SourcesData | null>[]).filter(
    ({ key }) => (request ?? requestOf(key)) === requestOf(key),
  );
  const lists = own.flatMap(({ data }) => (data?.sources ? [data.sources] : []));
  return lists.flatMap((list, at) => list.filter(({ isUsed }) => isUsed || at === lists.length - 1));
}

/** As the run last ended. */
export function handOversOf(entries: Entry[]): HandOver[] {
  return (entries.findLast(({ key }) => key.startsWith(OUTCOME_KEY))?.data as OutcomeData | undefined)?.handOvers ?? [];
}

export function repliesIn(entries: Entry[]): string[] {
  return entries.flatMap(({ reply, shown }) =>
    reply !== undefined && isObject(shown?.input) ? String(shown.input.body) : [],
  );
}
