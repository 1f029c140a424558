// What a call is about: a text, or some rows of a listed column.
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import type { ToolContext } from '../tool.js';
import type { Statement } from './sql-api.js';
import { requireColumn, requireTable, type ListedTable } from './tables.js';

const MAX_TEXT_CHARS = 100_000;
const MAX_NAME_CHARS = 1_000;
const DEFAULT_ROWS = 200;
const MAX_ROWS = 10_000;

const name = z.string().max(MAX_NAME_CHARS).optional();

export const sourceSchema = z.object({
  text: z.string().trim().min(1).max(MAX_TEXT_CHARS).optional(),
  table: name.describe('In place of text: a listed DB.SCHEMA.TABLE'),
  column: name.describe('The column that holds the texts'),
  whereColumn: name.describe('Only the rows in which this column is `equals`'),
  equals: z.union([z.string().max(MAX_TEXT_CHARS), z.number(), z.boolean()]).optional(),
  limit: z.int().min(1).max(MAX_ROWS).optional().describe(`The most rows to use; ${DEFAULT_ROWS} by default`),
});
export type SourceInput = z.infer<typeof sourceSchema>;

export type Query = Pick<Statement, 'sql' | 'values'>;

/** Each of the `rows` has a `"text"`, and in `"matching"` how many rows there were before the limit. */
export type Source = { text: string } | { rows: Query };

export function sourceOf({ text, ...input }: SourceInput, tables: ListedTable[], context: ToolContext): Source {
  const { table, column, whereColumn, equals, limit = DEFAULT_ROWS } = input;
  if (text !== undefined && Object.values(input).every((value) => value === undefined)) return { text };
  if (text !== undefined || table === undefined || column === undefined)
    throw new MeshflowError('invalid_input', 'Give either `text` alone, or `table` and `column`.');
  if (context.mesh.caller.confinement) {
    throw new MeshflowError(
      'forbidden',
      "Work that a mail or a trigger started may not read the warehouse's tables, which hold other people's rows. Give `text`.",
    );
  }
  if ((whereColumn === undefined) !== (equals === undefined))
    throw new MeshflowError('invalid_input', 'Give `whereColumn` and `equals` together, or neither.');

  const listed = requireTable(tables, table);
  const texts = requireColumn(listed, column);
  // A filter tells what its column holds, so that must be listed too.
  const filter = whereColumn === undefined ? [] : [requireColumn(listed, whereColumn), String(equals)];
  const sql =
    'SELECT TO_VARCHAR(IDENTIFIER(?)) AS "text", COUNT(*) OVER () AS "matching" FROM IDENTIFIER(?) ' +
    `WHERE IDENTIFIER(?) IS NOT NULL${filter.length > 0 ? ' AND IDENTIFIER(?) = ?' : ''} LIMIT ${limit}`;
  return { rows: { sql, values: [texts, listed.name, texts, ...filter] } };
}
