import { isRefusal, MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { forbidden } from '../access/confinement.js';
import type { Context } from '../context.js';
import type { NodeInput } from '../node.js';
import { joinPath, pathKey } from '../paths.js';
import type { AssignedNumber } from '../storage/storage.js';
import type { Type } from '../types/type-set.js';
import { checkAgainstType, requireType } from './checks.js';
import { placeNode, type Save } from '../storage/planned-change.js';
import { freePaths, Series } from './numbering.js';
import { checkNewId, checkPathLength, explained, InputFault, parseNode, slugOf } from '../types/parse-node.js';
import { claimsOf, claimValues, valuesIn } from './uniqueness.js';

/** A larger batch is an import, which often meets its own nodes again. */
const FEW = 4;

/** A node on its way to being created. Until it has its number and id, `after` holds stand-ins for them. */
interface Candidate extends Save {
  type: Type;
  input: NodeInput;
  series?: Series;
  needsNumber: boolean;
}

/** Judges the nodes together, in a few reads. Whatever can refuse a node comes before its number is taken. */
export async function planCreations(
  context: Context,
  inputs: unknown[],
  spare?: AssignedNumber,
): Promise<(Save | MeshflowError)[]> {
  const results: (Candidate | MeshflowError)[] = [];
  for (const input of inputs) results.push(await refusalOr(input, () => prepare(context, input)));
  const remaining = (): Candidate[] => results.filter((result): result is Candidate => !(result instanceof Error));
  const refuse = (refusals: Map<Save, MeshflowError>): void => {
    for (const [index, result] of results.entries()) results[index] = refusals.get(result as Save) ?? result;
  };

  // A few nodes are nearly always at new paths. A failed attempt must not use up a number: only a lone node that is
  // named after its number keeps it, as `spare`.
  const risksNumber = remaining().some(({ needsNumber, input }) => needsNumber && (inputs.length > 1 || input.id));
  for (const candidate of remaining()) {
    candidate.assumesUnused = context.mayAssume && inputs.length <= FEW && !risksNumber;
  }
  refuse(await takenPaths(context, remaining()));
  refuse(
    await occupiedPlaces(
      context,
      remaining().filter(({ input }) => input.id),
    ),
  );
  refuse(await claimValues(context, remaining()));
  await assignNumbers(context, remaining(), spare);
  await assignIds(context, remaining());
  // An id that is made from the mesh's own number is not the sender's choice.
  refuse(
    await occupiedPlaces(
      context,
      remaining().filter(({ input, needsNumber }) => !input.id && !needsNumber),
    ),
  );
  for (const [index, result] of results.entries()) {
    if (result instanceof Error || (result.input.id && !result.needsNumber)) continue;
    results[index] = await refusalOr(result.input, () => check(context, result));
  }
  return results;
}

async function refusalOr<Result>(input: unknown, work: () => Promise<Result>): Promise<Result | MeshflowError> {
  try {
    return await work();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const id = isObject(input) && typeof input.id === 'string' && input.id ? `'${input.id.slice(0, 100)}'` : 'the node';
    return explained(`cannot create ${id}`, error);
  }
}

async function prepare(context: Context, raw: unknown): Promise<Candidate> {
  const input = parseNode(raw);
  const type = await requireType(context, input.nodeType);
  const { confined } = context.guard;
  confined?.checkType(input.nodeType);
  const { defaultNamespace, defaultValues } = type.rules;
  input.namespace ??= defaultNamespace && parseNode({ ...input, namespace: defaultNamespace }).namespace;
  if (defaultValues && typeof input.content !== 'string') {
    input.content = { ...structuredClone(defaultValues), ...input.content };
  }
  if (confined) input.content = confined.stamp(type, input.content);

  const series = typeof input.content === 'string' ? undefined : Series.of(context, type);
  if (input.id) checkNewId(input, input.id);
  else if (!series) throw new InputFault("'id' is required. It is the last segment of the path, such as 'Overview'.");
  if (series && isObject(input.content) && typeof (input.content[series.field] ?? '') === 'object') {
    throw new InputFault(`content.${series.field} must be text. Leave it out, and the mesh gives the next number.`);
  }
  const given = series?.givenIn(input);
  const needsNumber = series !== undefined && given === undefined;
  const value = given ?? series?.valueOf(1) ?? '';
  const content = needsNumber ? { ...(input.content as object), [series.field]: value } : input.content;
  const after = placeNode({ ...input, content }, joinPath(input.namespace, input.id || slugOf(value)));
  const candidate = await check(context, { type, input, series, needsNumber, after });
  // The stand-in must not be taken for a value that many nodes share.
  if (needsNumber) candidate.after.content = { ...(content as object), [series.field]: undefined };
  return candidate;
}

async function check(context: Context, candidate: Candidate): Promise<Candidate> {
  checkPathLength(candidate.after.path);
  const { type, series, needsNumber, after } = candidate;
  const number = series && needsNumber && { [series.field]: series.givenIn(after) };
  await context.guard.checkWrite('save', undefined, after, { ...type.rules.defaultValues, ...number });
  await checkAgainstType(context, type, candidate);
  return candidate;
}

async function takenPaths({ storage, guard }: Context, all: Candidate[]): Promise<Map<Save, MeshflowError>> {
  const named = all.filter(({ input, assumesUnused }) => input.id && !assumesUnused);
  const stored = await storage.get(named.map(({ after }) => pathKey(after.path)));
  const seen = new Set<string>();
  const refusals = new Map<Save, MeshflowError>();
  for (const candidate of named) {
    const { path } = candidate.after;
    const holder = stored.get(pathKey(path))?.node;
    if (holder && !(await guard.sees(holder))) {
      refusals.set(candidate, forbidden(`You may not create ${path}. Choose another id.`));
    } else if (holder || seen.has(pathKey(path))) {
      const problem = `A node already exists at ${holder?.path ?? path}. Choose another id, or change that node.`;
      refusals.set(candidate, new MeshflowError('already_exists', problem, { details: { path } }));
    }
    seen.add(pathKey(path));
  }
  return refusals;
}

async function occupiedPlaces({ guard: { confined } }: Context, all: Candidate[]): Promise<Map<Save, MeshflowError>> {
  const refusals = new Map<Save, MeshflowError>();
  if (!confined) return refusals;
  await Promise.all(
    all.map(async (candidate) => {
      const refusal = await refusalOr(candidate.input, () => confined.checkPlace(candidate.after));
      if (refusal) refusals.set(candidate, refusal);
    }),
  );
  return refusals;
}

async function assignNumbers(context: Context, all: Candidate[], spare?: AssignedNumber): Promise<void> {
  const lacking = all.filter(({ needsNumber }) => needsNumber);
  for (const [type, series] of new Map(lacking.map(({ type, series }) => [type, series as Series]))) {
    const waiting = lacking.filter((candidate) => candidate.type === type);
    const given = all.flatMap((other) => (other.type === type ? valuesIn(other.after, series.field) : []));
    for (const [index, number] of (await series.take(waiting.length, new Set(given), spare)).entries()) {
      const candidate = waiting[index] as Candidate;
      candidate.number = number;
      candidate.after.content = {
        ...(candidate.after.content as object),
        [series.field]: series.valueOf(number.value),
      };
      candidate.claims = claimsOf(context, candidate.after);
    }
  }
}

async function assignIds(context: Context, all: Candidate[]): Promise<void> {
  const unnamed = all.filter(({ input }) => !input.id);
  const reserved = new Set(all.filter(({ input }) => input.id).map(({ after }) => pathKey(after.path)));
  const wishes = unnamed.map(({ after, series, assumesUnused, needsNumber }) => ({
    assumesUnused: assumesUnused && needsNumber,
    namespace: after.namespace,
    value: series?.givenIn(after) ?? '',
  }));
  for (const [index, path] of (await freePaths(context, wishes, reserved)).entries()) {
    const candidate = unnamed[index] as Candidate;
    candidate.after = placeNode(candidate.after, path);
  }
}
