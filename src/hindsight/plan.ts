import { randomUUID } from 'node:crypto';
import { MeshflowError } from '../common/errors.js';
import type { Caller } from '../mesh/caller.js';
import type { DraftEdit } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, partitionOf, pathKey } from '../mesh/paths.js';
import { escapeRegex } from '../mesh/storage/search-filter.js';
import { isOfType } from '../mesh/types/type-name.js';
import { NEWEST_FIRST, type RunRecord } from '../runs/record.js';
import type { Viewer } from '../runs/viewer.js';
import { familyOf, wholeRuns } from './family.js';
import { formerPathsOf, type FormerPath } from './moves.js';
import { isRule } from './rules.js';
import type { Services } from './services.js';

/** Nodes in these partitions serve every space. */
const PLATFORM_PARTITIONS = new Set(['agent', 'skill', 'nodetype', 'mcpserver']);

/** A failed or cancelled run was cut short. Its double would go further, and differ through no fault of the draft. */
const HAS_OUTCOME = new Set(['done', 'escalated']);

interface Draft extends DraftEdit {
  /** The node as it would be today. */
  whole: MeshNode;
  isNew: boolean;
  formerPaths: FormerPath[];
}

/** Tries the edits on today's mesh, so that a broken one is refused at once, as a save would be. */
export async function checkDrafts({ store }: Services, caller: Caller, given: DraftEdit[]): Promise<Draft[]> {
  const edits = given.map(({ path, fields }) => ({ path: cleanPath(path), fields }));
  const view = { id: randomUUID(), asOf: store.now() };
  try {
    await store.openView(view, edits, caller);
    const drafts: Draft[] = [];
    for (const edit of edits) {
      const whole = await store.as(caller, { view }).get(edit.path);
      if (!whole)
        throw new MeshflowError('not_found', `Not found: ${edit.path}. For a new node, give its nodeType and name.`);
      if (isOfType(whole, 'Mailbox')) {
        throw new MeshflowError(
          'invalid_input',
          `${edit.path} is a mailbox, which acts at intake and cannot be rehearsed. Leave it out.`,
        );
      }
      const isNew = !(await store.as(caller).get(edit.path));
      drafts.push({
        ...edit,
        whole,
        isNew,
        formerPaths: isNew ? [] : await formerPathsOf(store.as(caller), edit.path),
      });
    }
    return drafts;
  } finally {
    await store.dropView(view.id);
  }
}

/** The past runs that the drafts could affect, newest first. With no drafts, any run. */
export async function affectedRuns(
  services: Services,
  viewer: Viewer,
  { drafts, limit }: { drafts: Draft[]; limit: number },
): Promise<{ runs: RunRecord[]; truncated: boolean; costUsd: number }> {
  const { runs } = services;
  const reach = drafts.flatMap((draft) => [
    reachOf(draft),
    ...draft.formerPaths.map(({ path, until }) => ({ ...reachOf({ ...draft, path }), beganAt: { $lt: until } })),
  ]);
  const query = { rehearsal: { $exists: false }, beganAt: { $exists: true }, ...(reach.length > 0 && { $or: reach }) };
  const found = await wholeRuns(runs, runs.find(query, { sort: NEWEST_FIRST }), {
    limit,
    // A rehearsal acts with the rights that the run had, which must not be another user's.
    accepts: async (run) =>
      HAS_OUTCOME.has(run.status) &&
      !run.undone &&
      (run.caller.confinement ? await viewer.steers(run) : viewer.isStarter(run)),
  });
  let costUsd = 0;
  for (const run of found.runs) for (const { usage } of await familyOf(runs, run)) costUsd += usage.costUsd;
  return { ...found, costUsd };
}

/** A rule reaches the runs that read it. A new node, a purpose or a record may be found by any run of its space. */
function reachOf({ path, whole, isNew }: Draft): object {
  if (!isNew && isRule(whole) && !isOfType(whole, 'Purpose')) return { 'read.key': pathKey(path) };
  const space = pathKey(partitionOf(path));
  // A private chat counts as a run of its user's home.
  const aboutSpace = { contextPath: { $regex: `^${escapeRegex(space)}(/|$)`, $options: 'i' } };
  return PLATFORM_PARTITIONS.has(space) ? {} : { $or: [{ space }, aboutSpace, { 'read.key': pathKey(path) }] };
}
