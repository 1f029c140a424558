import { z } from 'zod';
import type { JsonObject } from '../common/json.js';
import { VERSION } from '../common/version.js';
import { nodeInputSchema, nodeSchema } from '../mesh/node-schema.js';
import { runSchema, stepSchema } from '../runs/run-schema.js';
import { problemSchema } from './problem.js';
import type { Route } from './route.js';

const SHARED = {
  Run: runSchema,
  Step: stepSchema,
  Node: nodeSchema,
  NodeInput: nodeInputSchema,
  Problem: problemSchema,
};

const refTo = (name: string): string => `#/components/schemas/${name}`;

/** Gathers schemas under names, so that one which appears in several routes is one type in a generated client. */
class Components {
  private readonly registry = z.registry<{ id: string }>();

  constructor() {
    for (const [id, schema] of Object.entries(SHARED)) this.registry.add(schema, { id });
  }

  refer(schema: z.ZodType, name: string): JsonObject {
    const id = this.registry.get(schema)?.id ?? name.replace(/^./, (first) => first.toUpperCase());
    if (!this.registry.has(schema)) this.registry.add(schema, { id });
    return { $ref: refTo(id) };
  }

  toJsonSchemas(): JsonObject {
    const { schemas } = z.toJSONSchema(this.registry, { io: 'input', uri: refTo });
    return Object.fromEntries(Object.entries(schemas).map(([name, { $schema, $id, ...schema }]) => [name, schema]));
  }
}

export function openApiDocument(routes: Route[], baseUrl: string): JsonObject {
  const components = new Components();
  const paths: Record<string, JsonObject> = {};
  for (const route of routes) {
    (paths[route.path.replace('{*', '{')] ??= {})[route.method] = operationOf(route, components);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Meshflow', version: VERSION },
    servers: [{ url: baseUrl }],
    security: [{ token: [] }],
    paths,
    components: { schemas: components.toJsonSchemas(), securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}

function operationOf(route: Route, components: Components): JsonObject {
  const problem = { 'application/problem+json': { schema: { $ref: refTo('Problem') } } };
  return {
    operationId: route.id,
    summary: route.summary,
    security: route.isPublic ? [] : undefined,
    parameters: parametersOf(route),
    requestBody: requestBodyOf(route, components),
    responses: { ...successOf(route, components), default: { description: 'A refusal or a fault', content: problem } },
  };
}

function parametersOf({ path, query = z.object(), headers = {} }: Route): JsonObject[] {
  const text = { type: 'string' };
  const { properties = {}, required = [] } = z.toJSONSchema(query, { io: 'input' });
  return [
    ...[...path.matchAll(/\{\*?(\w+)\}/g)].map(([, name]) => ({ name, in: 'path', required: true, schema: text })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    })),
    ...Object.entries(headers).map(([name, description]) => ({ name, in: 'header', description, schema: text })),
  ];
}

function requestBodyOf({ id, upload, body, documentedBody }: Route, components: Components): JsonObject | undefined {
  if (upload) {
    return { required: true, content: { [upload.mediaType]: { schema: { type: 'string', format: 'binary' } } } };
  }
  if (!body) return undefined;
  const described = documentedBody ?? body;
  const schema = components.refer(described, `${id}Input`);
  return { required: !described.safeParse({}).success, content: { 'application/json': { schema } } };
}

function successOf({ id, response }: Route, components: Components): JsonObject {
  if (response === undefined) return { 204: { description: 'Done' } };
  const content =
    typeof response === 'string'
      ? { [response]: {} }
      : { 'application/json': { schema: components.refer(response, `${id}Result`) } };
  return { 200: { description: 'Done', content } };
}
