// A passage as people are shown it.
import type { Cut, Passage } from '../passage.js';

/** Where it stands, in words. */
export function placeOfPassage({
  name,
  file,
  page,
  heading,
}: Omit<Passage, 'path' | 'version' | 'index' | 'text'>): string {
  return [file ?? name, page && `page ${page}`, heading].filter(Boolean).join(', ');
}

export function withoutHeading({ text, heading }: Cut): string {
  return heading ? text.slice(heading.length).trimStart() : text;
}
