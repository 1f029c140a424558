// Which past runs an edit could change.
import type { Filter } from 'mongodb';
import { escapeRegex } from '../common/escape-regex.js';
import type { RuleWrites } from '../mesh/mesh.js';
import { lineageOf, partitionOf, pathKey } from '../mesh/paths.js';
import { addUsage, BUILT_IN, NO_USAGE, type Usage } from '../providers/model.js';
import { isExample, LIVE, NEWEST_FIRST, type RunRecord } from '../runs/run-record.js';
import type { Viewer } from '../runs/visibility.js';
import type { CheckedEdit } from './edits.js';
import { REVIEWED } from './examples.js';
import type { RehearsalRequest } from './reports.js';
import { familyOf, wholeRuns, type Family } from './family.js';
import type { Services } from './services.js';

/** Nodes in these partitions serve every space. */
const PLATFORM_PARTITIONS = new Set(['agent', 'skill', 'nodetype', 'mcpserver']);
/** So many of the latest edits are traced to the runs that read them. Older ones count for all runs. */
const MAX_TRACED = 100;

type Runs = Filter<RunRecord>;

interface Choice extends Pick<RehearsalRequest, 'examples'> {
  edits: CheckedEdit[];
  limit: number;
  isAllMail?: boolean;
  /** Which of the runs to take, besides. */
  only?: Runs;
}

/**
 * The past runs that the edits could affect, newest first. With no edits, any run. Where there are too many, pinned
 * examples are kept first, and other examples get half of the room.
 */
export async function affectedRuns(
  services: Services,
  viewer: Viewer,
  { edits, limit, isAllMail, examples, only }: Choice,
): Promise<{ runs: RunRecord[]; truncated: boolean; usage: Usage }> {
  const { runs } = services;
  const reach = isAllMail || examples === 'all' ? [{ kind: 'mail' as const }] : await reachOf(services, edits);
  const query = { ...LIVE, beganAt: { $exists: true }, ...only, ...(reach.length > 0 && { $or: reach }) };
  async function* candidates(): AsyncGenerator<RunRecord> {
    yield* runs.find({ ...query, isPinned: true }, { sort: NEWEST_FIRST });
    const room = examples ? 0 : Math.ceil(limit / 2);
    for await (const run of runs.find({ ...query, ...REVIEWED }, { sort: NEWEST_FIRST, limit: room }))
      if (isExample(run)) yield run;
    if (!examples) yield* runs.find(query, { sort: NEWEST_FIRST });
  }
  const found = await wholeRuns(runs, candidates(), {
    limit,
    // A rehearsal acts with the rights that the run had, which must not be another user's.
    accepts: async (run) => isWhole(run) && (run.caller.confinement ? await viewer.steers(run) : viewer.isStarter(run)),
  });
  let usage = NO_USAGE;
  for (const run of found.runs) for (const member of await familyOf(runs, run)) usage = addUsage(usage, member.usage);
  return { ...found, usage };
}

/** Whether the edits could change what a run does under today's rules. */
export function mayChange(edits: CheckedEdit[], baseline: Family): boolean {
  const read = new Set(baseline.flatMap((run) => run.read.map(({ key }) => key)));
  const searched = new Set(baseline.flatMap((run) => run.searched ?? []));
  return (
    edits.some((edit) => !edit.actsWhenRead || keysOf(edit).some((key) => read.has(key))) ||
    searchesOver(edits).some((key) => searched.has(key))
  );
}

function keysOf({ path, formerPaths = [] }: CheckedEdit): string[] {
  return [path, ...formerPaths.map((former) => former.path)].map(pathKey);
}

/** The keys from which a search of passages would meet one of the edits. */
function searchesOver(edits: CheckedEdit[]): string[] {
  const keys = edits.filter(({ isSearchable }) => isSearchable).flatMap(keysOf);
  return [...new Set(keys.flatMap((key) => ['', ...lineageOf(key)]))];
}

/** A run that was cut short has no record of the answers and decisions that its doubles would go on to need. */
function isWhole({ status, pending }: RunRecord): boolean {
  return status === 'done' || status === 'escalated' || pending?.reply !== undefined;
}

/** An edit reaches the runs that read its node or searched there, and those of its space that may find the node today. */
async function reachOf({ store, starter }: Services, edits: CheckedEdit[]): Promise<Runs[]> {
  if (edits.length === 0) return [];
  const places = edits.flatMap((edit) => keysOf(edit).map((key) => ({ key, actsWhenRead: edit.actsWhenRead })));
  const written = await store.ruleWrites();
  const reach: Runs[] = [{ 'read.key': { $in: edits.flatMap(keysOf) } }];
  const searched = searchesOver(edits);
  if (searched.length > 0) reach.push({ searched: { $in: searched } });
  for (const space of new Set(places.map(({ key }) => partitionOf(key)))) {
    const isPlatform = PLATFORM_PARTITIONS.has(space);
    // A private chat counts as a run of its user's home.
    const about = { contextPath: { $regex: `^${escapeRegex(space)}(/|$)`, $options: 'i' } };
    const inSpace = isPlatform ? {} : { $or: [{ space }, about] };
    const isForAll = places.some(({ key, actsWhenRead }) => partitionOf(key) === space && !actsWhenRead);
    const rules = written.filter(
      ({ key }) => isPlatform || partitionOf(key) === space || PLATFORM_PARTITIONS.has(partitionOf(key)),
    );
    reach.push(isForAll ? inSpace : { $and: [inSpace, { $or: onAnotherWay(rules, starter.engine) }] });
  }
  return reach;
}

/** The runs that may read other rules today than they did at the time. */
function onAnotherWay(rules: RuleWrites[], engine: string): Runs[] {
  const edited = rules.filter(({ writtenAt, createdAt }) => writtenAt > createdAt);
  const untraced = rules.reduce((last, { createdAt }) => Math.max(last, createdAt), edited[MAX_TRACED]?.writtenAt ?? 0);
  return [
    { beganAt: { $lt: untraced } },
    ...edited.slice(0, MAX_TRACED).map(({ key, writtenAt }) => ({ 'read.key': key, beganAt: { $lt: writtenAt } })),
    // A run does not read its mailbox, which may allow more by now.
    ...edited.slice(0, MAX_TRACED).map(({ key, writtenAt }) => ({
      mailbox: { $regex: `^${escapeRegex(key)}$`, $options: 'i' },
      beganAt: { $lt: writtenAt },
    })),
    { kind: 'mail', engine: engine === BUILT_IN ? { $ne: BUILT_IN } : BUILT_IN },
    // A person has corrected it, or has named its purpose.
    { redo: { $exists: true } },
    // Release 0.1.0 stored it, in which a model need not have read the pages that steps load.
    { hasActed: { $exists: false } },
  ];
}
