// Takes a proposal through its rehearsals, one step at a time, so that any process can go on with it.
import type { Filter, UpdateFilter } from 'mongodb';
import { isRefusal } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { checkEdits } from '../../hindsight/edits.js';
import { affectedRuns } from '../../hindsight/reach.js';
import type { Rehearsal } from '../../hindsight/reports.js';
import { ADMIN, SYSTEM } from '../../mesh/caller.js';
import type { ViewEdit } from '../../mesh/mesh.js';
import { idOf } from '../../mesh/paths.js';
import { isExample } from '../../runs/run-record.js';
import { requireBudget, shareOfBudget, todaysBudget } from './budget.js';
import { editsOf } from './edits.js';
import { requireAnonymous } from './idea.js';
import type { ProposalParts } from './parts.js';
import { anotherTurn, countOf, fixedBy, type Finding, type ProposalRecord } from './records.js';

const MAX_OTHER_RUNS = 200;
/** After this, other proposals get their turn. */
const WAIT_SECONDS = 20;
const ROUND = 'proposal-';
const FIXES_NOTHING = 'It fixes no reviewed mail.';

type Round = NonNullable<ProposalRecord['round']>;

export async function advance(parts: ProposalParts, proposal: ProposalRecord): Promise<void> {
  try {
    await advanceProposal(parts, proposal);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await drop(parts, asItStands(proposal), error.message);
  }
}

/** A rehearsal quotes mail, and nobody reads it once its findings are with the proposal. */
export async function forgetRounds({ jobs, proposals }: ProposalParts): Promise<void> {
  const ended = await jobs.ended(ROUND);
  if (ended.length === 0) return;
  const awaited = await proposals.distinct('round.id', { status: 'rehearsing' });
  await jobs.forget(ended.filter((id) => !awaited.includes(id)));
}

export async function drop(
  { proposals }: ProposalParts,
  filter: Filter<ProposalRecord>,
  dropped: string,
  isReplaced?: boolean,
): Promise<void> {
  await proposals.updateMany(filter, {
    $set: { status: 'dropped', dropped, isReplaced, droppedAt: new Date() },
    $unset: { dueAt: true, heldUp: true, round: true },
  });
}

/** What was found holds only for the version of the rule that it was found on. */
export function afresh(): UpdateFilter<ProposalRecord> {
  return {
    $set: { status: 'rehearsing', findings: [], dueAt: new Date() },
    $unset: { round: true, isThrough: true, screened: true, triedOn: true },
    $inc: { attempt: 1 },
  };
}

function asItStands({ _id, attempt }: ProposalRecord): Filter<ProposalRecord> {
  return { _id, attempt, status: 'rehearsing' };
}

async function advanceProposal(parts: ProposalParts, proposal: ProposalRecord): Promise<void> {
  const { proposals, rehearsals, signal } = parts;
  const own = asItStands(proposal);
  const { edits, version, ...shown } = await editsOf(parts.store.as(SYSTEM), proposal);
  if (version !== (proposal.triedOn ?? version)) return void (await proposals.updateOne(own, afresh()));

  const round = proposal.round ?? (await nextRound(parts, proposal, edits));
  if (!round) return conclude(parts, proposal);
  if (!proposal.round) await proposals.updateOne(own, { $set: { round, ...shown, triedOn: version } });
  const { id, runIds, isOfSources } = round;
  const purpose = proposal.edit.kind === 'purpose' ? idOf(proposal.path) : undefined;
  await rehearsals.startOwn({
    id,
    edits,
    runIds,
    budget: todaysBudget(parts),
    hope: isOfSources ? { purpose } : undefined,
  });
  const report = await rehearsals.get(ADMIN, id, { seconds: WAIT_SECONDS, signal });
  if (report.status === 'running') return;
  if (report.status === 'failed') return drop(parts, own, 'Its rehearsal failed. The log of the worker says why.');
  const findings = [...proposal.findings, ...runIds.map((runId) => findingOf(report, runId))];
  await proposals.updateOne(own, {
    $set: { findings, ...(!isOfSources && { isThrough: true }) },
    $unset: { round: true },
  });
}

async function nextRound(
  parts: ProposalParts,
  proposal: ProposalRecord,
  edits: ViewEdit[],
): Promise<Round | undefined> {
  const { _id, attempt, topic, sources, findings, isThrough, screened } = proposal;
  const tried = findings.map(({ runId }) => runId);
  const untried = (runIds: string[]): string[] => runIds.filter((id) => !tried.includes(id));
  // A suggestion's sources only tell where its words came from.
  const isOfSources = topic !== undefined && untried(sources).length > 0;
  if (!isOfSources && (isThrough || (topic && countOf(proposal, 'fixed') === 0))) return undefined;
  await requireBudget(parts);
  const runIds = untried(isOfSources ? sources : (screened?.affects ?? (await otherRuns(parts, edits, tried))));
  return runIds.length > 0 ? { id: ROUND + stableId(_id, String(attempt), ...runIds), runIds, isOfSources } : undefined;
}

/** The mail that the edit could affect, as far as a share of the budget pays for it. Reviewed mail goes first. */
async function otherRuns(parts: ProposalParts, edits: ViewEdit[], tried: string[]): Promise<string[]> {
  const { runs } = await affectedRuns(parts, parts.viewerFor(ADMIN), {
    edits: await checkEdits(parts, ADMIN, edits),
    limit: MAX_OTHER_RUNS,
    only: { kind: 'mail', _id: { $nin: tried } },
  });
  const rankOf = (run: (typeof runs)[number]): number => Number(run.isPinned ?? false) + Number(isExample(run));
  let left = parts.providers.serving ? shareOfBudget(parts) : Infinity;
  return runs
    .sort((one, other) => rankOf(other) - rankOf(one))
    .filter(({ usage }, place) => (left -= usage.costUsd) >= 0 || place === 0)
    .map(({ _id }) => _id);
}

function findingOf({ examples: { fixed, broken }, notComparable, changed }: Rehearsal, runId: string): Finding {
  const isIt = (one: { runId: string }): boolean => one.runId === runId;
  const fields = broken.find(isIt)?.differences.map(({ field }) => field);
  if (fields) return { runId, outcome: 'broken', fields };
  const lists = [
    ['fixed', fixed],
    ['notComparable', notComparable],
    ['changed', changed],
  ] as const;
  return { runId, outcome: lists.find(([, runs]) => runs.some(isIt))?.[0] ?? 'same' };
}

async function conclude(parts: ProposalParts, proposal: ProposalRecord): Promise<void> {
  const { proposals, topics, runs } = parts;
  const { _id, topic, isExtended } = proposal;
  const own = asItStands(proposal);
  const fixed = fixedBy(proposal);
  if (fixed.length === 0) return drop(parts, own, FIXES_NOTHING);

  // Nobody knows which mail a client has read, so those that its suggestion fixes stand for it.
  const sources = topic ? proposal.sources : [...new Set([...proposal.sources, ...fixed])];
  if (!topic) {
    await proposals.updateOne(own, { $set: { sources } });
    await requireAnonymous(parts, proposal, await runs.find({ _id: { $in: sources } }).toArray());
  }
  if (isExtended && sources.some((id) => !fixed.includes(id))) await topics.updateOne({ _id: topic }, anotherTurn());
  if (topic)
    await drop(parts, { topic, status: 'ready', _id: { $ne: _id } }, 'A newer proposal has taken its place.', true);
  await proposals.updateOne(own, {
    $set: { status: 'ready' },
    $unset: { dueAt: true, heldUp: true, isExtended: true },
  });
}
