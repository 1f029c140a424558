import { addressesIn, headerValues, type Message } from './message.js';

/** The `authservId` for Microsoft 365, whose verdict names no server. */
const MICROSOFT = 'microsoft365';

/** Anyone can add a verdict, but the receiving server puts its own above theirs: only its topmost one counts. */
export function passesDmarc({ headers, from }: Message, authservId: string): boolean {
  if (!from || headerValues(headers, 'from').length > 1 || addressesIn(headers, 'from').length > 1) return false;
  const verdict = headerValues(headers, 'authentication-results')
    .map(clausesOf)
    .find(([first = '']) => serverOf(first) === authservId.toLowerCase());
  const results = verdict?.filter((clause) => /^dmarc\b/.test(clause)) ?? [];
  return results.length > 0 && results.every((result) => isPassFor(from, result));
}

function serverOf(firstClause: string): string | undefined {
  return firstClause.includes('=') ? MICROSOFT : firstClause.split(/\s/, 1)[0];
}

function isPassFor(from: string, result: string): boolean {
  const domain = /\bheader\.from ?= ?(\S*)/.exec(result)?.[1];
  return /^dmarc ?= ?pass( |$)/.test(result) && (domain === undefined || from.endsWith(`@${domain}`));
}

/** Comments and quoted strings can repeat the sender's own text, so nothing inside them starts a clause. */
function clausesOf(header: string): string[] {
  let text = '';
  let depth = 0;
  let isQuoted = false;
  for (const character of header.toLowerCase().replace(/\\./g, '')) {
    if (character === '"' && depth === 0) isQuoted = !isQuoted;
    else if (isQuoted) text += /[\w.-]/.test(character) ? character : '_';
    else if (character === '(') depth += 1;
    else if (character === ')' && depth > 0) depth -= 1;
    else if (depth === 0) text += character;
  }
  return text.split(';').map((clause) => clause.replace(/\s+/g, ' ').trim());
}
