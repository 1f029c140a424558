import type { Mesh } from '../mesh/mesh.js';
import type { TypeNode } from '../mesh/node-type.js';
import { literal } from '../mesh/query/index.js';
import { numberingPattern } from '../mesh/types/properties.js';

const MAX_CHARACTERS = 50_000;
const MAX_NUMBERS = 20;

/** What looks like the number of a case of these types. A pattern of figures alone would match every sum and date. */
export function numbersIn(text: string, types: TypeNode[]): { type: TypeNode; number: string }[] {
  return types.flatMap((type) => {
    const { content = {} } = type;
    if (!/\p{L}|#/u.test(content.numbering?.pattern.replace(/\{[^}]*\}/g, '') ?? '')) return [];
    const pattern = new RegExp(`(?<![a-z0-9-])${numberingPattern(content).slice(1, -1)}(?![a-z0-9]|-\\d)`, 'gi');
    const numbers = new Set(text.slice(0, MAX_CHARACTERS).toUpperCase().match(pattern));
    return [...numbers].slice(0, MAX_NUMBERS).map((number) => ({ type, number }));
  });
}

/** The paths of the space's cases whose numbers stand in the text. */
export async function citedIn(mesh: Mesh, space: string, text: string, types: TypeNode[]): Promise<string[]> {
  const found = await Promise.all(
    numbersIn(text, types).map(({ type, number }) => {
      const ofType = `nodeType:${[type.path, ...(type.namespace === 'NodeType' ? [type.id] : [])].map(literal).join('|')}`;
      return mesh.search(
        `path:${literal(space)} scope:descendants ${ofType} content.${type.content?.numbering?.field}:${literal(number)}`,
        { limit: 2 },
      );
    }),
  );
  return found.flatMap(({ items }) => items.map(({ path }) => path));
}
