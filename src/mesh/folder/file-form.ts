import { isDeepStrictEqual } from 'node:util';
import { stableId } from '../../common/hash.js';
import type { MeshNode, NodeInput } from '../node.js';
import { hostOf, idOf } from '../paths.js';
import { writeCode } from './code-node.js';
import { CODE_LANGUAGES, extensionOf, INDEX, NODE_EXTENSIONS } from './layout.js';
import { writeMarkdown } from './markdown-node.js';
import { readNodeFile } from './node-file.js';

const MAX_NAME_BYTES = 200;

/** The friendliest file that reads back as exactly this node: Markdown, source code, or else JSON. */
export function fileOf(node: MeshNode): { name: string; text: string } {
  const location = locationOf(node.path);
  const fields = writableFields(node);
  const forms = [
    { extension: '.md', text: writeMarkdown(fields) },
    ...[...CODE_LANGUAGES.keys()].map((extension) => ({ extension, text: writeCode(fields) })),
  ];
  for (const { extension, text } of forms) {
    if (text !== undefined && readsBackAs(fields, { location, extension, bytes: Buffer.from(text) })) {
      return { name: stemOf(location) + extension, text };
    }
  }
  return { name: `${stemOf(location)}.json`, text: `${JSON.stringify(fields, null, 2)}\n` };
}

/** Every file that the importer would take for the node at this path. */
export function namesFor(path: string): string[] {
  const location = locationOf(path);
  const indexes = ['.json', '.md'].map((extension) => `${location}/${INDEX}${extension}`);
  return [...NODE_EXTENSIONS.map((extension) => stemOf(location) + extension), ...indexes];
}

/** Where a node lies in a folder. That is its path, unless a segment would not do as a file's name. */
export function locationOf(path: string): string {
  return path.split('/').map(diskName).join('/');
}

function diskName(segment: string): string {
  if (Buffer.byteLength(segment) > MAX_NAME_BYTES) return `${[...segment].slice(0, 32).join('')}~${stableId(segment)}`;
  const isAwkward = /^\.|\.$/.test(segment) || NODE_EXTENSIONS.includes(extensionOf(segment));
  return isAwkward ? segment.replaceAll('.', '%2E') : segment;
}

/** `A/index.json` would be the node `A`. */
function stemOf(location: string): string {
  return idOf(location).toLowerCase() === INDEX ? `${location}/${INDEX}` : location;
}

/** Without what the server sets, and without defaults. */
function writableFields(node: MeshNode): NodeInput {
  const { path, version, createdDate, createdBy, lastModified, lastModifiedBy, unchecked, ...given } = node;
  const { id, namespace = '', state = 'Active', mainNode, content, ...fields } = given;
  return {
    id,
    namespace,
    ...fields,
    ...(state !== 'Active' && { state }),
    ...(mainNode !== undefined && mainNode !== hostOf(path) && { mainNode }),
    ...(content !== undefined && { content }),
  };
}

function readsBackAs(fields: NodeInput, file: Parameters<typeof readNodeFile>[0]): boolean {
  try {
    return isDeepStrictEqual(
      readNodeFile(file, {}, () => undefined),
      fields,
    );
  } catch {
    return false;
  }
}
