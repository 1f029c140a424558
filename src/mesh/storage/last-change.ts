import type { LastChange } from '../mesh.js';
import type { MeshNode } from '../node.js';
import { inSubtree, type Collections } from './collections.js';
import { keyOf, ofKey } from './history.js';

/** A version holds its node as JSON text, in which the quotes within a string are escaped. */
const MARKDOWN = /"nodeType":"(NodeType\/)?Markdown"/i;

/** A file that is added makes no version, so the files are asked too. */
export async function lastChange(
  { versions, files }: Collections,
  { keys, tops }: { keys: string[]; tops: string[] },
): Promise<LastChange | undefined> {
  const below = { $or: tops.flatMap((top) => inSubtree('_id', top).$or), rule: 'other' as const, node: MARKDOWN };
  const pages = tops.length > 0 ? await versions.find(below, { projection: { _id: 1 } }).toArray() : [];
  const all = [...new Set([...keys, ...pages.map(({ _id }) => keyOf(_id))])];
  const written = [...keys.map(ofKey), ...(pages.length > 0 ? [below] : [])];
  if (written.length === 0) return undefined;
  const [version, file] = await Promise.all([
    versions.findOne({ $or: written }, { sort: { moment: -1 } }),
    files.findOne({ key: { $in: [...all, ...tops] } }, { sort: { from: -1 }, projection: { key: 1, from: 1 } }),
  ]);
  const isFile = file !== null && file.from > (version?.moment ?? 0);
  const named = isFile ? await versions.findOne(ofKey(file.key), { sort: { _id: -1 } }) : version;
  if (!named) return undefined;
  return { path: (JSON.parse(named.node) as MeshNode).path, moment: isFile ? file.from : named.moment };
}
