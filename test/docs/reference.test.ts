import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { reference, REFERENCE_PAGE } from '../../scripts/reference.js';

it('the reference is what `npm run reference` writes', () => {
  expect(readFileSync(REFERENCE_PAGE, 'utf8')).toBe(reference());
});
