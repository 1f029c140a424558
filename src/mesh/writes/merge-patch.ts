import { MeshflowError } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import type { MeshNode, NodeInput } from '../node.js';
import { checkDepth } from '../types/parse-node.js';

export const PATCHABLE = ['name', 'description', 'icon', 'category', 'order', 'mainNode', 'content'];

export function applyPatch(node: MeshNode, patch: unknown): NodeInput<unknown> {
  const refuse = (problem: string): MeshflowError =>
    new MeshflowError('invalid_input', `cannot patch ${node.path}: ${problem}`);
  if (!isObject(patch)) throw refuse('the fields must be a JSON object.');
  const { preRenderedHtml, content, ...fields } = patch;
  const stray = Object.keys(fields).find((key) => !PATCHABLE.includes(key));
  if (stray !== undefined) {
    throw refuse(
      `'${stray}' is not patchable. Patchable are ${PATCHABLE.join(', ')}; a content field goes in content.`,
    );
  }
  if (content === null) throw refuse('content cannot be null. To remove a key, set that key to null.');
  checkDepth(content);
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return { ...node, ...Object.fromEntries(given), content: mergeContent(node.content, content) };
}

function mergeContent(stored: MeshNode['content'], patch: unknown): unknown {
  if (patch === undefined || (isObject(patch) && Object.keys(patch).length === 0)) return stored;
  // Plain text is short for a Markdown body, which adding a tag must not lose.
  return mergePatch(typeof stored === 'string' ? { content: stored } : stored, patch);
}

/** RFC 7396. It goes through a Map so that `__proto__` is a key like any other. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
