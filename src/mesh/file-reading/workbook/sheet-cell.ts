/** A number that its format shows as something else. */
export interface Formatted {
  /** A `code` is what its format makes of it, such as `RB-00093`. An `amount` is only dressed up or rounded. */
  kind: 'code' | 'amount' | 'percent';
  shown: string;
  /** ISO 8601 text for a date. */
  value: number | string;
  /** It spans several rows, and as a sum may be meant for each or for all together. */
  isMerged?: boolean;
}

export interface Faulty {
  shown: string;
  /** Continues a sentence that starts with what is shown. */
  fault: string;
}

/** An empty cell is `''`, and a date is ISO 8601 text. */
export type SheetCell = string | number | boolean | Formatted | Faulty;

export const ERROR_FAULT = 'is the error of a formula';

/** As shown, except that an amount keeps all its digits. */
export function plainValue(cell: SheetCell): string | number | boolean {
  if (typeof cell !== 'object') return cell;
  return 'kind' in cell && cell.kind === 'amount' ? cell.value : cell.shown;
}

/** An amount with its currency. */
export function shownValue(cell: SheetCell): string | number | boolean {
  return typeof cell === 'object' ? cell.shown : cell;
}
