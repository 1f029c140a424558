import Table from 'cli-table3';

// Control characters could move the cursor or retitle the window, and direction marks could reorder a line.
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const LONGEST_CELL = 80;

export function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, '\ufffd');
}

export function oneLine(text: string): string {
  return harmless(text.replace(/\s+/g, ' ').trim());
}

export function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

/** For what is not the command's result, so that it stays out of a pipe. */
export function note(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export function noteIfMore({ next }: { next?: string }): void {
  if (next) note('There are more. Raise --limit to see them.');
}

export function printJson(value: unknown): void {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(UNSAFE, escaped)}\n`);
}

const BORDERS = ['top', 'top-mid', 'top-left', 'top-right', 'bottom', 'bottom-mid', 'bottom-left', 'bottom-right']
  .concat(['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'])
  .map((name) => [name, '']);

/** The first column names the row, so it is never cut. */
export function printTable(head: string[], rows: unknown[][]): void {
  const table = new Table({
    head,
    chars: Object.fromEntries(BORDERS) as Table.TableConstructorOptions['chars'],
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 2 },
  });
  for (const row of rows) table.push(row.map((value, column) => cell(value, column === 0 ? Infinity : LONGEST_CELL)));
  print(table.toString().replace(/ +$/gm, ''));
}

function cell(value: unknown, width: number): string {
  const characters = [...oneLine(typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : characters.join('');
}

export interface Progress {
  show: (text: string) => void;
  clear: () => void;
}

const LOGGED_PROGRESS_MS = 2000;

/** One line that is rewritten on a terminal. In a log it is a new line every few seconds. */
export function startProgress(): Progress {
  const { stderr } = process;
  let loggedAt = Date.now();
  return {
    show(text) {
      if (stderr.isTTY) {
        stderr.write(`\r\x1b[K${oneLine(text).slice(0, stderr.columns - 1)}`);
      } else if (Date.now() - loggedAt >= LOGGED_PROGRESS_MS) {
        loggedAt = Date.now();
        note(oneLine(text));
      }
    },
    clear() {
      if (stderr.isTTY) stderr.write('\r\x1b[K');
    },
  };
}
