import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { Context } from '../context.js';
import type { WriteOptions } from '../mesh.js';
import type { FileChange, MeshNode, NodeRef } from '../node.js';
import { joinPath, pathKey, samePath } from '../paths.js';
import * as reading from '../reading.js';

import { checkAgainstType, requireType } from './checks.js';
import { changesNothing, placeNode, type Save } from '../storage/planned-change.js';
import { attaching, filesLost, filesOfVersion } from './file-versions.js';
import { departureOf } from './occupants.js';
import { checkPath, InputFault, parseNode } from '../types/parse-node.js';
import { claimValues } from './uniqueness.js';
import type { Plan } from './writer.js';

/** The node's path, and its version before the write. */
export type ChangePlan = Plan<NodeRef>;

export function checkVersion({ path, version }: NodeRef, { expectedVersion }: WriteOptions): void {
  if (expectedVersion === undefined || expectedVersion === version) return;
  throw new MeshflowError(
    'conflict',
    `Version conflict: ${path} is at version ${version}, not ${expectedVersion}. Get it again and redo the change.`,
    { details: { version } },
  );
}

/** The path that a whole node names. */
export function pathOfInput(raw: unknown): string {
  const { id, namespace } = parseNode(raw);
  if (!id) throw new InputFault("'id' is required, because id and namespace say which node to replace.");
  return checkPath(joinPath(namespace, id));
}

/** What `update` stores in place of a node. */
export function replacement(stored: MeshNode, raw: unknown): unknown {
  const { version, content } = isObject(raw) ? raw : {};
  if (typeof version === 'number' && version < stored.version) checkVersion(stored, { expectedVersion: version });
  if (stored.content !== undefined && (content ?? undefined) === undefined) {
    throw new InputFault("'content' is missing, and an update replaces the whole node. Send it too, or use Patch.");
  }
  return raw;
}

export async function planChange(
  context: Context,
  path: string,
  change: (node: MeshNode) => unknown,
  options: WriteOptions,
): Promise<ChangePlan> {
  const before = await reading.requireStored(context, path);
  checkVersion(before.node, options);
  const after = placeNode(parseNode(change(structuredClone(before.node))), before.node.path, before.node);
  const save = { before, after };
  await context.guard.checkWrite('save', before.node, after);
  // A node that was imported with an unknown type, or whose type the caller cannot read, can still be changed.
  const keepsType = after.nodeType === before.node.nodeType;
  const type = keepsType ? context.types.resolve(after.nodeType) : await requireType(context, after.nodeType);
  if (type) await checkAgainstType(context, type, save);
  return planSave(context, save);
}

export async function planPut(context: Context, path: string, raw: unknown): Promise<ChangePlan> {
  const before = (await context.storage.get([pathKey(path)])).get(pathKey(path));
  if (before) return planChange(context, path, () => raw, {});
  const after = placeNode(parseNode(raw), checkPath(path));
  await context.guard.checkWrite('save', undefined, after);
  await context.guard.confined?.checkPlace(after);
  await checkAgainstType(context, await requireType(context, after.nodeType), { after });
  return planSave(context, { after });
}

/**
 * Writes an old state as a new version. It was valid then, so today's schema is not asked. A node that had left the
 * path comes back with the files that it had, in place of those of any other that stands there. Files that have
 * been replaced or removed since the version return too.
 */
export async function planRestore(
  context: Context,
  { path, version }: NodeRef,
  options: WriteOptions,
): Promise<ChangePlan> {
  context.guard.checkAction('restore');
  const history = await reading.versions(context, path);
  const [last] = history;
  const wanted = history.find((candidate) => candidate.version === version)?.node;
  if (!last || !wanted) throw new MeshflowError('not_found', `Version ${version} not found for '${path}'.`);
  checkVersion(last, options);

  const key = pathKey(path);
  const before = (await context.storage.get([key])).get(key);
  if (before) checkVersion(before.node, options);
  const line = await context.storage.versions(key);
  const departure = departureOf(line, version);
  const origin = departure || !before ? wanted : before.node;
  const after = placeNode(wanted, before?.node.path ?? wanted.path, origin);
  await context.guard.checkWrite('restore', before?.node, after);
  const latest = (line.find(({ moment }) => moment < (departure ?? Infinity)) ?? last).version;
  const lost = await filesLost(context.storage, line, { from: version, to: latest });
  const held = departure || lost.length > 0 ? await filesOfVersion(context.storage, line, latest) : [];
  const returning = departure ? held.filter(({ name }) => !lost.some((file) => samePath(file.name, name))) : [];
  const { attachments } = attaching(key, departure ? [] : held, [...returning, ...lost]);
  const files = lost.map(({ name }): FileChange => ({ name, change: 'restored' }));
  const inherits = departure ? await context.storage.uncheckedDeletions(key, version) : [];
  const save = { before, after, inherits, restores: version, files, dropsFiles: departure !== undefined };
  return { ...(await planSave(context, save)), attachments };
}

async function planSave(context: Context, save: Save): Promise<ChangePlan> {
  const outcome = { path: save.after.path, version: save.after.version };
  if (changesNothing(save) && !save.dropsFiles && !save.files?.length) return { planned: [], outcome };
  const refusal = (await claimValues(context, [save])).get(save);
  if (refusal) throw refusal;
  return { planned: [save], outcome };
}
