import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { MeshflowError, messageOf } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import { inputSchemaOf, type InputSchema } from './input-schema.js';
import type { Tool } from './tool.js';

export const offsetArgument = z.int().min(0).optional().describe('To continue a reply that was cut');

/** Offered as JSON text in a string. The parsed value is accepted too, so read it with a function below. */
export function jsonArgument(description: string): z.ZodUnknown {
  return z.unknown().meta({ type: 'string', description });
}

function parseJsonArgument(name: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(value);
  } catch (error) {
    throw invalidJson(`'${name}' could not be parsed (${messageOf(error)}). Correct it and call again.`);
  }
}

export function parseObjectArgument(name: string, value: unknown): JsonObject {
  const parsed = parseJsonArgument(name, value);
  if (!isObject(parsed)) throw invalidJson(`'${name}' must be one JSON object, as in {"key":"value"}.`);
  return parsed;
}

export function parseArrayArgument(name: string, value: unknown): unknown[] {
  const parsed = parseJsonArgument(name, value);
  if (!Array.isArray(parsed)) throw invalidJson(`'${name}' must be a JSON array. Put even a single item in [ ].`);
  return parsed;
}

function invalidJson(reason: string): MeshflowError {
  return new MeshflowError('invalid_input', `Invalid JSON: ${reason}`);
}

/** Checks a call's arguments against the tool's input. `calledAs` is the name that the caller knows the tool by. */
export function checkArguments(tool: Tool, rawInput: unknown, calledAs: string): JsonObject {
  const given = rawInput ?? {};
  if (!isObject(given)) throw invalid(`the arguments for tool '${calledAs}' must be a JSON object.`);

  const schema = inputSchemaOf(tool);
  if (!schema.additionalProperties) refuseUnknown(given, schema, calledAs);
  const input = coerce(given, schema);
  const missing = schema.required?.find((name) => input[name] === undefined);
  if (missing) throw invalid(`missing required argument '${missing}' for tool '${calledAs}'.`);

  const parsed = tool.input.safeParse(input);
  if (parsed.success) return parsed.data;
  throw invalid(parsed.error.issues.map((issue) => describeIssue(issue, schema, calledAs)).join(' '));
}

function refuseUnknown(given: JsonObject, schema: InputSchema, calledAs: string): void {
  const valid = Object.keys(schema.properties);
  const unknown = Object.keys(given)
    .find((name) => !valid.includes(name))
    ?.slice(0, 100);
  if (unknown === undefined) return;
  const advice =
    valid.length > 0
      ? `Did you mean '${closest(unknown, valid)}'? Valid arguments: ${valid.join(', ')}.`
      : 'It takes no arguments.';
  throw invalid(`unknown argument '${unknown}' for tool '${calledAs}'. ${advice}`);
}

/** Models send null for an argument that they leave out, and quote numbers and booleans. */
function coerce(given: JsonObject, { properties }: InputSchema): JsonObject {
  const entries = Object.entries(given).filter(([name, value]) => value !== null || !Object.hasOwn(properties, name));
  return Object.fromEntries(entries.map(([name, value]) => [name, unquote(value, properties[name]?.type)]));
}

function unquote(value: unknown, type: unknown): unknown {
  if (typeof value !== 'string') return value;
  const text = value.trim().toLowerCase();
  if ((type === 'integer' || type === 'number') && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return value;
}

function describeIssue(issue: z.core.$ZodIssue, schema: InputSchema, calledAs: string): string {
  const name = issue.path.join('.');
  const subject = `argument '${name}' for tool '${calledAs}'`;
  if (issue.code !== 'invalid_type') return `${subject} is not valid: ${issue.message}.`;
  const type = schema.properties[name]?.type;
  return `${subject} expects ${typeof type === 'string' ? type : issue.expected}.`;
}

function invalid(message: string): MeshflowError {
  return new MeshflowError('invalid_input', message);
}
