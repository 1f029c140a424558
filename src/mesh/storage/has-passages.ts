// What has passages.
import { isObject } from '../../common/json.js';
import type { FileInfo } from '../mesh.js';
import { bodyOf, type MeshNode } from '../node.js';

export function pageTextOf(node: MeshNode): string | undefined {
  // A purpose has the path of a page there.
  const isPath =
    isObject(node.content) && typeof node.content.instructions === 'string' && !/\s/.test(node.content.instructions);
  return (!isPath && bodyOf(node)?.trim()) || undefined;
}

/** A whole message is kept with every mail, whose parts are files of their own. */
export const isSearched = ({ mediaType }: FileInfo): boolean => mediaType !== 'message/rfc822';
