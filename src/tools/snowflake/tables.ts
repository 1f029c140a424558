// The tables and views that an admin has listed, and the check that a call names no other.
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';

/** Without quotes, Snowflake reads a name in upper case. */
const PLAIN_NAME = /^[A-Za-z_][\w$]*$/;
const QUOTED_NAME = /^"[^".\p{Cc}]+"$/u;

export interface ListedTable {
  /** `DB.SCHEMA.TABLE` */
  name: string;
  /** Absent means all. */
  columns?: string[];
}

/** One spelling for each name, or nothing if it is no name. */
function partOf(written: string): string | undefined {
  if (PLAIN_NAME.test(written)) return written.toUpperCase();
  if (!QUOTED_NAME.test(written)) return undefined;
  const inner = written.slice(1, -1);
  return PLAIN_NAME.test(inner) && inner === inner.toUpperCase() ? inner : written;
}

function partsOf(written: string): string[] {
  const parts = written.trim().split('.').map(partOf);
  return parts.every((part) => part !== undefined) ? parts : [];
}

/** Entries of `DB.SCHEMA.TABLE` or `DB.SCHEMA.TABLE.COLUMN`, separated by commas. */
export const listedTables = z.string().transform((text, context): ListedTable[] => {
  const tables = new Map<string, ListedTable>();
  for (const entry of text.split(',').filter((written) => written.trim() !== '')) {
    const parts = partsOf(entry);
    const [name, column] = [parts.slice(0, 3).join('.'), parts[3]];
    const known = tables.get(name);
    if (parts.length < 3 || parts.length > 4) {
      context.addIssue(`must list DB.SCHEMA.TABLE or DB.SCHEMA.TABLE.COLUMN, and '${entry.trim()}' is neither`);
    } else if (known && Boolean(known.columns) !== Boolean(column)) {
      context.addIssue(`must list ${name} either whole or by its columns`);
    } else tables.set(name, { name, columns: column ? [...(known?.columns ?? []), column] : undefined });
  }
  return [...tables.values()];
});

export function describeTables(tables: ListedTable[]): string {
  return tables.map(({ name, columns }) => `${name} (${columns?.join(', ') ?? 'any column'})`).join('; ');
}

export function requireTable(tables: ListedTable[], written: string): ListedTable {
  const wanted = partsOf(written).join('.');
  const table = tables.find(({ name }) => name === wanted);
  if (table) return table;
  const listed = tables.length > 0 ? `Use one of ${describeTables(tables)}, or ask` : 'None is. Ask';
  throw new MeshflowError('forbidden', `That table is not listed. ${listed} an admin to add it to SNOWFLAKE_TABLES.`);
}

/** In quotes, so that a name such as CURRENT_USER can only be a column's. */
export function requireColumn(table: ListedTable, written: string): string {
  const column = partOf(written.trim());
  if (!column)
    throw new MeshflowError('invalid_input', 'Give the name of one column, such as BODY, and no expression.');
  if (table.columns && !table.columns.includes(column)) {
    throw new MeshflowError(
      'forbidden',
      `The column ${column} is not listed. Use ${describeTables([table])}, or ask an admin to add it to SNOWFLAKE_TABLES.`,
    );
  }
  return column.startsWith('"') ? column : `"${column}"`;
}
