import { distance } from 'fastest-levenshtein';

const COMPARED_LENGTH = 100;

/** Names the valid word closest to a wrong one, as a sentence to append to an error. */
export function suggestion(wrong: string, valid: string[]): string {
  const typed = wrong.slice(0, COMPARED_LENGTH).toLowerCase();
  const [closest] = valid.toSorted((a, b) => distance(typed, a.toLowerCase()) - distance(typed, b.toLowerCase()));
  return closest === undefined ? '' : ` Did you mean '${closest}'?`;
}
