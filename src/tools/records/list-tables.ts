import { isObject, type JsonObject } from '../../common/json.js';
import { MAX_DEPTH } from '../../mesh/writes/parse-node.js';
import type { Row, Table } from './table.js';

const MAX_LISTS = 100;
const MAX_NESTING = 3;
export const MAX_COLUMNS = 1000;

export function gridTable(name: string, grid: unknown[][]): Table {
  return { name, rows: () => grid.map((cells, index) => ({ number: index + 1, cells })) };
}

/** The lists in a JSON value. All the values that the same keys lead to are one list, however they are grouped. */
export function listTables(root: unknown): Table[] {
  const lists = new Map<string, unknown[]>();
  const collect = (value: unknown, keys: string, depth: number): void => {
    if (depth > MAX_DEPTH) throw new Error(`it is more than ${MAX_DEPTH} levels deep`);
    if (typeof value !== 'object' || value === null) return;
    if (!lists.has(keys) && lists.size < MAX_LISTS) lists.set(keys, []);
    for (const item of [value].flat()) {
      lists.get(keys)?.push(item);
      if (!isObject(item)) continue;
      for (const [key, member] of Object.entries(item)) collect(member, keys ? `${keys}.${key}` : key, depth + 1);
    }
  };
  collect(root, '', 0);
  return [...lists].map(([name, items]) =>
    items.every((item) => Array.isArray(item)) ? gridTable(name, items) : recordTable(name, items),
  );
}

function recordTable(name: string, items: unknown[]): Table {
  let header: string[] | undefined;
  function* rows(): Generator<Row> {
    header ??= keysOf(items);
    yield { number: 0, cells: header };
    for (const [index, item] of items.entries()) {
      // What is not a record lies beyond the last column, which gets it rejected rather than skipped.
      const record = new Map(isObject(item) ? membersOf(item) : []);
      yield { number: index + 1, cells: [...header.map((key) => record.get(key)), isObject(item) ? '' : item] };
    }
  }
  return { name, rows };
}

function keysOf(items: unknown[]): string[] {
  const keys = new Set<string>();
  for (const record of items.filter(isObject)) {
    for (const [key] of membersOf(record)) if (keys.size < MAX_COLUMNS) keys.add(key);
  }
  return [...keys];
}

/** A nested object is offered both whole and as `outer.inner`. */
function membersOf(record: JsonObject, prefix = '', depth = 1): [string, unknown][] {
  return Object.entries(record).flatMap(([key, value]): [string, unknown][] => {
    const nested = isObject(value) && depth < MAX_NESTING ? membersOf(value, `${prefix}${key}.`, depth + 1) : [];
    return [[prefix + key, value], ...nested];
  });
}
