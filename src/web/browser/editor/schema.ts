import { isObject, type JsonObject } from '../../../common/json.js';
import type { JsonSchema } from '../../../mesh/node-type.js';

/** Follows `$ref`, and looks through a choice between one shape and null. */
export function resolve(schema: unknown, root: JsonSchema): JsonSchema {
  if (!isObject(schema)) return {};
  const { $ref, anyOf, ...own } = schema;
  if (typeof $ref === 'string') {
    const target = $ref
      .split('/')
      .slice(1)
      .reduce<unknown>((place, key) => (isObject(place) ? place[key] : undefined), root);
    return { ...(isObject(target) && target), ...own };
  }
  const shapes = Array.isArray(anyOf) ? anyOf.filter((shape) => isObject(shape) && shape.type !== 'null') : [];
  return shapes.length === 1 ? { ...resolve(shapes[0], root), ...own } : schema;
}

export const descriptionOf = ({ description }: JsonSchema): string | undefined =>
  typeof description === 'string' ? description : undefined;

export function typeOf({ type, anyOf }: JsonSchema): unknown {
  const named = type ?? (Array.isArray(anyOf) ? anyOf.filter(isObject).map((shape) => shape.type) : []);
  const types = [...new Set([named].flat())].filter((name) => name !== 'null');
  return types.length === 1 ? types[0] : undefined;
}

/** The values to choose from, if the schema lists them. */
export function choicesOf(schema: JsonSchema): unknown[] | undefined {
  if (Array.isArray(schema.enum)) return (schema.enum as unknown[]).filter((choice) => choice !== null);
  if (typeOf(schema) === 'boolean') return [true, false];
  const shapes: unknown = schema.oneOf ?? schema.anyOf;
  const isList =
    Array.isArray(shapes) && shapes.every((shape): shape is JsonObject => isObject(shape) && 'const' in shape);
  return isList ? shapes.map((shape) => shape.const) : undefined;
}

export const propertiesOf = ({ properties }: JsonSchema): JsonObject => (isObject(properties) ? properties : {});

/** Sets a key, or takes it out if the value is undefined. */
export function withKey(object: JsonObject, key: string, value: unknown): JsonObject {
  const { [key]: _, ...rest } = object;
  return value === undefined ? rest : { ...object, [key]: value };
}
