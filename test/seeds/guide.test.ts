import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';

it('the guide shows every file of the payables example as it ships', () => {
  const guide = readFileSync('docs/your-own-process.md', 'utf8');
  const files = readdirSync('seeds/Payables', { recursive: true, encoding: 'utf8' }).filter((name) => name.includes('.'));
  expect(files.length).toBeGreaterThan(0);
  for (const file of files) expect(guide).toContain(readFileSync(`seeds/Payables/${file}`, 'utf8'));
});
