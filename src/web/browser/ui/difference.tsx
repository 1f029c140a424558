import { diffWordsWithSpace } from 'diff';
import type { VNode } from 'preact';
import { stringify } from 'yaml';
import { isObject } from '../../../common/json.js';
import type { MeshNode } from '../../../mesh/node.js';
import { humanise } from '../format.js';
import { Facts } from './value.js';

const CONTEXT_LINES = 2;
const OWN_FIELDS = ['name', 'description', 'nodeType', 'category', 'icon', 'order', 'mainNode', 'state'] as const;
const SHORT = 60;
const MAX_DIFF_MS = 200;

/** What changed in one value. A long text is compared word by word. */
export function Difference({ before, after }: { before: unknown; after: unknown }): VNode {
  const [old, current] = [textOf(before), textOf(after)];
  const parts = old.length + current.length > SHORT && diffWordsWithSpace(old, current, { timeout: MAX_DIFF_MS });
  if (!parts) {
    return (
      <span class="text">
        {old && <del>{old}</del>} {current && <ins>{current}</ins>}
      </span>
    );
  }
  return (
    <span class="text">
      {parts.map(({ added, removed, value }) =>
        added ? <ins>{value}</ins> : removed ? <del>{value}</del> : abridged(value),
      )}
    </span>
  );
}

export function NodeDifference({
  before,
  after,
  isQuiet,
}: {
  before: MeshNode;
  after: MeshNode;
  isQuiet?: boolean;
}): VNode | null {
  const [old, current] = [fieldsOf(before), fieldsOf(after)];
  const names = [...new Set([...old.keys(), ...current.keys()])].filter(
    (name) => textOf(old.get(name)) !== textOf(current.get(name)),
  );
  if (names.length === 0) return isQuiet ? null : <p class="muted">No field differs.</p>;
  return (
    <Facts
      facts={names.map((name) => [humanise(name), <Difference before={old.get(name)} after={current.get(name)} />])}
    />
  );
}

/** What a writer has set. The node's own fields are marked, since its content may use the same names. */
function fieldsOf({ content, ...node }: MeshNode): Map<string, unknown> {
  const own = OWN_FIELDS.map((name): [string, unknown] => [`${name} (of the node)`, node[name]]);
  return new Map([...own, ...Object.entries(isObject(content) ? content : { content })]);
}

export function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string') return value;
  return isObject(value) || Array.isArray(value) ? stringify(value, { lineWidth: 0 }).trimEnd() : JSON.stringify(value);
}

function abridged(unchanged: string): string {
  const lines = unchanged.split('\n');
  const kept = CONTEXT_LINES + 1;
  return lines.length > 2 * kept + 1 ? [...lines.slice(0, kept), '⋯', ...lines.slice(-kept)].join('\n') : unchanged;
}
