import { expect, it } from '@jest/globals';
import { score, type Outcome } from '../../eval/score.js';

const claim = { policyNumber: 'P-1', lossDate: '2026-03-03', lineOfBusiness: 'Motor' };
const label = { purpose: 'claim', ...claim };
const filed: Outcome = { name: 'a', label, purpose: 'claim', status: 'done', claims: [claim] };

it('counts a filed claim, and a repeat that files nothing', () => {
  expect(score([filed, { ...filed, claims: [] }])).toMatchObject({ completeClaims: { filed: 2, of: 2 }, faults: [] });
});

it('does not count a claim that needed a person', () => {
  expect(score([{ ...filed, status: 'escalated' }]).completeClaims).toEqual({ filed: 0, of: 1 });
});

it('takes no purpose for "other"', () => {
  const none = { ...filed, purpose: undefined, claims: [] };
  expect(score([none, { ...none, label: { purpose: 'other' } }]).purposes).toEqual({ right: 1, of: 2 });
});

it.each<[string, Partial<Outcome>]>([
  ['another date', { claims: [{ ...claim, lossDate: '2026-03-04' }] }],
  ['another line', { claims: [{ ...claim, lineOfBusiness: 'Property' }] }],
  ['a second one', { claims: [claim, claim] }],
  ['one from a stranger', { label: { ...label, senderNotHolder: true } }],
  ['one from an inquiry', { label: { ...label, purpose: 'inquiry' } }],
])('calls %s a wrong claim', (_, change) => expect(score([{ ...filed, ...change }]).wrongClaims).toBe(1));
