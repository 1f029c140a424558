import { Ajv2020 } from 'ajv/dist/2020.js';
import { isObject, type JsonObject } from '../../common/json.js';

const MAX_SCHEMA_CHARS = 50_000;
const PROPERTY_KEY = /^[\w.-]{1,64}$/;

const words = (list: string): Set<string> => new Set(list.split(/\s+/));
const PLAIN_KEYWORDS = words(`type title description enum const default examples required format pattern $ref
  minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
  minProperties maxProperties dependentRequired`);
const SCHEMA_KEYWORDS = words(`items prefixItems contains additionalProperties propertyNames
  allOf anyOf oneOf not if then else`);
const SCHEMA_MAPS = words('properties patternProperties $defs');

const ajv = new Ajv2020({ strict: false, logger: false });

/**
 * An outside schema in the dialect that models take: 2020-12, with no keywords of its own. Throws what is wrong with
 * one that would be refused, since a single bad tool fails a whole request.
 */
export function vetSchema(schema: unknown): JsonObject {
  if (!isObject(schema) || schema.type !== 'object') throw new Error('its input schema is not of type object');
  if (JSON.stringify(schema).length > MAX_SCHEMA_CHARS) {
    throw new Error(`its input schema is longer than ${MAX_SCHEMA_CHARS} characters`);
  }
  const combinator = ['anyOf', 'oneOf', 'allOf'].find((keyword) => keyword in schema);
  if (combinator) throw new Error(`its input schema has ${combinator} at the top`);

  const vetted = cleaned(schema) as JsonObject;
  if (ajv.validateSchema(vetted) !== true) throw new Error(`its input schema is not valid: ${ajv.errorsText()}`);
  return vetted;
}

function cleaned(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(cleaned);
  if (!isObject(schema)) return schema;
  const badKey = Object.keys(schema.properties ?? {}).find((key) => !PROPERTY_KEY.test(key));
  if (badKey !== undefined) throw new Error(`models refuse the name of its argument '${badKey.slice(0, 80)}'`);

  const result: JsonObject = {};
  for (const [keyword, value] of Object.entries(fromDraft7(schema))) {
    if (value === undefined) continue;
    if (PLAIN_KEYWORDS.has(keyword)) result[keyword] = value;
    if (SCHEMA_KEYWORDS.has(keyword)) result[keyword] = cleaned(value);
    if (SCHEMA_MAPS.has(keyword) && isObject(value)) {
      result[keyword] = Object.fromEntries(Object.entries(value).map(([name, part]) => [name, cleaned(part)]));
    }
  }
  return result;
}

function fromDraft7({ definitions, additionalItems, ...schema }: JsonObject): JsonObject {
  const { $ref, $defs, items } = schema;
  if (typeof $ref === 'string' && !$ref.startsWith('#')) throw new Error('its input schema refers to another document');
  return {
    ...schema,
    $defs: $defs ?? definitions,
    ...(typeof $ref === 'string' && { $ref: $ref.replace('#/definitions/', '#/$defs/') }),
    ...(Array.isArray(items) && { prefixItems: items, items: additionalItems }),
  };
}
