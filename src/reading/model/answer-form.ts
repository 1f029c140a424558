import type { z } from 'zod';
import type { JsonObject } from '../../common/json.js';

export const TEXT = { type: 'string' };

/** Structured outputs allow few optional properties, so there are none. */
export const objectOf = (properties: JsonObject): JsonObject => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

export const listOf = (items: JsonObject): JsonObject => ({ type: 'array', items });

export const anyOf = (...types: string[]): JsonObject => ({ anyOf: types.map((type) => ({ type })) });

/** A gateway that ignores the format may put the JSON in a fence. */
export function answerIn<Answer>(text: string, form: z.ZodType<Answer>): Answer | undefined {
  try {
    return form.safeParse(JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1))).data;
  } catch {
    return undefined;
  }
}

/** The one of the options that is meant. Models do not always keep the case of an `enum`. */
export function optionNamed<Option>(options: Option[], named: unknown): Option | undefined {
  const plain = (value: unknown): string => String(value).trim().toLowerCase();
  return options.find((option) => option === named) ?? options.find((option) => plain(option) === plain(named));
}
