import { SSF, type CellObject } from '@e965/xlsx';
import { ERROR_FAULT, type Formatted, type SheetCell } from './sheet-cell.js';

const DAY_SECONDS = 86_400;
const LAST_DAY = 2_958_465;
const LITERALS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi;
const MONEY = new RegExp(
  String.raw`\p{Sc}(?!-)|\b(?:${Intl.supportedValuesOf('currency').join('|')}|kr|Fr)\b(?!\\?-)`,
  'u',
);
const formats = SSF as { is_date(format: string): boolean };

export const NOT_CALCULATED = 'is a formula with no stored value. Open the file in a spreadsheet, and save it again';

export function valueOfCell({ t: type, v: value, w: shown = '', z }: CellObject, countsFrom1904: boolean): SheetCell {
  const format = String(z ?? 'General');
  if (type === 'e') return { shown: shown || '#ERROR', fault: ERROR_FAULT };
  if (type === 'z' || value === undefined || value === null) return '';
  if (typeof value === 'string') return (format.includes('@') && shown.trim()) || (value.trim() && value);
  if (typeof value !== 'number') return value instanceof Date ? isoText(value) : value;
  if (!Number.isFinite(value)) return { shown, fault: 'is not a number' };

  const digits = format.replace(LITERALS, '');
  const text = shown.trim();
  if (formats.is_date(format) && value >= 0 && value <= LAST_DAY) {
    const epoch = countsFrom1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30);
    const date = isoText(new Date(epoch + Math.round(value * DAY_SECONDS) * 1000));
    const isTime = value < 1 || digits.includes('[');
    if (/d/i.test(digits) && !isTime) return date;
    return { kind: 'code', shown: text, value: isTime ? value : date };
  }
  // A spreadsheet works with 15 digits, so 0.1 + 0.2 is 0.3 there.
  const number = Number.isInteger(value) ? value : Number(value.toPrecision(15));
  const isBare = /^(General|@)$/i.test(format) || /E[+-]/i.test(digits);
  if (isBare || text === '' || text === String(number)) return number;
  return { kind: kindOf(format, digits, number), shown: text, value: number };
}

function kindOf(format: string, digits: string, value: number): Formatted['kind'] {
  if (digits.includes('%')) return 'percent';
  const isCount = Number.isInteger(value) && value >= 0;
  return isCount && !/\.[0#?]|[0#],/.test(digits) && !MONEY.test(format) ? 'code' : 'amount';
}

function isoText(date: Date): string {
  return date.toISOString().replace('T00:00:00.000Z', '');
}
