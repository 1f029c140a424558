import { MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { isObject } from '../../common/json.js';
import type { Context } from '../context.js';
import type { MeshNode } from '../node.js';

import { FLAGS } from '../query/holds.js';
import { MAX_LIMIT } from '../query/index.js';
import { isScalar, uniqueForm } from '../query/values.js';
import type { Type } from '../types/type-set.js';
import type { Save } from '../storage/planned-change.js';

// Two things keep a value unique. Looking for it finds every holder that is stored, also one from before the field was
// declared unique. Claims, which storage never lets two nodes share, settle writes that happen at the same moment.

interface Want {
  type: Type;
  field: string;
  value: string;
  claim: string;
}

export function valuesIn({ content }: Pick<MeshNode, 'content'>, field: string): string[] {
  const values = isObject(content) ? [content[field]].flat().filter(isScalar) : [];
  return [...new Set(values.map((value) => uniqueForm(String(value))))].filter(Boolean);
}

/** The stored instances of a type that have one of these values, given in their `uniqueForm`, in a field, by value. */
export async function holdersOf(
  { storage, storedTypes }: Context,
  { type, field }: Pick<Want, 'type' | 'field'>,
  values: string[],
): Promise<Map<string, MeshNode>> {
  const nodes = await storage.holders(storedTypes.spellings(type), field, values);
  return new Map(nodes.flatMap((node) => valuesIn(node, field).map((value) => [value, node])));
}

function wantsOf({ storedTypes }: Context, node: MeshNode): Want[] {
  const type = storedTypes.resolve(node.nodeType);
  const exclusive = type?.builtIn?.exclusive;
  if (type && exclusive) {
    const { field } = exclusive;
    const value = FLAGS.active(node) ? exclusive.valueIn(node) : undefined;
    return value === undefined ? [] : [{ type, field, value, claim: stableId(type.key, field, value) }];
  }
  if (!type?.rules.unique) return [];
  return type.rules.unique.flatMap((field) =>
    valuesIn(node, field).map((value) => ({ type, field, value, claim: stableId(type.key, field, value) })),
  );
}

export function claimsOf(context: Context, node: MeshNode): string[] {
  return wantsOf(context, node).map(({ claim }) => claim);
}

/** Gives each save its claims, and returns the refusals of those whose value is taken, also by an earlier one of them. */
export async function claimValues(context: Context, saves: Save[]): Promise<Map<Save, MeshflowError>> {
  const newWants = new Map(
    saves.map((save) => {
      const had = save.before ? claimsOf(context, save.before.node) : [];
      return [save, wantsOf(context, save.after).filter(({ claim }) => !had.includes(claim))];
    }),
  );
  const holders = await storedHolders(context, [...newWants.values()].flat());
  const refusals = new Map<Save, MeshflowError>();
  for (const [save, wants] of newWants) {
    const clash = wants.find(({ claim }) => holders.has(claim));
    if (clash) {
      refusals.set(save, await taken(context, clash, holders.get(clash.claim) as MeshNode));
      continue;
    }
    for (const { claim } of wants) holders.set(claim, save.after);
    const kept = claimsOf(context, save.after).filter((claim) => save.before?.claims?.includes(claim));
    save.claims = [...kept, ...wants.map(({ claim }) => claim)];
  }
  return refusals;
}

async function storedHolders(context: Context, wants: Want[]): Promise<Map<string, MeshNode>> {
  const holders = new Map<string, MeshNode>();
  for (const first of new Map(wants.map((want) => [`${want.type.key} ${want.field}`, want])).values()) {
    const alike = wants.filter(({ type, field }) => type === first.type && field === first.field);
    const byValue = first.type.builtIn?.exclusive
      ? await exclusiveHolders(context, first.type)
      : await holdersOf(context, first, [...new Set(alike.map(({ value }) => value))]);
    for (const { claim, value } of alike) {
      const holder = byValue.get(value);
      if (holder) holders.set(claim, holder);
    }
  }
  return holders;
}

/** Such a value is worked out, so no index has it. The instances are few. */
async function exclusiveHolders(context: Context, type: Type): Promise<Map<string, MeshNode>> {
  const query = `nodeType:${context.storedTypes.spellings(type).join('|')}`;
  const holders = new Map<string, MeshNode>();
  let cursor: string | undefined;
  do {
    const page = await context.storage.search(query, { cursor, limit: MAX_LIMIT });
    for (const node of page.items) for (const { value } of wantsOf(context, node)) holders.set(value, node);
    cursor = page.next;
  } while (cursor);
  return holders;
}

async function taken({ guard }: Context, { type, field }: Want, holder: MeshNode): Promise<MeshflowError> {
  const path = holder.version > 0 && (await guard.sees(holder)) ? holder.path : undefined;
  const problem = `'${field}' must be unique, and ${path ?? `another ${type.node.id}`} already has this value.`;
  const message = type.builtIn?.exclusive?.problem(path) ?? `${problem} Use another value.`;
  return new MeshflowError('already_exists', message, { details: { field, path } });
}
