// Rows leave the process that read them as pieces of JSON, which cost the receiver nothing until it gets to them.

const PIECE_LENGTH = 64 * 1024;

export interface Row<Cell = unknown> {
  /** As a spreadsheet shows it; in JSON and XML, the record's place in its list. */
  number: number;
  cells: Cell[];
  /** Hidden or filtered out, or on a hidden sheet. */
  isHidden?: boolean;
  /** Has a formula that adds up cells above it. */
  isSum?: boolean;
}

export interface PackedTable {
  name: string;
  isHidden?: boolean;
  /** Places in a row's `cells`. */
  hiddenColumns?: number[];
  pieces: Uint8Array<ArrayBuffer>[];
}

export function packRows(rows: Iterable<Row>): PackedTable['pieces'] {
  // Text counts toward the reader's memory limit and bytes do not, so the bytes are made last.
  const pieces: string[] = [];
  let open: string[] = [];
  let length = 0;
  for (const row of rows) {
    const json = JSON.stringify(row);
    open.push(json);
    length += json.length;
    if (length < PIECE_LENGTH) continue;
    pieces.push(`[${open.join()}]`);
    [open, length] = [[], 0];
  }
  return [...pieces, `[${open.join()}]`].map((piece) => new TextEncoder().encode(piece));
}

export function* unpackRows<Cell>({ pieces }: PackedTable): Generator<Row<Cell>> {
  for (const piece of pieces) yield* JSON.parse(new TextDecoder().decode(piece)) as Row<Cell>[];
}

/** A table without its pieces, or the next piece of the last table. */
type TablePart = { table: PackedTable } | { piece: PackedTable['pieces'][number] };

export function* partsOfTables(tables: PackedTable[]): Generator<TablePart> {
  for (const table of tables) {
    yield { table: { ...table, pieces: [] } };
    for (const piece of table.pieces) yield { piece };
  }
}

export function tablesOfParts(parts: TablePart[]): PackedTable[] {
  const tables: PackedTable[] = [];
  for (const part of parts) {
    if ('table' in part) tables.push(part.table);
    else tables.at(-1)?.pieces.push(part.piece);
  }
  return tables;
}
