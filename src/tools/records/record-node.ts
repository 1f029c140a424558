import { stableId } from '../../common/hash.js';
import type { JsonObject } from '../../common/json.js';
import type { TypeNode } from '../../mesh/node-type.js';
import type { NodeInput } from '../../mesh/node.js';
import { slugOf } from '../../mesh/writes/parse-node.js';
import { readCell, textOf, type Convention } from './cells.js';
import type { Column } from './columns.js';
import type { Row } from './table.js';

const QUOTED_LENGTH = 60;
const NAME_LENGTH = 80;

export interface RowLayout {
  headers: string[];
  conventions: Map<Column, Convention[]>;
}

/** The values of a row by field name, or all that is wrong with it. */
export function readRow({ cells }: Row, { headers, conventions }: RowLayout): { values: JsonObject; faults: string[] } {
  const unnamed = cells.slice(headers.findLastIndex(Boolean) + 1);
  if (cells.length > headers.length && unnamed.some((cell) => textOf(cell) !== '')) {
    return { values: {}, faults: ['It does not fit the header: a value with the separator in it may lack quotes.'] };
  }
  const values = new Map<string, unknown>();
  const faults: string[] = [];
  for (const [{ index, header, field }, possible] of conventions) {
    const reading = readCell(cells[index], field, possible);
    if (reading.outcome === 'value') values.set(field.name, reading.value);
    else if (reading.outcome !== 'empty' || field.required) {
      const text = textOf(cells[index]).slice(0, QUOTED_LENGTH);
      const reason = reading.outcome === 'empty' ? 'is no value, and one is required' : reading.reason;
      const place = header === field.name ? header : `${field.name} (column '${header}')`;
      faults.push(text ? `${place}: '${text}' ${reason}.` : `${place} is missing.`);
    }
  }
  if (values.size + faults.length === 0) faults.push('It has no value in any column that is imported.');
  return { values: Object.fromEntries(values), faults };
}

export interface Destination {
  type: TypeNode;
  nodeType: string;
  namespace: string;
  set: JsonObject;
  /** The outside sender for whom the records are made. */
  sender?: string;
}

export function recordNode(values: JsonObject, destination: Destination): NodeInput<JsonObject> {
  const { type, nodeType, namespace, set } = destination;
  const content = { ...values, ...set };
  const key = type.content?.unique?.map((field) => textOf(content[field])).find(Boolean);
  const label = key ?? Object.values(values).map(textOf)[0];
  const name = textOf(content.name ?? content.title) || `${type.name} ${label}`;
  const id = key ? idOfKey(key, type) : idOfValues(values, destination);
  return { id, namespace, nodeType, name: name.replace(/\s+/g, ' ').slice(0, NAME_LENGTH), content };
}

/** The mesh makes the id for a numbered type. Keys that differ only in what a slug drops must not share one. */
function idOfKey(key: string, type: TypeNode): string | undefined {
  if (type.content?.numbering) return undefined;
  return slugOf(key) === key ? key : `${slugOf(key)}-${stableId(key.toLowerCase()).slice(0, 6)}`;
}

/**
 * A record with no key is known by its values, so the same row finds its path taken when it comes again.
 * Overriding a default says what state a record starts in, not which record it is.
 */
function idOfValues(values: JsonObject, { type, set, sender = '' }: Destination): string {
  const telling = Object.entries(set).filter(([field]) => !Object.hasOwn(type.content?.defaultValues ?? {}, field));
  const facts = [...Object.entries(values), ...telling].map(([field, value]) => `${field}=${textOf(value)}`);
  return `${slugOf(type.id)}-${stableId(sender, ...facts.sort()).slice(0, 16)}`;
}
