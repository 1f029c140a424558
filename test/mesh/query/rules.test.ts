import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { JsonObject } from '../../../src/common/json.js';
import type { MeshNode } from '../../../src/mesh/node.js';
import { allOf, anyOf, contentIs, not, NOTHING, ofType, within } from '../../../src/mesh/query/index.js';
import { testDb } from '../../support/database.js';
import { bothEngines, node, type Search } from './both-engines.js';

let database: Awaited<ReturnType<typeof testDb>>;
beforeAll(async () => {
  database = await testDb();
});
afterAll(() => database.close());

/** Each case is a query, the paths that it finds in order, and perhaps a base path. */
function rules(title: string, nodes: MeshNode[], cases: [query: string, paths: string, basePath?: string][]) {
  describe(title, () => {
    let search: Search;
    beforeAll(async () => {
      search = await bothEngines(database.db, nodes);
    });
    for (const [query, paths, basePath] of cases) {
      it(`${query.slice(0, 70)}${basePath ? ` in ${basePath}` : ''} finds ${paths || 'nothing'}`, async () => {
        expect((await search(query, { basePath })).paths.join(' ')).toBe(paths);
      });
    }
  });
}

const holding = (contents: Record<string, JsonObject>) =>
  Object.entries(contents).map(([path, content]) => node(path, { content }));

rules(
  'the grammar',
  holding({
    a: { x: 1, y: 2, word: 'Oregon' },
    b: { x: 1, z: 3, word: 'f(x)' },
    c: { z: 3, word: 'either or', at: '2031-01-01T09:00:00Z' },
  }),
  [
    ['', 'a b c'],
    ['x:1 y:2 OR z:3', 'a b c'],
    ['x:1 (y:2 or z:3)', 'a b'],
    ['((x:1)and(z:3))', 'b'],
    ['-(x:1 -(y:2 OR y:9))', 'a c'],
    ['Oregon', 'a'],
    ['either "or"', 'c'],
    ['at:>2031-01-01T08:00:00Z', 'c'],
    ['(word:f(x))', 'b'],
    ['y: f', 'b'],
    ['unknown:1', ''],
    ['z:3 OR (limit:1 x:1) sort:path-desc LIMIT:2', 'c b'],
    ['path:a OR path:b', 'b'],
    ['path:a namespace:', 'a b c'],
    [`${'-(z:9 OR x:1 '.repeat(32)}y:2${')'.repeat(32)}`, 'a c'],
  ],
);

rules(
  'field names',
  [
    node('a', { category: 'Outer', order: 3, content: { category: 'Inner', scope: 'wide', $type: 'Shape' } }),
    node('b', { mainNode: 'a', content: { category: 'Outer', legs: [{ port: 'X' }, [{ port: 'Y', n: 2 }]] } }),
    node('c', { nodeType: 'Co/Thing', content: { 'a.b': 1, Größe: 'XL', content: 'body', empty: {} } }),
    node('d', { content: 'body' }),
  ],
  [
    ['category:outer', 'a'],
    ['Content.Category:outer', 'b'],
    ['content.scope:wide', 'a'],
    ['$type:shape', 'a'],
    ['display_order:3 node_type:thing last_modified:2030-01-01', 'a'],
    ['main_node:a', 'a b'],
    ['legs.port:x legs.n:2', 'b'],
    ['a.b:1 GRÖßE:xl', 'c'],
    ['content:body', 'c d'],
    ['empty:*', 'c'],
    ['nodeType:Thing createdBy:ADMIN version:1', 'a b d'],
    ['nodeType:*/Thing', 'c'],
    ['constructor:* OR __proto__:*', ''],
  ],
);

rules('missing values', holding({ a: {}, b: { f: null }, c: { f: '' }, d: { f: [] }, e: { f: 0 }, f: { f: false } }), [
  ['f:', 'a b c d'],
  ['f:""', 'a b c d'],
  ['-f:', 'e f'],
  ['f:*', 'e f'],
  ['f:0', 'e'],
  ['f:FALSE', 'f'],
  ['-f:>-1', 'a b c d f'],
]);

rules(
  'comparisons',
  holding({
    a: { f: 5 },
    b: { f: '5.00' },
    c: { f: 'five' },
    d: { f: '2031-05-01' },
    e: { f: '2031-05-01T02:00:00+02:00' },
    f: { f: [1, 20] },
    g: { f: true },
    h: { f: '12345678901234567890' },
    i: { f: '2031-02-30' },
    j: { f: 'a..z' },
  }),
  [
    ['f:5.0', 'a b'],
    ['f:"5"', 'a b'],
    ['f:>=5 f:<6', 'a b f'],
    ['f:4..6', 'a b'],
    ['f:-1.5..1', 'f'],
    ['f:"4..6"', ''],
    ['f:a..z', 'j'],
    ['f:4..2031-05-01', ''],
    ['f:2031-05-01T00:00', 'd e'],
    ['f:2031-01-01..2031-05-01', 'd e'],
    ['f:<2031-05-01', ''],
    ['f:>E', 'c'],
    ['f:<5x', 'b d e h i'],
    ['f:2*', 'd e f i'],
    ['f:12345678901234567890', 'h'],
    ['f:12345678901234567891', ''],
    ['f:(true OR "five")', 'c g'],
  ],
);

rules(
  'patterns and letter case',
  holding({
    a: { f: 'a.c?+%_[$^\\' },
    b: { f: 'ab/cd\nef\n' },
    c: { f: 'Été' },
    d: { f: 'ΟΔΟΣ' },
    e: { f: '>5' },
    f: { f: 'aba' },
    g: { f: '{$ne:1}' },
  }),
  [
    ['f:a.c?+%_[$^\\', 'a'],
    ['f:*.*', 'a'],
    ['f:*[$^\\', 'a'],
    ['f:a*ef*', 'b'],
    ['f:*ef', ''],
    ['f:ab*ba', ''],
    ['f:a**b*a', 'f'],
    ['f:éTÉ', 'c'],
    ['f:ete', ''],
    ['f:οδος f:*Σ', 'd'],
    ['f:">5"', 'e'],
    ['f:"ab*"', 'b f'],
    ['f:{$ne:1}', 'g'],
    ['$where:1 OR f.$ne:x', ''],
  ],
);

rules(
  'location',
  ['A', 'A/B', 'A/B/C', 'A/B2', 'A/B-1', 'A/x/y/D', 'A/x/y/D/z/E', 'F/G', 'H'].map((path) => node(path)),
  [
    ['path:@/a/b/', 'A/B'],
    ['path:A scope:children', 'A/B A/B-1 A/B2'],
    ['path:A/B scope:selfAndDescendants', 'A/B A/B/C'],
    ['path:A/x scope:descendants', 'A/x/y/D A/x/y/D/z/E'],
    ['path:A/B/C scope:myselfAndAncestors', 'A A/B A/B/C'],
    ['namespace:A/B/C scope:selfAndAncestors', 'A A/B'],
    ['namespace:A/B scope:hierarchy', 'A A/B/C'],
    ['namespace:A/B scope:exact', ''],
    ['namespace:A scope:nextLevel', 'A/B A/B-1 A/B2 A/x/y/D'],
    ['namespace:A scope:populated -name:D -name:B*', ''],
    ['namespace: scope:nextLevel', 'A F/G H'],
    ['namespace:', 'A H'],
    ['namespace:A/B|F scope:subtree', 'A/B/C F/G'],
    ['path:A/B|F scope:subtree', 'A/B A/B/C F/G'],
    ['path:A/B|A/B/C scope:ancestors', 'A A/B'],
    ['namespace:*/y', 'A/x/y/D'],
    ['path:A scope:subtree -path:A/B* -namespace:A/x/y', 'A A/x/y/D/z/E'],
    ['namespace:A -(path:A/B OR path:A/B2)', 'A/B-1'],
    ['scope:children name:C', 'A/B/C'],
    ['[H, @a/b, none, "A", H]', 'H A/B A'],
    ['[]', ''],
    ['', 'A/B/C', '@A/B'],
    ['scope:subtree', 'A/B/C', 'A/B'],
    ['scope:ancestors', 'A', 'A/B'],
    ['scope:nextLevel', 'A/x/y/D', 'A/x'],
    ['path:A/B/C scope:hierarchy', 'A/B A/B/C', 'A/B'],
    ['[H, A/B/C, A/B]', 'A/B/C A/B', 'A/B'],
    ['name:H', 'H', '@'],
  ],
);

rules(
  'what is left out',
  [
    node('A'),
    node('A/new', { state: 'New' }),
    node('A/new/below'),
    node('A/_T/one', { nodeType: 'Talk', mainNode: 'A' }),
    node('A/_T/two', { nodeType: 'Note', mainNode: 'a/_t/TWO' }),
    node('A/quiet', { excludeFromContext: ['Create'] }),
    node('A/shy', { nodeType: 'Shy' }),
    node('NodeType/Shy', { nodeType: 'NodeType', excludeFromContext: ['header'] }),
  ],
  [
    ['namespace:A scope:descendants', 'A/new/below A/quiet A/shy'],
    ['namespace:A scope:nextLevel', 'A/quiet A/shy'],
    ['state:new', 'A/new'],
    ['-state:Active', 'A/new'],
    ['path:A/new', ''],
    ['[A/new, A/_T/one]', 'A/_T/one'],
    ['namespace:A/_T', 'A/_T/one A/_T/two'],
    ['namespace:*/_T', 'A/_T/one A/_T/two'],
    ['', 'A/_T/one A/_T/two', 'A/_T'],
    ['nodeType:Talk OR name:two', 'A/_T/one'],
    ['nodeType:talk|note', 'A/_T/one A/_T/two'],
    ['nodeType:Tal*', ''],
    ['name:one -nodeType:Note -path:A/_X', ''],
    ['namespace:A/_T is:main', 'A/_T/two'],
    ['namespace:A/_T context:search', ''],
    ['namespace:A context:CREATE', 'A/shy'],
    ['namespace:A context:header', 'A/quiet'],
  ],
);

rules(
  'free text',
  [
    node('a', { name: 'Plain', description: 'a kettle' }),
    node('b', { name: 'Old kettle' }),
    node('c', { name: 'Kettles' }),
    node('d/kettle', { name: 'A kettle lid' }),
    node('e/kettle', { name: 'Spout' }),
    node('f', { icon: 'kettle', content: { kettle: 12345, $type: 'Kettle', on: true, deep: [{ s: ['a*b', 'cd'] }] } }),
    node('g', { nodeType: 'Vessel', category: 'Copper' }),
  ],
  [
    ['kettle', 'c d/kettle b e/kettle a'],
    ['ETT', 'd/kettle b c e/kettle a'],
    ['kettle OR spout', 'e/kettle c d/kettle b a'],
    ['kettle -lid -"old k"', 'c e/kettle a'],
    ['kettle sort:version', 'c d/kettle b e/kettle a'],
    ['12345 OR true', ''],
    ['a*b', 'f'],
    ['k*e', ''],
    ['bcd OR "b cd" OR bxcd', ''],
    ['vessel copper', 'g'],
    ['d/k', 'd/kettle'],
  ],
);

rules(
  'order',
  [
    ...holding({ a: { f: 'b' }, b: { f: 10 }, c: {}, d: { f: '2031-01-01' }, e: { f: 9 }, f: { f: 'B' } }),
    ...holding({ g: { f: '😀' }, h: { f: 'ｚ' } }),
    node('i', { order: 0, content: { f: '2031-01-01T00:30+01:00' } }),
    node('j', { order: -1 }),
  ],
  [
    ['', 'j i a b c d e f g h'],
    ['sort:f-asc', 'e b i d a f h g c j'],
    ['sort:F-DESC', 'g h a f d i b e c j'],
    ['sort:upper(f)-desc limit:4', 'g h a f'],
    ['sort:length(f)-desc', 'i d b a e f g h c j'],
    ['sort:order-desc limit:3', 'i j a'],
  ],
);

describe('limits and pages', () => {
  const nodes = Array.from({ length: 210 }, (_, n) =>
    node(`n${n}`, { order: n % 3 || undefined, content: { n: n % 7 } }),
  );
  let search: Search;
  beforeAll(async () => {
    search = await bothEngines(database.db, nodes);
  });

  it.each([
    ['', undefined, 50],
    ['limit:70', undefined, 70],
    ['limit:70', 60, 60],
    ['limit:5', 60, 5],
    ['limit:999', 999, 200],
  ])('%j with the argument %s gives %i', async (query, limit, length) => {
    expect((await search(query, { limit })).paths).toHaveLength(length);
  });

  it.each(['', 'n1 OR n', 'sort:n-desc', 'sort:name'])(
    'the pages of %j hold every node once, in order',
    async (query) => {
      const paths: string[] = [];
      let pages = 0;
      for (let cursor: string | undefined = ''; cursor !== undefined; pages += 1) {
        const page = await search(query, { limit: 30, cursor });
        paths.push(...page.paths);
        cursor = page.next;
      }
      expect([pages, new Set(paths).size]).toEqual([7, 210]);
      expect(paths.slice(0, 200)).toEqual((await search(query, { limit: 200 })).paths);
    },
  );

  it('refuses a cursor that it did not make', async () => {
    for (const cursor of ['nonsense', Buffer.from('[{"$ne":0},"a"]').toString('base64url')]) {
      await expect(search('', { cursor })).rejects.toMatchObject({ code: 'invalid_input' });
    }
  });
});

it('a restriction holds before the limit, and reveals nothing that is hidden by default', async () => {
  const search = await bothEngines(database.db, [
    ...['A/closed/x', 'A/closed/open/y', 'A2', 'A/_S/z'].map((path) => node(path)),
    node('A/moved', { mainNode: 'B' }),
    node('A/mine', { nodeType: 'Owned', content: { owners: ['Me@example.org'] } }),
    node('A/hers', { nodeType: 'Owned', content: { owners: ['her@example.org'] } }),
    node('B/note', { mainNode: 'A/mine' }),
  ]);
  const restriction = allOf([
    anyOf([allOf([within('A', 'mainNode'), not(within('A/closed', 'mainNode'))]), within('A/closed/open', 'mainNode')]),
    anyOf([ofType(['Thing']), contentIs('owners', 'me@example.org')]),
  ]);
  expect(await search('limit:3', { restriction })).toEqual({ paths: ['A/closed/open/y', 'A/mine', 'B/note'] });
  expect((await search('', { restriction: contentIs('owners', '*') })).paths).toEqual([]);
  expect((await search('', { restriction: NOTHING })).paths).toEqual([]);
});
