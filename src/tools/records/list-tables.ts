import { isObject, type JsonObject } from '../../common/json.js';
import { MAX_DEPTH } from '../../mesh/writes/parse-node.js';
import { paced } from './paced.js';
import { MAX_COLUMNS, type Row, type Table } from './table.js';

const MAX_LISTS = 100;
const MAX_NESTING = 3;

/** All the values that the same keys lead to are one list, however the document groups them. */
export interface ListItem {
  list: string;
  value: unknown;
}

interface ListOutline {
  keys: Set<string>;
  length: number;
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

/** A table for each list of a JSON or XML document. `items` reads the document from its start. */
export async function listTables(items: () => Iterable<ListItem>): Promise<Table[]> {
  return [...(await outlinesOf(paced(items())))].map(([name, { keys, length }]) => ({
    name,
    async *rows(): AsyncGenerator<Row> {
      const header = [...keys];
      if (header.length > 0) yield { number: 0, cells: header };
      let number = 0;
      for await (const { list, value } of paced(items())) {
        if (list === name) yield { number: ++number, cells: cellsOf(value, header) };
        if (number === length) return;
      }
    },
  }));
}

async function outlinesOf(items: AsyncIterable<ListItem>): Promise<Map<string, ListOutline>> {
  const outlines = new Map<string, ListOutline>();
  for await (const { list, value } of items) {
    if (!outlines.has(list) && outlines.size < MAX_LISTS) outlines.set(list, { keys: new Set(), length: 0 });
    const outline = outlines.get(list);
    if (!outline) continue;
    outline.length++;
    for (const [key] of isObject(value) ? membersOf(value) : []) {
      if (outline.keys.size <= MAX_COLUMNS) outline.keys.add(key);
    }
  }
  return outlines;
}

function cellsOf(value: unknown, header: string[]): unknown[] {
  if (header.length === 0 && Array.isArray(value)) return value;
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
