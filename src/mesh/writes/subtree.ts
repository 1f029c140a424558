import { isRefusal, MeshflowError } from '../../common/errors.js';
import { anchorOf } from '../access/readable.js';
import { forbidden } from '../access/confinement.js';
import { isHome } from '../rights/people.js';
import type { Context } from '../context.js';
import type { WriteOptions } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { hostOf, isWithin, parentOf, pathKey, rebase, samePath } from '../paths.js';
import { not, within } from '../query/index.js';
import { notFound } from '../reading.js';
import { nextMoment } from '../storage/clock.js';
import type { FileRef, Job, Scan, Stored, Stretch, SubtreeAction } from '../storage/storage.js';
import { cacheOf } from '../storage/transaction.js';
import { checkVersion } from './change.js';
import { checkNamespace } from './checks.js';
import { changesNothing, placeNode, type PlannedChange, type Save } from '../storage/planned-change.js';
import { attaching, type Attaching } from './file-versions.js';
import { checkPathLength } from '../types/parse-node.js';
import { claimValues } from './uniqueness.js';
import type { Plan } from './writer.js';

type Relocation = Extract<SubtreeAction, { target: string }>;

/** One node of the subtree, and what becomes of it at the target. */
interface Step {
  source: Stored;
  save?: Save;
}

/**
 * Checks the whole of a delete, move or copy, and plans its first commit. The outcome counts the nodes. A subtree too
 * large for one commit leaves a job, from which any process can go on.
 */
export async function startSubtree(
  context: Context,
  wish: Pick<Job, 'id' | 'action' | 'runId' | 'isStep' | 'uncheckedBy'>,
  options: WriteOptions,
): Promise<Plan<number>> {
  const { action } = wish;
  context.guard.checkAction(action.kind);
  const job = { ...wish, caller: context.guard.caller, checkedAt: nextMoment(), after: '', count: 0 };
  const stretch = await context.storage.scan(scanOf(action, ''));
  await checkWhole(context, action, stretch);
  if (options.expectedVersion !== undefined) {
    const top = stretch.items.find(({ node }) => samePath(node.path, action.source));
    if (!top) throw notFound(action.source);
    checkVersion(top.node, options);
  }

  // Grants and policies arrive first and leave last, so that nothing lies open while a job is under way.
  // A person leaves first, so that they are gone however far the job comes.
  const isWhole = stretch.after === undefined;
  const leaving = stretch.items.filter((item) => isWhole || isOrdinary(item) || isHome(item.node));
  const arriving = isWhole ? leaving : [...(await accessNodes(context, action)), ...leaving.filter(isOrdinary)];
  const steps = await withFreeValues(context, action, await stepsFor(context, action, arriving));
  const { after, ...plan } = await planOf(context, job, { steps, leaving, end: stretch.after });
  return { ...plan, job: after && { after } };
}

/** What has changed since the whole was checked is checked again, and left alone if it fails. */
export async function continueSubtree(context: Context, job: Job): Promise<Plan<number>> {
  const { action, checkedAt } = job;
  const stretch = await context.storage.scan(scanOf(action, job.after));
  const guarding = stretch.after === undefined ? await accessNodes(context, action) : [];
  const items = [...stretch.items.filter(isOrdinary), ...guarding.filter(({ moment }) => moment > checkedAt)];
  const passed: Step[] = [];
  for (const step of await stepsFor(context, action, items)) {
    const isChecked = Math.max(step.source.moment, step.save?.before?.moment ?? 0) <= checkedAt;
    if (isChecked || (await passes(context, action, step))) passed.push(step);
  }
  const steps = await withFreeValues(context, action, passed);
  const leaving = [...steps.map(({ source }) => source), ...guarding.filter(({ moment }) => moment <= checkedAt)];
  const { after, ...plan } = await planOf(context, job, { steps, leaving, end: stretch.after });
  return { ...plan, job: { before: job, after } };
}

async function planOf(
  context: Context,
  job: Job,
  { steps, leaving, end }: { steps: Step[]; leaving: Stored[]; end?: string },
): Promise<Plan<number> & { after?: Job }> {
  const { action } = job;
  const deletionOf = (before: Stored): PlannedChange =>
    action.kind === 'move'
      ? { before, move: { movedTo: rebase(before.node.path, action.source, action.target) } }
      : { before };
  const deletions = action.kind === 'copy' ? [] : leaving.map(deletionOf);
  const arriving = await filesOf(context, steps);
  const saves = [...arriving]
    .map(([save, { replaced }]) => ({ ...save, files: replaced }))
    .filter((save) => !changesNothing(save) || save.files.length > 0);
  const count = job.count + steps.length;
  return {
    planned: [...deletions, ...saves],
    attachments: [...arriving.values()].flatMap(({ attachments }) => attachments),
    outcome: count,
    after: end === undefined ? undefined : { ...job, after: end, count },
  };
}

function isOrdinary({ node }: Stored): boolean {
  return cacheOf(node) !== 'access';
}

function scanOf(action: SubtreeAction, after: string): Scan {
  // A copy into the subtree itself must not meet its own results.
  const isNested =
    action.kind === 'copy' && isWithin(action.target, action.source) && !samePath(action.target, action.source);
  return { top: pathKey(action.source), after, restriction: isNested ? not(within(action.target)) : undefined };
}

async function* stretchesFrom({ storage }: Context, scan: Scan, first?: Stretch): AsyncGenerator<Stored[]> {
  let stretch = first ?? (await storage.scan(scan));
  yield stretch.items;
  while (stretch.after !== undefined) {
    stretch = await storage.scan({ ...scan, after: stretch.after });
    yield stretch.items;
  }
}

async function accessNodes(context: Context, action: SubtreeAction): Promise<Stored[]> {
  const all: Stored[] = [];
  for await (const items of stretchesFrom(context, { ...scanOf(action, ''), accessOnly: true })) all.push(...items);
  return all;
}

async function checkWhole(context: Context, action: SubtreeAction, first: Stretch): Promise<void> {
  let isFound = false;
  let hasHidden = false;
  for await (const items of stretchesFrom(context, scanOf(action, ''), first)) {
    const visible = await visibleAmong(context, items);
    isFound ||= visible.length > 0;
    hasHidden ||= visible.length < items.length;
    const steps = await stepsFor(context, action, visible);
    for (const step of steps) await checkStep(context, action, step);
    const [refusal] = (await claimCopies(context, action, steps)).values();
    if (refusal) throw refusal;
  }
  if (!isFound) throw notFound(action.source);
  if (hasHidden && action.kind !== 'copy') {
    throw forbidden(`You may not ${action.kind} everything below ${action.source}. Ask an Admin of it.`);
  }
}

async function visibleAmong({ guard }: Context, items: Stored[]): Promise<Stored[]> {
  const visible = new Set(await guard.visible(items.map(({ node }) => node)));
  return items.filter(({ node }) => visible.has(node));
}

async function stepsFor(context: Context, action: SubtreeAction, items: Stored[]): Promise<Step[]> {
  if (action.kind === 'delete') return items.map((source) => ({ source }));
  // Threads and the like record what happened in one place, so a copy goes without them.
  const isWanted = ({ node }: Stored): boolean =>
    !context.guard.isPlatformOnly(node) || samePath(node.path, action.source);
  const sources = action.kind === 'copy' ? (await visibleAmong(context, items)).filter(isWanted) : items;
  const keyAtTarget = ({ node }: Stored): string => pathKey(rebase(node.path, action.source, action.target));
  const occupants = await context.storage.get(sources.map(keyAtTarget));
  return sources.flatMap((source) => {
    const before = occupants.get(keyAtTarget(source));
    if (before && action.kind === 'copy' && !action.force) return [];
    const after = relocated(context, action, source.node, before?.node);
    const { path, version, nodeType } = source.node;
    const { uncheckedBy } = source;
    const inherits = uncheckedBy && [{ place: 'nodes' as const, id: pathKey(path), uncheckedBy }];
    if (action.kind === 'copy') return [{ source, save: { before, after, inherits } }];
    const claims = after.nodeType === nodeType ? source.claims : undefined;
    return [{ source, save: { before, after, claims, inherits, move: { movedFrom: { path, version } } } }];
  });
}

function relocated(
  { types }: Context,
  { kind, source, target }: Relocation,
  node: MeshNode,
  occupant?: MeshNode,
): MeshNode {
  // A copy keeps the top's id as it is stored, not as it was typed.
  const [from, to] = kind === 'copy' ? [parentOf(source), parentOf(target)] : [source, target];
  const follow = (path: string): string => (isWithin(path, source) ? rebase(path, from, to) : path);
  const isDefault = samePath(anchorOf(node), hostOf(node.path) ?? node.path);
  const mainNode = isDefault ? undefined : follow(anchorOf(node));
  // A type that moves along takes its instances' nodeType with it. A short name is never such a path.
  const nodeType = kind === 'move' && node.nodeType.includes('/') ? follow(node.nodeType) : node.nodeType;
  const content =
    (kind === 'move' ? types.resolve(node.nodeType)?.builtIn?.moved?.(node, follow) : undefined) ?? node.content;
  return placeNode(
    { ...node, content, mainNode, nodeType },
    occupant?.path ?? follow(node.path),
    kind === 'move' ? node : occupant,
  );
}

async function checkStep({ guard, types }: Context, action: SubtreeAction, { source, save }: Step): Promise<void> {
  if (action.kind !== 'copy') await guard.checkWrite(action.kind, source.node, undefined);
  if (!save) return;
  checkPathLength(save.after.path);
  const occupant = save.before?.node;
  const isHidden = occupant && !(await guard.sees(occupant));
  await guard.checkWrite(action.kind, action.kind === 'copy' && !isHidden ? occupant : undefined, save.after);
  if (isHidden) throw forbidden(`You may not write ${save.after.path}.`);
  await guard.confined?.checkPlace(save.after);
  if (occupant && action.kind === 'move') {
    throw new MeshflowError('already_exists', `A node already exists at ${occupant.path}. Choose another target.`);
  }
  const type = types.resolve(save.after.nodeType);
  if (type) checkNamespace(type, save.after);
}

function claimCopies(context: Context, action: SubtreeAction, steps: Step[]): Promise<Map<Save, MeshflowError>> {
  return claimValues(context, action.kind === 'copy' ? steps.flatMap(({ save }) => save ?? []) : []);
}

async function withFreeValues(context: Context, action: SubtreeAction, steps: Step[]): Promise<Step[]> {
  const refusals = await claimCopies(context, action, steps);
  return steps.filter(({ save }) => !save || !refusals.has(save));
}

async function passes(context: Context, action: SubtreeAction, step: Step): Promise<boolean> {
  try {
    await checkStep(context, action, step);
    return true;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

/** A forced copy may replace files of the node that it meets. */
async function filesOf({ storage }: Context, steps: Step[]): Promise<Map<Save, Attaching>> {
  const pairs = steps.flatMap(({ source, save }) =>
    save ? [{ save, from: pathKey(source.node.path), to: pathKey(save.after.path) }] : [],
  );
  const keys = pairs.flatMap(({ save, from, to }) => (save.before ? [from, to] : [from]));
  const byKey = new Map(keys.map((key): [string, FileRef[]] => [key, []]));
  for (const { key, file } of keys.length > 0 ? await storage.files(keys) : []) byKey.get(key)?.push(file);
  const at = (key: string): FileRef[] => byKey.get(key) ?? [];
  return new Map(pairs.map(({ save, from, to }) => [save, attaching(to, at(to), at(from))]));
}
