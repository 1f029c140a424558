import { isObject, type JsonObject } from '../../common/json.js';
import { packRows, type PackedTable } from '../../mesh/file-reading/packed-table.js';
import { MAX_DEPTH, MAX_NODE_BYTES } from '../../mesh/types/parse-node.js';
import { MAX_COLUMNS, type Row } from './table.js';

const MAX_LISTS = 100;
const MAX_NESTING = 3;

/** All the values that the same keys lead to are one list, however the document groups them. */
export interface ListItem {
  list: string;
  value: unknown;
}

export function* jsonItems(value: unknown, list = '', depth = 0): Generator<ListItem> {
  if (depth > MAX_DEPTH) throw new Error(`it is more than ${MAX_DEPTH} levels deep`);
  for (const item of Array.isArray(value) ? (value as unknown[]) : [value]) {
    yield { list, value: item };
    for (const [key, member] of Object.entries(isObject(item) ? item : {})) {
      if (typeof member === 'object' && member) yield* jsonItems(member, list ? `${list}.${key}` : key, depth + 1);
    }
  }
}

/** A table for each list of a JSON or XML document. */
export function listTables(items: Iterable<ListItem>): PackedTable[] {
  const lists = new Map<string, unknown[]>();
  for (const { list, value } of items) {
    if (!lists.has(list) && lists.size < MAX_LISTS) lists.set(list, []);
    lists.get(list)?.push(value);
  }
  return [...lists].map(([name, values]) => ({ name, pieces: packRows(rowsOf(values)) }));
}

function* rowsOf(values: unknown[]): Generator<Row> {
  const keys = new Set<string>();
  for (const value of values) {
    for (const [key] of isObject(value) ? membersOf(value) : []) if (keys.size <= MAX_COLUMNS) keys.add(key);
  }
  const header = [...keys];
  if (header.length > 0) yield { number: 0, cells: header };
  for (const [index, value] of values.entries()) {
    // What wraps a long list has all of it in one cell.
    const fits = JSON.stringify(value ?? null).length <= MAX_NODE_BYTES;
    yield { number: index + 1, cells: cellsOf(fits ? value : 'over 4 MB', header) };
  }
}

function cellsOf(value: unknown, header: string[]): unknown[] {
  if (header.length === 0 && Array.isArray(value)) return value.slice(0, MAX_COLUMNS + 1);
  // What is not a record lies beyond the last column, which gets it rejected rather than skipped.
  if (!isObject(value)) return [...header.map(() => ''), value];
  const record = new Map(membersOf(value));
  return header.map((key) => record.get(key));
}

/** A nested object is offered both whole and as `outer.inner`. */
function membersOf(record: JsonObject, prefix = '', depth = 1): [string, unknown][] {
  return Object.entries(record).flatMap(([key, value]): [string, unknown][] => {
    const nested = isObject(value) && depth < MAX_NESTING ? membersOf(value, `${prefix}${key}.`, depth + 1) : [];
    return [[prefix + key, value], ...nested];
  });
}
