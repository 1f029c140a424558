import { afterAll, beforeAll, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { MeshNode } from '../../../src/mesh/node.js';
import { pathKey } from '../../../src/mesh/paths.js';
import { parseQuery } from '../../../src/mesh/query/index.js';
import { testDb } from '../../support/database.js';
import { bothEngines, node } from './both-engines.js';

const SEED = Number(process.env.QUERY_SEED ?? 20310501);
const RUNS = Number(process.env.QUERY_RUNS ?? 700);

// Few values, so that queries often match, and awkward ones, so that they match in awkward ways.
const WORDS = [
  ...[
    'tea',
    'TEA pot',
    'teapots-and-kettles',
    'Été',
    'İst',
    'ΟΔΟΣ',
    'straße',
    '😀😀x😀😀😀',
    'ｚ',
    'a\0bcd',
    '\ud800abc',
  ],
  ...['5', '5.0', '-0', '007', '1e+21', 'true', '2031-05-01', '2031-05-01T02:00+02:00', '2031-13-01', '$tea'],
  ...['a.b|c', '(x)[y]\\', 'line\nend\n', 'tea/pot', 'x'.repeat(90), '12345678901234567890', 'a#b c'],
];
const KEYS = ['f', 'F', 'g', 'f.g', '$type', '$ne', 'name', 'as', '0', 'é', '__proto__', 'n\0', '', 'body', 'Subject'];
const FIELDS = [
  ...['f', 'f', 'f', 'g', 'f.g', 'g.f', 'f.as', 'f.0', '$type', '$ne', 'content.name', 'É', '__proto__', 'content'],
  ...['name', 'name', 'description', 'category', 'order', 'id', 'mainNode', 'nodeType', 'createdDate', 'state'],
  ...['body', 'subject'],
];
const SCOPES = 'exact children descendants subtree ancestors ancestorsAndSelf hierarchy nextLevel'.split(' ');
const TYPES = ['Thing', 'thing', 'Pot', 'tea', 'NodeType', 'Email', 'NodeType/Thread'];

const word = fc.constantFrom(...WORDS);
const segment = fc.constantFrom('tea', 'Tea-1', 'É', '_T', '5', 'NodeType', 'Pot');
const path = fc.array(segment, { minLength: 1, maxLength: 3 }).map((segments) => segments.join('/'));
const optional = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = <Value>(arbitrary: fc.Arbitrary<Value>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, arbitrary);

const { object: content } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: word, weight: 4 },
    { arbitrary: fc.constantFrom(5, 0, 7, -2.5, 1e21, true, false, null, ''), weight: 2 },
    fc.array(tie('value'), { maxLength: 3 }),
    tie('object'),
  ),
  object: fc
    .array(fc.tuple(fc.constantFrom('f', 'f', 'g', ...KEYS), tie('value')), { maxLength: 6 })
    .map(Object.fromEntries),
}));

const fields = fc.record({
  name: word,
  nodeType: fc.constantFrom(...TYPES),
  description: optional(word),
  category: optional(word),
  order: optional(fc.integer({ min: -1, max: 5 })),
  mainNode: rarely(path),
  state: rarely(fc.constantFrom('Active', 'New')),
  excludeFromContext: rarely(fc.constantFrom(['Search'], ['create'])),
  content: fc.oneof({ arbitrary: content, weight: 9 }, word),
});

const piece = fc.oneof(
  word,
  fc.tuple(word, fc.nat(4), fc.integer({ min: 1, max: 12 })).map(([text, at, size]) => text.slice(at, at + size)),
);
const pattern = fc
  .array(fc.oneof(piece, fc.constant('')), { minLength: 2, maxLength: 3 })
  .map((parts) => parts.join('*'));
const value = fc.oneof(word, pattern, fc.constantFrom('0', '7', 'false', 'new', ...TYPES)).map((text) => `"${text}"`);
const spec = fc.oneof(
  { arbitrary: value, weight: 3 },
  fc.tuple(value, value).map((values) => values.join('|')),
  fc.tuple(fc.constantFrom('>', '>=', '<', '<='), value).map((parts) => parts.join('')),
  fc.constantFrom('', '*', '0..5', '-3..0', '2030-01-01..2031-05-01'),
);

const { terms } = fc.letrec((tie) => ({
  terms: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: fc.tuple(fc.constantFrom(...FIELDS), spec).map((parts) => parts.join(':')), weight: 4 },
    piece.map((text) => `"${text}"`),
    fc.oneof(
      fc.constantFrom(...TYPES).map((type) => `nodeType:${type}`),
      fc.tuple(fc.constantFrom('path:*', 'namespace:*', '-path:'), path).map((parts) => parts.join('')),
    ),
    tie('terms').map((inner) => `-(${inner})`),
    {
      arbitrary: fc
        .tuple(tie('terms'), fc.constantFrom(' ', ' OR '), tie('terms'))
        .map((parts) => `(${parts.join('')})`),
      weight: 3,
    },
  ),
}));

const anchors = fc.array(fc.oneof(segment, path), { minLength: 1, maxLength: 2 }).map((paths) => paths.join('|'));
const query = fc.oneof(
  {
    arbitrary: fc
      .tuple(
        fc.option(terms, { freq: 8 }),
        rarely(fc.tuple(fc.constantFrom('path:', 'namespace:'), anchors).map((parts) => parts.join(''))),
        optional(fc.constantFrom(...SCOPES).map((scope) => `scope:${scope}`)),
        optional(
          fc
            .tuple(fc.constantFrom(...FIELDS), fc.boolean(), fc.constantFrom('', '-desc'))
            .map(([field, length, direction]) => `sort:${length ? `length(${field})` : field}${direction}`),
        ),
        rarely(fc.constant('nodeType:Email')),
        rarely(fc.constantFrom('is:main', 'context:search', 'context:create')),
      )
      .map((parts) => parts.join(' ')),
    weight: 30,
  },
  fc.array(path).map((paths) => `[${paths.join(', ')}]`),
);

/** Among them one node too bulky for a search form, and one with too many words and values to index. */
function sampleNodes(): MeshNode[] {
  const samples = fc.sample(fc.tuple(path, fields), { seed: SEED, numRuns: 400, unbiased: true });
  const many = Array.from({ length: 5100 }, (_, n) => `w${n}`);
  const nodes = [
    ...samples.map(([at, given]) => node(at, given as Partial<MeshNode>)),
    ...samples.slice(0, 60).map(([, given], n) => node(`tea/_T/m${n}`, { ...given, nodeType: 'Email' } as MeshNode)),
    node('tea/bulky', { name: 'tea', content: { f: ['5', 'Été'], g: 7, filler: 'y'.repeat(520_000) } }),
    node('tea/wordy', { name: 'TEA pot', content: { f: 'teapots-and-kettles', g: 5, many } }),
  ];
  return [...new Map(nodes.map((one) => [pathKey(one.path), one])).values()];
}

let database: Awaited<ReturnType<typeof testDb>>;
beforeAll(async () => {
  database = await testDb();
});
afterAll(() => database.close());

it('MongoDB and the evaluator give the same pages for any query', async () => {
  const search = await bothEngines(database.db, sampleNodes());
  let withMatches = 0;
  await fc.assert(
    fc.asyncProperty(query, rarely(segment), fc.constantFrom(3, 20, 200), async (text, basePath, limit) => {
      const { paths, next } = await search(text, { basePath, limit });
      if (next) await search(text, { basePath, limit, cursor: next });
      if (paths.length > 0) withMatches += 1;
    }),
    { seed: SEED, numRuns: RUNS },
  );
  expect(withMatches).toBeGreaterThan(RUNS / 3);
}, 600_000);

it('they also agree where a type is long enough to be sorted and compared by its ranks', async () => {
  const long = 'y'.repeat(39);
  const values = [...WORDS, ...['', 'a', 'ab', 'b', '😀', '😀a', 'a\x01'].map((end) => long + end), 'a', 'a\x01b'];
  const scalar = fc.oneof(
    fc.constantFrom(...values),
    fc.integer({ min: -9, max: 9 }),
    fc.constantFrom(-1e21, 0.5, true),
  );
  const given = fc.record({
    f: fc.oneof({ arbitrary: scalar, weight: 6 }, fc.array(scalar, { maxLength: 2 }), fc.constant({ g: 5 })),
    g: rarely(scalar),
  });
  const wide = Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`c${n}`, n]));
  const nodes = fc
    .sample(given, { seed: SEED, numRuns: 700, unbiased: true })
    .map((content, n) =>
      node(`tea/${(n * 37) % 701}`, { nodeType: n % 9 ? 'Thing' : 'Pot', content: { ...content, ...(n < 4 && wide) } }),
    );
  const search = await bothEngines(database.db, nodes);
  const field = fc.constantFrom('f', 'f', 'g', 'f.g');
  const bound = fc.constantFrom(...values, '-3', '0', '0.5', '7');
  const comparison = fc.oneof(
    fc.tuple(field, fc.constantFrom(':>', ':>=', ':<', ':<='), bound).map(([f, sign, to]) => `${f}${sign}"${to}"`),
    fc.constantFrom('f:-3..5', 'f:2030-01-01..2031-05-01'),
  );
  const sort = fc.tuple(field, fc.constantFrom('', '-desc')).map((parts) => `sort:${parts.join('')}`);
  const parts = fc.tuple(
    fc.constantFrom('nodeType:Thing', 'nodeType:Thing|Pot'),
    optional(comparison),
    fc.option(sort),
  );
  await fc.assert(
    fc.asyncProperty(parts, fc.constantFrom(2, 30, 170), async (terms, limit) => {
      let cursor: string | undefined;
      for (let page = 0; page < 5 && (page === 0 || cursor); page++) {
        cursor = (await search(terms.join(' '), { limit, cursor })).next;
      }
    }),
    { seed: SEED, numRuns: Math.ceil(RUNS / 7) },
  );
}, 600_000);

it('any text is either a query or a refusal that names a place in it', () => {
  const token = fc.constantFrom(...'( ) " \' - : | .. * > [ ] , OR and a 1 path sort limit scope'.split(' '), ' ');
  fc.assert(
    fc.property(fc.array(token, { maxLength: 10 }), (tokens) => {
      try {
        parseQuery(tokens.join(''));
      } catch (error) {
        expect(error).toMatchObject({ code: 'invalid_query', details: { position: expect.any(Number) } });
      }
    }),
    { seed: SEED, numRuns: 3000 },
  );
});
