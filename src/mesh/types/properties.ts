import { isObject, type JsonObject } from '../../common/json.js';
import type { TypeContent } from '../node-type.js';

/** A type's properties, with a reference to one of its named schemas followed. */
export function propertiesOf({ schema, schemas }: TypeContent): Record<string, JsonObject> {
  const named = { ...schemas, ...(isObject(schema?.$defs) && schema.$defs) };
  const resolve = (property: unknown): JsonObject => {
    if (!isObject(property)) return {};
    const target = typeof property.$ref === 'string' && named[property.$ref.split('/').at(-1) ?? ''];
    return { ...(isObject(target) && target), ...property };
  };
  const properties = Object.entries(isObject(schema?.properties) ? schema.properties : {});
  return Object.fromEntries(properties.map(([name, property]) => [name, resolve(property)]));
}

/** A regular expression for the values that a type's numbering gives. */
export function numberingPattern({ numbering }: TypeContent): string {
  const source = (numbering?.pattern ?? '')
    .replace(/[.*+?^$()|[\]\\/]/g, '\\$&')
    .replace(/\{(\w+)[^}]*\}/g, (_, part) => (part === 'year' ? '\\d{4}' : '\\d+'))
    .replace(/(?<!\\d)\{|(?<!\\d\{4)\}/g, '\\$&');
  return `^${source}$`;
}

/** What a form needs to know of a property. */
export function shapeOf({ type, format, pattern, enum: listed, oneOf }: JsonObject): JsonObject {
  const constants = Array.isArray(oneOf)
    ? oneOf.flatMap((option) => (isObject(option) ? (option.const ?? []) : []))
    : [];
  return { type, format, pattern, enum: listed ?? (constants.length > 0 ? constants : undefined) };
}
