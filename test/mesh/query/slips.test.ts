import { expect, it } from '@jest/globals';
import { parseQuery } from '../../../src/mesh/query/index.js';
import { adviceOn } from '../../../src/mesh/query/slips.js';

it.each([
  ['NOT trade:Heating', true, 'minus'],
  ['date:>01.12.2026', true, '2031-05-01'],
  ['cost:>1,000', true, '1000.5'],
  ['status:!=Done', false, 'minus'],
  ['cost>100', false, 'colon'],
  ['status: Open', false, 'missing field'],
  ['select:flat, trade', false, 'no spaces'],
  ['date:2026-12-02..', false, 'both ends'],
  ['date:2026-12', false, 'month'],
  ['createdDate:2026-12-26', false, 'midnight'],
  ['description:*tap*', false, 'content.description'],
  ['nodeType:Repair', false, '*/Name'],
])('advises on %s', (query, foundAny, words) => {
  expect(adviceOn(query, foundAny)).toContain(words);
});

it.each([
  ['nodeType:Claim', true],
  ['"NOT paid" cost:>1000 date:2026-12-01..2026-12-31 assignee: status:Open', false],
])('has nothing to say of %s', (query, foundAny) => {
  expect(adviceOn(query, foundAny)).toBeUndefined();
});

it('refuses a minus before a sort key, and names the right spelling', () => {
  expect(() => parseQuery('sort:-since')).toThrow('sort:since-desc');
});
