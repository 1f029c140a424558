import { SaxesParser } from 'saxes';
import type { JsonObject } from '../../common/json.js';
import { MAX_DEPTH, MAX_NODE_BYTES } from '../../mesh/types/parse-node.js';
import type { ListItem } from './list-tables.js';

interface OpenElement {
  path: string;
  start: number;
  members?: JsonObject;
  text: string;
}

/**
 * Each element that has attributes or children, as the JSON object that it resembles.
 * The parser knows only XML's own five entities, so a document can neither expand nor fetch others.
 */
export function* xmlItems(chunks: Iterable<string>): Generator<ListItem> {
  const items: ListItem[] = [];
  const parser = parserFor((item) => items.push(item));
  let hasBegun = false;
  for (const chunk of chunks) {
    // XML allows nothing before its declaration, but exports do put blank lines there.
    parser.write(hasBegun ? chunk : chunk.trimStart());
    hasBegun = true;
    yield* items.splice(0);
  }
  parser.close();
}

function parserFor(onItem: (item: ListItem) => void): SaxesParser {
  const parser = new SaxesParser();
  const open: OpenElement[] = [];
  // What is too large to be a record keeps nothing, so memory does not grow with the file.
  const keeper = (): OpenElement | undefined => {
    const element = open.at(-1);
    return element && parser.position - element.start <= MAX_NODE_BYTES ? element : undefined;
  };
  const addText = (text: string): void => {
    const element = keeper();
    if (element) element.text += text;
  };

  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY')) throw new Error('it declares entities, which are never expanded');
  });
  parser.on('opentag', ({ name, attributes }) => {
    if (open.length === MAX_DEPTH) throw new Error(`it is more than ${MAX_DEPTH} levels deep`);
    open.push({ path: `${open.at(-1)?.path ?? ''}/${name}`, start: parser.position, text: '' });
    for (const [key, value] of Object.entries(attributes)) {
      if (!/^(xmlns|xsi:|xml:)/.test(key)) addMember(keeper(), key, value);
    }
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', ({ name }) => {
    const isWhole = keeper() !== undefined;
    const { path, members, text } = open.pop() as OpenElement;
    // An element with text is that text, whatever its attributes say about it.
    const record = text.trim() ? undefined : members;
    if (!isWhole) onItem({ list: path, value: 'over 4 MB' });
    else if (record) onItem({ list: path, value: record });
    addMember(keeper(), name, record ?? text);
  });
  return parser;
}

/** A name that comes again makes an array. */
function addMember(element: OpenElement | undefined, qualifiedName: string, value: unknown): void {
  const name = qualifiedName.slice(qualifiedName.indexOf(':') + 1);
  if (name === '__proto__') throw new Error(`'${name}' is not a usable name`);
  if (!element) return;
  const members = (element.members ??= {});
  const known = Object.hasOwn(members, name) ? members[name] : undefined;
  if (Array.isArray(known)) known.push(value);
  else members[name] = known === undefined ? value : [known, value];
}
