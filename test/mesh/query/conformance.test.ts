import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import type { MeshNode } from '../../../src/mesh/node.js';
import { joinPath } from '../../../src/mesh/paths.js';
import { testDb } from '../../support/database.js';
import { describeShared, sharedPath } from '../../support/shared.js';
import { bothEngines, node, type Search } from './both-engines.js';

interface Case {
  query: string;
  basePath?: string;
  expect: string[];
  ordered?: boolean;
}

const read = <Item>(name: string) => JSON.parse(readFileSync(sharedPath('conformance', name), 'utf8')) as Item[];

describeShared('the conformance cases', () => {
  let database: Awaited<ReturnType<typeof testDb>>;
  let search: Search;

  beforeAll(async () => {
    database = await testDb();
    const nodes = read<MeshNode>('query-nodes.json').map((input) => node(joinPath(input.namespace, input.id), input));
    search = await bothEngines(database.db, nodes);
  });
  afterAll(() => database.close());

  it('all pass on MongoDB and on the evaluator', async () => {
    const cases = read<Case>('query-cases.json');
    expect(cases.length).toBeGreaterThan(0);
    for (const { query, basePath, expect: expected, ordered } of cases) {
      const { paths } = await search(query, { basePath });
      const arrange = (list: string[]) => (ordered ? list : list.toSorted());
      expect({ query, paths: arrange(paths) }).toEqual({ query, paths: arrange(expected) });
    }
  });
});
