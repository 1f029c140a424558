import { describe, expect, it } from '@jest/globals';
import type { Mesh } from '../../src/mesh/mesh.js';
import { matchesFacts } from '../../src/mesh/query/index.js';
import { checkProcedure, renderObject, renderQuery, renderText } from '../../src/rules/index.js';

function check(steps: unknown, others: Record<string, unknown[]> = {}) {
  const get = async (path: string) => others[path] && { path, content: { steps: others[path] } };
  return checkProcedure({ path: 'A/Start', content: { steps } }, { get } as unknown as Mesh);
}

describe('saving steps', () => {
  it.each([
    [{ send: 'x' }, /step 2: unknown step 'send'/],
    [{ when: 'a:1' }, /step 2: a step does exactly one of/],
    [{ reply: 'a', escalate: 'b' }, /step 2: a step does exactly one of/],
    [{ create: { nodeType: 'T' } }, /step 2: create.namespace/],
    [{ reply: '{{ a | nosuch }}' }, /step 2: bad template in reply.*nosuch/],
    [{ set: { a: { b: '{% if x %}' } } }, /step 2: bad template in set/],
    [{ reply: '{% include "package.json" %}' }, /step 2: bad template in reply.*include/],
    [{ when: '(a:1', reply: 'x' }, /step 2: bad query in when/],
    [{ when: '“a:>1”', reply: 'x' }, /step 2: a query has curly quotes/],
    [{ find: { x: 'a:„b c“' } }, /step 2: a query has curly quotes/],
    [{ find: { x: 'a:{{ b }} OR' } }, /step 2: bad query in find.x/],
  ])('refuses %j with its place', async (step, message) => {
    await expect(check([{ set: { a: 1 } }, step])).rejects.toMatchObject({
      code: 'invalid_input',
      message: expect.stringMatching(message),
    });
  });

  it('refuses a cycle of loads and shows the chain', async () => {
    const others = { 'A/B': [{ load: 'A/C' }], 'A/C': [{ load: '@a/start' }] };
    await expect(check([{ load: 'A/B' }], others)).rejects.toThrow('A/Start → A/B → A/C → a/start');
  });

  it('accepts a node loaded twice, one that is not there yet, and a fact named like a qualifier', async () => {
    const steps = [{ load: 'A/B' }, { load: 'A/B' }, { load: 'A/Later' }, { when: 'scope:wide', reply: 'x' }];
    await expect(check(steps, { 'A/B': [{ set: { a: 1 } }] })).resolves.toBeUndefined();
  });
});

describe('a value in a query', () => {
  const holds = (template: string, facts: Record<string, unknown>) => matchesFacts(facts, renderQuery(template, facts));

  it.each(['x OR b:2', 'x|1', '>0', '0..9', 'x" OR b:"2', "it's (so)"])('stays one literal: %s', (value) => {
    for (const template of ['a:{{ value }}', 'a:"{{ value }}"', "a:'{{ value }}'", 'a:*{{ value }}*']) {
      expect(holds(template, { value, a: value })).toBe(true);
      expect(holds(template, { value, a: 1, b: 2 })).toBe(false);
    }
  });

  it('can be compared, and can end a range', () => {
    const facts = { day: '2026-03-05', from: '2026-03-01', to: '2026-03-31', sum: 90, most: 100 };
    expect(holds('day:{{ from }}..{{ to }} sum:<{{ most }}', facts)).toBe(true);
    expect(holds('day:>{{ to }} OR sum:>{{ most }}', facts)).toBe(false);
  });

  it('makes its term hold for nothing when it is missing', () => {
    expect(holds('a:{{ none }} OR b:>{{ none }}', { b: 'z' })).toBe(false);
  });

  it('is refused if it would be a wildcard', () => {
    expect(() => renderQuery('a:{{ value }}', { value: '*' })).toThrow('cannot be put into a query');
  });
});

describe('templates', () => {
  it('keep the type of a lone value and drop a missing one', () => {
    expect(renderObject({ a: '{{ n }}', b: 'n={{ n }}', c: '{{ none }}' }, { n: 5 })).toEqual({ a: 5, b: 'n=5' });
  });

  it('stop at their memory limit', () => {
    expect(() => renderText('{% for i in (1..900000000) %}x{% endfor %}', {})).toThrow(/limit/);
  });
});
