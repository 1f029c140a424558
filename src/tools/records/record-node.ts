import { stableId } from '../../common/hash.js';
import type { JsonObject } from '../../common/json.js';
import type { TypeNode } from '../../mesh/node-type.js';
import type { NodeInput } from '../../mesh/node.js';
import { slugOf } from '../../mesh/types/parse-node.js';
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

export interface RecordRow {
  /** From the columns of its fields. */
  values: JsonObject;
  /** The currency fields that its amounts fill. */
  currencies: JsonObject;
}

/** Its id is left out unless it has a unique value. */
export function recordNode({ values, currencies }: RecordRow, destination: Destination): NodeInput<JsonObject> {
  const { type, nodeType, namespace, set } = destination;
  const content = { ...values, ...currencies, ...set };
  const key = keyOf(content, type);
  const label = key ?? Object.values(values).map(textOf)[0];
  const name = textOf(content.name ?? content.title) || `${type.name} ${label}`;
  const id = key ? idOfKey(key, type) : undefined;
  return { id, namespace, nodeType, name: name.replace(/\s+/g, ' ').slice(0, NAME_LENGTH), content };
}

export function keyOf(content: JsonObject, type: TypeNode): string | undefined {
  return type.content?.unique?.map((field) => textOf(content[field])).find(Boolean);
}

/** The mesh makes the id for a numbered type. Keys that differ only in what a slug drops must not share one. */
function idOfKey(key: string, type: TypeNode): string | undefined {
  if (type.content?.numbering) return undefined;
  return slugOf(key) === key ? key : `${slugOf(key)}-${stableId(key.toLowerCase()).slice(0, 6)}`;
}
