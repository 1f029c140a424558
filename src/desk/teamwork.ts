// Whose a run is, and what staff say to each other about it.
import { MeshflowError } from '../common/errors.js';
import type { EmailNode } from '../mail/read-thread.js';
import { isUnrestricted, SYSTEM, type Caller } from '../mesh/caller.js';
import { cleanPath, idOf } from '../mesh/paths.js';
import { membershipSchema } from '../mesh/types/access-types.js';
import { searchAll } from '../mesh/search-all.js';
import type { RunRecord } from '../runs/run-record.js';
import { requireSteering, signature } from '../runs/steering.js';
import * as to from '../runs/transitions.js';
import type { DeskParts } from './parts.js';
import type { Colleague } from './reports.js';

const MAX_NOTES = 200;

/** With no name, it is nobody's. */
export async function assign(parts: DeskParts, caller: Caller, runId: string, name?: string): Promise<void> {
  const viewer = parts.viewerFor(caller);
  for (;;) {
    const run = await parts.queries.record(viewer, runId);
    await requireSteering(viewer, run);
    const assignee = name && (await assigneeFor(parts, name === 'me' ? caller.userId : name, run));
    if (await to.apply(parts.runs, run, to.assign(run, assignee || undefined, caller.userId))) return;
  }
}

/** The name as it is stored. Refuses one behind which nobody could work on the run. */
export async function assigneeFor(
  parts: Pick<DeskParts, 'store' | 'viewerFor'>,
  given: string,
  run: RunRecord,
): Promise<string> {
  const name = cleanPath(given);
  for (const member of await parts.store.membersOf(name)) {
    if (await parts.viewerFor(member).steers(run)) return (await parts.store.people()).find(name)?.userId ?? name;
  }
  throw new MeshflowError(
    'invalid_input',
    `'${name.slice(0, 200)}' is no user or group who may work on this run. Check the name, or give them the Editor role.`,
  );
}

export async function addNote(parts: DeskParts, caller: Caller, runId: string, text: string): Promise<void> {
  const viewer = parts.viewerFor(caller);
  const run = await parts.queries.record(viewer, runId);
  await requireSteering(viewer, run);
  if (await to.apply(parts.runs, run, to.addNote({ ...signature(viewer), text }, MAX_NOTES))) return;
  if ((run.notes?.length ?? 0) < MAX_NOTES) return addNote(parts, caller, runId, text);
  throw new MeshflowError('too_large', `A run takes ${MAX_NOTES} notes. Write further ones on its record.`);
}

/** So that colleagues see it on the run of the mail. Safe to repeat. */
export async function noteForward(
  { runs }: DeskParts,
  { userId }: Caller,
  emailPath: string,
  { content, createdDate }: EmailNode,
): Promise<void> {
  const run = await runs.findOne({ _id: idOf(emailPath).toLowerCase() });
  const text = `Forwarded to ${[content.to, content.cc ?? []].flat().join(', ')}.`;
  if (run) await to.apply(runs, run, to.addNote({ by: userId, at: createdDate, text }, MAX_NOTES));
}

/** Those who may edit at the path, for their colleagues. With `everybody`, all users, for whoever may grant there. */
export async function colleaguesAt(
  { store }: DeskParts,
  caller: Caller,
  path: string,
  everybody = false,
): Promise<Colleague[]> {
  if (!(await store.as(caller).can(everybody ? 'Grant' : 'Update', path)))
    throw new MeshflowError('forbidden', `Listing people needs the ${everybody ? 'Admin' : 'Editor'} role on ${path}.`);
  const people = await store.people();
  // Everybody is Admin of their own home, which is no reason to learn who else there is.
  const seesAll = everybody && (isUnrestricted(caller) || !people.find(path.split('/', 1)[0] ?? ''));
  const system = store.as(SYSTEM);
  const users: Colleague[] = [];
  for (const person of people.all()) {
    if (!seesAll && !(await store.as(person).can('Update', path))) continue;
    users.push({ id: person.userId, name: (await system.get(person.userId))?.name ?? person.userId, isGroup: false });
  }
  const { nodes } = await searchAll(store.as(caller), 'nodeType:GroupMembership', { max: 1_000 });
  const groups = nodes
    .flatMap(({ content }) => membershipSchema.safeParse(content).data ?? [])
    .filter(({ member }) => users.some(({ id }) => id === member))
    .flatMap((membership) => membership.groups.map(({ group }) => group));
  return [
    ...users.sort((one, other) => one.name.localeCompare(other.name)),
    ...[...new Set(groups)].sort().map((id) => ({ id, name: idOf(id), isGroup: true })),
  ];
}
