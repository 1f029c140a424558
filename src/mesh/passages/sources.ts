// The texts of nodes, and their passages.
import { extname } from 'node:path';
import { MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { paced } from '../../common/paced.js';
import { isWrittenByMail } from '../access/senders.js';
import type { MeshNode } from '../node.js';
import { pathKey } from '../paths.js';
import type { Blobs } from '../storage/blobs.js';
import type { Attachment, FileRef } from '../storage/storage.js';
import { isOfType } from '../type-name.js';
import type { BuiltIns } from '../types/type-set.js';
import { partsOfFile, type PartsOptions } from '../file-reading/file-parts.js';
import { cut } from './cut.js';
import type { Cut } from '../passage.js';
import { prefixAt } from '../storage/passage-records.js';
import { isSearched, pageTextOf } from '../storage/has-passages.js';

const MAX_FILE_MB = 50;
const MAX_CHARACTERS = 5_000_000;

export type Source = { id: string; key: string; node: MeshNode; title: string } & (
  { text: string; isQuotable: boolean; file?: undefined } | { file: FileRef; content: string }
);

export function sourcesOf(nodes: MeshNode[], attachments: Attachment[], builtIns: BuiltIns): Source[] {
  const byKey = new Map(nodes.map((node) => [pathKey(node.path), node]));
  const pages = [...byKey].flatMap(([key, node]): Source[] => {
    const text = pageTextOf(node);
    if (!text) return [];
    const instructs = builtIns.find(node.nodeType)?.isRule && !isOfType(node, 'Markdown');
    const isQuotable = !instructs && !isWrittenByMail({ ...node, unchecked: undefined });
    const id = prefixAt(key) + stampOf(node.name, text, String(isQuotable));
    return [{ id, key, node, title: node.name, text, isQuotable }];
  });
  const files = attachments.flatMap(({ key, file }): Source[] => {
    const node = byKey.get(key);
    if (!node || !isSearched(file)) return [];
    const extension = extname(file.name);
    const content = stableId(file.hash, extension.toLowerCase(), file.mediaType);
    const title = file.name.slice(0, file.name.length - extension.length);
    return [{ id: prefixAt(key) + stampOf(file.name, content), key, node, title, file, content }];
  });
  return [...pages, ...files];
}

/** Short, since the index repeats it for every word. */
const stampOf = (...parts: string[]): string => Buffer.from(stableId(...parts), 'hex').toString('base64url', 0, 6);

export interface Read {
  cuts: Cut[];
  /** How many of its pages are pictures that were not read. */
  unreadScans: number;
}

/** Throws a refusal that says why the text has no passages. */
export async function readSource(
  source: Source,
  blobs: Blobs,
  options: PartsOptions = { readsScans: false },
): Promise<Read> {
  const { file } = source;
  if (file && file.size > MAX_FILE_MB * 1024 * 1024) {
    throw new MeshflowError('too_large', `A file is searched up to ${MAX_FILE_MB} MB. Split it.`);
  }
  const read = file
    ? await partsOfFile({ ...file, open: () => blobs.open(file) }, options)
    : { parts: [{ markdown: source.text }], unreadScans: [] };
  if (!read) {
    const advice = 'Save it as PDF, DOCX, a spreadsheet, HTML or plain text.';
    throw new MeshflowError('invalid_input', `This kind of file is not searched. ${advice}`);
  }
  if (read.parts.reduce((sum, { markdown }) => sum + markdown.length, 0) > MAX_CHARACTERS) {
    throw new MeshflowError('too_large', 'A text is searched up to 5,000,000 characters. Split it.');
  }
  const cuts: Cut[] = [];
  for await (const one of paced(cut(read.parts))) cuts.push(one);
  return { cuts, unreadScans: read.unreadScans.length };
}
