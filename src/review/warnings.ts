import { filterAsync } from '../common/filter-async.js';
import { changedFields, fieldsOf } from '../hindsight/fields.js';
import { isRule } from '../hindsight/rules.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { NodeRef } from '../mesh/node.js';
import { placeOfPassage } from '../mesh/passages/wording.js';
import { joinPath } from '../mesh/paths.js';
import { typeNameOf } from '../mesh/type-name.js';
import { LIVE, type RunRecord } from '../runs/run-record.js';
import { passagesOf } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { ReviewParts } from './parts.js';
import { mailSince } from '../mail/thread-since.js';

const MAX_LOOKED_AT = 60;
/** What a run reads in order to work, and no reply speaks of. */
const MACHINERY = ['email', 'thread', 'threadmessage', 'mailbox'];

/** What has happened since the run, and may have made its reply untrue. */
export async function warningsFor(
  { runs, store }: ReviewParts,
  mesh: Mesh,
  run: RunRecord,
  wrote: NodeRef[],
): Promise<string[]> {
  const since = await mailSince(mesh, run);
  const warnings = since.flatMap(({ content: { direction, status, sentBy, automated } }) => {
    if (direction === 'Inbound') return 'The sender has written again in this thread since.';
    if (status === 'Draft' || status === 'Failed') return [];
    return automated
      ? 'Another reply has gone out in this thread since.'
      : `${sentBy ?? 'Someone'} has answered in this thread by hand since.`;
  });
  const later = {
    sender: run.sender,
    space: run.space,
    kind: 'mail' as const,
    order: { $gt: run.order },
    thread: { $ne: run.thread },
  };
  if (run.sender && (await runs.findOne({ ...later, ...LIVE, setAside: { $exists: false } }))) {
    warnings.push('The sender has written again since, in another thread.');
  }

  const ofCase = { space: run.space, kind: 'mail' as const, order: { $gt: run.order }, 'cause.case': run.case };
  const writers = run.case ? await runs.distinct('sender', { ...ofCase, ...LIVE }) : [];
  for (const writer of writers)
    if (writer !== run.sender) warnings.push(`${writer} has written about this case since.`);

  const seen = new Map<string, number>();
  for (const { path, version } of [...wrote, ...run.read]) seen.set(path, Math.max(version, seen.get(path) ?? 0));
  const all = store.as(SYSTEM);
  const changes = [...seen].slice(0, MAX_LOOKED_AT).map(async ([path, version]) => {
    const now = await all.get(path);
    const then = now?.version === version ? undefined : (await all.version(path, version))?.node;
    if (!then || isRule(then) || MACHINERY.includes(typeNameOf(then))) return [];
    if (!now) return [`${path} has been deleted or moved since.`];
    const fields = changedFields(fieldsOf(then), fieldsOf(now));
    return fields.length > 0
      ? [`${now.lastModifiedBy} has changed ${fields.slice(0, 8).join(', ')} of ${path} since.`]
      : [];
  });
  return [...new Set([...warnings, ...(await Promise.all(changes)).flat()])];
}

/** A draft may wait for days, and the handbook be corrected meanwhile. */
export async function changedSources(mesh: Mesh, entries: Entry[]): Promise<string[]> {
  const changed = await filterAsync(passagesOf(entries), async ({ isUsed, path, version, file, text }) => {
    if (!isUsed || (await mesh.get(path))?.version === version) return false;
    const now = await mesh.passages(text, { basePath: joinPath(path, file && 'content', file) });
    return !now.some((passage) => passage.text === text);
  });
  return changed.map((passage) => `A source of the reply has changed since: ${placeOfPassage(passage)}.`);
}
