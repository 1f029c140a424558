import { describe, expect, it } from '@jest/globals';
import type { MeshflowError } from '../../../src/common/errors.js';
import { literal, matchesFacts, matchesNode, parseQuery, project } from '../../../src/mesh/query/index.js';
import { node } from './both-engines.js';

function faultOf(query: string): MeshflowError {
  try {
    parseQuery(query);
  } catch (error) {
    return error as MeshflowError;
  }
  throw new Error(`${query} was accepted`);
}

describe('a bad query', () => {
  it.each([
    ['name:"open ended', 6, 'Add the closing "'],
    ["tea 'pot", 5, "Add the closing '"],
    ['a:1 (b:2 OR c:3', 5, 'never closed'],
    ['(', 1, 'never closed'],
    ['a:(x OR y', 3, 'never closed'],
    ['a:(x y)', 6, 'f:(a OR b)'],
    ['a:(x OR )', 9, 'value is missing'],
    ['a:1)', 4, 'never opened'],
    ['a:1 ()', 5, 'empty'],
    ['a:1 OR', 5, 'OR has no term after it'],
    ['or a:1', 1, 'OR has no term before it'],
    ['(a:1 OR) b', 6, 'OR has no term after it'],
    ['a OR OR b', 3, 'OR has no term after it'],
    ['a AND', 3, 'AND has no term after it'],
    ['a:> 5', 4, 'no space before it'],
    ['a:>5|6', 5, 'one value'],
    ['a:x|', 5, 'value is missing'],
    ['path:A scope:descendents', 14, 'Did you mean scope:descendants?'],
    ['scope:global', 7, 'content.scope:'],
    ['is:open', 4, 'is:main'],
    ['-is:main', 5, 'cannot be negated'],
    ['limit:0', 7, 'positive integer'],
    ['limit:-1', 7, 'positive integer'],
    ['limit:2.5', 7, 'positive integer'],
    ['limit:', 7, 'positive integer'],
    ['limit:>5', 7, 'content.limit:'],
    ['sort:trim(name)', 6, 'length(), lower() or upper()'],
    [`${'('.repeat(33)}a${')'.repeat(33)}`, 33, '32 levels'],
  ])('%s is refused at its place, with a remedy', (query, position, advice) => {
    const fault = faultOf(query);
    expect(fault).toMatchObject({ code: 'invalid_query', details: { position } });
    expect(fault.message).toContain(advice);
  });

  it('is shown with a pointer under the fault', () => {
    expect(faultOf('tea limit:x').message).toMatch(/\ntea limit:x\n {10}\^$/);
  });

  it('is refused past 4,000 characters', () => {
    expect(parseQuery('a'.repeat(4000)).condition.kind).toBe('text');
    expect(faultOf('a'.repeat(4001))).toMatchObject({ code: 'too_large', message: expect.stringContaining('4000') });
  });
});

describe('a condition over facts', () => {
  const facts = { description: 'Cracked', path: 'A/B', limit: 500, scope: 'wide', content: 'x', mail: { to: ['a'] } };

  it.each([
    ['description:cracked', true],
    ['path:A/B', true],
    ['path:A', false],
    ['limit:>100 scope:wide', true],
    ['limit:>1000', false],
    ['content:x', true],
    ['name: state: sort:', true],
    ['mail.to:a -mail:', true],
    ['crack', true],
    ['', true],
  ])('%s is %s', (query, expected) => {
    expect(matchesFacts(facts, query)).toBe(expected);
  });
});

describe('a condition on one node', () => {
  it('judges its terms and its location', () => {
    const draft = { id: 'C', namespace: 'A/B', name: 'C', nodeType: 'Thing', content: { amount: 20 } };
    expect(matchesNode(draft, 'amount:>10 path:A scope:descendants')).toBe(true);
    expect(matchesNode(draft, 'amount:>30')).toBe(false);
    expect(matchesNode(draft, 'amount:>10 namespace:A')).toBe(false);
  });

  it('sees a node that a search would hide', () => {
    expect(matchesNode(node('A/_Drafts/B', { state: 'New', content: { amount: 20 } }), 'amount:>10')).toBe(true);
  });
});

describe('literal', () => {
  it.each(['a b', 'x OR y:', 'a|b', '>5', '1..9', '(a)', 'say "so"', "it's", '-a', 'a\nb'])(
    'keeps %j one value',
    (value) => {
      const query = `f:${literal(value)}`;
      expect(matchesFacts({ f: value }, query)).toBe(true);
      for (const other of ['a', 'b', 'x', 7]) expect(matchesFacts({ f: other }, query)).toBe(false);
    },
  );

  it.each(['a*', `"it's"`])('has no spelling for %j', (value) => {
    expect(literal(value)).toBeUndefined();
  });
});

describe('select:', () => {
  const content = { Status: 'Open', name: 'inner', tags: ['a'], legs: [{ port: 'X' }, { port: 'Y' }] };
  const row = (query: string) => project(node('A/B', { content }), parseQuery(query));

  it('gives the path and the named fields, keyed as written', () => {
    expect(row('select:NAME,status,content.name,tags,legs.port,icon,absent')).toEqual({
      path: 'A/B',
      NAME: 'B',
      status: 'Open',
      'content.name': 'inner',
      tags: ['a'],
      'legs.port': ['X', 'Y'],
    });
  });

  it('gives the whole content', () => {
    expect(row('select:content')).toEqual({ path: 'A/B', content });
  });
});
