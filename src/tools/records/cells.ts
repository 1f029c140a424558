import { isObject } from '../../common/json.js';
import { numberReadings, type DecimalMark } from '../../common/numbers.js';
import { fitPattern } from '../../common/patterns.js';
import { fold, wordsOf } from '../../common/words.js';
import { ERROR_FAULT, plainValue, type Faulty, type Formatted } from '../../mesh/file-reading/workbook/sheet-cell.js';
import { dateReadings, timeOf, type DateOrder } from './dates.js';
import type { Shape } from './fields.js';

const NO_VALUE =
  /^(?:[-–—?]+|#?n[/.]?\s?a\.?|tb[acd]|null|nil|none|unknown|k\.?\s?a\.?|unbekannt|inconnue?|n[/.]d\.?)$/i;
const FORMULA_ERROR = /^#(?:N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|BEZUG!|WERT!|#{3,})$/;
const FULL_WIDTH = /[\uff01-\uff5e]+/g;
const LIST_SEPARATOR = /[;|\n]/;
const YES = ['true', 'yes', 'y', 'x', '1', 'ja', 'j', 'wahr', 'oui', 'vrai', 'si', 'verdadero'];
const NO = ['false', 'no', 'n', '0', 'nein', 'falsch', 'non', 'faux', 'falso'];

/** A way to write dates or numbers that only a whole column can reveal. */
export type Convention = DateOrder | DecimalMark;

export type CellReading =
  | { outcome: 'value'; value: unknown }
  | { outcome: 'empty' }
  /** `reason` continues a sentence that starts with the value. */
  | { outcome: 'unreadable' | 'ambiguous'; reason: string };

const EMPTY: CellReading = { outcome: 'empty' };
const valueOf = (value: unknown): CellReading => ({ outcome: 'value', value });
const unreadable = (reason: string): CellReading => ({ outcome: 'unreadable', reason });

/** A workbook's cell that shows something else than it holds. The class tells it from an object in a JSON list. */
export class ShownCell {
  constructor(readonly content: Formatted | Faulty) {}
}

/** What a cell holds, whatever it shows. */
export function valueOfShown(cell: unknown): unknown {
  if (!(cell instanceof ShownCell)) return cell;
  return 'value' in cell.content ? cell.content.value : cell.content.shown;
}

/** Without invisible differences, and without the `="…"` that stops a spreadsheet from taking text for a number. */
export function textOf(cell: unknown): string {
  if (cell === undefined || cell === null) return '';
  if (cell instanceof ShownCell) return textOf(cell.content.shown);
  if (typeof cell !== 'string') return JSON.stringify(cell);
  return cell
    .replace(/[\0\u200b]/g, '')
    .replace(/[\u00a0\u202f]/g, ' ')
    .trim()
    .replace(/^="(.*)"$/s, '$1')
    .replace(/\r\n?/g, '\n')
    .normalize('NFC');
}

/** The value of a cell under each convention that can explain it. Empty for other shapes than dates and numbers. */
export function readingsOf(cell: unknown, { kind, isPercent }: Shape): Partial<Record<Convention, string | number>> {
  const text = (): string => textOf(valueOfShown(cell)).replace(FULL_WIDTH, (wide) => wide.normalize('NFKC'));
  if (kind === 'date' || kind === 'date-time') return dateReadings(text());
  if ((kind !== 'number' && kind !== 'integer') || typeof cell !== 'string') return {};
  return numberReadings(isPercent ? text().replace(/%$/, '') : text());
}

/** Reads a cell as its field demands. `conventions` are those that its column may follow. */
export function readCell(cell: unknown, shape: Shape, conventions: Convention[] = []): CellReading {
  if (cell instanceof ShownCell) return readShown(cell.content, shape);
  const text = textOf(cell);
  if (text === '') return EMPTY;
  if (text.includes('\ufffd')) return unreadable('has lost a letter by being saved in another code page');
  if (FORMULA_ERROR.test(text)) return NO_VALUE.test(text) ? EMPTY : unreadable(ERROR_FAULT);
  const reading = typeof cell === 'object' ? readStructure(cell, shape) : readScalar(cell, shape, conventions);
  return reading.outcome === 'unreadable' && NO_VALUE.test(text) ? EMPTY : reading;
}

/** Text is what the cell shows. A sum or a date is what it holds, however that is rounded or spelled. */
function readShown(cell: Formatted | Faulty, shape: Shape): CellReading {
  if ('fault' in cell) return unreadable(cell.fault);
  const { kind, shown, value } = cell;
  if (cell.isMerged && shape.kind === 'number') return unreadable('is one figure for several rows. Give each its own');
  if (shape.kind === 'any') return valueOf(kind === 'percent' ? value : plainValue(cell));
  const held = kind === 'percent' && shape.isPercent ? Number((Number(value) * 100).toPrecision(15)) : value;
  const isRounded = typeof value === 'number' && value > Number.MAX_SAFE_INTEGER;
  if (isRounded || ['number', 'integer', 'date', 'date-time'].includes(shape.kind)) return readCell(held, shape);
  const reading = readCell(shown, shape);
  return reading.outcome === 'value' || (kind === 'code' && shape.kind === 'text') ? reading : readCell(value, shape);
}

function readStructure(cell: unknown, shape: Shape): CellReading {
  if (shape.kind === 'list') return readList([cell].flat(), shape);
  if (shape.kind === 'any' || (shape.kind === 'object' && isObject(cell))) return valueOf(cell);
  return unreadable('is not a single value');
}

function readScalar(cell: unknown, shape: Shape, conventions: Convention[]): CellReading {
  const text = textOf(cell);
  switch (shape.kind) {
    case 'any':
      return valueOf(typeof cell === 'string' ? text : cell);
    case 'text':
      return readText(cell, shape);
    case 'number':
    case 'integer':
      return typeof cell === 'number' ? valueOf(cell) : settle(readingsOf(cell, shape), conventions, 'number');
    case 'date':
      return settle(readingsOf(cell, shape), conventions, 'date');
    case 'date-time': {
      const date = settle(readingsOf(cell, shape), conventions, 'date');
      return date.outcome === 'value' ? valueOf(`${String(date.value)}T${timeOf(text)}`) : date;
    }
    case 'boolean':
      return [...YES, ...NO].includes(fold(text)) ? valueOf(YES.includes(fold(text))) : unreadable('is not yes or no');
    case 'choice':
      return readChoice(text, shape);
    case 'list':
      // Beside another separator, a comma is part of an item: `1,5; 2,5`.
      return readList(text.split(LIST_SEPARATOR.test(text) ? LIST_SEPARATOR : ','), shape);
    case 'object':
      return unreadable('is not an object');
  }
}

function readText(cell: unknown, { pattern }: Shape): CellReading {
  const text = textOf(cell);
  const lostDigits = typeof cell === 'number' ? cell > Number.MAX_SAFE_INTEGER : /^\d[.,]\d+E\+\d\d$/.test(text);
  if (lostDigits) return unreadable('has lost digits by being saved as a number. Save it as text');
  const fitted = pattern ? fitPattern(text, pattern) : text;
  return fitted === undefined ? unreadable(`does not fit the pattern ${pattern}`) : valueOf(fitted);
}

const AMBIGUITIES = {
  date: 'Write dates as YYYY-MM-DD, or pass dateOrder',
  number: 'Write it with two decimals or no separator, or pass decimalMark',
};

function settle(
  readings: ReturnType<typeof readingsOf>,
  conventions: Convention[],
  what: keyof typeof AMBIGUITIES,
): CellReading {
  const settled = conventions.flatMap((convention) => readings[convention] ?? []);
  const values = [...new Set(settled.length > 0 ? settled : Object.values(readings))];
  if (values.length === 0) return unreadable(`is not a ${what}`);
  if (values.length === 1) return valueOf(values[0]);
  return { outcome: 'ambiguous', reason: `is ambiguous: it may be ${values.join(' or ')}. ${AMBIGUITIES[what]}` };
}

function readChoice(text: string, { choices }: Shape): CellReading {
  const keyOf = (name: string): string => wordsOf(name).join('') || name;
  const key = keyOf(text);
  const exact = choices.filter(({ value }) => String(value) === text);
  const [choice, rival] = exact.length > 0 ? exact : choices.filter(({ names }) => names.map(keyOf).includes(key));
  if (choice && !rival) return valueOf(choice.value);
  return unreadable(`is not one of ${choices.map(({ value }) => String(value)).join(', ')}`);
}

function readList(cells: unknown[], { items }: Shape): CellReading {
  if (!items) return valueOf(cells);
  const values: unknown[] = [];
  for (const reading of cells.map((cell) => readCell(cell, items))) {
    if (reading.outcome === 'value') values.push(reading.value);
    else if (reading.outcome !== 'empty') return { ...reading, reason: `has an item that ${reading.reason}` };
  }
  return values.length > 0 ? valueOf(values) : EMPTY;
}
