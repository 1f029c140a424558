import type { DecimalMark } from '../../common/numbers.js';
import { readingsOf, textOf, type Convention } from './cells.js';
import type { Column } from './columns.js';
import type { DateOrder } from './dates.js';
import type { Row } from './table.js';

const ALL: Convention[] = ['dmy', 'mdy', 'ymd', '.', ','];

/** What a header such as `Due (DD/MM/YYYY)` states, or a spelling that all but one convention never use. */
const SIGNS: [RegExp, Convention][] = [
  [/\b(dd|tt|jj)\W?mm\W?(yy|jj|aa)/i, 'dmy'],
  [/\bmm\W?dd\W?yy/i, 'mdy'],
  [/^(?:\p{L}+[.,]* +)?\d\d?\. ?\d\d?\./u, 'dmy'],
  [/^-?[£$] ?\d+,\d{3}$/, '.'],
];

export interface StatedConventions {
  dateOrder?: DateOrder;
  decimalMark?: DecimalMark;
}

interface Evidence {
  /** The conventions that can explain every readable cell. */
  possible: Convention[];
  signs: Set<Convention>;
}

/** For each column, the conventions that it may follow. With just one left, its ambiguous cells are settled. */
export async function surveyConventions(
  rows: AsyncIterable<Row>,
  columns: Column[],
  stated: StatedConventions,
): Promise<Map<Column, Convention[]>> {
  const evidence = new Map<Column, Evidence>(
    columns.map((column) => [column, { possible: ALL, signs: new Set(signsIn(column.header)) }]),
  );
  for await (const { cells } of rows) {
    for (const [{ index, field }, known] of evidence) {
      const readings = readingsOf(cells[index], field);
      if (Object.keys(readings).length === 0) continue;
      known.possible = known.possible.filter((convention) => convention in readings);
      for (const sign of signsIn(textOf(cells[index]))) known.signs.add(sign);
    }
  }
  return new Map([...evidence].map(([column, known]) => [column, conclude(known, stated)]));
}

function signsIn(text: string): Convention[] {
  return SIGNS.filter(([sign]) => sign.test(text)).map(([, convention]) => convention);
}

/** What the cells prove beats what is stated or customary. Where they contradict each other, only a statement counts. */
function conclude({ possible, signs }: Evidence, { dateOrder, decimalMark }: StatedConventions): Convention[] {
  const stated = (possible.length > 0 ? possible : ALL).filter((one) => one === dateOrder || one === decimalMark);
  const signalled = possible.filter((convention) => signs.has(convention));
  return [stated, signalled].find((conventions) => conventions.length > 0) ?? possible;
}
