// Finds the `readOnly` values that a write would change, wherever the schema has them.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../common/json.js';
import { linearPattern } from '../../common/linear-pattern.js';
import type { JsonSchema } from '../node-type.js';
import { fold } from '../query/values.js';
import { schemasOfValue } from './content-schema.js';

export interface Edit {
  before: unknown;
  after: unknown;
  /** What holds the value is being created, so it may take the schema's default. */
  isNew: boolean;
}

/** The places, such as `lines.0.approved`. A field counts if any shape that the value may take makes it `readOnly`. */
export function changedReadOnly(root: JsonSchema, edit: Edit): string[] {
  const parts = new Parts(root);
  const walk = (schemas: JsonSchema[], { before, after, isNew }: Edit, place: string[]): string[] => {
    if (schemas.length === 0 || isDeepStrictEqual(before, after)) return [];
    if (isNew && schemas.some((schema) => 'default' in schema && isDeepStrictEqual(schema.default, after))) return [];
    if (schemas.some(({ readOnly }) => readOnly === true)) return [place.join('.') || 'content'];
    const [was, is] = [membersOf(before), membersOf(after)];
    return [...new Set([...was.keys(), ...is.keys()])].flatMap((key) =>
      walk(
        typeof key === 'number' ? parts.ofItem(schemas, key) : parts.ofKey(schemas, key),
        { before: was.get(key), after: is.get(key), isNew: isNew || before === undefined },
        [...place, String(key)],
      ),
    );
  };
  return walk(schemasOfValue([root], root), edit, []);
}

function membersOf(value: unknown): Map<string | number, unknown> {
  if (Array.isArray(value)) return new Map(value.entries());
  return new Map(Object.entries(isObject(value) ? value : {}));
}

/**
 * The schemas of a value's parts. A search looks through lists, ignores letter case and takes `a.b` for a nested key,
 * so whatever it would find as a field counts as that field.
 */
class Parts {
  private readonly patterns = new Map<string, ReturnType<typeof linearPattern>>();

  constructor(private readonly root: JsonSchema) {}

  ofItem(schemas: JsonSchema[], index: number): JsonSchema[] {
    const items = schemas.flatMap(({ prefixItems, items, unevaluatedItems, contains }): unknown[] => [
      (Array.isArray(prefixItems) ? (prefixItems[index] as unknown) : undefined) ?? items ?? unevaluatedItems,
      contains,
    ]);
    return schemasOfValue([...items, ...schemas], this.root);
  }

  ofKey(schemas: JsonSchema[], key: string): JsonSchema[] {
    const named = schemas.flatMap((schema) => this.named(schema, key));
    const isNamed = named.length > 0;
    const others = schemas.flatMap((schema): unknown[] => {
      if (this.named(schema, key).length > 0) return [];
      return [
        schema.additionalProperties,
        ...(isNamed ? [] : [schema.unevaluatedProperties, ...this.alike(schema, key)]),
      ];
    });
    return schemasOfValue([...named, ...others], this.root);
  }

  private named({ properties, patternProperties }: JsonSchema, key: string): unknown[] {
    const matching = entriesOf(patternProperties).filter(([pattern]) => this.matches(pattern, key));
    const declared = isObject(properties) && Object.hasOwn(properties, key) ? [properties[key]] : [];
    return [...declared, ...matching.map(([, schema]) => schema)];
  }

  private alike({ properties }: JsonSchema, key: string): unknown[] {
    const folded = fold(key);
    return entriesOf(properties).flatMap(([name, property]) => {
      const step = fold(name);
      if (folded === step) return [property];
      if (!folded.startsWith(`${step}.`)) return [];
      const inner = schemasOfValue([property], this.root);
      const reached = this.ofKey(this.ofItem(inner, 0), folded.slice(step.length + 1));
      return [...inner.filter(({ readOnly }) => readOnly === true), ...reached];
    });
  }

  private matches(pattern: string, key: string): boolean {
    const compiled = this.patterns.get(pattern) ?? linearPattern(pattern);
    this.patterns.set(pattern, compiled);
    return compiled.test(key);
  }
}

function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(isObject(value) ? value : {});
}
