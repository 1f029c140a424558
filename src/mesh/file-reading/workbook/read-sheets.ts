import { utils, type CellObject, type Range, type WorkBook, type WorkSheet } from '@e965/xlsx';
import { MeshflowError } from '../../../common/errors.js';
import type { Row } from '../packed-table.js';
import { NOT_CALCULATED, valueOfCell } from './cell-values.js';
import { openWorkbook } from './open-workbook.js';
import type { SheetCell } from './sheet-cell.js';

/** Every row is as wide as the columns in use, so a few cells in a diagonal make millions. */
const MAX_CELLS = 10_000_000;
const SUM_OF_COLUMN = /^(?:SUM\(|SUBTOTAL\(\d+[,;] ?)\$?([A-Z]+)\$?\d+[:,]/;

/** Without its empty rows and columns, so that a stray cell far out costs no more than any other. */
export interface Sheet {
  name: string;
  isHidden: boolean;
  hiddenColumns: number[];
  rows: Row<SheetCell>[];
}

type CellReader = (cell: CellObject, row: number, column: number) => SheetCell;

export function readSheets(bytes: Buffer): Sheet[] {
  const parse = openWorkbook(bytes);
  const book = parse({ cellFormula: true });
  const { Sheets: properties, WBProps, CalcPr } = (book.Workbook ?? {}) as Properties;
  const awaitsCalculation = /^(1|true)$/.test(String(CalcPr?.fullCalcOnLoad));
  let stored: WorkBook | undefined;

  return book.SheetNames.map((name, index) => {
    const sheet = book.Sheets[name];
    if (!sheet) throw new Error(`its sheet '${name}' is broken`);
    // The library gives 0 for a formula with no value, and some programs that cannot calculate store 0 themselves.
    const lacksValue = (cell: CellObject, row: number, column: number): boolean => {
      if (cell.t === 'z' || cell.v !== 0) return cell.t === 'z';
      if (awaitsCalculation) return true;
      stored ??= parse({ cellFormula: false });
      return stored.Sheets[name]?.['!data']?.[row]?.[column]?.v !== 0;
    };
    const readCell: CellReader = (cell, row, column) =>
      cell.f && lacksValue(cell, row, column)
        ? { shown: `=${cell.f}`, fault: NOT_CALCULATED }
        : valueOfCell(cell, Boolean(WBProps?.date1904));
    const isHidden = Boolean(properties?.[index]?.Hidden);
    return { name, isHidden, ...gridOf(sheet, readCell, isHidden) };
  });
}

type Properties = NonNullable<WorkBook['Workbook']> & { CalcPr?: { fullCalcOnLoad?: unknown } };

function gridOf(sheet: WorkSheet, readCell: CellReader, isHidden: boolean): Pick<Sheet, 'rows' | 'hiddenColumns'> {
  const data = sheet['!data'] ?? [];
  const used = new Set<number>();
  const rows: Row<SheetCell>[] = [];
  for (const row of placesIn(data)) {
    const cells: SheetCell[] = [];
    let isSum = false;
    for (const column of placesIn(data[row])) {
      const cell = data[row]?.[column] as CellObject;
      const value = readCell(cell, row, column);
      if (value === '') continue;
      cells[column] = value;
      used.add(column);
      isSum ||= cell.f !== undefined && SUM_OF_COLUMN.exec(cell.f)?.[1] === utils.encode_col(column);
    }
    const { hidden, hpt: height } = sheet['!rows']?.[row] ?? {};
    const marks = { ...((isHidden || hidden || height === 0) && { isHidden: true }), ...(isSum && { isSum }) };
    if (cells.length > 0) rows.push({ number: row + 1, cells, ...marks });
  }
  if (rows.length * used.size > MAX_CELLS) {
    throw new MeshflowError(
      'too_large',
      'A sheet spans too many cells. Clear any outside its list, or save it as CSV.',
    );
  }
  for (const merge of sheet['!merges'] ?? []) fillDown(rows, merge);

  const columns = [...used].sort((one, other) => one - other);
  for (const row of rows) row.cells = columns.map((column) => row.cells[column] ?? '');
  const hiddenColumns = columns.flatMap((column, place) => (sheet['!cols']?.[column]?.hidden ? place : []));
  return { rows, hiddenColumns };
}

/** Of a sparse array, without visiting its gaps. */
function placesIn(sparse: unknown[] | undefined): number[] {
  return Object.keys(sparse ?? []).map(Number);
}

/** A merged cell counts for each of its rows that has something else in it, and in its first column alone. */
function fillDown(rows: Row<SheetCell>[], { s: start, e: end }: Range): void {
  let [index, beyond] = [0, rows.length];
  while (index < beyond) {
    const middle = (index + beyond) >> 1;
    if ((rows[middle] as Row).number <= start.r) index = middle + 1;
    else beyond = middle;
  }
  const first = rows[index];
  const value = first?.number === start.r + 1 ? first.cells[start.c] : undefined;
  const next = rows[index + 1];
  if (value === undefined || !next || next.number > end.r + 1) return;
  const merged = markedAsMerged(value);
  for (let row = first; row && row.number <= end.r + 1; row = rows[++index]) row.cells[start.c] = merged;
}

function markedAsMerged(cell: SheetCell): SheetCell {
  if (typeof cell === 'number') return { kind: 'amount', shown: String(cell), value: cell, isMerged: true };
  return typeof cell === 'object' && 'kind' in cell && cell.kind === 'amount' ? { ...cell, isMerged: true } : cell;
}
