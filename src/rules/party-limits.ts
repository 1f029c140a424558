// What a party's mail may fill in a case.
import { MeshflowError } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import type { TypeContent } from '../mesh/node-type.js';
import { addressFieldsOf, rolesOf } from '../mesh/types/parties.js';
import type { Facts } from './facts.js';

/** The type as `extract` reads it: without the fields of its roles and, given `writes`, with only those. */
export function readableOf(type: TypeContent, writes?: string[]): TypeContent {
  const { schema } = type;
  if (!type.parties || !isObject(schema?.properties)) return type;
  const roleFields = rolesOf(type).map(({ field }) => field);
  const isRead = (field: unknown): boolean =>
    !roleFields.includes(String(field)) && (writes?.includes(String(field)) ?? true);
  const properties = Object.fromEntries(Object.entries(schema.properties).filter(([field]) => isRead(field)));
  return { ...type, schema: { ...schema, properties, required: [schema.required ?? []].flat().filter(isRead) } };
}

/** `sourceOf` gives the text that names the facts from which a field is made. */
export function checkRoleFields(
  type: TypeContent,
  content: JsonObject,
  facts: Facts,
  sourceOf: (field: string) => string,
): void {
  for (const field of type.parties ? addressFieldsOf(type) : []) {
    if (!facts.isOutsidersWord(content[field], sourceOf(field))) continue;
    throw new MeshflowError(
      'forbidden',
      `${field} would get an address from the mail's text or from a model. Take it from a record, or write it out.`,
    );
  }
}
