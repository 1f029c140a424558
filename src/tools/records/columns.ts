import { textOf } from './cells.js';
import { columnFit } from './column-fit.js';
import { FIT, isSameName, RANK_BONUS } from './column-names.js';
import { freeField, type Field } from './fields.js';
import type { Row } from './table.js';

export interface Column {
  index: number;
  header: string;
  field: Field;
  /** One of `FIT`, or a little more. */
  fit: number;
}

/** What the columns of a file are matched with. */
export interface Target {
  /** With none, every column becomes a field of its own name. */
  fields: Field[];
  /** The names of the fields that no column fills unless the mapping says so. */
  closed: string[];
  /** The caller's own choices, by column name. `undefined` leaves a column out. */
  mapping: Map<string, Field | undefined>;
}

const STATED = FIT.same + 1;
const SAMPLE_VALUES = 10;

/**
 * Gives each field the column that fits it best. `sample` holds the first rows below the header.
 * A `hidden` column is taken only if the mapping names it.
 */
export function matchColumns(
  headers: string[],
  sample: Row[],
  { fields, closed, mapping }: Target,
  hidden: number[] = [],
): Column[] {
  const claims = headers.flatMap((header, index): Column[] => {
    const stated = [...mapping].find(([name]) => namesColumn(name, header, headers));
    if (stated) return stated[1] ? [{ index, header, field: stated[1], fit: STATED }] : [];
    if (hidden.includes(index)) return [];
    if (fields.length === 0) return closed.includes(header) ? [] : freeColumn(index, headers);
    const cells = firstValues(sample, index);
    return bestOf(fields.map((field) => ({ index, header, field, fit: columnFit(header, cells, field) })));
  });
  return assign(claims);
}

function firstValues(rows: Row[], index: number): unknown[] {
  const values: unknown[] = [];
  for (const { cells } of rows) {
    if (values.length < SAMPLE_VALUES && textOf(cells[index]) !== '') values.push(cells[index]);
  }
  return values;
}

export function namesColumn(name: string, header: string, headers: string[]): boolean {
  return headers.includes(name) ? name === header : isSameName(name, header);
}

/** With no schema to go by, the header is the row with the most names, and nested objects stay whole. */
function freeColumn(index: number, headers: string[]): Column[] {
  const header = headers[index];
  if (!header || headers.some((other) => header.startsWith(`${other}.`))) return [];
  return [{ index, header, field: freeField(header), fit: /\p{L}/u.test(header) ? FIT.same : FIT.none }];
}

function bestOf(claims: Column[]): Column[] {
  const best = Math.max(...claims.map(({ fit }) => Math.floor(fit)));
  return claims.filter(({ fit }) => fit > FIT.none && Math.floor(fit) === best);
}

/** The best claims first. Two equal claims on one field, or by one column, cancel out: neither is guessed. */
function assign(claims: Column[]): Column[] {
  const columns: Column[] = [];
  let open = claims.toSorted((one, other) => other.fit - one.fit);
  for (let best = open[0]; best; best = open[0]) {
    const { index, field, fit } = best;
    const competes = (claim: Column): boolean => claim.index === index || claim.field.name === field.name;
    const isTie = (claim: Column): boolean => claim !== best && Math.abs(claim.fit - fit) < tolerance(claim, index);
    if (!open.filter(competes).some(isTie)) columns.push(best);
    open = open.filter((claim) => !competes(claim));
  }
  return columns.sort((one, other) => one.index - other.index);
}

/** The order of a field's names can choose among its columns, but not among the fields of one column. */
function tolerance(rival: Column, index: number): number {
  return rival.index === index && rival.fit < FIT.same ? RANK_BONUS : Number.EPSILON;
}
