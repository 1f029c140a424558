import { createFileReader, inProportion, unpackedSize } from '../file-reader.js';
import { tablesOfParts, type PackedTable } from '../packed-table.js';
import { containerOf } from './container.js';
import type { WorkbookJobs } from './workbook-reader.js';

export { containerOf } from './container.js';

const advice = 'Clear any cells and links far outside its lists, or save it as CSV.';

const read = createFileReader<WorkbookJobs>('workbook-reader', import.meta.url);

export async function textOfWorkbook(bytes: Buffer, { asShown = false } = {}): Promise<string> {
  return read('text', { bytes, asShown }, { advice, ...inProportion(contentSize(bytes)) });
}

export async function tablesOfWorkbook(bytes: Buffer, maxSeconds: number): Promise<PackedTable[]> {
  return tablesOfParts(await read('tables', bytes, { advice, ...inProportion(contentSize(bytes), maxSeconds) }));
}

function contentSize(bytes: Buffer): number {
  return containerOf(bytes) === 'zip' ? unpackedSize(bytes) : bytes.length;
}
