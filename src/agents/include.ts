import { posix } from 'node:path';
import { isRefusal } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';

const REFERENCE = /@@([^\s#\]]+)(?:#([\p{L}\p{N}_-]+))?/gu;
const MAX_DEPTH = 3;
// Pages that include each other many times over would otherwise multiply without bound.
const MAX_REFERENCES = 200;
const MAX_INCLUDED_CHARS = 1_000_000;

export interface Included {
  text: string;
  /** References, without their `@@`, that stay as written. */
  unresolved: string[];
}

/** Replaces each `@@path` and `@@path#Section` by its target, read with the caller's rights. */
export async function include(mesh: Mesh, markdown: string, fromPath: string): Promise<Included> {
  const nodes = new Map<string, MeshNode | undefined>();
  const unresolved = new Set<string>();
  let referencesLeft = MAX_REFERENCES;
  let charsLeft = MAX_INCLUDED_CHARS;

  async function target(reference: string, from: string): Promise<MeshNode | undefined> {
    for (const path of placesOf(reference, from)) {
      if (!nodes.has(path)) nodes.set(path, await getOrNothing(mesh, path));
      if (nodes.get(path)) return nodes.get(path);
    }
    return undefined;
  }

  async function replacement(match: RegExpExecArray, from: string, depth: number): Promise<string> {
    const [written, reference = '', heading] = match;
    const node = depth <= MAX_DEPTH && referencesLeft-- > 0 ? await target(reference, from) : undefined;
    const whole = node && (bodyOf(node) ?? JSON.stringify(node));
    const text = whole && heading ? sectionOf(whole, heading) : whole;
    if (!node || text === undefined || text.length > charsLeft) {
      unresolved.add(written.slice(2));
      return written;
    }
    charsLeft -= text.length;
    return expand(text.trim(), node.path, depth + 1);
  }

  async function expand(text: string, from: string, depth: number): Promise<string> {
    const replacements: string[] = [];
    for (const match of text.matchAll(REFERENCE)) replacements.push(await replacement(match, from, depth));
    let next = 0;
    return text.replace(REFERENCE, (written) => replacements[next++] ?? written);
  }

  return { text: await expand(markdown, fromPath, 1), unresolved: [...unresolved] };
}

/** The Markdown of a page, an agent or a skill. */
export function bodyOf({ content }: MeshNode): string | undefined {
  const body = isObject(content) ? (content.content ?? content.instructions) : content;
  return typeof body === 'string' ? body : undefined;
}

/** From the root first, then from the including node. */
function placesOf(reference: string, from: string): string[] {
  if (reference.startsWith('/')) return [cleanPath(reference)];
  const relative = posix.join(from, reference);
  return reference.startsWith('.') ? [relative] : [reference, relative];
}

async function getOrNothing(mesh: Mesh, path: string): Promise<MeshNode | undefined> {
  try {
    return await mesh.get(path);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

function sectionOf(markdown: string, word: string): string | undefined {
  const lines = markdown.split(/\r?\n/);
  const headings: { index: number; title: string }[] = [];
  let fenced = false;
  lines.forEach((line, index) => {
    if (/^\s*(```|~~~)/.test(line)) fenced = !fenced;
    if (!fenced && /^##?\s/.test(line)) headings.push({ index, title: line });
  });
  const startsWithWord = new RegExp(`^##\\s+${word}(?![\\p{L}\\p{N}])`, 'iu');
  const place = headings.findIndex(({ title }) => startsWithWord.test(title));
  return place < 0 ? undefined : lines.slice(headings[place]?.index, headings[place + 1]?.index).join('\n');
}
