import { describe, expect, it } from '@jest/globals';
import { matchesFacts } from '../../src/mesh/query/index.js';
import { renderObject, renderQuery, renderText } from '../../src/rules/index.js';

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
