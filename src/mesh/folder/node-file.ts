import { decodeText } from '../../common/decode-text.js';
import { MeshflowError, messageOf } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { NodeInput } from '../node.js';
import { cleanPath, hostOf, idOf, isWithin, joinPath, parentOf, samePath } from '../paths.js';
import { checkDepth, checkNewId, isSegment } from '../types/parse-node.js';
import { readCode } from './code-node.js';
import type { Warn } from './front-matter.js';
import { CODE_LANGUAGES } from './layout.js';
import { readMarkdown } from './markdown-node.js';

export interface ReadOptions {
  /** Loads the folder below this path instead of at the root. */
  namespace?: string;
}

export interface NodeFile {
  /** The file's place in its folder, without the extension. */
  location: string;
  extension: string;
  bytes: Uint8Array;
}

export type FolderNode = NodeInput<unknown> & { id: string };

export function pathOf(node: FolderNode): string {
  return joinPath(node.namespace, node.id);
}

/** Fills in what a file may leave out. Whether the result is a valid node is for `Mesh.load` to say. */
export function readNodeFile(file: NodeFile, options: ReadOptions, warn: Warn): FolderNode {
  const fields = fieldsOf(file, warn);
  checkDepth(fields, 0);
  const path = joinPath(options.namespace, ownPath(fields, file.location));
  if (path === '') throw new MeshflowError('invalid_input', 'it has no path. Give it an id, or move it into a folder.');
  const node: JsonObject = {
    ...fields,
    id: idOf(path),
    namespace: parentOf(path),
    name: labelOf(fields.name) ?? fallBack('name', idOf(path), warn),
    nodeType: textOf(fields.nodeType) ?? fallBack('nodeType', 'Markdown', warn),
    mainNode: mainNodeOf(fields, path, options, warn),
  };
  const given = Object.fromEntries(Object.entries(node).filter(([, value]) => value !== undefined));
  return withIdChecked(given as unknown as FolderNode, warn);
}

function withIdChecked(node: FolderNode, warn: Warn): FolderNode {
  try {
    if (isSegment(node.id)) checkNewId(node as NodeInput, node.id);
  } catch {
    warn(`only an import can give a node the id '${node.id}'.`);
  }
  return node;
}

function fieldsOf({ location, extension, bytes }: NodeFile, warn: Warn): JsonObject {
  const text = (bytes.length === 0 ? '' : decodeText(bytes))?.replace(/\r\n?/g, '\n');
  if (text === undefined) throw new MeshflowError('invalid_input', 'it is not text. Save it as UTF-8.');
  const language = CODE_LANGUAGES.get(extension);
  if (language) return readCode(text, language, idOf(location));
  return extension === '.md' ? readMarkdown(text, warn) : readJson(text);
}

function readJson(text: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new MeshflowError('invalid_input', `it is not valid JSON (${messageOf(cause)}).`, { cause });
  }
  if (isObject(value)) return value;
  throw new MeshflowError(
    'invalid_input',
    'it is not a node. A file holds one JSON object; for rows use ImportRecords.',
  );
}

/** A file's own `id` and `namespace` win over its location. */
function ownPath(fields: JsonObject, location: string): string {
  const id = labelOf(fields.id) ?? idOf(location);
  const namespace = typeof fields.namespace === 'string' ? cleanPath(fields.namespace) : undefined;
  const isWholePath = id.includes('/') && isWithin(id, namespace ?? '');
  return isWholePath ? cleanPath(id) : joinPath(namespace ?? parentOf(location), id);
}

function mainNodeOf(fields: JsonObject, path: string, { namespace }: ReadOptions, warn: Warn): string | undefined {
  const given = textOf(fields.mainNode);
  if (given === undefined) return undefined;
  const mainNode = joinPath(namespace, cleanPath(given));
  const host = hostOf(path);
  if (host === undefined) return mainNode;
  if (!samePath(mainNode, host)) warn(`mainNode was reset from '${given}' to '${host}', as under any _ segment.`);
  return undefined;
}

function fallBack(field: string, value: string, warn: Warn): string {
  warn(`it has no ${field}, so '${value}' is used.`);
  return value;
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}

function labelOf(value: unknown): string | undefined {
  return typeof value === 'number' ? String(value) : textOf(value);
}
