import { isDeepStrictEqual } from 'node:util';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { Context } from '../context.js';
import type { MeshNode } from '../node.js';
import { isWithin } from '../paths.js';
import { findType } from '../reading.js';
import { suggestion } from '../suggestion.js';
import { Surroundings } from '../surroundings.js';
import { isOfType, typeNameOf, TYPES_HOME } from '../type-name.js';
import type { Type } from '../types/type-set.js';
import type { Save } from '../storage/planned-change.js';
import { InputFault } from '../types/parse-node.js';

const MAX_FAULTS_SHOWN = 10;

export async function requireType(context: Context, nodeType: string): Promise<Type> {
  const type = await findType(context, nodeType);
  if (type) return type;
  const readable = await context.guard.visible(context.types.all.map(({ node }) => node as MeshNode));
  const names = readable.map(({ path, namespace, id }) => (namespace === TYPES_HOME ? id : path));
  throw new InputFault(`unknown nodeType '${nodeType}'.${suggestion(nodeType, names)} NodeType/* lists the types.`);
}

/** Holds a node to all that its type says about one instance alone. */
export async function checkAgainstType(context: Context, type: Type, save: Save): Promise<void> {
  context.reads.set(type.key, { path: type.node.path, version: type.node.version });
  if (!save.before || save.before.node.nodeType !== save.after.nodeType) checkNamespace(type, save.after);
  if (type.builtIn?.checkPage && !context.trustsPages) {
    await checkPage(
      type,
      save.after,
      context.around ?? new Surroundings(context.mesh, [save.after]),
      save.before?.node,
    );
  }
  await checkContent(context, type, save);
  await type.builtIn?.check?.(save.after, context.mesh);
}

/** Goes before the schema, because it says more about a malformed step. That is still a mismatch with the schema. */
export async function checkPage(type: Type, after: MeshNode, around: Surroundings, before?: MeshNode): Promise<void> {
  const stored = before && typeNameOf(before) === typeNameOf(after) ? before : undefined;
  if (keepsSteps(stored, after)) return;
  try {
    await type.builtIn?.checkPage?.(after, around, stored);
  } catch (cause) {
    const isMalformed = (): boolean =>
      type.faultsOf(after.content ?? {}).some(({ message }) => message.includes('content.steps'));
    if (!isRefusal(cause) || !isMalformed()) throw cause;
    const details = { ...cause.details, schema: type.schema };
    throw new MeshflowError('schema_mismatch', cause.message, { cause, details });
  }
}

/** Stored steps refuse no other change to their page, whatever has become of the things that they name. */
export function keepsSteps(before: MeshNode | undefined, after: MeshNode): boolean {
  return isDeepStrictEqual(stepsIn(before), stepsIn(after));
}

export function stepsIn(node?: MeshNode): unknown {
  return isObject(node?.content) ? node.content.steps : undefined;
}

export function checkNamespace({ rules }: Type, { nodeType, namespace = '' }: MeshNode): void {
  const allowed = rules.restrictedToNamespaces ?? [];
  if (allowed.length === 0 || allowed.some((top) => (top === '' ? namespace === '' : isWithin(namespace, top)))) return;
  const places = allowed.map((top) => top || 'the root').join(' or ');
  throw new InputFault(`a ${nodeType} may live only in ${places}.`);
}

async function checkContent(context: Context, type: Type, { before, after }: Save): Promise<void> {
  const faultsOf = (node: MeshNode): ReturnType<Type['faultsOf']> =>
    typeof node.content === 'string' && isOfType(node, 'Markdown') ? [] : type.faultsOf(node.content ?? {});
  let faults = faultsOf(after);
  if (faults.length > 0 && before?.node.nodeType === after.nodeType) {
    // Keys that came with an import, or that the schema has since lost, do not block changes to the others.
    const stored = new Set(faultsOf(before.node).map(({ unknownKey }) => unknownKey));
    faults = faults.filter(({ unknownKey }) => unknownKey === undefined || !stored.has(unknownKey));
  }
  if (faults.length === 0) return;

  const opening = `Content does not match the schema for NodeType '${after.nodeType}'.`;
  if (!(await findType(context, after.nodeType))) {
    throw new MeshflowError('schema_mismatch', `${opening} You may not read that type; ask an Admin of it.`);
  }
  // An unknown key is most often the cause of the rest.
  const sorted = faults.toSorted((a, b) => Number(!a.unknownKey) - Number(!b.unknownKey));
  const messages = [...new Set(sorted.map(({ message }) => message))].slice(0, MAX_FAULTS_SHOWN);
  throw new MeshflowError('schema_mismatch', [opening, ...messages].join(' '), { details: { schema: type.schema } });
}
