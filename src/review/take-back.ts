import { isDeepStrictEqual } from 'node:util';
import { takeBackEndings, takeBackWaits } from '../cases/waits.js';
import { unlessRefused } from '../common/errors.js';
import { isObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import type { RunRecord } from '../runs/run-record.js';
import type { Redo } from '../runs/redo.js';
import { isRedoneCall, requestOf } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { ReviewParts } from './parts.js';

type Kept = Redo['kept'];

/**
 * Clears the way for a run to be done again: its drafts go, and what it changed is as before. The records that it made
 * stay, for the next pass to write anew, and are what this gives.
 */
export async function takeBack(parts: ReviewParts, run: RunRecord): Promise<Kept> {
  const { store, mail, entries } = parts;
  const stored = await entries.of(run);
  if (stored.some(({ setsWait }) => setsWait)) await takeBackWaits(parts.cases.parts, [run._id]);
  for (const { path } of await mail.statesOf(stored.flatMap(({ reply, mails = [] }) => [reply ?? [], mails].flat()))) {
    await mail.withdraw(path).catch(unlessRefused);
  }
  const kept = await createdBy(parts, run, stored);
  const writes = stored
    .filter((entry) => isRedoneCall(entry) || entry.shown?.kind === 'review')
    .flatMap(({ wrote = [] }) => wrote);
  const mesh = store.as(SYSTEM, { runId: run._id, onBehalfOf: run.reviewed?.by, uncheckedBy: run._id });
  const paths = [...new Set(writes.map((write) => write.path))];
  for (const path of paths) {
    if (kept.some((record) => record.path === path)) continue;
    const own = writes.filter((write) => write.path === path).map(({ version }) => version);
    const versions = await mesh.versions(path);
    // Taking it back a second time could undo what another run has written since.
    if (versions.some(({ version, runId }) => runId === run._id && version > Math.max(...own))) continue;
    const nodeAt = (version: number): MeshNode | undefined => versions.find((known) => known.version === version)?.node;
    const revert = (node: MeshNode): MeshNode =>
      own.reduceRight((now, version) => reverted(now, nodeAt(version), nodeAt(version - 1)), node);
    await mesh.edit(path, revert).catch(unlessRefused);
  }
  await takeBackEndings(parts.cases.parts, run, paths);
  return kept;
}

export async function createdBy({ entries, store }: ReviewParts, run: RunRecord, stored?: Entry[]): Promise<Kept> {
  const mesh = store.as(SYSTEM);
  const kept: Kept = [];
  for (const { key, shown, wrote: [write] = [] } of stored ?? (await entries.of(run))) {
    const node = shown?.tool === 'Create' && write && (await mesh.version(write.path, write.version))?.node;
    const type = node && (await mesh.type(node.nodeType));
    if (node && type) kept.push({ request: requestOf(key), path: node.path, nodeType: type.path });
  }
  return kept;
}

/** What anybody else has changed since stays, field by field. */
function reverted(now: MeshNode, after?: MeshNode, before?: MeshNode): MeshNode {
  if (!after || !before) return now;
  const fields = WRITTEN_FIELDS.map((field) => [field, undone(now[field], after[field], before[field])] as const);
  return { ...now, ...Object.fromEntries(fields) };
}

function undone(now: unknown, after: unknown, before: unknown): unknown {
  if (isDeepStrictEqual(now, after)) return before;
  if (!isObject(now) || !isObject(after) || !isObject(before)) return now;
  const names = [...new Set([...Object.keys(now), ...Object.keys(before)])];
  const members = names.map((name) => [name, undone(now[name], after[name], before[name])] as const);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

export const WRITTEN_FIELDS = ['name', 'description', 'icon', 'category', 'order', 'content'] as const;
