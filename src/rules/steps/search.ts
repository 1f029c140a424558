import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { renderQuery } from '../../mesh/query-template.js';
import { parseQuery } from '../../mesh/query/index.js';
import { factOf } from '../facts.js';
import type { At } from '../interpreter.js';
import { text, type StepKind } from './kind.js';

const MAX_LISTED = 200;

const queries = z.record(z.string(), text);

export const find: StepKind<typeof queries> = {
  schema: queries.describe('Sets each fact to the first match of its query'),
  form: 'find: {name: query}',
  goesBeforeProse: true,
  perform: (given, at) => search(given, at, ([first]) => first, 1),
  queries: (given) => given,
  async sets(given, scope, isSure) {
    for (const [name, query] of Object.entries(given)) scope.set(name, isSure, await scope.typeFoundBy(query));
  },
};

export const list: StepKind<typeof queries> = {
  schema: queries.describe('Sets each fact to all the matches of its query'),
  form: 'list: {name: query}',
  goesBeforeProse: true,
  perform: (given, at) => search(given, at, (all) => all, MAX_LISTED),
  queries: (given) => given,
  sets: (given, scope, isSure) => Object.keys(given).forEach((name) => scope.set(name, isSure)),
};

async function search(
  given: Record<string, string>,
  { request: { facts, effects }, key, frame }: At,
  pick: (found: JsonObject[]) => unknown,
  limit: number,
): Promise<void> {
  for (const [index, [name, template]] of Object.entries(given).entries()) {
    const query = renderQuery(template, facts.values);
    const wanted = Math.min(parseQuery(query).limit ?? Infinity, limit + 1);
    const { nodes, hasMore } = await effects.search(`${key}/${index + 1}`, query, Math.min(wanted, limit));
    if (hasMore && limit > 1 && nodes.length < wanted) {
      const advice = 'Narrow its query, or give it a limit.';
      throw new MeshflowError('too_large', `the list ${name} has more than ${nodes.length} matches. ${advice}`);
    }
    facts.base(name, template);
    facts.set(name, pick(nodes.map(factOf)), { kind: 'rule', page: frame.page.path });
  }
}
