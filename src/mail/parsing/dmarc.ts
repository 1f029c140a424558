import { addressesIn, headerValues, type Message } from './message.js';

/** The `authservId` for Microsoft 365, whose verdict names either no server or this one. */
const MICROSOFT = 'microsoft365';
const MICROSOFT_SERVER = 'mx.microsoft.com';

// Anyone can add a verdict, but the receiving server puts its own above theirs.

/** By the topmost verdict on DMARC, whichever server gave it. Some servers write a header for each kind of check. */
export function failsDmarc({ headers }: Message, header = 'authentication-results'): boolean {
  const results = headerValues(headers, header)
    .map((value) => dmarcResults(clausesOf(value)))
    .find((found) => found.length > 0);
  return results?.some((result) => /^dmarc ?(\/ ?\d+ ?)?= ?fail( |$)/.test(result)) ?? false;
}

/** By the topmost verdict of this server. */
export function passesDmarc({ headers, from }: Message, authservId: string): boolean {
  if (!from || headerValues(headers, 'from').length > 1 || addressesIn(headers, 'from').length > 1) return false;
  const verdict = headerValues(headers, 'authentication-results')
    .map(clausesOf)
    .find(([first = '']) => serverOf(first) === serverOf(authservId.toLowerCase()));
  const results = dmarcResults(verdict ?? []);
  return results.length > 0 && results.every((result) => isPassFor(from, result));
}

const dmarcResults = (clauses: string[]): string[] => clauses.filter((clause) => /^dmarc ?[=/]/.test(clause));

function serverOf(firstClause: string): string | undefined {
  const [server] = firstClause.split(/\s/, 1);
  return firstClause.includes('=') || server === MICROSOFT_SERVER ? MICROSOFT : server;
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
