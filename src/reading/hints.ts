import { isObject, type JsonObject } from '../common/json.js';

const HINTS = new Set(['aliases', 'near', 'notNear']);
/** Keywords whose keys are names, one of which may well be `near`, and keywords that hold data. */
const NAMED = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions', 'schemas']);
const DATA = new Set(['const', 'enum', 'default', 'examples', 'dependentRequired', 'defaultValues']);

/** A schema without the word lists that only the word matcher needs. */
export function withoutHints(schema: JsonObject): JsonObject {
  const kept = Object.entries(schema).filter(([keyword]) => !HINTS.has(keyword));
  return Object.fromEntries(kept.map(([keyword, value]) => [keyword, below(keyword, value)]));
}

function below(keyword: string, value: unknown): unknown {
  if (DATA.has(keyword)) return value;
  if (!NAMED.has(keyword) || !isObject(value)) return clean(value);
  return Object.fromEntries(Object.entries(value).map(([name, schema]) => [name, clean(schema)]));
}

function clean(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(clean);
  return isObject(value) ? withoutHints(value) : value;
}
