import { pathKey } from '../paths.js';
import type { Storage } from '../storage/storage.js';
import { anchorOf } from './readable.js';
import type { AccessRules } from '../rights/rights.js';

/** Whether everybody who may read `place` may also read all of `paths`, so that a text there may quote them. */
export async function mayQuote(rules: AccessRules, storage: Storage, place: string, paths: string[]): Promise<boolean> {
  const stored = await storage.get([...new Set([place, ...paths].map(pathKey))]);
  const anchorAt = (path: string): string => {
    const node = stored.get(pathKey(path))?.node;
    return node ? anchorOf(node) : path;
  };
  const anchors = [...new Set(paths.map(anchorAt))];
  return rules.people
    .all()
    .map((person) => rules.rightsOf(person))
    .filter((rights) => rights.at(anchorAt(place)).has('Read'))
    .every((rights) => anchors.every((anchor) => rights.at(anchor).has('Read')));
}
