// A type with `parties` is a kind of case.
import { z } from 'zod';
import { isObject } from '../../common/json.js';
import type { TypeContent } from '../node-type.js';
import type { MeshNode } from '../node.js';

const fields = z.array(z.string());

export const partiesSchema = z.record(
  z.string().regex(/^\p{L}[\p{L}\p{N}_-]*$/u, 'a role is one word'),
  z.union([z.string(), z.strictObject({ field: z.string(), reads: fields.optional(), writes: fields.optional() })]),
);

export interface Role {
  name: string;
  /** Holds its address, or a list of addresses. */
  field: string;
  /** What a model is shown of the case, unless the party is among the owners. */
  reads: string[];
  /** What is read from its mail, likewise. */
  writes: string[];
}

export function rolesOf({ parties = {} }: TypeContent = {}): Role[] {
  return Object.entries(parties).map(([name, role]) => ({
    ...{ name, reads: [], writes: [] },
    ...(typeof role === 'string' ? { field: role } : role),
  }));
}

/** The fields that say who somebody is to a record. No mail and no model fills them. */
export function addressFieldsOf(type: TypeContent = {}): string[] {
  return [...new Set([...(type.owners ?? []), ...rolesOf(type).map(({ field }) => field)])];
}

/** Lower-cased. */
export function addressesAt({ content }: Pick<MeshNode, 'content'>, field: string): string[] {
  const values = isObject(content) ? [content[field]].flat() : [];
  return [...new Set(values.flatMap((value) => (typeof value === 'string' && value.trim().toLowerCase()) || []))];
}
