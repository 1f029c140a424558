// What a person who may edit a rule does with a proposal for it.
import type { ClientSession, Filter } from 'mongodb';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { filterAsync } from '../../common/filter-async.js';
import { requireWriter } from '../../mesh/caller.js';
import type { Alongside, ViewEdit, Mesh, Permission } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { idOf, parentOf, pathKey } from '../../mesh/paths.js';
import { signature } from '../../runs/steering.js';
import type { Viewer } from '../../runs/visibility.js';
import { editsOf } from './edits.js';
import type { ProposalParts } from './parts.js';
import { anotherTurn, fixedBy, type ProposalRecord } from './records.js';
import { afresh } from './rehearse.js';
import type { Decline } from './reports.js';

/** One that has just been replaced was rehearsed too, and is what the person has read. */
const DECIDABLE: Filter<ProposalRecord> = { $or: [{ status: 'ready' }, { status: 'dropped', isReplaced: true }] };
const UNDROPPED = { dropped: true, droppedAt: true, isReplaced: true } as const;

export function mayDecide(mesh: Mesh, { path, edit }: ProposalRecord): Promise<boolean> {
  return mesh.can(edit.kind === 'purpose' ? 'Create' : 'Update', path);
}

/** Narrows `some` to those for which `mayDecide` holds. */
export async function decidedBy(
  { proposals }: ProposalParts,
  mesh: Mesh,
  some: Filter<ProposalRecord>,
): Promise<Filter<ProposalRecord>> {
  const allowed = async (kind: Filter<ProposalRecord>, permission: Permission): Promise<Filter<ProposalRecord>> => {
    const paths = await proposals.distinct('path', { ...some, ...kind });
    return { ...kind, path: { $in: await filterAsync(paths, (path) => mesh.can(permission, path)) } };
  };
  const kinds = [allowed({ 'edit.kind': 'purpose' }, 'Create'), allowed({ 'edit.kind': { $ne: 'purpose' } }, 'Update')];
  return { ...some, $or: await Promise.all(kinds) };
}

/** The version and the decision are stored together, or neither is. */
export async function accept(parts: ProposalParts, viewer: Viewer, proposal: ProposalRecord): Promise<void> {
  const { store, proposals } = parts;
  const { _id, attempt, triedOn } = proposal;
  requireDecidable(viewer, proposal);
  const alongside: Alongside = async (changes, session) => {
    const wrote = changes.map(({ path, version }) => ({ key: pathKey(path), version }));
    const set = { status: 'accepted' as const, decided: signature(viewer), wrote };
    const { matchedCount } = await proposals.updateOne(
      { _id, attempt, ...DECIDABLE },
      { $set: set, $unset: UNDROPPED },
      { session },
    );
    if (matchedCount === 0) throw overtaken(_id);
    await closeTopic(parts, proposal, { runIds: fixedBy(proposal), goesOn: true }, session);
  };
  const mesh = store.as(viewer.caller, { alongside });
  try {
    const { edits, version } = await editsOf(mesh, proposal);
    const [edit] = edits;
    if (version === undefined || !edit) await createAll(mesh, edits);
    else await mesh.patch(edit.path, edit.fields, { expectedVersion: triedOn });
  } catch (error) {
    if (!hasCode(error, 'conflict', 'already_exists')) throw error;
    await proposals.updateOne({ _id, attempt, status: 'ready' }, afresh());
    throw overtaken(_id);
  }
}

export async function decline(
  parts: ProposalParts,
  viewer: Viewer,
  proposal: ProposalRecord,
  { note, only }: Decline,
): Promise<void> {
  const { _id, sources } = proposal;
  requireDecidable(viewer, proposal);
  const stranger = only?.find((runId) => !sources.includes(runId));
  if (stranger) throw new MeshflowError('invalid_input', `Run ${stranger} is none of the proposal's \`sources\`.`);
  const shunned = only?.length ? only : sources;
  const set = { status: 'declined' as const, decided: { ...signature(viewer), note }, shunned };
  const { matchedCount } = await parts.proposals.updateOne({ _id, ...DECIDABLE }, { $set: set, $unset: UNDROPPED });
  if (matchedCount === 0) throw overtaken(_id);
  await closeTopic(parts, proposal, { runIds: shunned, goesOn: shunned.length < sources.length });
}

/** Takes the runs that are dealt with off the topic. If it `goesOn`, the rest may lead to another proposal. */
async function closeTopic(
  { topics }: ProposalParts,
  { topic }: ProposalRecord,
  { runIds, goesOn }: { runIds: string[]; goesOn: boolean },
  session?: ClientSession,
): Promise<void> {
  if (!topic) return;
  const again = goesOn && anotherTurn();
  await topics.updateOne({ _id: topic }, { $pull: { runIds: { $in: runIds } }, ...again }, { session });
}

async function createAll(mesh: Mesh, edits: ViewEdit[]): Promise<void> {
  const nodes = edits.map(
    ({ path, fields }) => ({ ...fields, id: idOf(path), namespace: parentOf(path) }) as NodeInput<unknown>,
  );
  for (const dryRun of [true, false])
    for (const result of await mesh.createMany(nodes, { dryRun })) if (result instanceof MeshflowError) throw result;
}

function requireDecidable({ caller }: Viewer, { _id, status, isReplaced, decided, dropped }: ProposalRecord): void {
  requireWriter(caller);
  if (status === 'ready' || isReplaced) return;
  const why = decided
    ? `${decided.by} has already ${status} proposal ${_id}. Nothing was done a second time.`
    : dropped
      ? `Proposal ${_id} was dropped. ${dropped}`
      : `Proposal ${_id} is being rehearsed. Look at it again when it is ready.`;
  throw new MeshflowError('conflict', why);
}

function overtaken(id: string): MeshflowError {
  return new MeshflowError(
    'conflict',
    `Proposal ${id} or its rule has changed meanwhile, so nothing was done. Look at it again.`,
  );
}
