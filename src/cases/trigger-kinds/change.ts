import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { parseQuery } from '../../mesh/query/index.js';
import { typesOf } from '../../mesh/storage/search-routes.js';
import { slipsIn } from '../../rules/checks/conditions.js';
import type { TriggerKind } from './kind.js';

/** `../changes.ts` starts its runs. */
export const change: TriggerKind<z.ZodString> = {
  schema: z.string().describe('A query. It runs when a checked record comes to match it'),
  check(query) {
    parseQuery(query);
    if (query.trim() === '') throw new Error('It is empty. Write a query, such as nodeType:Order status:Done.');
    const [slip] = slipsIn(query, { overFacts: false });
    if (slip) throw new Error(slip);
  },
  async checkReady(query, { mesh }) {
    for (const name of typesOf(parseQuery(query).condition) ?? []) {
      if (await mesh.type(name)) continue;
      throw new MeshflowError('not_found', `on.change: there is no type '${name}'. Correct it.`);
    }
  },
};
