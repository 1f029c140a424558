import { takeBackAnswer, takeBackEndings, takeBackWaits } from '../cases/waits.js';
import { hasCode, isRefusal } from '../common/errors.js';
import { getEmail } from '../mail/read-thread.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode, NodeVersion } from '../mesh/node.js';
import { isWithin, joinPath, pathKey } from '../mesh/paths.js';
import { isUnderReview, type RunRecord } from '../runs/run-record.js';
import type { UndoReport } from '../runs/run-schema.js';
import type { Signed } from '../runs/transitions.js';
import { familyOf } from './family.js';
import { isSameState } from './fields.js';
import type { Services } from './services.js';
import { originOf, undoMark } from './undo-mark.js';

const MAX_LISTED = 1_000;

/** One node that a run wrote: from its first write there to its last. */
interface Written {
  path: string;
  first: NodeVersion;
  last: NodeVersion;
  count: number;
  endsFiles: boolean;
}

/** What the runs undone before this one in the same preview would have left at a path. */
export type Assumed = Map<string, MeshNode | undefined>;

interface Undoing {
  assumed?: Assumed;
  onBehalfOf?: string;
  /** The paths to leave alone, each with the reason. */
  spared?: Map<string, string>;
}

/**
 * Reverts what a run and the runs it started wrote, as new versions by the caller. With `assumed` it is a preview.
 * It goes by the state of each node, so after a crash it can simply be done again.
 */
export async function undoRun(
  services: Services,
  caller: Caller,
  run: RunRecord,
  { assumed, onBehalfOf, spared }: Undoing = {},
): Promise<UndoReport> {
  const family = (await familyOf(services.runs, run)).filter((member) => member === run || !member.undone);
  const mesh = services.store.as(caller, { runId: undoMark(run._id), onBehalfOf, dryRun: assumed !== undefined });
  const report: UndoReport = { reverted: [], deleted: [], leftAlone: [], withdrawn: [], sent: [] };
  const written = await writtenBy(services, family);
  for (const node of written) {
    const reason =
      spared?.get(node.path) ?? (await revert(services, { mesh, assumed, reverted: report.reverted }, node));
    if (reason) report.leftAlone.push({ path: node.path, reason });
    else report.reverted.push(node.path);
    if (!reason && node.first.operation === 'create') report.deleted.push(node.path);
  }
  if (!assumed) {
    await takeBackWaits(
      services.cases.parts,
      family.map(({ _id }) => _id),
    );
    await takeBackAnswer(services.cases.parts, run._id);
    const changed = written.flatMap(({ path, first }) => (first.operation === 'create' ? [] : path));
    await takeBackEndings(services.cases.parts, run, changed);
  }
  for (const reply of family.flatMap(({ replies, mails = [] }) => [...replies, ...mails])) {
    report[(await withdraw(services, reply, assumed !== undefined)) ? 'withdrawn' : 'sent'].push(reply);
  }
  return report;
}

/** Settles the runs that an undone one started, and its marks. What had to be left stays unchecked. */
export async function closeUndo(
  { runs, store }: Services,
  run: RunRecord,
  { leftAlone }: UndoReport,
  signed: Signed,
): Promise<void> {
  const nothing = { reverted: [], deleted: [], leftAlone: [], withdrawn: [], sent: [] };
  await runs.updateMany(
    { ancestors: run._id, undone: { $exists: false } },
    { $set: { undone: { ...signed, ...nothing }, needsPerson: false } },
  );
  if (!isUnderReview(run)) return;
  await store.clearUnchecked(run._id);
  await store.markUnchecked(
    run._id,
    leftAlone.map(({ path }) => path),
  );
}

/** A run keeps the start of each list of its report, since an import may have written 100,000 nodes. */
export function shortened({ reverted, deleted, leftAlone, withdrawn, sent }: UndoReport): UndoReport {
  const start = <Item>(list: Item[]): Item[] => list.slice(0, MAX_LISTED);
  return { reverted: start(reverted), deleted: start(deleted), leftAlone: start(leftAlone), withdrawn, sent };
}

/** Deeper paths come first, so that a created node is empty by the time it is deleted. */
export async function writtenBy({ store }: Services, family: RunRecord[]): Promise<Written[]> {
  const since = family[0]?.beganAt ?? 0;
  const versions = (await Promise.all(family.map(({ _id }) => store.writtenBy(_id)))).flat();
  const byPath = new Map<string, Written>();
  for (const version of versions.filter(({ moment }) => moment >= since).sort((a, b) => a.moment - b.moment)) {
    const { first = version, count = 0, endsFiles = false } = byPath.get(pathKey(version.path)) ?? {};
    byPath.set(pathKey(version.path), {
      path: version.path,
      first,
      last: version,
      count: count + 1,
      endsFiles: endsFiles || version.files !== undefined,
    });
  }
  return [...byPath.values()].sort((one, other) => other.path.split('/').length - one.path.split('/').length);
}

/** Returns why the node is left alone, if it is. */
async function revert(
  { store }: Services,
  { mesh, assumed, reverted }: { mesh: Mesh; assumed?: Assumed; reverted: string[] },
  { path, first, last, count, endsFiles }: Written,
): Promise<string | undefined> {
  const all = store.as(SYSTEM);
  const stored = await all.get(path);
  const current = assumed?.has(path) ? assumed.get(path) : stored;
  const target = first.operation === 'create' ? undefined : (await all.version(path, first.version - 1))?.node;
  const removal = !stored && !assumed?.has(path) && last.operation !== 'delete' && (await all.versions(path))[0];
  // A record that someone has removed looks like one that was never made, but handling its mail again would bring it back.
  if (removal && !originOf(removal).undoOf)
    return `${removal.changedBy} has ${removal.movedTo ? 'moved' : 'deleted'} it since.`;
  const filesLostSince = async (from: number): Promise<string[]> =>
    current && current.version > from ? store.filesLost(path, { from, to: current.version }) : [];
  const isAsBefore = isSameState(current, target) && current?.createdDate === target?.createdDate;
  if (isAsBefore && !(endsFiles && (await filesLostSince(first.version - 1)).length > 0)) return undefined;
  if (last.version - first.version + 1 > count) return 'Someone else changed it while the run was at work.';
  if (current && current.createdDate !== last.node.createdDate) return 'Another node has taken its place since.';
  if (!isSameState(current, last.operation === 'delete' ? undefined : last.node)) {
    return current ? `${current.lastModifiedBy} has changed it since.` : 'It has been deleted since.';
  }
  const [lost] = await filesLostSince(last.version);
  if (lost) return `Its file ${lost} has been replaced or removed since.`;
  const below = target ? [] : (await all.branches(path)).map((branch) => joinPath(path, branch));
  if (below.some((branch) => !assumed || !reverted.some((other) => isWithin(other, branch)))) {
    return 'Other nodes have been put below it.';
  }
  try {
    const expectedVersion = stored?.version;
    await (target ? mesh.restore(path, target.version, { expectedVersion }) : mesh.delete(path, { expectedVersion }));
    assumed?.set(path, target);
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return error.message;
  }
}

async function withdraw({ mail, store }: Services, path: string, isPreview: boolean): Promise<boolean> {
  try {
    const { status } = (await getEmail(store.as(SYSTEM), path)).content;
    return isPreview ? status === 'Draft' || status === 'Failed' : await mail.withdraw(path);
  } catch (error) {
    if (hasCode(error, 'not_found')) return true;
    throw error;
  }
}
