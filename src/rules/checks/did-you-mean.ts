import { closest, distance } from 'fastest-levenshtein';
import { idOf } from '../../mesh/paths.js';

const COMPARED_LENGTH = 200;

/** The name that a wrong one was probably meant to be. A far one would only mislead. */
export function nearest(wrong: string, names: string[]): string | undefined {
  if (names.length === 0) return undefined;
  const typed = wrong.slice(0, COMPARED_LENGTH).toLowerCase();
  const folded = names.map((name) => name.toLowerCase());
  const sorted = (text: string): string => [...text].sort().join('');
  // Two swapped letters count as two edits.
  const best =
    folded.find((name) => distance(typed, name) === 2 && sorted(name) === sorted(typed)) ?? closest(typed, folded);
  if (distance(typed, best) <= Math.min(4, Math.ceil(typed.length / 3))) return names[folded.indexOf(best)];
  return names.find((name) => idOf(name).toLowerCase() === typed);
}

export function didYouMean(wrong: string, names: string[]): string {
  const name = nearest(wrong, names);
  return name === undefined ? '' : ` Did you mean '${name}'?`;
}
