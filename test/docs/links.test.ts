import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { PAGES, tokensOf } from './pages.js';

const linksOf = (page: string): string[] =>
  tokensOf(page)
    .flatMap((token) => (token.type === 'link' || token.type === 'image' ? token.href : []))
    .filter((href) => !/^\w+:/.test(href));

const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\d _-]/gu, '')
    .replaceAll(' ', '-');

function resolves(page: string, link: string): boolean {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  if (!existsSync(target)) return false;
  return !anchor || tokensOf(target).some((token) => token.type === 'heading' && anchorOf(token.text) === anchor);
}

it.each(PAGES)('every relative link of %s leads to a file, and to its heading', (page) => {
  expect(linksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
});

it('the README links to every page of the manual', () => {
  expect(['README.md', ...linksOf('README.md')]).toEqual(expect.arrayContaining(PAGES));
});
