import { posix } from 'node:path';
import { isRefusal } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import { bodyOf } from '../mesh/node.js';
import { cleanPath } from '../mesh/paths.js';
import { readPath } from '../mesh/addresses/index.js';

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

interface Target {
  path: string;
  text: string;
}

/** Replaces each `@@path` and `@@path#Section` by its target, read with the caller's rights. */
export async function include(mesh: Mesh, markdown: string, fromPath: string): Promise<Included> {
  const targets = new Map<string, Target | undefined>();
  const unresolved = new Set<string>();
  let referencesLeft = MAX_REFERENCES;
  let charsLeft = MAX_INCLUDED_CHARS;

  async function find(reference: string, from: string): Promise<Target | undefined> {
    for (const path of placesOf(reference, from)) {
      if (!targets.has(path)) targets.set(path, await readTarget(mesh, path));
      if (targets.get(path)) return targets.get(path);
    }
    return undefined;
  }

  async function replacement(match: RegExpExecArray, from: string, depth: number): Promise<string> {
    const [written, reference = '', heading] = match;
    const target = depth <= MAX_DEPTH && referencesLeft-- > 0 ? await find(reference, from) : undefined;
    const text = target && heading ? sectionOf(target.text, heading) : target?.text;
    if (!target || text === undefined || text.length > charsLeft) {
      unresolved.add(written.slice(2));
      return written;
    }
    charsLeft -= text.length;
    return expand(text.trim(), target.path, depth + 1);
  }

  async function expand(text: string, from: string, depth: number): Promise<string> {
    const replacements: string[] = [];
    for (const match of text.matchAll(REFERENCE)) replacements.push(await replacement(match, from, depth));
    let next = 0;
    return text.replace(REFERENCE, (written) => replacements[next++] ?? written);
  }

  return { text: await expand(markdown, fromPath, 1), unresolved: [...unresolved] };
}

/** From the root first, then from the including node. */
function placesOf(reference: string, from: string): string[] {
  if (reference.startsWith('/')) return [cleanPath(reference)];
  const relative = posix.join(from, reference);
  return reference.startsWith('.') ? [relative] : [reference, relative];
}

async function readTarget(mesh: Mesh, path: string): Promise<Target | undefined> {
  try {
    const found = await readPath(mesh, path);
    if (!found) return undefined;
    const body = found.kind === 'node' ? bodyOf(found.value) : undefined;
    return { path, text: found.kind === 'text' ? found.value : (body ?? JSON.stringify(found.value)) };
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
