import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import { samePath } from '../mesh/paths.js';
import type { RunRecord } from '../runs/run-record.js';
import type { Decision } from '../runs/run-service.js';
import { requireSteering, signature } from '../runs/steering.js';
import * as to from '../runs/transitions.js';
import type { Viewer } from '../runs/visibility.js';
import { redoFor } from './corrections.js';
import type { ReviewParts } from './parts.js';
import { settle } from './settle.js';

/**
 * Other events of a case pass a run that waits. If they have changed the case, an approval has the run's pages followed
 * again on the case as it is now. False if there is no need of that.
 */
export async function recheckIfChanged(
  parts: ReviewParts,
  viewer: Viewer,
  run: RunRecord,
  { note, step }: Decision,
): Promise<boolean> {
  const { pending, cause, lane, wrote } = run;
  if (!pending || pending.reply || !cause?.case || (step !== undefined && step !== pending.step)) return false;
  const { case: path } = cause;
  const stored = await parts.entries.of(run);
  const seen = stored.find(({ key }) => key === 'case')?.read?.find((node) => samePath(node.path, path))?.version ?? 0;
  const own = wrote.filter((node) => samePath(node.path, path)).length;
  const mesh = parts.store.as(SYSTEM);
  const now = await mesh.get(path);
  if (now?.version === seen + own) return false;

  await requireSteering(viewer, run);
  const before = { ...run };
  const then = (await mesh.version(path, seen))?.node;
  const overtaken = overtakenIn(pending.input, then?.content, now?.content);
  const approval = { step: pending.step, tool: pending.tool, approved: true, note, ...signature(viewer) };
  const redo = { ...(await redoFor(parts, run)), overtaken };
  if (!(await to.apply(parts.runs, run, to.recheck(run, redo, approval)))) return false;
  await parts.dispatcher.tell(before, 'cancel');
  if (lane) await parts.dispatcher.advance(lane);
  await settle(parts, run);
  return true;
}

/** Says which values the waiting call would overwrite, although they are newer than its mail. */
function overtakenIn(input: string, then: unknown, now: unknown): string | undefined {
  const { fields } = JSON.parse(input) as JsonObject;
  const patch: unknown = typeof fields === 'string' ? JSON.parse(fields) : fields;
  if (!isObject(patch) || !isObject(patch.content) || !isObject(then) || !isObject(now)) return undefined;
  const newer = Object.entries(patch.content).flatMap(([field, value]) =>
    [then[field], value].some((known) => isDeepStrictEqual(known, now[field]))
      ? []
      : `${field} is now ${JSON.stringify(now[field] ?? null)}`,
  );
  return newer.length > 0
    ? `The case has changed since this mail came: ${newer.join(', ')}. Approving overwrites that.`
    : undefined;
}
