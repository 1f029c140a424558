import { isObject, type JsonObject } from '../../common/json.js';
import type { MeshNode } from '../node.js';
import type { Field } from './ast.js';
import { isMail, MAIL_TEXT_FIELDS } from './mail-text.js';
import { fold, isMissing } from './values.js';

/** A node, or as much of one as is known. */
export type Subject = Partial<MeshNode<unknown>>;

export const CONTENT_PREFIX = 'content.';

const PROPERTIES = [
  'id',
  'namespace',
  'path',
  'name',
  'description',
  'nodeType',
  'category',
  'icon',
  'order',
  'state',
  'version',
  'mainNode',
  'createdDate',
  'createdBy',
  'lastModified',
  'lastModifiedBy',
  'mailedBy',
] as const;

const PROPERTY_OF_FIELD = new Map(PROPERTIES.map((property) => [fold(property), property]));

const MESHWEAVER_NAMES = new Map([
  ['node_type', 'nodetype'],
  ['main_node', 'mainnode'],
  ['last_modified', 'lastmodified'],
  ['display_order', 'order'],
]);

export const NODE_FIELDS: Field[] = [...PROPERTY_OF_FIELD.keys()];

/** The node fields that free text looks at, besides the content. */
export const TEXT_FIELDS: Field[] = ['name', 'description', 'path', 'nodetype', 'category'];

export function contentField(key: string): Field {
  return CONTENT_PREFIX + fold(key);
}

/** Which value a name in a query means. */
export function resolveField(name: string): Field {
  const folded = fold(name);
  const field = MESHWEAVER_NAMES.get(folded) ?? folded;
  return PROPERTY_OF_FIELD.has(field) || field.startsWith(CONTENT_PREFIX) ? field : contentField(name);
}

export function nodeValue(node: Subject, field: Field): unknown {
  if (field === 'state') return node.state ?? 'Active';
  if (field === 'mainnode') return node.mainNode || node.path;
  const property = PROPERTY_OF_FIELD.get(field);
  return property && node[property];
}

/** A plain string is the body of a Markdown node. */
export function contentOf({ content }: Subject): JsonObject {
  return isObject(content) ? content : { content };
}

/** What stands at a field, as written. Several values if the way leads through arrays. */
export function reach(node: Subject, field: Field): unknown[] {
  return field.startsWith(CONTENT_PREFIX)
    ? descend(contentOf(node), field.slice(CONTENT_PREFIX.length))
    : [nodeValue(node, field)];
}

function descend(value: unknown, way: string): unknown[] {
  if (Array.isArray(value)) return value.flatMap((element) => descend(element, way));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const step = fold(key);
    if (way === step) return [child];
    return way.startsWith(`${step}.`) ? descend(child, way.slice(step.length + 1)) : [];
  });
}

/** A field's values, with arrays standing for their elements. None means that the field is missing. */
export function valuesOf(node: Subject, field: Field): unknown[] {
  return reach(node, field)
    .flat(Infinity)
    .filter((value) => !isMissing(value));
}

/** The lower-cased strings that free text looks at. */
export function textsOf(node: Subject): string[] {
  if (isMail(node)) return stringsIn(MAIL_TEXT_FIELDS.map((field) => reach(node, field))).map(fold);
  return stringsIn([TEXT_FIELDS.map((field) => nodeValue(node, field)), node.content]).map(fold);
}

function stringsIn(value: unknown, strings: string[] = []): string[] {
  if (typeof value === 'string') strings.push(value);
  else if (Array.isArray(value)) for (const element of value) stringsIn(element, strings);
  else if (isObject(value)) for (const key of Object.keys(value)) if (key !== '$type') stringsIn(value[key], strings);
  return strings;
}
