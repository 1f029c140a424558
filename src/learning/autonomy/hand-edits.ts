// What a person changed beside the card. A confirmation after that does not say that the run was right.
import { changedFields, fieldsOf } from '../../hindsight/fields.js';
import { familyOf } from '../../hindsight/family.js';
import { originOf } from '../../hindsight/undo-mark.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { NodeVersion, WriteRef } from '../../mesh/node.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Entry } from '../../runs/entry-log.js';
import type { AutonomyParts } from './records.js';

/** A record that much mail writes to, such as a stock, is followed this far. */
const MAX_LATER_VERSIONS = 100;

export async function wasEditedByHand(
  parts: AutonomyParts,
  run: RunRecord,
  entries: Entry[],
  before: Date,
): Promise<boolean> {
  const mesh = parts.store.as(SYSTEM);
  for (const path of entries.flatMap(({ mails = [] }) => mails)) if (!(await mesh.get(path))) return true;
  const delegates = (await familyOf(parts.runs, run)).slice(1);
  for (const write of [...entries, ...delegates].flatMap(({ wrote = [] }) => wrote))
    if (await wasOverwritten(parts, write, before)) return true;
  return false;
}

/** Of a record that was there before, only the fields that the run changed are its work. */
async function wasOverwritten(parts: AutonomyParts, write: WriteRef, before: Date): Promise<boolean> {
  const mesh = parts.store.as(SYSTEM);
  const fieldsChangedIn = async ({ version, node }: NodeVersion): Promise<string[]> =>
    changedFields(fieldsOf((await mesh.version(write.path, version - 1))?.node), fieldsOf(node));
  for (let version = write.version + 1; version <= write.version + MAX_LATER_VERSIONS; version += 1) {
    const later = await mesh.version(write.path, version);
    if (!later || new Date(later.changedAt) > before) break;
    if (later.movedTo || !(await isByHand(parts, later))) continue;
    if (later.operation !== 'update') return true;
    const own = write.operation === 'update' && (await mesh.version(write.path, write.version));
    const ownFields = own && (await fieldsChangedIn(own));
    if ((await fieldsChangedIn(later)).some((field) => !ownFields || ownFields.includes(field))) return true;
  }
  return false;
}

/** A person may also have asked an agent to make the change. */
async function isByHand({ runs }: AutonomyParts, version: NodeVersion): Promise<boolean> {
  if (!version.runId) return version.changedBy !== SYSTEM.userId;
  const { runId } = originOf(version);
  const writer = runId ? await runs.findOne({ _id: runId }, { projection: { kind: 1, caller: 1 } }) : null;
  return writer?.kind === 'task' && !writer.caller.confinement;
}
