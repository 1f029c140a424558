import { SaxesParser } from 'saxes';
import type { JsonObject } from '../../common/json.js';
import { MAX_DEPTH } from '../../mesh/writes/parse-node.js';

interface OpenElement {
  members: Map<string, unknown[]>;
  text: string;
}

/**
 * XML as the JSON that it resembles: attributes and child elements are members, and a repeated one is an array.
 * The parser knows only XML's own five entities, so a document can neither expand nor fetch others.
 */
export function parseXml(xml: string): unknown {
  const root: OpenElement = { members: new Map(), text: '' };
  const open: OpenElement[] = [];
  const current = (): OpenElement => open.at(-1) ?? root;
  const parser = new SaxesParser();

  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY')) throw new Error('it declares entities, which are never expanded');
  });
  parser.on('opentag', ({ attributes }) => {
    if (open.length === MAX_DEPTH) throw new Error(`it is more than ${MAX_DEPTH} levels deep`);
    open.push({ members: new Map(), text: '' });
    for (const [name, value] of Object.entries(attributes)) {
      if (!/^(xmlns|xsi:|xml:)/.test(name)) addMember(current(), name, value);
    }
  });
  parser.on('text', (text) => (current().text += text));
  parser.on('cdata', (text) => (current().text += text));
  parser.on('closetag', ({ name }) => {
    const value = valueOf(open.pop() ?? root);
    addMember(current(), name, value);
  });
  parser.write(xml.trim()).close();
  return valueOf(root);
}

function addMember({ members }: OpenElement, qualifiedName: string, value: unknown): void {
  const name = qualifiedName.slice(qualifiedName.indexOf(':') + 1);
  const values = members.get(name);
  if (values) values.push(value);
  else members.set(name, [value]);
}

/** An element with text is that text, whatever its attributes say about it. */
function valueOf({ members, text }: OpenElement): JsonObject | string {
  if (text.trim() || members.size === 0) return text;
  return Object.fromEntries([...members].map(([name, values]) => [name, values.length === 1 ? values[0] : values]));
}
