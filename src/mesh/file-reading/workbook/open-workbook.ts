import { read, set_cptable, SSF, type WorkBook } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel.full';
import { strFromU8, unzipSync, zipSync } from 'fflate';
import { decodeText } from '../../../common/decode-text.js';
import { MeshflowError } from '../../../common/errors.js';
import { containerOf } from './container.js';

// The library reports what is hidden in Excel's own formats only.
const HIDDEN_IN_ODS = /table:visibility="(collapse|filter)"|table:display="false"/;
const HIDDEN_IN_HTML = /<(tr|td|th|col|table)\b[^<>]{0,1000}display:\s*none/i;

set_cptable(codePages);

const formats = SSF as { get_table(): Record<string, string> };
const BUILT_IN_FORMATS = { ...formats.get_table() };

/** The library would read an XLS file with the number formats that the workbook before it left behind. */
function forgetFormats(): void {
  const table = formats.get_table();
  for (const id of Object.keys(table)) Reflect.deleteProperty(table, id);
  Object.assign(table, BUILT_IN_FORMATS);
}

/** Gives a function that parses the workbook, with its formulas or with their stored values alone. */
export function openWorkbook(bytes: Buffer): (options: { cellFormula: boolean }) => WorkBook {
  forgetFormats();
  const data = checkedData(bytes);
  const type = typeof data === 'string' ? 'string' : 'buffer';
  // Without `cellStyles` no row is hidden. With `raw`, text in HTML is not guessed to be a date or a number.
  return (options) => read(data, { type, dense: true, raw: true, cellStyles: true, cellHTML: false, ...options });
}

function checkedData(bytes: Buffer): Buffer | string {
  const container = containerOf(bytes);
  if (container === 'binary') return bytes;
  if (container === 'markup') {
    const text = decodeText(bytes)?.trimStart() ?? '';
    if (HIDDEN_IN_HTML.test(text)) throw hidesCells();
    return text;
  }
  if (!container) throw new Error('it is not a workbook');
  // These parts are no larger than the archive says, which has been checked. The library would inflate them to any size.
  const parts = unzipSync(bytes);
  if (parts['content.xml'] && HIDDEN_IN_ODS.test(strFromU8(parts['content.xml'], true))) throw hidesCells();
  return Buffer.from(zipSync(parts, { level: 0 }).buffer);
}

function hidesCells(): MeshflowError {
  const problem = 'The file has hidden rows, columns or sheets, which in its format cannot be told from the others.';
  return new MeshflowError('invalid_input', `${problem} Save it as XLSX.`);
}
