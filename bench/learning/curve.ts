// How the held-out rows are sorted as the corrections add up, as a table and a plot.
import { count } from '../support/report.js';

const PLOT = { columns: 64, percentPerRow: 5 };
const MARKS = { handedOver: 'h', wrong: 'w', right: 'R' };
const HEADINGS = ['Mails', 'Corrections', 'Accepted', 'Examples', 'Right', 'Wrong', 'Handed over', 'Seconds'];

/** In percent. */
export type Shares = Record<keyof typeof MARKS, number>;
export type Point = Shares & {
  mails: number;
  corrections: number;
  accepted: number;
  examples: number;
  seconds: number;
};

export const percent = (share: number): string => `${share.toFixed(1)}%`;

const printRow = (cells: string[]): void => console.log(cells.map((cell) => cell.padStart(13)).join(''));

export const printHeadings = (): void => printRow(HEADINGS);

export function printPoint({ mails, corrections, accepted, examples, right, wrong, handedOver, seconds }: Point): void {
  const counts = [mails, corrections, accepted, examples].map(count);
  printRow([...counts, ...[right, wrong, handedOver].map(percent), count(Math.round(seconds))]);
}

export function printPlot(points: Point[]): void {
  const most = Math.max(1, ...points.map(({ corrections }) => corrections));
  const rows = Array.from({ length: 100 / PLOT.percentPerRow + 1 }, () => Array<string>(PLOT.columns + 1).fill(' '));
  for (const [share, mark] of Object.entries(MARKS) as [keyof Shares, string][]) {
    for (const point of points) {
      const row = rows[Math.round(point[share] / PLOT.percentPerRow)]!;
      row[Math.round((point.corrections / most) * PLOT.columns)] = mark;
    }
  }
  const lines = rows.map((row, at) => `${String(at * PLOT.percentPerRow).padStart(6)}% |${row.join('').trimEnd()}`);
  console.log(lines.reverse().join('\n'));
  console.log(`${' '.repeat(8)}+${'-'.repeat(PLOT.columns + 1)}`);
  console.log(`${' '.repeat(9)}0${`${count(most)} corrections`.padStart(PLOT.columns)}`);
}
