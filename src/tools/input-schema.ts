import { z } from 'zod';
import type { JsonObject } from '../common/json.js';
import type { Tool } from './tool.js';

export interface InputSchema extends JsonObject {
  properties: Record<string, { type?: unknown }>;
  required?: string[];
}

const schemas = new WeakMap<z.ZodObject, InputSchema>();

/** A tool's zod input as JSON Schema, without the keywords that would only cost tokens. */
export function inputSchemaOf({ input }: Tool): InputSchema {
  let schema = schemas.get(input);
  if (!schema) {
    const { $schema, ...rest } = z.toJSONSchema(input, { io: 'input', override: dropSafeIntegerBounds });
    schema = { properties: {}, ...rest } as InputSchema;
    schemas.set(input, schema);
  }
  return schema;
}

function dropSafeIntegerBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
