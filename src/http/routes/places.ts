import { z } from 'zod';
import { hasCode } from '../../common/errors.js';
import { nodeSchema } from '../../mesh/node-schema.js';
import { cleanPath, MAX_PATH_LENGTH } from '../../mesh/paths.js';
import { locate, PLACE_KINDS } from '../../mesh/addresses/locate.js';
import { defineRoute, jsonObject } from '../route.js';
import { asNodeInput } from './nodes.js';

const placeSchema = z.object({
  kind: z.enum(PLACE_KINDS),
  path: z.string().describe('Of the node or the namespace, without the area or the prefix'),
  node: nodeSchema.optional(),
  typePath: z.string().optional(),
  isCase: z.boolean().optional(),
  area: z.string().optional(),
  areas: z.array(z.object({ area: z.string(), title: z.string() })),
  childrenQuery: z.string().optional(),
  trail: z.array(z.object({ path: z.string(), name: z.string() })).describe('From the partition down'),
});

const faultSchema = z.object({
  code: z.string(),
  detail: z.string(),
  place: z.string().optional(),
  faults: z
    .array(z.object({ place: z.string(), message: z.string() }))
    .optional()
    .describe("Each mistake in a page's steps"),
});

export const PLACE_ROUTES = [
  defineRoute({
    id: 'locate',
    method: 'get',
    path: '/api/locate',
    summary: "What a page's address leads to: a node, an area, a file, a bare namespace, or nothing",
    query: z.object({ path: z.string().max(MAX_PATH_LENGTH).transform(cleanPath) }),
    response: placeSchema,
    handle: ({ mesh, query }) => locate(mesh, query.path),
  }),
  defineRoute({
    id: 'listBuiltInTypes',
    method: 'get',
    path: '/api/built-in-types',
    summary: "The ids of the platform's own types, as opposed to those for records",
    response: z.object({ items: z.array(z.string()) }),
    handle: (_call, { store }) => ({ items: store.builtInTypes }),
  }),
  defineRoute({
    id: 'checkNode',
    method: 'post',
    path: '/api/check',
    summary: 'Checks a whole node as a save would, and stores nothing. Without a `fault` it can be saved',
    body: z.strictObject({ node: jsonObject, isNew: z.boolean().default(false) }),
    response: z.object({ fault: faultSchema.optional() }),
    async handle({ caller, body }, { store }) {
      const mesh = store.as(caller, { dryRun: true });
      const node = asNodeInput(body.node);
      try {
        await (body.isNew ? mesh.create(node) : mesh.update(node));
        return {};
      } catch (error) {
        if (!hasCode(error, 'invalid_input', 'invalid_query', 'schema_mismatch', 'already_exists')) throw error;
        const { place, faults } = error.details ?? {};
        return { fault: { code: error.code, detail: error.message, place, faults } };
      }
    },
  }),
];
