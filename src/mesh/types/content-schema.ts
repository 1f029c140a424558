import { isObject, type JsonObject } from '../../common/json.js';
import type { JsonSchema, TypeContent, TypeNode } from '../node-type.js';

/** Keywords whose subschemas describe a part of the value, and those that describe the value itself once more. */
const PART_KEYWORDS = ['items', 'prefixItems', 'additionalProperties'];
const PART_MAPS = ['properties', 'patternProperties'];
const SAME_VALUE_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'then', 'else'];
const SAME_VALUE_MAPS = ['dependentSchemas', '$defs', 'definitions'];

/** The type's schema with its named `schemas` under `$defs`, so that it stands alone. */
export function bundledSchema({ schema, schemas = {} }: TypeContent): JsonSchema | undefined {
  if (!schema || Object.keys(schemas).length === 0) return schema;
  const named = Object.entries(schemas).flatMap(([name, { $id, $schema, $defs, ...rest }]) => [
    ...Object.entries(isObject($defs) ? $defs : {}),
    [name, rest] as const,
  ]);
  const $defs = { ...Object.fromEntries(named), ...(isObject(schema.$defs) ? schema.$defs : {}) };
  return JSON.parse(JSON.stringify({ ...schema, $defs }), (key, value: unknown) => {
    const name = key === '$ref' && typeof value === 'string' ? value.replace(/^#\/(schemas|definitions)\//, '') : '';
    return Object.hasOwn(schemas, name) ? `#/$defs/${name}` : value;
  }) as JsonSchema;
}

/** Adds our rules to a bundled schema: unknown keys are refused, and `$type` is allowed and picks among shapes. */
export function strictSchema({ $id, $schema, ...root }: JsonSchema): JsonSchema {
  const tighten = (schema: unknown, isWhole: boolean): unknown => {
    if (Array.isArray(schema)) return schema.map((item) => tighten(item, isWhole));
    if (!isObject(schema)) return schema;
    const result = { ...schema };
    for (const [keyword, value] of Object.entries(schema)) {
      const isPart = PART_KEYWORDS.includes(keyword) || PART_MAPS.includes(keyword);
      if ([...PART_KEYWORDS, ...SAME_VALUE_KEYWORDS].includes(keyword)) result[keyword] = tighten(value, isPart);
      if ([...PART_MAPS, ...SAME_VALUE_MAPS].includes(keyword) && isObject(value)) {
        result[keyword] = Object.fromEntries(Object.entries(value).map(([key, sub]) => [key, tighten(sub, isPart)]));
      }
    }
    const closes = isWhole && declaredKeys(schema, root).length > 0;
    // Where it is enough, the plainer keyword is faster, and is not fooled by a key such as `constructor`.
    const isCombined = ['$ref', 'unevaluatedProperties', ...SAME_VALUE_KEYWORDS].some((keyword) => keyword in schema);
    if (closes) result[isCombined ? 'unevaluatedProperties' : 'additionalProperties'] ??= false;
    if (closes || 'additionalProperties' in schema) {
      result.patternProperties = { '^\\$type$': true, ...(result.patternProperties as JsonObject | undefined) };
    }
    return result;
  };
  return tighten(withDiscriminator(root), true) as JsonSchema;
}

/** The keys that a schema names, through references and combinations. */
export function declaredKeys(schema: unknown, root: JsonSchema, seen = new Set<unknown>()): string[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const others = [referent(schema, root), ...SAME_VALUE_KEYWORDS.flatMap((keyword) => schema[keyword])];
  return [
    ...Object.keys(isObject(schema.properties) ? schema.properties : {}),
    ...others.flatMap((other) => declaredKeys(other, root, seen)),
  ];
}

/** These schemas, and all that may describe the same value through references and combinations. */
export function schemasOfValue(schemas: unknown[], root: JsonSchema): JsonSchema[] {
  const found = new Set(schemas.filter(isObject));
  for (const schema of found) {
    const dependent = Object.values(isObject(schema.dependentSchemas) ? schema.dependentSchemas : {});
    const others = [referent(schema, root), ...dependent, ...SAME_VALUE_KEYWORDS.flatMap((keyword) => schema[keyword])];
    for (const other of others.filter(isObject)) found.add(other);
  }
  return [...found];
}

export function referent({ $ref, $dynamicRef }: JsonSchema, root: JsonSchema): unknown {
  const reference = $ref ?? $dynamicRef;
  if (typeof reference !== 'string') return undefined;
  const [id, fragment = ''] = reference.split('#');
  const base = id ? findSchema(root, ({ $id }) => $id === id) : root;
  if (fragment !== '' && !fragment.startsWith('/')) {
    return findSchema(base, ({ $anchor, $dynamicAnchor }) => $anchor === fragment || $dynamicAnchor === fragment);
  }
  const steps = fragment.split('/').slice(1);
  return steps.reduce<unknown>(
    (place, step) =>
      (place as JsonObject | undefined)?.[decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~')],
    base,
  );
}

function findSchema(place: unknown, isWanted: (schema: JsonSchema) => boolean): unknown {
  if (isObject(place) && isWanted(place)) return place;
  const parts: unknown[] = typeof place === 'object' && place !== null ? Object.values(place) : [];
  return parts.reduce((found, part) => found ?? findSchema(part, isWanted), undefined);
}

/** Where content may take several named shapes, `$type` must name one, and only that one's faults are reported. */
function withDiscriminator(root: JsonSchema): JsonSchema {
  const keyword = 'oneOf' in root ? 'oneOf' : 'anyOf';
  const { [keyword]: shapes, ...rest } = root;
  if (!Array.isArray(shapes) || shapes.length < 2) return root;
  const names = shapes.map((shape) => shapeName(shape, root));
  if (names.includes(undefined)) return root;
  const cases = shapes.map((shape: unknown, index) => ({
    if: { required: ['$type'], properties: { $type: { const: names[index] } } },
    then: shape,
  }));
  const choice = { required: ['$type'], properties: { $type: { enum: names } } };
  return { ...rest, allOf: [choice, ...cases].concat((root.allOf ?? []) as []) };
}

function shapeName(shape: unknown, root: JsonSchema): unknown {
  if (!isObject(shape)) return undefined;
  const target = referent(shape, root) ?? shape;
  const declared = isObject(target) && isObject(target.properties) ? target.properties.$type : undefined;
  if (isObject(declared)) return declared.const ?? (Array.isArray(declared.enum) ? declared.enum[0] : undefined);
  return typeof shape.$ref === 'string' ? shape.$ref.split('/').at(-1) : undefined;
}

/** A type's fields, unless it takes others too. */
export function closedFieldsOf({ content = {} }: TypeNode): string[] | undefined {
  const schema = bundledSchema(content) ?? {};
  const fields = declaredKeys(schema, schema);
  const isOpen = schema.additionalProperties || schema.unevaluatedProperties || schema.patternProperties;
  return fields.length > 0 && !isOpen ? fields : undefined;
}
