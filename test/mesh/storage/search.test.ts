import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Collection } from 'mongodb';
import type { JsonObject } from '../../../src/common/json.js';
import { allOf, contentIs, not, ofType, parseQuery, within } from '../../../src/mesh/query/index.js';
import { fromDocument, type NodeDocument } from '../../../src/mesh/storage/node-document.js';
import { searchNodes, type NodeSearchOptions } from '../../../src/mesh/storage/search.js';
import { testDb } from '../../support/database.js';
import { bothEngines, node, store } from '../query/both-engines.js';

let database: Awaited<ReturnType<typeof testDb>>;
beforeAll(async () => {
  database = await testDb();
});
afterAll(() => database.close());

const pathsOf = async (collection: Collection<NodeDocument>, query: string, options?: NodeSearchOptions) =>
  (await searchNodes(collection, parseQuery(query), options)).items.map(({ path }) => path);

describe('a stored node', () => {
  it('comes back as written, whatever its content', async () => {
    const json = String.raw`{"$set":{"$ref":"a","$id":1},"a.b":1,"__proto__":{"x":1},"n\u0000":"a\u0000b","lone":"\ud800","language":"klingon","":[[],null]}`;
    const collection = await store(database.db, [node('a', { content: JSON.parse(json) as JsonObject })]);
    expect(JSON.stringify(fromDocument((await collection.findOne())!).content)).toBe(json);
    expect(await pathsOf(collection, '$set.$ref:a a.b:1 __proto__.x:1 language:klingon "a\0b"')).toEqual(['a']);
  });

  it('fits and is found at 4 MB, in any shape', async () => {
    const numbers = Array.from({ length: 550_000 }, (_, n) => n);
    const search = await bothEngines(database.db, [
      node('text', { content: { rank: 3, body: `${'İ'.repeat(2_000_000)} needle` } }),
      node('numbers', { content: { rank: 1, numbers } }),
      node('keys', {
        content: { rank: 4, ['k'.repeat(3_000_000)]: Object.fromEntries(numbers.slice(0, 200).entries()) },
      }),
      node('small', { content: { rank: 2, body: 'needle' } }),
    ]);
    expect((await search('needle')).paths).toEqual(['small', 'text']);
    expect((await search('numbers:549999')).paths).toEqual(['numbers']);
    expect((await search('-rank:4 sort:rank')).paths).toEqual(['numbers', 'small', 'text']);
  });
});

it('the longest patterns end, and still match', async () => {
  const search = await bothEngines(database.db, [node('a', { content: { f: 'a'.repeat(300_000) } })]);
  expect((await search(`f:${'*a'.repeat(1990)}*b`)).paths).toEqual([]);
  expect((await search(`f:${'*a'.repeat(1990)}`)).paths).toEqual(['a']);
  expect((await search('a '.repeat(2000))).paths).toEqual(['a']);
  expect((await search('\0'.repeat(4000))).paths).toEqual([]);
  expect((await search(`f:*${'語'.repeat(3990)}*`)).paths).toEqual([]);
});

it('an overlay is searched as if it were stored', async () => {
  const collection = await store(
    database.db,
    ['A/b', 'A/c/d', 'A/e/f'].map((path) => node(path)),
  );
  const options = { filter: { _id: { $ne: 'a/b' } }, overlay: [node('A/c'), node('A/g/h', { order: 1 })] };
  expect(await pathsOf(collection, 'namespace:A scope:nextLevel', options)).toEqual(['A/g/h', 'A/c', 'A/e/f']);
});

describe('among 3,000 nodes', () => {
  let collection: Collection<NodeDocument>;

  beforeAll(async () => {
    const nodes = Array.from({ length: 3000 }, (_, n) =>
      node(`Top/g${n % 3}/n${n}`, {
        name: n < 10 ? 'Rare quokka' : 'Common',
        nodeType: n % 2 ? 'Task' : 'Note',
        content: { status: n % 2 || n < 20 ? 'Open' : 'Done', body: n > 2989 ? 'a wombat' : 'a quokka' },
      }),
    );
    collection = await store(database.db, [...nodes, node('Top/g0'), node('Top/g1/n1/deep/down')]);
    await database.db.command({ profile: 2 });
  });

  async function examined(query: string, options?: NodeSearchOptions): Promise<number> {
    const log = database.db.collection<{ keysExamined?: number; docsExamined?: number }>('system.profile');
    const since = new Date(Date.now() + 1);
    await new Promise((resolve) => setTimeout(resolve, 3));
    expect(await pathsOf(collection, query, options)).not.toEqual([]);
    const operations = await log
      .find({ ns: collection.namespace, ts: { $gte: since } }, { projection: { keysExamined: 1, docsExamined: 1 } })
      .toArray();
    expect(operations).not.toEqual([]);
    return operations.reduce(
      (sum, { keysExamined = 0, docsExamined = 0 }) => sum + Math.max(keysExamined, docsExamined),
      0,
    );
  }

  it.each([
    'namespace:Top/g2',
    'path:Top/g2 scope:subtree',
    'nodeType:Task',
    'nodeType:Note status:Open',
    'name:*uok*',
    'omba',
    'quokka (wombat OR rare)',
    'body:*wombat',
    'path:Top/g1/n1/deep/down scope:ancestors',
    'path:Top/g1/n1 scope:nextLevel',
  ])('%s reads few of them', async (query) => {
    expect(await examined(query)).toBeLessThan(700);
  });

  it('someone who may read little passes few of them', async () => {
    expect(await examined('', { restriction: within('Top/g2/n2', 'mainNode') })).toBeLessThan(700);
  });

  it('an owner who lists a type passes few records of others', async () => {
    const restriction = not(allOf([ofType(['Task']), not(contentIs('body', 'a wombat'))]));
    expect(await examined('nodeType:Task', { restriction })).toBeLessThan(700);
  });

  it('a search that runs out of time says how to narrow it', async () => {
    const slow = Array.from({ length: 500 }, (_, n) => `-z${n}`).join(' ');
    await expect(pathsOf(collection, `a ${slow}`, { timeLimitMs: 50 })).rejects.toMatchObject({
      code: 'too_slow',
      message: expect.stringContaining('Narrow it'),
    });
  });
});
