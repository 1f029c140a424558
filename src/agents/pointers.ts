import { samePath } from '../mesh/paths.js';

const SEGMENT = String.raw`(?:[\p{L}\p{N}_.-]{0,99}[\p{L}\p{N}]|\{+[^{}\n]{1,80}\}+)`;
const PATH = new RegExp(String.raw`(?<![\p{L}\p{N}_-])[\p{L}\p{N}_-]{1,100}(?:/${SEGMENT})+`, 'gu');

/** The paths that a text names. A segment in braces, as in `Teams/{region}/Rules`, stands for any. */
export function pointersIn(text: string): string[] {
  return [...new Set(text.match(PATH))];
}

export function pointsTo(pointer: string, path: string): boolean {
  const [wanted, given] = [pointer.split('/'), path.split('/')];
  return (
    wanted.length === given.length &&
    wanted.every((part, index) => part.startsWith('{') || samePath(part, given[index] ?? ''))
  );
}
