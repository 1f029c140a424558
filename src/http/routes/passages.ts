import { z } from 'zod';
import { foundPassageSchema, unindexedSchema } from '../../mesh/passage.js';
import { cleanPath } from '../../mesh/paths.js';
import { defineRoute } from '../route.js';

const basePath = z.string().transform(cleanPath).default('').describe('A node with all below it, or one file');

export const PASSAGE_ROUTES = [
  defineRoute({
    id: 'searchPassages',
    method: 'get',
    path: '/api/passages',
    summary: 'The passages of pages and files that fit a question best',
    query: z.object({
      q: z
        .string()
        .trim()
        .min(1, 'give a question, or words')
        .describe('Words, a question or a whole mail, of up to 20,000 characters'),
      basePath,
      limit: z.coerce.number().int().min(1).optional().describe('10 by default, and 200 at most'),
    }),
    response: z.object({ items: z.array(foundPassageSchema) }),
    handle: async ({ mesh, query: { q, ...options } }) => ({ items: await mesh.passages(q, options) }),
  }),
  defineRoute({
    id: 'listUnindexed',
    method: 'get',
    path: '/api/passages/unindexed',
    summary: "The first 200 texts that are not indexed whole, each with the reason. The team's own come before mail's",
    query: z.object({ basePath }),
    response: z.object({ items: z.array(unindexedSchema) }),
    handle: async ({ mesh, query }) => ({ items: await mesh.unindexed(query) }),
  }),
];
