import { readdirSync, readFileSync } from 'node:fs';
import { marked, type Token } from 'marked';

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync('docs').flatMap((file) => (file.endsWith('.md') ? `docs/${file}` : [])),
];

/** Everything on a page, in order, however deeply it is nested. */
export function tokensOf(page: string): Token[] {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => void tokens.push(token));
  return tokens;
}

/** The code blocks whose opening line matches after the backticks. */
export function blocksOf(page: string, opening: RegExp): string[] {
  return tokensOf(page).flatMap((token) => (token.type === 'code' && opening.test(token.lang ?? '') ? token.text : []));
}
