import { extname } from 'node:path';
import type { FileInfo } from '../mesh.js';
import { DOCX } from './documents.js';
import { mediaTypeOf, UNKNOWN, WORKBOOKS } from './file-text.js';

export type FileKind = 'pdf' | 'docx' | 'workbook' | 'xls' | 'csv' | 'html' | 'text' | 'picture';

const each = (kind: FileKind, ...types: string[]): [string, FileKind][] => types.map((type) => [type, kind]);

const KINDS = new Map([
  ...each('pdf', 'application/pdf'),
  ...each('docx', DOCX),
  ...each('workbook', ...WORKBOOKS),
  ...each('xls', mediaTypeOf('xls')),
  ...each('csv', 'text/csv', 'text/tab-separated-values'),
  ...each('html', 'text/html', 'application/xhtml+xml'),
  ...each('text', 'text/plain', 'text/markdown', 'text/x-markdown'),
  ...each('picture', ...['png', 'jpeg', 'tiff', 'webp', 'gif', 'bmp', 'heic', 'heif'].map((name) => `image/${name}`)),
]);

/** `undefined` for what is neither a document nor a picture of one, such as JSON or code. */
export function kindOf({ name, mediaType }: FileInfo): FileKind | undefined {
  const [named, declared] = [KINDS.get(mediaTypeOf(name)), KINDS.get(mediaType.replace(/;.*/, '').toLowerCase())];
  if (named) return named;
  // Programs declare any code as plain text, and any list as a workbook.
  const hasExtension = /^\.[a-z]\w{0,5}$/i.test(extname(name));
  if (hasExtension) return declared === 'text' || declared === 'xls' ? undefined : declared;
  return mediaType === UNKNOWN ? 'text' : declared;
}
