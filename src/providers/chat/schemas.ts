import { isObject, type JsonObject } from '../../common/json.js';

const NOT_PLAIN = ['pattern', 'anyOf', 'oneOf', 'allOf', 'prefixItems', '$ref', '$defs'];

/** A tool's schema as the service takes it. What it refuses is said in words; the call is checked by the full schema. */
export function toolSchema(schema: JsonObject, isPlain = false): JsonObject {
  const refused = Object.entries(schema).filter(
    ([keyword, value]) => isPlain && (NOT_PLAIN.includes(keyword) || (keyword === 'type' && Array.isArray(value))),
  );
  const inner = (value: unknown): unknown => (isObject(value) ? toolSchema(value, isPlain) : value);
  const kept = Object.entries(schema)
    .filter(([keyword]) => keyword !== '$schema' && !refused.some(([name]) => name === keyword))
    .map(([keyword, value]) => {
      if (['items', 'additionalProperties', 'propertyNames', 'not'].includes(keyword)) return [keyword, inner(value)];
      if (['anyOf', 'oneOf', 'allOf'].includes(keyword) && Array.isArray(value)) return [keyword, value.map(inner)];
      if (!['properties', '$defs'].includes(keyword) || !isObject(value)) return [keyword, value];
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, member]) => [name, inner(member)]))];
    });
  const description = [schema.description, JSON.stringify(Object.fromEntries(refused))].filter(Boolean).join(' ');
  return {
    // OpenAI refuses a list that does not say what it holds.
    ...([schema.type].flat().includes('array') && { items: {} }),
    ...(Object.fromEntries(kept) as JsonObject),
    ...(refused.length > 0 && { description }),
  };
}
