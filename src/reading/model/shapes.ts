// The part of a type that a model may fill.
import { isObject, type JsonObject } from '../../common/json.js';
import type { TypeContent } from '../../mesh/node-type.js';
import { withoutHints } from '../hints.js';
import { fieldsOf, type Field } from '../matcher/extract/fields.js';

/** A schema may refer to itself. */
export const MAX_DEPTH = 4;

/** An object has `members`, a list has `item`, and a single value has neither. */
export type Shape = Field & { members?: Shape[]; item?: Shape };

/** Leaves out what is `readOnly` at any depth, and an object that names no keys, since a model would make them up. */
export function shapesOf(type: TypeContent, depth = 1): Shape[] {
  const { $defs, definitions, properties } = type.schema ?? {};
  const schemas = Object.assign({}, type.schemas, $defs, definitions) as TypeContent['schemas'];
  const plain = Object.entries(isObject(properties) ? properties : {}).map(([name, one]) => [name, notNull(one)]);
  const below = (schema: JsonObject): Shape[] => (depth < MAX_DEPTH ? shapesOf({ schema, schemas }, depth + 1) : []);

  return fieldsOf({ ...type, schemas, schema: { ...type.schema, properties: Object.fromEntries(plain) } }).flatMap(
    (field): Shape[] => {
      const { name, schema } = field;
      if (field.type === 'array')
        return below({ properties: { [name]: schema.items } }).map((item) => ({ ...field, item }));
      if (field.type !== 'object' && !schema.properties) return [field];
      const members = below(schema);
      return members.length > 0 ? [{ ...field, members }] : [];
    },
  );
}

/** "This or null" is read as this. */
function notNull(schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const { anyOf, oneOf, allOf, ...rest } = schema;
  const [only, another] = [anyOf, oneOf, allOf].flat().filter((one) => isObject(one) && one.type !== 'null');
  return isObject(only) && !another ? { ...only, ...rest } : schema;
}

/** Which fields are required is not shown, since that tempts a model to make them up. */
export function shownShapes(shapes: Shape[]): JsonObject {
  return Object.fromEntries(shapes.map((shape) => [shape.name, shown(shape)]));
}

function shown({ schema, members, item }: Shape): JsonObject {
  const { $ref, $defs, properties, items, required, additionalProperties, default: usual, ...own } = schema;
  return {
    ...withoutHints(own),
    ...(members && { properties: shownShapes(members) }),
    ...(item && { items: shown(item) }),
  };
}
