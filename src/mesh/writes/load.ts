import { isRefusal } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { forbidden } from '../access/confinement.js';
import { isMark } from '../access/senders.js';
import type { Context } from '../context.js';
import type { LoadResult } from '../mesh.js';
import type { MeshNode, NodeInput } from '../node.js';
import { idOf, joinPath, parentOf, pathKey } from '../paths.js';
import type { Stored } from '../storage/storage.js';
import { Surroundings } from '../surroundings.js';
import { isOfType } from '../type-name.js';
import { checkAgainstType, keepsSteps, requireType, stepsIn } from './checks.js';
import { changesNothing, placeNode, type Save } from '../storage/planned-change.js';
import { checkPath, checkReserved, InputFault, parseNode } from '../types/parse-node.js';
import { claimValues } from './uniqueness.js';
import type { Plan } from './writer.js';

interface Item {
  result: LoadResult;
  input?: NodeInput & Pick<MeshNode, 'mailedBy'>;
  save?: Save;
}

/**
 * A node is skipped only if it is no node at all, rights forbid it, it would share a unique value, or it is a broken
 * page in the place of a stored one.
 */
export async function planLoad(context: Context, inputs: unknown[], keepExisting = false): Promise<Plan<LoadResult[]>> {
  const items = inputs.map(readItem);
  const paths = items.filter(({ input }) => input).map(({ result }) => result.path);
  const stored = await context.storage.get([
    ...new Set([...paths, ...paths.map(parentOf)].filter(Boolean).map(pathKey)),
  ]);
  const accepted = new Map<string, Save>();
  // Roots go first, because creating one gives the right to fill its partition.
  for (const item of items.toSorted(
    (a, b) => Number(a.result.path.includes('/')) - Number(b.result.path.includes('/')),
  )) {
    const key = pathKey(item.result.path);
    if (accepted.has(key)) item.result.warnings.push('An earlier node of this import has the same path.');
    else await warnOfRefusal(item, () => admit(context, item, stored.get(key), keepExisting));
    if (item.save) accepted.set(key, item.save);
  }

  const newTypes = [...accepted].filter(([, { after }]) => isOfType(after, 'NodeType'));
  const changes = newTypes.map(([key, { after }]): [string, MeshNode] => [key, after]);
  const loaded = { ...context, types: context.types.with(changes), storedTypes: context.storedTypes.with(changes) };
  const around = await keepStoredPages(loaded, items, accepted);
  const refusals = await claimValues(loaded, [...accepted.values()]);
  const hasNode = async (key: string): Promise<boolean> => {
    const node = accepted.get(key)?.after ?? stored.get(key)?.node;
    return node !== undefined && context.guard.sees(node);
  };
  for (const item of items) {
    const { result, save } = item;
    const refusal = save && refusals.get(save);
    if (refusal) result.warnings.push(refusal.message);
    await warnOfOldSteps(loaded, item, stored.get(pathKey(result.path))?.node, around);
    if (!save || refusal) continue;
    result.outcome = save.before ? 'updated' : 'created';
    await warnOfRefusal(item, async () => {
      const type = await requireType(loaded, save.after.nodeType);
      await checkAgainstType({ ...loaded, around }, type, save);
      const warning = await type.builtIn?.importWarning?.(save.after, around);
      if (warning) result.warnings.push(warning);
    });
    const parent = parentOf(result.path);
    if (!save.before && expectsNode(parent) && !(await hasNode(pathKey(parent)))) {
      result.warnings.push(`There is no node at its parent path, ${parent}.`);
    }
  }
  return {
    planned: [...accepted.values()].filter((save) => !refusals.has(save)),
    outcome: items.map(({ result }) => result),
  };
}

/** Takes out of `accepted` what would break a stored page, and returns the mesh as it will be with the rest. */
async function keepStoredPages(context: Context, items: Item[], accepted: Map<string, Save>): Promise<Surroundings> {
  const isPage = (node?: MeshNode): boolean =>
    node !== undefined && context.types.resolve(node.nodeType)?.builtIn?.checkPage !== undefined;
  const hasSteps = (node?: MeshNode): boolean => stepsIn(node) !== undefined;
  // Keeping one page can break another that counted on its new steps.
  for (;;) {
    const around = new Surroundings(
      context.mesh,
      [...accepted.values()].map(({ after }) => after),
    );
    const size = accepted.size;
    for (const item of items) {
      const { save, result } = item;
      if (!save || !isPage(save.before?.node) || !(hasSteps(save.before?.node) || hasSteps(save.after))) continue;
      const isSound = await warnOfRefusal(item, async () => {
        const type = await requireType(context, save.after.nodeType);
        if (isPage(save.after)) return checkAgainstType({ ...context, around }, type, save);
        throw new InputFault(
          `it would turn a page of steps into a ${save.after.nodeType} node. Give its nodeType, or delete the page first.`,
        );
      });
      if (isSound) continue;
      result.kept = true;
      item.save = undefined;
      accepted.delete(pathKey(result.path));
    }
    if (accepted.size === size) return around;
  }
}

/** A page's steps may stay as they are and yet be broken by the types and pages that come with them. */
async function warnOfOldSteps(
  { types }: Context,
  item: Item,
  page: MeshNode | undefined,
  around: Surroundings,
): Promise<void> {
  const { save, result } = item;
  if (!page || stepsIn(page) === undefined) return;
  if (save ? !keepsSteps(page, save.after) : result.outcome !== 'unchanged') return;
  await warnOfRefusal(item, async () => types.resolve(page.nodeType)?.builtIn?.checkPage?.(page, around, page));
}

/** Satellites' segments are bare by design. */
function expectsNode(parent: string): boolean {
  return parent !== '' && !idOf(parent).startsWith('_');
}

function readItem(raw: unknown): Item {
  const given = isObject(raw) ? raw : {};
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  const result: LoadResult = {
    path: joinPath(text(given.namespace), text(given.id)),
    outcome: 'skipped',
    warnings: [],
  };
  const fallBack = (field: string, fallback: string): unknown => {
    if (text(given[field]).trim()) return given[field];
    result.warnings.push(`It has no ${field}, so '${fallback}' is used.`);
    return fallback;
  };
  try {
    if (!text(given.id)) throw new InputFault("'id' is required.");
    const filled = { ...given, name: fallBack('name', idOf(result.path)), nodeType: fallBack('nodeType', 'Markdown') };
    const input = parseNode(filled, ({ message }) => result.warnings.push(message));
    result.path = checkPath(joinPath(input.namespace, input.id));
    checkReserved(result.path, { rootOnly: true });
    // An export says whose mail a record came from. Dropping a damaged mark would open the record to every sender.
    const mailedBy = given.mailedBy ?? undefined;
    if (mailedBy === undefined || isMark(mailedBy)) return { result, input: { ...input, mailedBy } };
    throw new InputFault("'mailedBy' is not as an export wrote it. Put it back, or take it out.");
  } catch (error) {
    if (!isRefusal(error)) throw error;
    result.warnings.push(error.message);
    return { result };
  }
}

async function admit(
  { guard, types }: Context,
  item: Item,
  before: Stored | undefined,
  keepExisting: boolean,
): Promise<void> {
  const { input, result } = item;
  if (!input) return;
  if (guard.confined) throw forbidden('A run for an outside sender may not import nodes.');
  const isHidden = before && !(await guard.sees(before.node));
  const known = isHidden ? undefined : before;
  const file = placeNode(input, known?.node.path ?? result.path, known?.node);
  const builtIn = known && !keepExisting ? types.resolve(known.node.nodeType)?.builtIn : undefined;
  const save = { before: known, after: (known && builtIn?.imported?.(known.node, file)) ?? file };
  if (changesNothing(save)) result.outcome = 'unchanged';
  if (changesNothing(save) || (known && keepExisting)) return;
  await guard.checkWrite('import', known?.node, save.after);
  if (isHidden) throw forbidden(`You may not write ${result.path}.`);
  item.save = save;
}

/** Says whether the work went through. */
async function warnOfRefusal({ result }: Item, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    result.warnings.push(...(error.details?.faults ? error.message.split('\n') : [error.message]));
    return false;
  }
}
